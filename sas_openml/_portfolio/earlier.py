"""Earlier signatures, until their callers pass a `Task`."""

from enum import StrEnum
from types import SimpleNamespace
from typing import Any

from sas_openml._config.entry import Entry
from sas_openml._config.spec import Spec
from sas_openml._core.task import Classification, Regression, Task, task_of
from sas_openml._portfolio import catalogue
from sas_openml._portfolio.training import Training, TrainingProtocol

Protocol = TrainingProtocol


class ProtocolName(StrEnum):
    CROSSFIT = "crossfit"
    HOLDOUT = "holdout"
    ALL_ROWS = "all_rows"


class _TimedTraining(Training):
    def predictions(self, spec: Spec, parts: Any, X_test: Any, seed: int) -> Any:
        from time import perf_counter, process_time

        start = perf_counter()
        bag, train = self.bag(spec, parts, seed)
        fitted, cpu = perf_counter(), process_time()
        return SimpleNamespace(
            train=train,
            test=bag.predict(X_test),
            serve_seconds=process_time() - cpu,
            predict_seconds=perf_counter() - fitted,
            fit_seconds=fitted - start,
            row_seconds=self.row_seconds(bag),
        )


def training_of(*fields: Any, n_classes: int) -> Any:
    return _TimedTraining(*fields, task=task_of([*map(str, range(n_classes))]))  # type: ignore[misc]


def resolve_learner(entry: Entry, has_classes: Task | bool = False, task: Any = None) -> Spec:
    if isinstance(has_classes, bool):
        has_classes = Classification() if has_classes else Regression()
    return catalogue.resolve_learner(entry, task or has_classes)


def learner_of(regressor: Any, label: str, has_classes: bool = False) -> Spec:
    return resolve_learner(Entry.model_validate((label, regressor)), has_classes)
