"""Write a run's tables as its folds finish, so that a partial run is readable."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from sas_openml._config.fingerprint import summarised
from sas_openml._config.versions import library_versions
from sas_openml._core.files import replacing
from sas_openml._core.kinds import Status
from sas_openml._core.matrix.fold import matrix_id
from sas_openml._core.scores import SINGLE_BEST_ALL_ROWS
from sas_openml._core.text import spreadsheet_safe
from sas_openml._run.filling.fillers import ReadyMade
from sas_openml._run.fold_work import FoldWork
from sas_openml._run.judging.dataset_results import dataset_results
from sas_openml._run.judging.fold_results import FoldResults, Scored, choices_table
from sas_openml._run.planning.plan import Plan
from sas_openml._run.planning.workload import Workload
from sas_openml._store import layout
from sas_openml._store.manifest import Manifest

Record = dict[str, Any]
_TABLES = {
    "results": layout.RESULT_COLUMNS,
    "gains": layout.GAIN_COLUMNS,
    "learning_curves": layout.CURVE_COLUMNS,
    "price_curves": layout.PRICE_COLUMNS,
}


class Recorder:
    def __init__(self, directory: Path, plan: Plan, workload: Workload) -> None:
        self._directory, self._is_stale = directory, True
        self._folds: dict[str, list[FoldWork]] = {name: [] for name in workload.datasets}
        for work in workload.folds:
            self._folds[work.place[0]].append(work)
        methods = dict(plan.methods)
        if not (plan.filling.refits or any(map(_came_refitted, workload.folds))):
            del methods[SINGLE_BEST_ALL_ROWS]
        self._manifest = Manifest(
            experiment=plan.settings,
            versions=library_versions(),
            learners=plan.learners,
            methods=methods,
            datasets=workload.datasets,
            code={method.label: summarised(method.code) for method in plan.panel.methods},
        )
        self._rows: dict[str, list[Record]] = {name: [] for name in (*_TABLES, "trials")}
        self._rows["results"] += [
            {"dataset": name, "repeat": 0, "fold": 0, "seed": plan.panel.seeds[0], "n_test": 0}
            | {"method": label, "kind": method.kind, "status": Status.FAILED, "error": data.error}
            for name, data in workload.datasets.items()
            if data.error
            for label, method in methods.items()
        ]

    def add(self, work: FoldWork) -> list[tuple[str, str | None]]:
        """Record a fold. Return the labels, with errors, that failed only on being scored."""
        name, filled, results = work.place[0], work.filled, FoldResults(work)
        dataset = self._manifest.datasets[name]
        record = dataset.folds[self._folds[name].index(work)]
        methods = list(results.methods())
        for scored in (*results.learners(), *methods):
            self._add_row(work, scored)
        for unit in work.filler.units:
            (key,), label = unit.results, unit.entrant.label
            meta = work.store.get(key, only=[]).meta
            self._add_trials(work.identity(work.panel.seeds[0], label), meta)
            place = {"dataset": name, "learner": label}
            self._rows["learning_curves"] += [place | point for point in meta.get("points", ())]
        if results.scenario:
            with replacing(layout.choices_path(self._directory, *work.place)) as path:
                choices_table(results.scenario, methods).to_parquet(path, index=False)
            record.algorithms = list(results.scenario.algorithms)
        record.finished, record.scenario, record.id = True, filled.scenario, filled.id
        record.learners, record.methods = filled.learners, work.hearing.keys
        if all(fold.finished for fold in dataset.folds):
            self._close(name)
        self._is_stale = True
        late = [s for s in methods if s.answer.meta["status"] == Status.OK and not s.marks]
        return [(label, filled.learners[label].error) for label in filled.unscorable] + [
            (scored.label, scored.effort.error) for scored in late
        ]

    def flush(self) -> None:
        if not self._is_stale:
            return
        for name, columns in _TABLES.items():
            table = layout.typed_table(self._in_order(self._rows[name]), columns)
            with replacing(self._directory / f"{name}.parquet") as path:
                table.to_parquet(path, index=False)
            self._write_csv(name, table)
        trials = self._rows["trials"]
        self._write_text("trials.json", json.dumps(trials))
        if trials:
            self._write_csv("trials", pd.DataFrame(trials).drop(columns="bucket"))
        else:
            (self._directory / "trials.csv").unlink(missing_ok=True)
        manifest = self._manifest
        manifest.tuned = sorted({trial["summary:method"] for trial in trials})
        manifest.used = {label: manifest.used[label] for label in sorted(manifest.used)}
        settings = manifest.experiment | {"versions": manifest.versions}
        self._write_text("experiment.yaml", yaml.safe_dump(settings, sort_keys=False))
        self._write_text("run.json", manifest.model_dump_json(indent=1))
        self._is_stale = False

    def _close(self, name: str) -> None:
        dataset, found = self._manifest.datasets[name], dataset_results(self._folds[name])
        self._rows["gains"] += found.gains
        self._rows["price_curves"] += found.price_curves
        dataset.notes = found.notes
        if all(ids := [fold.id or "" for fold in dataset.folds]):
            dataset.matrix = matrix_id(ids)

    def _add_row(self, work: FoldWork, scored: Scored) -> None:
        manifest, meta = self._manifest, scored.answer.meta
        identity = work.identity(scored.seed, scored.label)
        self._rows["results"].append(
            identity
            | {"kind": scored.kind, "n_test": work.n_test}
            | {"measure": manifest.datasets[work.place[0]].measure}
            | dict(scored.effort)
            | (scored.marks.metrics if scored.marks else {})
        )
        self._add_trials(identity, meta)
        if "used" in meta:
            manifest.used[scored.label] = sorted(
                {*manifest.used.get(scored.label, ()), *meta["used"]}, reverse=True
            )
        if "processor" in meta:
            manifest.processors = sorted({*manifest.processors, meta["processor"]})

    def _add_trials(self, identity: Record, meta: Record) -> None:
        for trial in meta.get("trials", ()):
            name = "/".join(map(str, [*identity.values(), trial["name"]]))
            summary = {f"summary:{key}": value for key, value in identity.items()}
            self._rows["trials"].append({"name": name} | summary | trial | {"name": name})

    def _in_order(self, rows: Iterable[Record]) -> list[Record]:
        """Rows go in the experiment's order, not in the order in which workers finished."""
        order = {dataset: number for number, dataset in enumerate(self._manifest.datasets)}
        return sorted(rows, key=lambda r: (order[r["dataset"]], r.get("repeat"), r.get("fold")))

    def _write_csv(self, name: str, table: pd.DataFrame) -> None:
        self._write_text(f"{name}.csv", spreadsheet_safe(table).to_csv(index=False))

    def _write_text(self, name: str, text: str) -> None:
        with replacing(self._directory / name) as path:
            path.write_text(text, encoding="utf-8")


def _came_refitted(work: FoldWork) -> bool:
    return isinstance(work.filler, ReadyMade) and work.filler.refitted is not None
