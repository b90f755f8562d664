"""Turn an experiment's entries into learners and methods, or refuse them before any training."""

import inspect
import logging
import pkgutil
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from importlib.metadata import version
from typing import Any

from sas_openml._config.entry import Entry, import_path
from sas_openml._config.experiment import Tuning
from sas_openml._config.fingerprint import code_fingerprint, code_parts, users_files
from sas_openml._config.spec import Spec
from sas_openml._core.errors import InputError, describe
from sas_openml._core.kinds import Kind
from sas_openml._core.scores import REFERENCES
from sas_openml._core.seeds import digest
from sas_openml._core.task import Task
from sas_openml._portfolio import resolve_learner
from sas_openml._run.stored_job import ResolvedSpec
from sas_openml._run.tuning import Search, free_parameters
from sas_openml.selectors._specs import limited, method_of, resolve_method

log = logging.getLogger("sas_openml")
SpecOf = Callable[[Entry], Spec]
_NUMBER = re.compile(r"\s*[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?\s*", re.IGNORECASE | re.ASCII)
_OPTIMIZERS = {
    "smac": "amltk.optimization.optimizers.smac:SMACOptimizer",
    "optuna": "amltk.optimization.optimizers.optuna:OptunaOptimizer",
}


def learner(entry: Entry, task: Task, search: Search | None) -> ResolvedSpec:
    """Return the learner that an entry of the portfolio stands for."""
    return _resolved(entry, partial(resolve_learner, task=task), search)


def method(
    entry: Entry,
    search: Search | None,
    presolve: bool | None = None,
    max_price: float | None = None,
) -> ResolvedSpec:
    """Return the selector or combiner that an entry stands for, under the run's own settings."""
    for key in ("scale_target", "price"):
        if getattr(entry, key) is not None:
            raise InputError(f"{entry.label!r}: {key!r} is for learners, not for methods.")
    resolved = _resolved(entry, partial(_method_spec, max_price=max_price), search)
    return replace(resolved, presolve=presolve if entry.presolve is None else entry.presolve)


def control(name: str) -> ResolvedSpec:
    """Return the selector that is to be trained on shuffled features."""
    resolved = method(Entry(name=name, label=control_label(name)), search=None)
    if resolved.spec.kind is Kind.COMBINER:
        raise InputError(f"control: {name!r} is a combiner. Name a selector.")
    return resolved


def control_label(name: str) -> str:
    """Return what the tables call a selector that serves as the control."""
    return f"{name} (shuffled)"


def check_reserved(entry: Entry) -> None:
    """Refuse an entry that changes one of the references, or takes its name."""
    is_reference = entry.name in REFERENCES or entry.label in REFERENCES
    if is_reference and (entry.label != entry.name or entry.params):
        raise InputError(
            f"{entry.label!r}: {', '.join(REFERENCES)} are fixed references. "
            "They take no parameters and no other label, and no method may use their names."
        )


def search(tuning: Tuning) -> Search:
    """Return the search that `tuning` names."""
    budget = tuning.budget
    if tuning.search in ("random", "grid"):
        return Search(tuning.search, budget, digest(tuning.search, version("ConfigSpace"), budget))
    optimizer = _optimizer_class(tuning.search)
    # amltk names an optimizer's module after the library that it wraps.
    wrapped = _OPTIMIZERS.keys() & optimizer.__module__.split(".")
    versions = {name: version(name) for name in {*wrapped, "ConfigSpace"}}
    code = (code_fingerprint(optimizer.__module__), versions)
    return Search(optimizer, budget, digest(import_path(optimizer), code, budget))


def _optimizer_class(given: Any) -> type:
    from amltk.optimization import Optimizer

    found = given
    if isinstance(given, str):
        try:
            found = pkgutil.resolve_name(_OPTIMIZERS.get(given, given))
        except Exception as error:
            message = f"cannot import the search {given!r} ({describe(error)})."
            if given in _OPTIMIZERS:
                message += f" Install it with: pip install 'amltk[{given}]'"
            raise InputError(message) from None
    if not (inspect.isclass(found) and issubclass(found, Optimizer)):
        raise InputError(f"the search {given!r} is no subclass of amltk's Optimizer.")
    return found


def _method_spec(entry: Entry, max_price: float | None) -> Spec:
    is_named = entry.instance is None
    spec = resolve_method(entry) if is_named else method_of(entry.instance, entry.label)
    if max_price and spec.kind is Kind.SELECTOR:
        return limited(spec, max_price)
    return spec


def _resolved(entry: Entry, spec_of: SpecOf, search: Search | None) -> ResolvedSpec:
    if entry.missing and entry.instance is None:
        raise InputError(
            f"{entry.label!r} was given as an object, and its record lacks {entry.missing}. "
            "Run it from the script that made it."
        )
    if entry.missing:
        log.warning("%s: the run folder cannot record %s.", entry.label, entry.missing)
    if entry.instance is None:
        entry = _unquoted(entry, spec_of)
    spec = spec_of(entry)
    code = code_parts(*spec.modules)
    is_tuned = search and free_parameters(spec)
    return ResolvedSpec(spec, search if is_tuned else None, code, users_files(code))


def _unquoted(entry: Entry, spec_of: SpecOf) -> Entry:
    """Read a quoted number as a number, unless the parameter may be meant for text.

    Its default tells which it is for. Without one, it stays text if the code accepts that.
    """
    quoted = {
        name: value
        for name, value in entry.params.items()
        if isinstance(value, str) and _NUMBER.fullmatch(value)
    }
    if not quoted:
        return entry
    defaults = _defaults_in_signature(entry.name)
    with suppress(InputError):
        others = {name: value for name, value in entry.params.items() if name not in quoted}
        defaults |= spec_of(entry.model_copy(update={"params": others})).defaults
    accepts_text = _accepts_as_given(entry, spec_of)

    params = dict(entry.params)
    for name, text in quoted.items():
        default = defaults.get(name)
        if isinstance(default, int | float) or (default is None and not accepts_text):
            params[name] = int(text) if text.strip(" +-").isdigit() else float(text)
    return entry.model_copy(update={"params": params})


def _defaults_in_signature(name: str) -> dict[str, Any]:
    """Return the defaults of an importable class, with "" for a parameter annotated as text."""
    try:
        parameters = inspect.signature(pkgutil.resolve_name(name)).parameters.values()
        return {
            parameter.name: "" if parameter.annotation in (str, str | None) else parameter.default
            for parameter in parameters
        }
    except Exception:  # a built-in's short name, or an error that resolving it will report
        return {}


def _accepts_as_given(entry: Entry, spec_of: SpecOf) -> bool:
    try:
        spec = spec_of(entry)
    except InputError:
        return False
    # A library's learner proves nothing by that: boosters take anything until they are fitted.
    return spec.kind is not Kind.LEARNER or bool(users_files(spec.modules))
