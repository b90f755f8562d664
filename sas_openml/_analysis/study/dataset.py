"""What the runs hold of one dataset."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from sas_openml._analysis.statistics.gain import Dependence, dependence_of
from sas_openml._core.errors import InputError
from sas_openml._store import RunFolder
from sas_openml._store.manifest import DatasetRecord, FoldRecord


class Source(NamedTuple):
    """What one run adds to a dataset: some methods, on the folds that every source finished."""

    run: RunFolder
    folds: list[FoldRecord]
    methods: list[str]


class RowCosts(NamedTuple):
    costs: pd.DataFrame
    """Test rows x learners and methods, averaged over seeds."""
    dependence: Dependence


@dataclass(frozen=True)
class DatasetResults:
    name: str
    record: DatasetRecord
    sources: list[Source]
    learning_curves: pd.DataFrame

    @property
    def n_finished(self) -> int:
        return len(self.sources[0].folds)

    @property
    def algorithms(self) -> list[str]:
        return list(dict.fromkeys(name for f in self.sources[0].folds for name in f.algorithms))

    @cached_property
    def single_best(self) -> list[str]:
        """The learners that were the single best in some fold, the most frequent first."""
        run, folds, _ = self.sources[0]
        try:
            counts = Counter(run.single_best(fold) for fold in folds if fold.scenario)
        except InputError:  # the folder has lost its store
            return []
        return [name for name, _ in counts.most_common()]

    @cached_property
    def is_timed(self) -> bool:
        """Whether time ordered its splits under today's protocol, as far as the store tells."""
        run, folds, _ = self.sources[0]
        first = next((fold for fold in folds if fold.scenario and run.manifest.format > 1), None)
        with suppress(InputError):
            return first is not None and run.scenario(first).test.times is not None
        return False

    def row_costs(self) -> RowCosts | None:
        """None until every fold has finished, or where the folder has lost its rows."""
        first, folds, _ = self.sources[0]
        if not folds or len(folds) < len(self.record.folds) or not all(f.scenario for f in folds):
            return None
        try:
            tests = [first.scenario(fold).test for fold in folds]
            costs = [
                dict(zip(fold.algorithms, test.costs.T, strict=True))
                for fold, test in zip(folds, tests, strict=True)
            ]
            for run, its_folds, labels in self.sources:
                for fold, test, found in zip(its_folds, tests, costs, strict=True):
                    for label, rows in run.choices(self.name, fold, ["method", "cost"]).groupby(
                        "method"
                    )["cost"]:
                        if label in labels:
                            found[label] = rows.to_numpy().reshape(-1, len(test.X)).mean(axis=0)
        except InputError:
            return None
        ids, groups, times = (
            None if getattr(tests[0], key) is None else np.hstack([getattr(t, key) for t in tests])
            for key in ("row_ids", "groups", "times")
        )
        assert ids is not None
        return RowCosts(
            pd.concat(map(pd.DataFrame, costs)), dependence_of(ids, groups, times, len(folds))
        )
