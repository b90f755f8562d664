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
from sas_openml._core.scores import ORACLE, SINGLE_BEST, SINGLE_BEST_ALL_ROWS
from sas_openml._core.seeds import digest
from sas_openml._core.task import Task
from sas_openml._portfolio import resolve_learner
from sas_openml._run.jobs import ResolvedSpec
from sas_openml._run.tuning import Search, free_parameters
from sas_openml.selectors._registry import limited, method_of, resolve_method

log = logging.getLogger("sas_openml")
REFERENCES = (SINGLE_BEST, ORACLE, SINGLE_BEST_ALL_ROWS)
"""The methods that the run itself computes."""
_NUMBER = re.compile(r"\s*[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?\s*", re.IGNORECASE | re.ASCII)
_OPTIMIZERS = {
    "smac": "amltk.optimization.optimizers.smac:SMACOptimizer",
    "optuna": "amltk.optimization.optimizers.optuna:OptunaOptimizer",
}


def learner(entry: Entry, task: Task, search: Search | None) -> ResolvedSpec:
    return _resolved(entry, partial(resolve_learner, task=task), search, "learner_jobs")


def method(
    entry: Entry,
    search: Search | None,
    presolve: bool | None = None,
    max_price: float | None = None,
) -> ResolvedSpec:
    def spec_of(entry: Entry) -> Spec:
        is_named = entry.instance is None
        spec = resolve_method(entry) if is_named else method_of(entry.instance, entry.label)
        return limited(spec, max_price) if max_price and spec.kind is Kind.SELECTOR else spec

    for key in ("scale_target", "price"):
        if getattr(entry, key) is not None:
            raise InputError(f"{entry.label!r}: {key!r} is for learners, not for methods.")
    resolved = _resolved(entry, spec_of, search, "method_jobs")
    return replace(resolved, presolve=presolve if entry.presolve is None else entry.presolve)


def control(name: str) -> ResolvedSpec:
    resolved = method(Entry(name=name, label=f"{name} (shuffled)"), None)
    if resolved.spec.kind is Kind.COMBINER:
        raise InputError(f"control: {name!r} is a combiner. Name a selector.")
    return resolved


def check_reserved(entry: Entry) -> None:
    if {entry.name, entry.label} & {*REFERENCES} and (entry.label != entry.name or entry.params):
        raise InputError(
            f"{entry.label!r}: {', '.join(REFERENCES)} are fixed references. "
            "They take no parameters and no other label, and no method may use their names."
        )


def search(tuning: Tuning) -> Search:
    found: Any = tuning.search
    if found in ("random", "grid"):
        return Search(found, tuning.budget, digest(found, version("ConfigSpace"), tuning.budget))
    from amltk.optimization import Optimizer

    try:
        found = pkgutil.resolve_name(_OPTIMIZERS.get(found, found)) if type(found) is str else found
    except Exception as error:
        advice = f" Install it with: pip install 'amltk[{found}]'" if found in _OPTIMIZERS else ""
        raise InputError(
            f"cannot import the search {found!r} ({describe(error)}).{advice}"
        ) from None
    if not (inspect.isclass(found) and issubclass(found, Optimizer)):
        raise InputError(f"the search {tuning.search!r} is no subclass of amltk's Optimizer.")
    libraries = _OPTIMIZERS.keys() & found.__module__.split(".") | {"ConfigSpace"}
    code = code_fingerprint(found.__module__), {name: version(name) for name in libraries}
    return Search(found, tuning.budget, digest(import_path(found), code, tuning.budget))


def _resolved(
    entry: Entry, spec_of: Callable[[Entry], Spec], search: Search | None, job_module: str
) -> ResolvedSpec:
    if entry.missing and entry.instance is None:
        raise InputError(
            f"{entry.label!r} was given as an object, and its record lacks {entry.missing}. "
            "Run it from the script that made it."
        )
    if entry.missing:
        log.warning("%s: the run folder cannot record %s.", entry.label, entry.missing)
    spec = spec_of(_unquoted(entry, spec_of) if entry.instance is None else entry)
    code = code_parts(f"{__package__}.{job_module}", *spec.modules)
    search = search if search and free_parameters(spec) else None
    return ResolvedSpec(spec, search, code, users_files(code))


def _unquoted(entry: Entry, by_name: Callable[[Entry], Spec]) -> Entry:
    """Read a quoted number as a number, unless the parameter may be meant for text."""
    quoted = {k: v for k, v in entry.params.items() if isinstance(v, str) and _NUMBER.fullmatch(v)}
    if not quoted:
        return entry
    defaults, is_taken_as_text = {}, False
    with suppress(Exception):
        signature = inspect.signature(pkgutil.resolve_name(entry.name)).parameters.values()
        defaults = {
            p.name: "" if p.annotation in (str, str | None) else p.default for p in signature
        }
    with suppress(InputError):
        others = {key: value for key, value in entry.params.items() if key not in quoted}
        defaults |= by_name(entry.model_copy(update={"params": others})).defaults
    with suppress(InputError):  # a boosting library takes anything until it is fitted
        spec = by_name(entry)
        is_taken_as_text = spec.kind is not Kind.LEARNER or bool(users_files(spec.modules))
    numbers = {
        key: int(text) if text.strip(" +-").isdigit() else float(text)
        for key, text in quoted.items()
        if isinstance(default := defaults.get(key), int | float)
        or (default is None and not is_taken_as_text)
    }
    return entry.model_copy(update={"params": entry.params | numbers})
