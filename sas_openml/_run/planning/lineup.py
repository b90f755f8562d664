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
from sas_openml._portfolio import learner_of, resolve_learner
from sas_openml._run.filling.units import LearnerUnit
from sas_openml._run.judging.units import MethodUnit
from sas_openml._run.tuning.search import Search, free_parameters
from sas_openml._run.units import Entrant
from sas_openml.selectors._registry import method_of, resolve_method

log = logging.getLogger("sas_openml")
COMPUTED_BY_THE_RUN = (SINGLE_BEST, ORACLE, SINGLE_BEST_ALL_ROWS)
_NUMBER = re.compile(r"\s*[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?\s*", re.IGNORECASE | re.ASCII)
_OPTIMIZERS = {
    "random": "sas_openml._run.tuning.optimizers:RandomSearch",
    "grid": "sas_openml._run.tuning.optimizers:GridSearch",
    "smac": "amltk.optimization.optimizers.smac:SMACOptimizer",
    "optuna": "amltk.optimization.optimizers.optuna:OptunaOptimizer",
}


def learner_entrant(entry: Entry, search: Search | None, has_classes: bool = False) -> Entrant:
    by_name = partial(resolve_learner, has_classes=has_classes)
    spec = _spec(entry, by_name, partial(learner_of, has_classes=has_classes))
    if entry.instance is not None and entry.scale_target is not None:
        spec = spec.with_params({"scale_target": entry.scale_target})
    return _entrant(spec, search, LearnerUnit.__module__)


def method_entrant(entry: Entry, search: Search | None, presolve: bool | None = None) -> Entrant:
    if entry.scale_target is not None:
        raise InputError(f"{entry.label!r}: 'scale_target' is for learners, not for methods.")
    entrant = _entrant(_spec(entry, resolve_method, method_of), search, MethodUnit.__module__)
    return replace(entrant, presolve=presolve if entry.presolve is None else entry.presolve)


def control_entrant(name: str) -> Entrant:
    control = method_entrant(Entry(name=name, label=f"{name} (shuffled)"), None)
    if control.spec.kind is Kind.COMBINER:
        raise InputError(f"control: {name!r} is a combiner. Name a selector.")
    return control


def check_reserved(entry: Entry) -> None:
    is_reserved = entry.name in COMPUTED_BY_THE_RUN or entry.label in COMPUTED_BY_THE_RUN
    if is_reserved and (entry.label != entry.name or entry.params):
        raise InputError(
            f"{entry.label!r}: {', '.join(COMPUTED_BY_THE_RUN)} are fixed references. "
            "They take no parameters and no other label, and no method may use their names."
        )


def search_of(tuning: Tuning) -> Search:
    from amltk.optimization import Optimizer

    found: Any = tuning.search
    if isinstance(found, str):
        try:
            found = pkgutil.resolve_name(_OPTIMIZERS.get(found, found))
        except Exception as error:
            advice = f" Install it with: pip install 'amltk[{found}]'" * (found in _OPTIMIZERS)
            raise InputError(
                f"cannot import the search {found!r} ({describe(error)}).{advice}"
            ) from None
    if not (inspect.isclass(found) and issubclass(found, Optimizer)):
        raise InputError(f"the search {tuning.search!r} is no subclass of amltk's Optimizer.")
    libraries = {"smac", "optuna"} & {*found.__module__.split(".")} | {"ConfigSpace"}
    code = code_fingerprint(found.__module__), {name: version(name) for name in libraries}
    return Search(found, tuning.budget, digest(import_path(found), code, tuning.budget))


def _spec(entry: Entry, by_name: Callable[[Entry], Spec], of: Callable[[Any, str], Spec]) -> Spec:
    if entry.instance is not None:
        if entry.missing:
            log.warning("%s: the run folder cannot record %s.", entry.label, entry.missing)
        return of(entry.instance, entry.label)
    if entry.missing:
        raise InputError(
            f"{entry.label!r} was given as an object, and its record lacks {entry.missing}. "
            "Run it from the script that made it."
        )
    return by_name(_unquoted(entry, by_name))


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


def _entrant(spec: Spec, search: Search | None, unit_module: str) -> Entrant:
    code = code_parts(unit_module, *spec.modules)
    return Entrant(
        spec, search if search and free_parameters(spec) else None, code, users_files(code)
    )
