"""One or several runs, read as one."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from sas_openml._analysis import holm
from sas_openml._core.errors import InputError
from sas_openml._report.comparable import check_comparable
from sas_openml._store import RunFolder
from sas_openml._store.manifest import DatasetRecord, FoldRecord, MethodRecord


class Source(NamedTuple):
    """What one run adds to a dataset: some methods, on the folds that every source finished."""

    run: RunFolder
    folds: list[FoldRecord]
    methods: list[str]


@dataclass(frozen=True)
class DatasetResults:
    name: str
    record: DatasetRecord
    sources: list[Source]
    results: pd.DataFrame
    gains: pd.DataFrame
    curves: pd.DataFrame

    @property
    def n_finished(self) -> int:
        return len(self.sources[0].folds)

    @property
    def algorithms(self) -> list[str]:
        return list(self.results.loc[self.results["kind"] == "learner", "method"].unique())


@dataclass(frozen=True)
class Study:
    runs: list[RunFolder]
    datasets: dict[str, DatasetResults]
    methods: dict[str, MethodRecord]
    results: pd.DataFrame
    gains: pd.DataFrame


def read_study(directories: Sequence[str | Path]) -> Study:
    if not directories:
        raise InputError("name at least one run folder to report on.")
    distinct = {Path(directory).resolve(): directory for directory in directories}
    runs = [RunFolder(directory) for directory in distinct.values()]
    check_comparable(runs)
    tables = {run: _Tables(run.results(), run.gains(), run.learning_curves()) for run in runs}
    names = dict.fromkeys(name for run in runs for name in run.manifest.datasets)
    datasets = {name: _merge(name, tables) for name in names}
    return Study(
        runs,
        datasets,
        {label: method for run in runs for label, method in run.manifest.methods.items()},
        pd.concat([dataset.results for dataset in datasets.values()], ignore_index=True),
        pd.concat([dataset.gains for dataset in datasets.values()], ignore_index=True),
    )


class _Tables(NamedTuple):
    results: pd.DataFrame
    gains: pd.DataFrame
    curves: pd.DataFrame


def _merge(name: str, tables: dict[RunFolder, _Tables]) -> DatasetResults:
    sources = _sources(name, [run for run in tables if name in run.manifest.datasets])
    record = sources[0].run.manifest.datasets[name]
    places = [(fold.repeat, fold.fold) for fold in sources[0].folds]
    results, gains = [], []
    for source in sources:
        rows, gain_rows, _ = (table[table["dataset"] == name] for table in tables[source.run])
        is_first = source is sources[0]
        # A run in progress writes its results before it marks their folds as finished.
        is_finished = pd.MultiIndex.from_frame(rows[["repeat", "fold"]]).isin(places)
        rows = rows[is_finished | bool(record.error)]
        results.append(rows[rows["method"].isin(source.methods) | is_first])
        is_wanted = gain_rows["method"].isin(source.methods) | is_first
        gains.append(gain_rows[is_wanted & (len(places) == len(record.folds))])
    merged_gains = pd.concat(gains, ignore_index=True)
    merged_gains["p_holm"] = merged_gains.groupby("kind")["p_value"].transform(holm)
    curves = [table.curves[table.curves["dataset"] == name] for table in tables.values()]
    return DatasetResults(
        name, record, sources, pd.concat(results), merged_gains, max(curves, key=len)
    )


def _sources(name: str, runs: list[RunFolder]) -> list[Source]:
    """Each method comes from the run that has finished most folds, or else from the first."""

    def finished(run: RunFolder) -> set[tuple[int, int]]:
        return {(f.repeat, f.fold) for f in run.manifest.datasets[name].folds if f.finished}

    methods: dict[RunFolder, list[str]] = {}
    for run in sorted(runs, key=lambda run: -len(finished(run))):
        taken = {label for labels in methods.values() for label in labels}
        new = [label for label in run.manifest.methods if label not in taken]
        if not methods or (new and finished(run)):
            methods[run] = new
    shared = set.intersection(*map(finished, methods))
    return [
        Source(
            run,
            [f for f in run.manifest.datasets[name].folds if (f.repeat, f.fold) in shared],
            labels,
        )
        for run, labels in methods.items()
    ]
