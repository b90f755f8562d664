"""Write a run's tables as its folds finish, so that a partial run is readable."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from sas_openml._bench.fold_results import FoldResults, Scored, choices_table
from sas_openml._bench.fold_work import FoldWork
from sas_openml._bench.gains import dataset_gains
from sas_openml._bench.methods import Lineup
from sas_openml._bench.plan import Plan
from sas_openml._config.experiment import Experiment
from sas_openml._config.versions import library_versions
from sas_openml._core.files import replacing
from sas_openml._core.text import spreadsheet_safe
from sas_openml._store.layout import CURVE_COLUMNS, GAIN_COLUMNS, RESULT_COLUMNS, choices_path
from sas_openml._store.manifest import Manifest, MethodRecord

Record = dict[str, Any]
_FROM_META = ("status", "error", "fit_seconds", "predict_seconds")


class Recorder:
    def __init__(
        self,
        directory: Path,
        experiment: Experiment,
        lineup: Lineup,
        plan: Plan,
        folds: list[FoldWork],
    ) -> None:
        self._directory, self._folds = directory, folds
        learners = {
            learner.label: MethodRecord(name=learner.name, kind="learner", params=learner.params)
            for learner in lineup.learners
        }
        self.manifest = Manifest(
            experiment=_resolved(experiment),
            versions=library_versions(),
            learners=learners if experiment.fits_learners else {},
            methods=lineup.records,
            datasets=plan.datasets,
        )
        self._results: list[Record] = [
            {"dataset": name, "repeat": 0, "fold": 0, "seed": experiment.seed, "n_test": 0}
            | {"method": label, "kind": method.kind, "status": "failed", "error": dataset.error}
            for name, dataset in plan.datasets.items()
            if dataset.error
            for label, method in lineup.records.items()
        ]
        self._gains: list[Record] = []
        self._curves: list[Record] = []
        self._trials: list[Record] = []
        self._is_stale = True

    def add(self, work: FoldWork) -> None:
        name, record = work.plan.dataset, work.plan.record
        results = FoldResults(work)
        methods = list(results.methods())
        for scored in (*results.learners(), *methods):
            self._add_row(work, scored)
        for label, key in work.curves.items():
            points = work.store.get(key).meta.get("points", [])
            self._curves += [{"dataset": name, "learner": label, **point} for point in points]
        if results.scenario:
            with replacing(choices_path(self._directory, name, record.repeat, record.fold)) as path:
                choices_table(results.scenario, methods).to_parquet(path, index=False)
            record.algorithms = list(results.scenario.algorithms)
        record.finished, record.scenario, record.methods = True, work.scenario, work.methods

        siblings = [fold for fold in self._folds if fold.plan.dataset == name]
        if all(fold.plan.record.finished for fold in siblings):
            self._gains += dataset_gains(siblings)
        self._is_stale = True

    def flush(self) -> None:
        if not self._is_stale:
            return
        self._write_table("results", self._results, RESULT_COLUMNS)
        self._write_table("gains", self._gains, GAIN_COLUMNS)
        self._write_table("learning_curves", self._curves, CURVE_COLUMNS)
        self._write_text("trials.json", json.dumps(self._trials))
        if self._trials:
            self._write_csv("trials", pd.DataFrame(self._trials).drop(columns="bucket"))
        else:
            (self._directory / "trials.csv").unlink(missing_ok=True)
        settings = self.manifest.experiment | {"versions": self.manifest.versions}
        self._write_text("experiment.yaml", yaml.safe_dump(settings, sort_keys=False))
        self._write_text("run.json", self.manifest.model_dump_json(indent=1))
        self._is_stale = False

    def _add_row(self, work: FoldWork, scored: Scored) -> None:
        plan = work.plan
        identity = {"dataset": plan.dataset, "repeat": plan.record.repeat, "fold": plan.record.fold}
        identity |= {"seed": scored.seed, "method": scored.label}
        self._results.append(
            identity
            | {"kind": scored.kind, "n_test": plan.n_test}
            | {"measure": self.manifest.datasets[plan.dataset].measure}
            | {column: scored.meta.get(column) for column in _FROM_META}
            | (scored.verdict.metrics if scored.verdict else {})
        )
        for trial in scored.meta.get("trials", ()):
            name = "/".join(map(str, [*identity.values(), trial["name"]]))
            summary = {f"summary:{key}": value for key, value in identity.items()}
            self._trials.append({"name": name} | summary | trial | {"name": name})

    def _write_table(self, name: str, rows: Iterable[Record], columns: dict[str, str]) -> None:
        """Rows go in the experiment's order, not in the order in which workers finished."""
        order = {dataset: number for number, dataset in enumerate(self.manifest.datasets)}
        rows = sorted(rows, key=lambda r: (order[r["dataset"]], r.get("repeat"), r.get("fold")))
        table = pd.DataFrame(rows, columns=list(columns)).astype(columns)
        with replacing(self._directory / f"{name}.parquet") as path:
            table.to_parquet(path, index=False)
        self._write_csv(name, table)

    def _write_csv(self, name: str, table: pd.DataFrame) -> None:
        self._write_text(f"{name}.csv", spreadsheet_safe(table).to_csv(index=False))

    def _write_text(self, name: str, text: str) -> None:
        with replacing(self._directory / name) as path:
            path.write_text(text, encoding="utf-8")


def _resolved(experiment: Experiment) -> Record:
    """The settings as `experiment.yaml` holds them: they run the same from any folder."""
    settings = experiment.model_dump(mode="json")
    settings["aslib"] = [_absolute(path) for path in settings["aslib"]]
    for kind in ("tables", "predictions"):
        settings[kind] = [
            {key: _absolute(v) if key == "path" else v for key, v in table.items() if v}
            for table in settings[kind]
        ]
    return settings | {"out": "."}


def _absolute(path: str) -> str:
    return str(Path(path).resolve()) if Path(path).exists() else path  # `demo:` is no file
