"""One outer fold of a stored dataset, encoded from its training rows."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.dataset import Dataset, Split
from sas_openml._core.encoding import encode, learn_categories
from sas_openml._core.loss import Loss
from sas_openml._core.scenario import Rows, Scenario
from sas_openml._core.splits import Splitter
from sas_openml._portfolio import Protocol, Training, selector_rows, training_of
from sas_openml._store import Artefact, Store
from sas_openml._store.codecs import unpack_fold


@dataclass(frozen=True)
class FoldKeys:
    rows: str
    split: str
    seed: int
    """Makes the inner splits, which all learners of the fold share."""


class FoldData:
    def __init__(self, dataset: Dataset, split: Split, seed: int) -> None:
        self._dataset, self._split, self._seed = dataset, split, seed
        self._categories = learn_categories(dataset.features.iloc[split.train])
        self._X = encode(dataset.features, self._categories)
        self.splitter = training_splitter(dataset, split)

    @classmethod
    def load(cls, store: Store, keys: FoldKeys) -> "FoldData":
        dataset = unpack_fold(store.get(keys.rows), store.get(keys.split))
        return cls(dataset, dataset.splits[0], keys.seed)

    @property
    def X_test(self) -> Floats:
        return self._X[self._split.test]

    def training(self, loss: Loss, clip: bool, threads: int) -> Training:
        train, columns = self._split.train, self._dataset.features.columns
        categorical = [columns.get_loc(name) for name in self._categories]
        X, y = self._X[train], self._dataset.target[train]
        return training_of(
            X,
            y,
            categorical,
            self.splitter,
            loss,
            clip,
            threads,
            n_classes=len(self._dataset.classes),
        )

    def scenario(self, protocol: Protocol, columns: Mapping[str, Artefact]) -> Scenario:
        """Put the learners' predictions side by side."""
        dataset, split = self._dataset, self._split

        def side(rows: Ints, array: str) -> Rows:
            predictions = np.stack([column.arrays[array] for column in columns.values()], axis=1)
            known = (None if a is None else a[rows] for a in (dataset.groups, dataset.times))
            X, target, row_ids = self._X[rows], dataset.target[rows], dataset.row_ids[rows]
            return Rows.from_predictions(X, target, predictions, row_ids, *known)

        train = split.train[selector_rows(protocol.parts(self.splitter, self._seed))]
        sides = side(train, "train"), side(split.test, "predictions")
        names = tuple(columns), tuple(dataset.features.columns)
        return Scenario(
            split.repeat, split.fold, *names, *sides, self._categories, classes=dataset.classes
        )


def training_splitter(dataset: Dataset, split: Split) -> Splitter:
    strata = dataset.target.astype(int) if dataset.classes else None
    return Splitter(len(dataset.target), dataset.groups, dataset.times, strata).subset(split.train)
