"""Read one or several run folders as one study.

Runs may divide the datasets or the methods among them. On each dataset a method is taken from
one run, and only the folds count that all of those runs have finished.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from sas_openml._analysis.breakdown import breakdown_of
from sas_openml._analysis.gain import Gain, PairedTest
from sas_openml._analysis.mergeable import check_mergeable
from sas_openml._analysis.published import is_published, with_published
from sas_openml._analysis.question import Question, pose
from sas_openml._analysis.wording import count
from sas_openml._core.arrays import Ints
from sas_openml._core.errors import InputError
from sas_openml._core.kinds import Kind
from sas_openml._store import RunFolder
from sas_openml._store.manifest import DatasetRecord, FoldRecord


class RunPart(NamedTuple):
    """What one run adds to a dataset: some methods, on the folds that every such run finished."""

    run: RunFolder
    folds: list[FoldRecord]
    methods: list[str]

    @property
    def filled_folds(self) -> list[FoldRecord]:
        """The folds that have a matrix, which are those on which not every learner failed."""
        return [fold for fold in self.folds if fold.scenario]


class JudgedRows(NamedTuple):
    """The test rows of all folds of a dataset, on which any two methods can be compared."""

    costs: pd.DataFrame
    """Test rows x learners and methods. A method's cost is its mean over the seeds."""
    test: PairedTest

    def holds(self, methods: Iterable[str]) -> bool:
        """Tell whether it has all of these. A published method has no rows."""
        return set(methods) <= set(self.costs.columns)

    def gain(self, method: str, other: str) -> Gain:
        """Test the gain of one learner or method over another."""
        return self.test.gain(self.costs[method].to_numpy(), self.costs[other].to_numpy())


@dataclass(frozen=True)
class DatasetRuns:
    """What the runs hold of one dataset."""

    name: str
    record: DatasetRecord
    parts: list[RunPart]
    learning_curves: pd.DataFrame

    @property
    def main(self) -> RunPart:
        """The part from which the matrix is read, and all else that the runs share."""
        return self.parts[0]

    @property
    def parts_with_rows(self) -> list[RunPart]:
        """The parts whose choices can be read, which are all but the published results."""
        return [part for part in self.parts if not is_published(part.run)]

    def part_with(self, method: str) -> RunPart:
        """Return the part that a method's results come from."""
        return next(part for part in self.parts if method in part.methods)

    @property
    def n_finished(self) -> int:
        return len(self.main.folds)

    @property
    def is_finished(self) -> bool:
        return self.n_finished == len(self.record.folds)

    @property
    def algorithms(self) -> list[str]:
        """The algorithms that are in the matrix of any fold."""
        names = (name for fold in self.main.folds for name in fold.algorithms)
        return list(dict.fromkeys(names))

    @cached_property
    def single_best(self) -> list[str]:
        """The learners that were the single best in some fold, the most frequent first."""
        try:
            counts = Counter(self.main.run.single_best(fold) for fold in self.main.filled_folds)
        except InputError:  # the folder has lost its store
            return []
        return [name for name, _ in counts.most_common()]

    @cached_property
    def breakdown(self) -> pd.DataFrame | None:
        """Each selector's gain by the learner chosen, or None if the choices are lost."""
        tables = []
        for part in self.parts_with_rows:
            try:
                table = breakdown_of(part.run, self.name, part.folds)
            except InputError:
                return None
            tables.append(table[table["method"].isin(part.methods)])
        return pd.concat(tables) if tables else None

    @cached_property
    def judged_rows(self) -> JudgedRows | None:
        """The costs on the test rows, or None if a fold is unfinished, unfilled or lost."""
        n_filled = len(self.main.filled_folds)
        if n_filled == 0 or n_filled < len(self.record.folds):
            return None
        try:
            return self._read_rows()
        except InputError:  # the folder has lost its store or its choices
            return None

    def _read_rows(self) -> JudgedRows:
        sides = [self.main.run.scenario(fold).test for fold in self.main.folds]
        tables = []
        for position, side in enumerate(sides):
            algorithms = self.main.folds[position].algorithms
            costs = dict(zip(algorithms, side.costs.T, strict=True))
            for part in self.parts_with_rows:
                chosen = part.run.choices(self.name, part.folds[position], ["method", "cost"])
                chosen = chosen[chosen["method"].isin(part.methods)]
                for label, rows in chosen.groupby("method"):
                    by_seed = rows["cost"].to_numpy().reshape(-1, len(side.costs))
                    costs[label] = by_seed.mean(axis=0)
            tables.append(pd.DataFrame(costs))
        test = PairedTest(
            row_ids=np.hstack([side.row_ids for side in sides]),
            groups=_joined([side.groups for side in sides]),
            times=_joined([side.times for side in sides]),
            n_folds=len(sides),
            unit=self.record.unit,
        )
        return JudgedRows(pd.concat(tables), test)


def _joined(by_fold: list[Ints | None]) -> Ints | None:
    """Join the folds' groups or times, which either all folds have or none."""
    known = [labels for labels in by_fold if labels is not None]
    return np.hstack(known) if known else None


@dataclass(frozen=True)
class Study:
    """The merged tables of one or several runs, and the question that is put to them."""

    runs: list[RunFolder]
    question: Question
    datasets: dict[str, DatasetRuns]
    results: pd.DataFrame
    gains: pd.DataFrame
    """The tests against the single best that the runs recorded, for the finished datasets."""
    price_curves: pd.DataFrame

    @property
    def published(self) -> list[RunFolder]:
        """Those of the runs that are published results, which `enter` put beside an entry."""
        return [run for run in self.runs if is_published(run)]

    def __repr__(self) -> str:
        return f"<Study of {count(len(self.datasets), 'dataset')}>"

    @property
    def max_price(self) -> float | None:
        """The limit on the mean price of a row that the selectors were given, if any."""
        return self.runs[0].manifest.experiment.get("max_price")

    @property
    def spread_over(self) -> str:
        """What a score's standard deviation is taken over: "seeds" if several, else "folds"."""
        return "seeds" if self.runs[0].manifest.experiment["n_seeds"] > 1 else "folds"


def read_study(
    folders: Sequence[str | Path],
    focus: str | None,
    baseline: str | None,
    methods: str | Iterable[str] | None,
) -> Study:
    """Open the run folders and merge their tables, leaving out the methods not asked for."""
    if not folders:
        raise InputError("name at least one run folder to report on.")
    distinct = {Path(folder).resolve(): folder for folder in folders}
    runs = with_published([RunFolder(folder) for folder in distinct.values()])
    check_mergeable(runs)

    results = {run: run.results() for run in runs}
    known = {label: record for run in runs for label, record in run.manifest.methods.items()}
    question = pose(known, _learners_in(results.values()), focus, baseline, methods)
    datasets = _read_datasets(runs, question.methods)
    if all(dataset.record.loss is None for dataset in datasets.values()):
        question = replace(question, noun="algorithm")

    gains = _merge({run: run.gains() for run in runs}, datasets)
    finished = [name for name, dataset in datasets.items() if dataset.is_finished]
    return Study(
        runs=runs,
        question=question,
        datasets=datasets,
        results=_merge(results, datasets),
        gains=gains[gains["dataset"].isin(finished)],
        price_curves=_merge({run: run.price_curves() for run in runs}, datasets),
    )


def _learners_in(results: Iterable[pd.DataFrame]) -> list[str]:
    labels: list[str] = []
    for table in results:
        labels.extend(table.loc[table["kind"] == Kind.LEARNER, "method"])
    return list(dict.fromkeys(labels))


def _read_datasets(runs: list[RunFolder], shown: Collection[str]) -> dict[str, DatasetRuns]:
    curves = [run.learning_curves() for run in runs]
    names = dict.fromkeys(name for run in runs for name in run.manifest.datasets)
    datasets = {}
    for name in names:
        parts = _parts(name, runs, shown)
        record = parts[0].run.manifest.datasets[name]
        own_curves = [table[table["dataset"] == name] for table in curves]
        datasets[name] = DatasetRuns(name, record, parts, max(own_curves, key=len))
    return datasets


def _parts(name: str, runs: list[RunFolder], shown: Collection[str]) -> list[RunPart]:
    """Take each method on a dataset from the first of the runs that finished most folds of it."""
    finished: dict[RunFolder, dict[tuple[int, int], FoldRecord]] = {}
    for run in runs:
        if name in run.manifest.datasets:
            folds = run.manifest.datasets[name].folds
            finished[run] = {(fold.repeat, fold.fold): fold for fold in folds if fold.finished}

    methods: dict[RunFolder, list[str]] = {}
    taken: set[str] = set()
    for run in sorted(finished, key=lambda run: len(finished[run]), reverse=True):
        new = [label for label in run.manifest.methods if label in shown and label not in taken]
        is_first = not methods
        if is_first or (new and finished[run]):
            methods[run] = new
            taken.update(new)

    shared = set.intersection(*(set(finished[run]) for run in methods))
    parts = []
    for run, labels in methods.items():
        folds = [fold for place, fold in finished[run].items() if place in shared]
        parts.append(RunPart(run, folds, labels))
    return parts


def _merge(tables: dict[RunFolder, pd.DataFrame], datasets: dict[str, DatasetRuns]) -> pd.DataFrame:
    """Join one table of each run. Learners and the control come from each dataset's main part."""
    first_table = next(iter(tables.values()))
    pieces = [first_table.iloc[:0]]  # which gives the columns, even if there are no rows
    for name, dataset in datasets.items():
        for part in dataset.parts:
            table = tables[part.run]
            rows = table[table["dataset"] == name]
            is_wanted = rows["method"].isin(part.methods)
            if part is dataset.main:
                is_wanted |= ~rows["method"].isin(part.run.manifest.methods)
            rows = rows[is_wanted]
            # A run in progress writes its results before it marks their folds as finished.
            if "fold" in rows and not dataset.record.error:
                rows = _on_folds(rows, part.folds)
            pieces.append(rows)
    return pd.concat(pieces, ignore_index=True)


def _on_folds(rows: pd.DataFrame, folds: list[FoldRecord]) -> pd.DataFrame:
    places = pd.MultiIndex.from_frame(rows[["repeat", "fold"]])
    return rows[places.isin([(fold.repeat, fold.fold) for fold in folds])]
