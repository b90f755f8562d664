"""From a dataset to one fold of its matrix, in the same three steps for a run and for a model.

1. `encode_fold` turns a split's rows into numbers, once. That is a fold without algorithms.
2. `FoldData.fit` fits one learner, which gives one column. A run does this in its workers.
3. `FoldData.fill` puts the columns side by side.
"""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from sas_openml._config.spec import Spec
from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.dataset import Dataset, Split
from sas_openml._core.encoding import Encoding
from sas_openml._core.errors import describe
from sas_openml._core.kinds import Failure, Status
from sas_openml._core.loss import Loss
from sas_openml._core.matrix import FitRecord, Fold
from sas_openml._core.scenario import Rows, Scenario
from sas_openml._core.seeds import derive_seed
from sas_openml._portfolio.bag import Bag
from sas_openml._portfolio.fitter import Fitter
from sas_openml._portfolio.learner import STATED_PRICE
from sas_openml._portfolio.protocols import TrainingProtocol, selector_rows


@dataclass(frozen=True)
class FillSettings:
    """What all learners of a fold are fitted under."""

    protocol: TrainingProtocol
    loss: Loss
    seed: int
    """Makes the inner splits, which all learners share, and each learner's own seed."""
    clip: bool = True
    threads: int = 1

    def on_all_rows(self) -> Self:
        """Return the settings under which a learner keeps no training row back for selectors."""
        return replace(self, protocol=TrainingProtocol("all_rows"))


@dataclass(frozen=True)
class FittedLearner:
    """One column of a fold's matrix. A learner that failed has only its record."""

    record: FitRecord
    train: Floats | None = None
    """Its predictions for the selectors' rows, each by a model that did not see that row."""
    test: Floats | None = None
    bag: Bag | None = None
    """What answers new rows. A run does not keep it."""


def encode_fold(dataset: Dataset, split: Split, encoding: Encoding | None = None) -> Fold:
    """Return a split's rows as numbers, in a fold that has no algorithms yet.

    The encoding is learnt from the training rows, unless the caller has done that already.
    """
    train_features = dataset.features.iloc[split.train]
    encoding = encoding or Encoding(train_features, dataset.encoder)
    # Without `are_training`, the training texts' topics are spread a little wider than new ones.
    # On made-up texts and on docstrings, undoing that helped the learners as often as it hurt.
    train_X = encoding(train_features)
    test_X, seconds = encoding.timed(dataset.features.iloc[split.test])
    scenario = Scenario(
        repeat=split.repeat,
        fold=split.fold,
        algorithms=(),
        feature_names=tuple(encoding.names) or ("constant",),
        train=_rows_without_algorithms(dataset, split.train, train_X),
        test=_rows_without_algorithms(dataset, split.test, test_X),
        categories=encoding.categories,
        classes=dataset.classes,
    )
    # Only text takes long enough to count towards what a method costs.
    return Fold(scenario, encode_seconds=seconds if encoding.texts else 0)


def _rows_without_algorithms(dataset: Dataset, positions: Ints, X: Floats) -> Rows:
    n_rows = len(positions)
    if not X.shape[1]:  # no column was of use, and the libraries refuse a table without any
        X = np.zeros((n_rows, 1))
    no_predictions = np.empty((n_rows, 0, *dataset.task.shape))
    return dataset.rows.take(positions).with_features(X).with_predictions(no_predictions)


class FoldData:
    """An encoded fold with the inner splits of its training rows, ready for any learner."""

    def __init__(self, encoded: Fold, settings: FillSettings) -> None:
        self.encoded = encoded
        self.settings = settings
        self.splitter = encoded.scenario.train.splitter
        self.parts = settings.protocol.parts(self.splitter, settings.seed)

    @cached_property
    def fitter(self) -> Fitter:
        """It holds the training side alone, so that no learner can see a test row."""
        scenario = self.encoded.scenario
        return Fitter(
            rows=scenario.train,
            categorical=[scenario.feature_names.index(name) for name in scenario.categories],
            task=scenario.task,
            loss=self.settings.loss,
            clip=self.settings.clip,
            threads=self.settings.threads,
        )

    def seed_of(self, learner: Spec) -> int:
        """Return a seed that depends on what the learner is, and not on its label."""
        return derive_seed(self.settings.seed, learner.build().identity)

    def fit(self, learner: Spec) -> FittedLearner:
        """Fit one learner by the protocol, and time it. Whatever it raises goes to the caller."""
        refit = self.settings.protocol.name == "refit"
        started = time.perf_counter()
        bag, train = self.fitter.bag(learner, self.parts, self.seed_of(learner), refit)
        fitted = time.perf_counter()
        cpu_so_far = time.process_time()
        test = bag.predict(self.encoded.scenario.test.X.copy())  # a plugin may write into it
        record = FitRecord(
            serve_seconds=time.process_time() - cpu_so_far,
            predict_seconds=time.perf_counter() - fitted,
            fit_seconds=fitted - started,
            row_seconds=learner.params.get(STATED_PRICE) or bag.row_seconds,
        )
        return FittedLearner(record, train, test, bag)

    def fit_each(self, learners: Sequence[Spec]) -> dict[str, FittedLearner]:
        """Fit the learners one by one, and return them by label. One that raises has failed."""
        columns = {}
        for learner in learners:
            try:
                columns[learner.label] = self.fit(learner)
            except Exception as error:
                record = FitRecord.failed(Failure.FIT, describe(error))
                columns[learner.label] = FittedLearner(record)
        return columns

    def fill(self, columns: Mapping[str, FittedLearner]) -> Fold:
        """Return the fold with these learners as its algorithms.

        One that failed is among the fold's records, and not in its scenario.
        """
        empty = self.encoded.scenario
        records = {label: column.record for label, column in columns.items()}
        working = tuple(label for label in columns if records[label].status is Status.OK)
        unseen = empty.train.take(selector_rows(self.parts))
        scenario = replace(
            empty,
            algorithms=working,
            train=self._with_predictions(unseen, [columns[label].train for label in working]),
            test=self._with_predictions(empty.test, [columns[label].test for label in working]),
        )
        return replace(self.encoded, scenario=scenario, learners=records)

    def _with_predictions(self, rows: Rows, columns: Sequence[Floats | None]) -> Rows:
        predictions = np.empty((len(rows.X), len(columns), *self.encoded.scenario.task.shape))
        for number, column in enumerate(columns):
            predictions[:, number] = column
        return rows.with_predictions(predictions)
