"""Write a run's tables as its folds finish, so that a partial run is readable.

It is handed what was judged. It reads nothing from the store, and scores nothing.
"""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml

from sas_openml._analysis import concentration_note, gains_of
from sas_openml._analysis.sweeps import sweeps_of
from sas_openml._core.arrays import Floats
from sas_openml._core.files import replacing
from sas_openml._core.kinds import Kind, Status
from sas_openml._core.matrix.fold import matrix_id
from sas_openml._core.scenario import Scenario
from sas_openml._core.text import spreadsheet_safe
from sas_openml._run.answers import Details
from sas_openml._run.choices import choices_table
from sas_openml._run.first_manifest import first_manifest
from sas_openml._run.judge import Result
from sas_openml._run.plan import Plan
from sas_openml._run.price_curves import PricePoint
from sas_openml._run.staged import StagedDataset
from sas_openml._store import layout
from sas_openml._store.manifest import FoldRecord

Row = dict[str, Any]
"""One row of a table, by the names of its columns."""
MethodCosts = dict[tuple[str, Kind], Floats]
"""For each method's label and kind, the cost of each test row."""


@dataclass(frozen=True)
class JudgedFold:
    """All that one fold adds to the run folder."""

    dataset: str
    record: FoldRecord
    scenario: Scenario
    results: list[Result]
    price_curves: list[PricePoint]
    learner_details: dict[str, Details]
    learning_curves: list[Row]

    @property
    def place(self) -> Row:
        """The columns that tell its rows from those of other folds."""
        return {"dataset": self.dataset, "repeat": self.record.repeat, "fold": self.record.fold}


@dataclass(frozen=True)
class _Waiting:
    """The part of a fold that is written only once all folds of its dataset are there."""

    costs: MethodCosts
    row_labels: dict[str, Any]
    """The test rows' ids, and their groups and times if they have any."""
    price_curves: list[Row]


class Recorder:
    """Collects the rows of all tables, and the manifest."""

    def __init__(self, directory: Path, plan: Plan, datasets: Sequence[StagedDataset]) -> None:
        self._directory = directory
        self._manifest = first_manifest(plan, datasets)
        self._first_seed = plan.experiment.seed
        self._tables: dict[str, list[Row]] = {name: [] for name in layout.TABLES}
        self._trials: list[Row] = []
        self._waiting: dict[str, dict[int, _Waiting]] = defaultdict(dict)
        self._has_news = True
        for dataset in datasets:
            if dataset.record.error:
                self._add_unusable(dataset.name, dataset.record.error)
        for earlier in directory.glob("choices/*/repeat*-fold*.parquet"):
            earlier.unlink()

    def add(self, fold: JudgedFold) -> None:
        """Take in a finished fold. Its choices are written at once, and the rest by `write`."""
        dataset = self._manifest.datasets[fold.dataset]
        # The control appears only among the gains, as what chance alone would give.
        shown = [result for result in fold.results if result.answer.kind is not Kind.CONTROL]
        about = {
            "n_test": len(fold.scenario.test.X),
            "measure": dataset.measure,
            "improvement_unit": dataset.unit,
        }
        for result in shown:
            answer = result.answer
            self._tables["results"].append(_row(fold.place, result) | about)
            self._add_details(fold.place, answer.seed, answer.label, answer.details)
        for label, details in fold.learner_details.items():
            self._add_details(fold.place, self._first_seed, label, details)
        self._tables["learning_curves"] += fold.learning_curves
        if fold.record.scenario:
            self._write_choices(fold, shown)

        places = [(record.repeat, record.fold) for record in dataset.folds]
        number = places.index((fold.record.repeat, fold.record.fold))
        dataset.folds[number] = fold.record.model_copy(update={"finished": True})
        self._waiting[fold.dataset][number] = _waiting_part(fold)
        if all(record.finished for record in dataset.folds):
            waiting = self._waiting.pop(fold.dataset)
            if all(record.scenario for record in dataset.folds):
                self._add_pooled(fold.dataset, [waiting[key] for key in sorted(waiting)])
        self._has_news = True

    def write(self) -> None:
        """Write the tables and the manifest, if a fold was added since the last time."""
        if not self._has_news:
            return
        for name in layout.TABLES:
            self._write_table(name)
        self._write_trials()
        self._write_manifest()
        self._has_news = False

    def _add_unusable(self, dataset: str, error: str) -> None:
        """Give every method a failed row on a dataset that could not be used."""
        place = {"dataset": dataset, "repeat": 0, "fold": 0, "seed": self._first_seed}
        failure = {"n_test": 0, "status": Status.FAILED, "error": error}
        for label, method in self._manifest.methods.items():
            self._tables["results"].append(place | {"method": label, "kind": method.kind} | failure)

    def _add_details(self, place: Row, seed: int, label: str, details: Details) -> None:
        manifest = self._manifest
        owner = place | {"seed": seed, "method": label}
        # These are the columns of amltk's `History`, in which names must be unique.
        summary = {f"summary:{column}": value for column, value in owner.items()}
        for trial in details.trials:
            name = {"name": "/".join(map(str, [*owner.values(), trial["name"]]))}
            self._trials.append(name | summary | trial | name)  # it comes first, and wins
        if details.used is not None:
            used = _union(manifest.used.get(label, ()), details.used)
            manifest.used[label] = used[::-1]  # "target" before "predictions"
        if details.device:
            manifest.devices[label] = _union(manifest.devices.get(label, ()), [details.device])
        if details.processor:
            manifest.processors = _union(manifest.processors, [details.processor])

    def _add_pooled(self, name: str, folds: Sequence[_Waiting]) -> None:
        """Add what needs all of a dataset's folds, for the methods that finished them all."""
        dataset = self._manifest.datasets[name]
        dataset.matrix = matrix_id(record.id or "" for record in dataset.folds)
        costs = _concatenated([fold.costs for fold in folds])
        row_labels = _concatenated([fold.row_labels for fold in folds])

        methods = self._manifest.methods
        variants = {label for label, method in methods.items() if method.variant_of in methods}
        variants |= {point for sweep in sweeps_of(methods) for point in sweep.points}
        gains = gains_of(
            costs, n_folds=len(folds), unit=dataset.unit, variants=variants, **row_labels
        )
        self._tables["gains"] += [{"dataset": name, **gain} for gain in gains]
        note = concentration_note(costs, dataset.unit)
        dataset.notes = [note] if note else []

        for fold in folds:
            complete = [row for row in fold.price_curves if (row["method"], row["kind"]) in costs]
            self._tables["price_curves"] += complete

    def _write_choices(self, fold: JudgedFold, results: Sequence[Result]) -> None:
        methods = [result for result in results if result.answer.kind is not Kind.LEARNER]
        with replacing(layout.choices_path(self._directory, **fold.place)) as path:
            choices_table(fold.scenario, methods).to_parquet(path, index=False)

    def _write_table(self, name: str) -> None:
        """Rows go in the experiment's order, not in the order in which workers finished."""
        ranks = {dataset: rank for rank, dataset in enumerate(self._manifest.datasets)}
        rows = self._tables[name]
        rows.sort(key=lambda row: (ranks[row["dataset"]], row.get("repeat"), row.get("fold")))
        table = layout.typed_table(rows, layout.TABLES[name])
        with replacing(self._directory / f"{name}.parquet") as path:
            table.to_parquet(path, index=False)
        self._write_csv(f"{name}.csv", table)

    def _write_trials(self) -> None:
        self._write_text("trials.json", json.dumps(self._trials))
        if self._trials:
            self._write_csv("trials.csv", pd.DataFrame(self._trials).drop(columns="bucket"))
        else:
            (self._directory / "trials.csv").unlink(missing_ok=True)

    def _write_manifest(self) -> None:
        manifest = self._manifest
        manifest.tuned = sorted({trial["summary:method"] for trial in self._trials})
        manifest.used = dict(sorted(manifest.used.items()))
        manifest.devices = dict(sorted(manifest.devices.items()))
        settings = manifest.experiment | {"versions": manifest.versions}
        self._write_text("experiment.yaml", yaml.safe_dump(settings, sort_keys=False))
        self._write_text("run.json", manifest.model_dump_json(indent=1))

    def _write_csv(self, name: str, table: pd.DataFrame) -> None:
        self._write_text(name, spreadsheet_safe(table).to_csv(index=False))

    def _write_text(self, name: str, text: str) -> None:
        with replacing(self._directory / name) as path:
            path.write_text(text, encoding="utf-8")


def _row(place: Row, result: Result) -> Row:
    answer = result.answer
    who = {"seed": answer.seed, "method": answer.label, "kind": answer.kind}
    return place | who | dict(result.record) | result.metrics


def _waiting_part(fold: JudgedFold) -> _Waiting:
    test = fold.scenario.test
    labels = {"row_ids": test.row_ids, "groups": test.groups, "times": test.times}
    return _Waiting(
        costs=_mean_costs(fold.results),
        row_labels={name: array for name, array in labels.items() if array is not None},
        price_curves=[
            _row(fold.place, point.result) | {"weight": point.weight} for point in fold.price_curves
        ],
    )


def _mean_costs(results: Sequence[Result]) -> MethodCosts:
    """Return each test row's mean cost over the seeds, for the methods that worked under all."""
    by_method: dict[tuple[str, Kind], list[Any]] = defaultdict(list)
    for result in results:
        if result.answer.kind is not Kind.LEARNER:
            by_method[result.answer.label, result.answer.kind].append(result.costs)
    means = {}
    for method, by_seed in by_method.items():
        if all(costs is not None for costs in by_seed):
            # Averaged as differences from the first, so that equal costs stay exactly equal.
            differences = np.subtract(by_seed, by_seed[0])
            means[method] = by_seed[0] + differences.mean(axis=0)
    return means


def _concatenated(folds: Sequence[dict[Any, Any]]) -> dict[Any, Any]:
    """Join the folds' arrays, under each key that all folds have."""
    shared = [key for key in folds[0] if all(key in fold for fold in folds)]
    return {key: np.concatenate([fold[key] for fold in folds]) for key in shared}


def _union(known: Iterable[str], new: Iterable[str]) -> list[str]:
    return sorted({*known, *new})
