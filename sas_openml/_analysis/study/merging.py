"""One or several runs, read as one."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd

from sas_openml._analysis.study.comparable import check_comparable
from sas_openml._analysis.study.dataset import DatasetResults, RowCosts, Source
from sas_openml._analysis.study.question import Question, pose
from sas_openml._core.errors import InputError
from sas_openml._core.kinds import Kind
from sas_openml._store import RunFolder
from sas_openml._store.manifest import MethodRecord


@dataclass(frozen=True)
class Study:
    runs: list[RunFolder]
    question: Question
    datasets: dict[str, DatasetResults]
    results: pd.DataFrame
    gains: pd.DataFrame
    """As the runs recorded them: against the single best."""
    price_curves: pd.DataFrame
    row_costs: Callable[[str], RowCosts | None]
    """A dataset's, read at most once."""

    @property
    def learners(self) -> dict[str, MethodRecord]:
        """Those that a run fitted, unlike the columns of ready-made predictions or costs."""
        found = {
            label: MethodRecord(name=about["name"], kind=Kind.LEARNER, params=about["params"])
            for dataset in self.datasets.values()
            for label, about in dataset.record.provenance.learners.items()
        }
        return found | {
            k: record for run in self.runs for k, record in run.manifest.learners.items()
        }

    @property
    def used(self) -> dict[str, list[str]]:
        """Which of `target` and `predictions` each method read. Format 1 does not say."""
        used = (item for run in self.runs for item in run.manifest.used.items())
        return {label: inputs for label, inputs in used if label in self.question.methods}

    @property
    def tuned(self) -> dict[str, dict[str, Any]]:
        """The search that really ran for each learner and method."""
        made = [dataset.record.provenance for dataset in self.datasets.values()]
        return {label: p.protocol["tuning"] for p in made if p.protocol for label in p.tuned} | {
            label: run.manifest.experiment["tuning"]
            for run in self.runs
            for label in run.manifest.tuned
            if label in self.question.methods
        }

    @property
    def spread_over(self) -> str:
        return "seeds" if self.runs[0].manifest.experiment["n_seeds"] > 1 else "folds"


def read_study(
    folders: Sequence[str | Path],
    focus: str | None = None,
    baseline: str | None = None,
    methods: str | Iterable[str] | None = None,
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

    curves = {run: run.learning_curves() for run in runs}
    datasets = {}
    for name in dict.fromkeys(name for run in runs for name in run.manifest.datasets):
        sources = _sources(name, runs, question.methods)
        longest = max((table[table["dataset"] == name] for table in curves.values()), key=len)
        record = sources[0].run.manifest.datasets[name]
        datasets[name] = DatasetResults(name, record, sources, longest)
    gains = _merge({run: run.gains() for run in runs}, datasets)
    is_whole = {name: d.n_finished == len(d.record.folds) for name, d in datasets.items()}
    return Study(
        runs,
        question,
        datasets,
        _merge(results, datasets),
        gains[gains["dataset"].map(is_whole).astype(bool)],
        _merge({run: run.price_curves() for run in runs}, datasets),
        cache(lambda name: datasets[name].row_costs()),
    )


def _merge(
    tables: dict[RunFolder, pd.DataFrame], datasets: dict[str, DatasetResults]
) -> pd.DataFrame:
    """Take each method's rows from its source, and all other rows from the first."""
    wanted = {}
    for name, dataset in datasets.items():
        for place, (run, folds, methods) in enumerate(dataset.sources):
            wanted[run, name] = (methods, place == 0, {(fold.repeat, fold.fold) for fold in folds})

    def is_wanted(run: RunFolder, name: str, method: str, *fold: int) -> bool:
        methods, is_first, finished = wanted.get((run, name), ([], False, set()))
        is_shown = method in methods if method in run.manifest.methods else is_first
        # A run in progress writes its results before it marks their folds as finished.
        return is_shown and (not fold or fold in finished or bool(datasets[name].record.error))

    parts = []
    for run, table in tables.items():
        keys = table.filter(["dataset", "method", "repeat", "fold"]).to_numpy().tolist()
        parts.append(table.loc[[is_wanted(run, *key) for key in keys]])
    order = {name: place for place, name in enumerate(datasets)}
    merged = pd.concat(parts)
    return merged.sort_values(
        "dataset", key=lambda names: names.map(order), kind="stable", ignore_index=True
    )


def _sources(name: str, runs: list[RunFolder], shown: Collection[str]) -> list[Source]:
    """Each method comes from the run that has finished most folds, or else from the first."""

    def finished(run: RunFolder) -> set[tuple[int, int]]:
        return {(f.repeat, f.fold) for f in run.manifest.datasets[name].folds if f.finished}

    methods: dict[RunFolder, list[str]] = {}
    holders = [run for run in runs if name in run.manifest.datasets]
    for run in sorted(holders, key=lambda run: -len(finished(run))):
        taken = {label for labels in methods.values() for label in labels}
        new = [label for label in run.manifest.methods if label in shown and label not in taken]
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
