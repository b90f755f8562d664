"""What the runs hold of one dataset."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from sas_openml._analysis.statistics.gain import independent_units
from sas_openml._core.errors import InputError
from sas_openml._core.scores import SINGLE_BEST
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
    units: list[ArrayLike]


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

    @property
    def single_best(self) -> list[str]:
        """The learners that were the single best in some fold, the most frequent first."""
        try:
            rows = self.choice_counts.loc[SINGLE_BEST]
        except (InputError, KeyError):
            return []
        return list(rows[rows > 0].sort_values(ascending=False, kind="stable").index)

    @cached_property
    def choice_counts(self) -> pd.DataFrame:
        """Methods x learners. A combiner chooses nothing, and so counts nowhere."""
        methods, learners = [m for source in self.sources for m in source.methods], self.algorithms
        counts = np.zeros((len(methods), len(learners)))
        for run, folds, labels in self.sources:
            for fold in filter(lambda fold: fold.scenario, folds):
                chosen = run.choices(self.name, fold)
                rows = _positions(chosen["method"], [m if m in labels else None for m in methods])
                columns = _positions(chosen["choice"], list(learners))
                known = (rows >= 0) & (columns >= 0)
                np.add.at(counts, (rows[known], columns[known]), 1)
        return pd.DataFrame(counts, index=methods, columns=learners)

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
                    for label, rows in run.choices(self.name, fold).groupby("method")["cost"]:
                        if label in labels:
                            found[label] = rows.to_numpy().reshape(-1, len(test.X)).mean(axis=0)
        except InputError:
            return None
        ids, groups, times = (
            None if getattr(tests[0], key) is None else np.hstack([getattr(t, key) for t in tests])
            for key in ("row_ids", "groups", "times")
        )
        assert ids is not None
        return RowCosts(pd.concat(map(pd.DataFrame, costs)), independent_units(ids, groups, times))


def _positions(names: pd.Series, among: list[str | None]) -> np.ndarray:
    """Each name's position, or -1."""
    codes, found = names.factorize()
    places = [among.index(name) if name in among else -1 for name in found]
    return np.asarray(np.take([*places, -1], codes))
