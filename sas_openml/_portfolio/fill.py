"""From a dataset to its error matrix, for a run and for a model alike."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sas_openml._config.spec import Spec
from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.dataset import Dataset, Split
from sas_openml._core.encoding import Encoding
from sas_openml._core.errors import describe
from sas_openml._core.kinds import Status
from sas_openml._core.loss import Loss
from sas_openml._core.matrix import FitRecord, Fold, Matrix
from sas_openml._core.scenario import Rows, Scenario
from sas_openml._core.seeds import derive_seed
from sas_openml._portfolio.learner import STATED_PRICE
from sas_openml._portfolio.training import Bag, Training, TrainingProtocol, selector_rows


@dataclass(frozen=True)
class FillSettings:
    protocol: TrainingProtocol
    loss: Loss
    seed: int
    """Makes the inner splits, which all learners share, and each learner's own seed."""
    clip: bool = True
    threads: int = 1


@dataclass(frozen=True)
class FittedLearner:
    """One column of a fold's matrix. A learner that failed has only its record."""

    record: FitRecord
    train: Floats | None = None
    """For the selectors' rows, each by a model that did not see it."""
    test: Floats | None = None
    bag: Bag | None = None


class FoldData:
    """One outer fold, encoded from its training rows."""

    def __init__(self, dataset: Dataset, split: Split, settings: FillSettings) -> None:
        self.dataset, self.split, self.settings = dataset, split, settings
        self.encoding = Encoding(dataset.features.iloc[split.train], dataset.encoder)
        self.X = self.encoding(dataset.features)
        self.splitter = dataset.splitter.subset(split.train)
        self.parts = settings.protocol.parts(self.splitter, settings.seed)

    @cached_property
    def training(self) -> Training:
        dataset, rows, settings = self.dataset, self.split.train, self.settings
        given = self.X[rows], dataset.target[rows], self.encoding.categorical, self.splitter
        return Training(*given, settings.loss, settings.clip, settings.threads, dataset.task)

    def seed_of(self, learner: Spec) -> int:
        return derive_seed(self.settings.seed, learner.build().identity)

    def fit(self, learner: Spec) -> FittedLearner:
        start = time.perf_counter()
        refit = self.settings.protocol.name == "refit"
        bag, train = self.training.bag(learner, self.parts, self.seed_of(learner), refit)
        fitted, cpu_so_far = time.perf_counter(), time.process_time()
        test = bag.predict(self.X[self.split.test])
        record = FitRecord(
            serve_seconds=time.process_time() - cpu_so_far,
            predict_seconds=time.perf_counter() - fitted,
            fit_seconds=fitted - start,
            row_seconds=learner.params.get(STATED_PRICE) or bag.row_seconds,
        )
        return FittedLearner(record, train, test, bag)

    def rows(self, rows: Ints, columns: Sequence[Floats | None]) -> Rows:
        data = self.dataset
        predictions = np.empty((len(rows), len(columns), *data.task.shape))
        for number, column in enumerate(columns):
            predictions[:, number] = column
        known = (None if ids is None else ids[rows] for ids in (data.groups, data.times))
        return Rows.from_predictions(
            self.X[rows], data.target[rows], predictions, data.row_ids[rows], *known
        )


def fill(
    dataset: Dataset,
    learners: Sequence[Spec],
    settings: FillSettings,
    fit: Callable[[FoldData, Spec], FittedLearner] = FoldData.fit,
) -> Matrix:
    """Fit each learner on each split, and put their predictions side by side.

    A run's `fit` reads what its workers stored. A learner that fails is in the fold's records and
    not in its scenario.
    """
    folds = []
    for split in dataset.splits:
        data, fitted = FoldData(dataset, split, settings), {}
        for learner in learners:
            try:
                fitted[learner.label] = fit(data, learner)
            except Exception as error:
                record = FitRecord(status=Status.FAILED, error=describe(error))
                fitted[learner.label] = FittedLearner(record)
        working = {label: one for label, one in fitted.items() if one.record.status is Status.OK}
        scenario = Scenario(
            split.repeat,
            split.fold,
            tuple(working),
            tuple(data.encoding.names),
            data.rows(split.train[selector_rows(data.parts)], [c.train for c in working.values()]),
            data.rows(split.test, [column.test for column in working.values()]),
            data.encoding.categories,
            classes=dataset.classes,
        )
        records = {label: one.record for label, one in fitted.items()}
        seconds = data.encoding.timed(dataset.features.iloc[split.test])[1]
        folds.append(Fold(scenario, records, encode_seconds=seconds if data.encoding.texts else 0))
    return Matrix(dataset.name, dataset.origin, tuple(folds))
