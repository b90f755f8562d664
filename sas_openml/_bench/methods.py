"""Turn an experiment's names into learners and methods, or refuse them before any training."""

import inspect
import json
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

from sas_openml._config.experiment import Entry, Experiment
from sas_openml._config.versions import code_version, library_versions
from sas_openml._core.errors import InputError
from sas_openml._core.scores import ORACLE, SINGLE_BEST, SINGLE_BEST_ALL_ROWS
from sas_openml._core.seeds import digest
from sas_openml._portfolio import Learner, resolve_learner
from sas_openml._store.manifest import MethodRecord
from sas_openml.selectors import Combiner, get_selector
from sas_openml.selectors._registry import check_settings

_COMPUTED_BY_THE_RUN = (SINGLE_BEST, ORACLE, SINGLE_BEST_ALL_ROWS)


@dataclass(frozen=True)
class Method:
    entry: Entry
    record: MethodRecord
    cls: Any
    code: str

    @property
    def is_combiner(self) -> bool:
        return self.record.kind == "combiner"

    def create(self, params: dict[str, Any]) -> Any:
        if self.entry.name.startswith("__main__"):  # a worker has the class, but not the script
            seeded = "random_state" in inspect.signature(self.cls).parameters
            return self.cls(**{k: v for k, v in params.items() if seeded or k != "random_state"})
        return get_selector(self.entry.name, **params)

    @property
    def fit_params(self) -> dict[str, Any]:
        """The parameters that shape the fit. Methods that agree on them share one."""
        params = self.record.params.items()
        return {key: value for key, value in params if key not in self.cls.predict_params}


@dataclass(frozen=True)
class Lineup:
    learners: list[Learner]
    learner_code: dict[str, str]
    methods: list[Method]
    control: Method | None
    records: dict[str, MethodRecord]
    """Every method in the results, those that the run itself computes included."""


def line_up(experiment: Experiment) -> Lineup:
    for entry in (*experiment.portfolio, *experiment.selectors):
        _check_reserved(entry)
    learners = [resolve_learner(entry) for entry in experiment.portfolio]
    methods = [_resolve(e) for e in experiment.selectors if e.name not in _COMPUTED_BY_THE_RUN]
    records = {method.entry.label: method.record for method in methods}
    records[SINGLE_BEST] = MethodRecord(name=SINGLE_BEST, kind="selector")

    if experiment.protocol == "holdout" and experiment.fits_learners:
        records[SINGLE_BEST_ALL_ROWS] = MethodRecord(name=SINGLE_BEST_ALL_ROWS, kind="selector")
    elif any(entry.name == SINGLE_BEST_ALL_ROWS for entry in experiment.selectors):
        raise InputError(
            f"{SINGLE_BEST_ALL_ROWS} refits a learner, so it needs a task or a table and "
            "--protocol holdout. Under crossfit, single_best has already seen all rows."
        )
    records[ORACLE] = MethodRecord(name=ORACLE, kind="oracle")

    control = None
    if experiment.control:
        control = _resolve(Entry(name=experiment.control, label=f"{experiment.control} (shuffled)"))
        if control.is_combiner:
            raise InputError(f"control: {experiment.control!r} is a combiner. Name a selector.")
    code = {learner.label: _learner_code(learner) for learner in learners}
    return Lineup(learners, code, methods, control, records)


def _learner_code(learner: Learner) -> str:
    own_code = "" if learner.is_built_in else code_version(learner.regressor)
    return digest(library_versions(), code_version(Learner), own_code)


def _check_reserved(entry: Entry) -> None:
    is_reserved = entry.name in _COMPUTED_BY_THE_RUN or entry.label in _COMPUTED_BY_THE_RUN
    if is_reserved and (entry.label != entry.name or entry.params):
        raise InputError(
            f"{entry.label!r}: {', '.join(_COMPUTED_BY_THE_RUN)} are fixed references. "
            "They take no parameters and no other label, and no method may use their names."
        )


def _resolve(entry: Entry) -> Method:
    estimator = get_selector(entry.name, **entry.params)
    try:
        check_settings(estimator)
    except InputError as error:
        raise InputError(f"selector {entry.label!r}: {error}") from None
    params = json.loads(json.dumps(estimator.get_params(deep=False), default=_class_name))
    if "random_state" not in entry.params:
        params.pop("random_state", None)  # each unit derives its own
    record = MethodRecord(
        name=entry.name,
        kind="combiner" if isinstance(estimator, Combiner) else "selector",
        params=params,
    )
    wrapped = version("asf") if entry.name.startswith("asf:") else ""
    code = digest(library_versions(), code_version(type(estimator)), wrapped)
    return Method(entry, record, type(estimator), code)


def _class_name(value: object) -> str:
    """Name a default that JSON cannot hold. Its repr might change between processes."""
    return getattr(value, "__qualname__", type(value).__qualname__)
