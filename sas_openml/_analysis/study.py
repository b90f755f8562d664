"""One or several runs, read as one."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from sas_openml._analysis.comparable import check_comparable
from sas_openml._analysis.gain import PairedTest
from sas_openml._analysis.question import Question, pose
from sas_openml._core.errors import InputError
from sas_openml._core.kinds import Kind
from sas_openml._store import RunFolder
from sas_openml._store.manifest import DatasetRecord, FoldRecord


class RunPart(NamedTuple):
    """What one run adds to a dataset: some methods, on the folds that every such run finished."""

    run: RunFolder
    folds: list[FoldRecord]
    methods: list[str]


@dataclass(frozen=True)
class DatasetRuns:
    """What the runs hold of one dataset."""

    name: str
    record: DatasetRecord
    sources: list[RunPart]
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
    def row_costs(self) -> tuple[pd.DataFrame, PairedTest] | None:
        """Test rows x learners and methods, averaged over seeds, and how to test on those rows.

        None until every fold has finished, or where the folder has lost its rows.
        """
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
                    chosen = run.choices(self.name, fold, ["method", "cost"])
                    for label, rows in chosen[chosen["method"].isin(labels)].groupby("method"):
                        found[label] = rows["cost"].to_numpy().reshape(-1, len(test.X)).mean(axis=0)
        except InputError:
            return None
        ids, groups, times = (
            None if getattr(tests[0], key) is None else np.hstack([getattr(t, key) for t in tests])
            for key in ("row_ids", "groups", "times")
        )
        test_of_rows = PairedTest(np.asarray(ids), groups, times, len(folds), self.record.unit)
        return pd.concat(map(pd.DataFrame, costs)), test_of_rows


@dataclass(frozen=True)
class Study:
    runs: list[RunFolder]
    question: Question
    datasets: dict[str, DatasetRuns]
    results: pd.DataFrame
    gains: pd.DataFrame
    """As the runs recorded them: against the single best."""
    price_curves: pd.DataFrame

    @property
    def max_price(self) -> float | None:
        return self.runs[0].manifest.experiment.get("max_price")

    @property
    def spread_over(self) -> str:
        return "seeds" if self.runs[0].manifest.experiment["n_seeds"] > 1 else "folds"


def read_study(
    folders: Sequence[str | Path],
    focus: str | None,
    baseline: str | None,
    methods: str | Iterable[str] | None,
) -> Study:
    if not folders:
        raise InputError("name at least one run folder to report on.")
    distinct = {Path(folder).resolve(): folder for folder in folders}
    runs = [RunFolder(folder) for folder in distinct.values()]
    check_comparable(runs)
    results = {run: run.results() for run in runs}
    known = {label: record for run in runs for label, record in run.manifest.methods.items()}
    learners = {m: 0 for t in results.values() for m in t.loc[t["kind"] == Kind.LEARNER, "method"]}
    question = pose(known, learners, focus, baseline, methods)

    curves = [run.learning_curves() for run in runs]
    datasets = {}
    for name in dict.fromkeys(name for run in runs for name in run.manifest.datasets):
        sources = _sources(name, runs, question.methods)
        longest = max((table[table["dataset"] == name] for table in curves), key=len)
        datasets[name] = DatasetRuns(name, sources[0].run.manifest.datasets[name], sources, longest)
    if all(dataset.record.loss is None for dataset in datasets.values()):
        question = replace(question, noun="algorithm")
    gains = _merge({run: run.gains() for run in runs}, datasets)
    whole = [name for name, d in datasets.items() if d.n_finished == len(d.record.folds)]
    gains = gains[gains["dataset"].isin(whole)]
    price_curves = _merge({run: run.price_curves() for run in runs}, datasets)
    return Study(runs, question, datasets, _merge(results, datasets), gains, price_curves)


def _merge(tables: dict[RunFolder, pd.DataFrame], datasets: dict[str, DatasetRuns]) -> pd.DataFrame:
    """Take each method's rows from its source, and all other rows from the first."""
    parts = [next(iter(tables.values())).iloc[:0]]
    for name, dataset in datasets.items():
        for place, (run, folds, methods) in enumerate(dataset.sources):
            rows = tables[run][tables[run]["dataset"] == name]
            is_other = ~rows["method"].isin(run.manifest.methods)
            rows = rows[rows["method"].isin(methods) | (is_other & (place == 0))]
            # A run in progress writes its results before it marks their folds as finished.
            if "fold" in rows and not dataset.record.error:
                finished = [(fold.repeat, fold.fold) for fold in folds]
                rows = rows[pd.MultiIndex.from_frame(rows[["repeat", "fold"]]).isin(finished)]
            parts.append(rows)
    return pd.concat(parts, ignore_index=True)


def _sources(name: str, runs: list[RunFolder], shown: Collection[str]) -> list[RunPart]:
    """Each method comes from the run that has finished most folds, or else from the first."""
    folds = {
        run: {(f.repeat, f.fold): f for f in run.manifest.datasets[name].folds if f.finished}
        for run in runs
        if name in run.manifest.datasets
    }
    methods: dict[RunFolder, list[str]] = {}
    for run in sorted(folds, key=lambda run: -len(folds[run])):
        taken = {label for labels in methods.values() for label in labels}
        new = [label for label in run.manifest.methods if label in shown and label not in taken]
        if not methods or (new and folds[run]):
            methods[run] = new
    shared = set.intersection(*(set(folds[run]) for run in methods))
    return [
        RunPart(run, [fold for key, fold in folds[run].items() if key in shared], labels)
        for run, labels in methods.items()
    ]
