"""Write a run's tables as its folds finish, so that a partial run is readable."""

import json
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml

from sas_openml._analysis import concentration_note, gains_of
from sas_openml._config.fingerprint import library_versions, summarised
from sas_openml._config.spec import Need
from sas_openml._core.arrays import Floats
from sas_openml._core.files import replacing
from sas_openml._core.kinds import Kind, Status
from sas_openml._core.loss import Loss
from sas_openml._core.matrix.fold import matrix_id
from sas_openml._core.scenario import Scenario
from sas_openml._core.scores import ORACLE, SINGLE_BEST, SINGLE_BEST_ALL_ROWS
from sas_openml._core.text import spreadsheet_safe
from sas_openml._run.fold_state import FoldState
from sas_openml._run.judge import Result, choices_table, price_curve
from sas_openml._run.plan import Plan
from sas_openml._run.staging import StagedDataset
from sas_openml._store import Store, layout
from sas_openml._store.manifest import FoldRecord, Manifest, MethodRecord
from sas_openml.selectors._pricing import PriceModel, price_weights

Record = dict[str, Any]
MethodCosts = dict[tuple[str, Kind], Floats]


class Recorder:
    def __init__(self, directory: Path, plan: Plan, datasets: Sequence[StagedDataset]) -> None:
        self._directory, self._store, self._is_stale = directory, Store(directory / "store"), True
        self._manifest = _manifest(plan, datasets)
        self._rows: dict[str, list[Record]] = defaultdict(list)
        self._open: dict[str, dict[int, tuple[FoldState, MethodCosts, Record]]] = defaultdict(dict)
        """The finished folds of each unfinished dataset, with their test rows' costs and labels."""
        self._rows["results"] = [
            {"dataset": one.name, "repeat": 0, "fold": 0, "seed": plan.experiment.seed, "n_test": 0}
            | {"method": label, "kind": method.kind, "status": Status.FAILED, "error": error}
            for one in datasets
            if (error := one.record.error)
            for label, method in self._manifest.methods.items()
        ]
        for stale in directory.glob("choices/*/repeat*-fold*.parquet"):
            stale.unlink()

    def add(
        self,
        name: str,
        state: FoldState,
        scenario: Scenario,
        results: list[Result],
        loss: Loss | None,
    ) -> None:
        dataset, record = self._manifest.datasets[name], state.record
        place: Record = {"dataset": name, "repeat": record.repeat, "fold": record.fold}
        about = {"n_test": len(scenario.test.X), "measure": dataset.measure}
        about["improvement_unit"] = dataset.unit
        shown = [result for result in results if result.answer.kind is not Kind.CONTROL]
        for result in shown:
            self._rows["results"].append(_row(place, result) | about)
            self._add_details(place | _named(result), result.answer.meta)
        for label, key in record.columns.items():
            named = place | {"seed": results[0].answer.seed, "method": label}
            self._add_details(named, self._store.get(key, only=[]).meta)
        self._rows["learning_curves"] += layout.curve_rows(self._store, name, record.curves)
        if record.scenario:
            methods = [result for result in shown if result.answer.kind is not Kind.LEARNER]
            with replacing(layout.choices_path(self._directory, *place.values())) as path:
                choices_table(scenario, methods).to_parquet(path, index=False)
        number = [(f.repeat, f.fold) for f in dataset.folds].index((record.repeat, record.fold))
        dataset.folds[number], record.finished, self._is_stale = record, True, True
        labels = {key: getattr(scenario.test, key) for key in ("row_ids", "groups", "times")}
        self._open[name][number] = state, _mean_costs(results), labels
        if len(self._open[name]) == len(dataset.folds):
            folds = self._open.pop(name)
            if all(fold.scenario for fold in dataset.folds):
                self._close(
                    name, loss, *zip(*(folds[number] for number in sorted(folds)), strict=True)
                )

    def write(self) -> None:
        """Rows go in the experiment's order, not in the order in which workers finished."""
        if not self._is_stale:
            return
        manifest = self._manifest
        order = {dataset: number for number, dataset in enumerate(manifest.datasets)}
        for name, columns in layout.TABLES.items():
            self._rows[name].sort(
                key=lambda r: (order[r["dataset"]], r.get("repeat"), r.get("fold"))
            )
            table = layout.typed_table(self._rows[name], columns)
            with replacing(self._directory / f"{name}.parquet") as path:
                table.to_parquet(path, index=False)
            self._write(f"{name}.csv", spreadsheet_safe(table).to_csv(index=False))
        self._write("trials.json", json.dumps(trials := self._rows["trials"]))
        if trials:
            table = pd.DataFrame(trials).drop(columns="bucket")
            self._write("trials.csv", spreadsheet_safe(table).to_csv(index=False))
        else:
            (self._directory / "trials.csv").unlink(missing_ok=True)
        manifest.tuned = sorted({trial["summary:method"] for trial in trials})
        manifest.used = dict(sorted(manifest.used.items()))
        manifest.devices = dict(sorted(manifest.devices.items()))
        settings = manifest.experiment | {"versions": manifest.versions}
        self._write("experiment.yaml", yaml.safe_dump(settings, sort_keys=False))
        self._write("run.json", manifest.model_dump_json(indent=1))
        self._is_stale = False

    def _close(self, name: str, loss: Loss | None, states: Any, costs: Any, labels: Any) -> None:
        """Add what needs all of a dataset's folds, for the methods that finished them all."""
        dataset, methods = self._manifest.datasets[name], self._manifest.methods
        dataset.matrix = matrix_id(state.record.id for state in states)
        whole = [method for method in costs[0] if all(method in fold for fold in costs)]
        pooled = {method: np.concatenate([fold[method] for fold in costs]) for method in whole}
        known = [key for key, ids in labels[0].items() if ids is not None]
        rows = {key: np.concatenate([fold[key] for fold in labels]) for key in known}
        variants = {label for label, method in methods.items() if method.variant_of in methods}
        gains = gains_of(pooled, n_folds=len(states), unit=dataset.unit, variants=variants, **rows)
        self._rows["gains"] += [{"dataset": name, **gain} for gain in gains]
        dataset.notes = list(filter(None, [concentration_note(pooled, dataset.unit)]))

        weights = None  # the same in every fold, so that the curves pool
        for state in (state for state in states if state.prices):
            (fold, answers), prices = state.read(self._store), np.array(state.prices)
            train = fold.scenario.train
            if weights is None:
                weights = price_weights(train.costs, prices, 12 if train.prices is None else 64)
            if train.prices is not None:
                prices = PriceModel(train.X, train.prices)(fold.scenario.test.X)
            place = {"dataset": name, "repeat": state.record.repeat, "fold": state.record.fold}
            self._rows["price_curves"] += [
                _row(place, point) | {"weight": weight}
                for answer in answers
                if (answer.label, answer.kind) in pooled
                for weight, point in price_curve(fold, answer, prices, weights, loss)
            ]

    def _add_details(self, named: Record, meta: Record) -> None:
        manifest, label = self._manifest, named["method"]
        for trial in meta.get("trials", ()):
            name = {"name": "/".join(map(str, [*named.values(), trial["name"]]))}
            summary = {f"summary:{key}": value for key, value in named.items()}
            self._rows["trials"].append(name | summary | trial | name)
        if "used" in meta:
            manifest.used[label] = sorted({*manifest.used.get(label, ()), *meta["used"]})[::-1]
        if "device" in meta:
            manifest.devices[label] = sorted({*manifest.devices.get(label, ()), meta["device"]})
        if "processor" in meta:
            manifest.processors = sorted({*manifest.processors, meta["processor"]})

    def _write(self, name: str, text: str) -> None:
        with replacing(self._directory / name) as path:
            path.write_text(text, encoding="utf-8")


def _manifest(plan: Plan, datasets: Sequence[StagedDataset]) -> Manifest:
    e = plan.experiment
    entries = {entry.label: entry for entry in (*e.portfolio, *e.selectors)}

    def records(members: Any) -> dict[str, MethodRecord]:
        return {
            spec.label: MethodRecord(
                name=spec.name,
                kind=spec.kind,
                params=spec.params,
                latex=entries[spec.label].latex,
                variant_of=entries[spec.label].variant_of,
                needs_segment=Need.SEGMENTS in spec.needs,
            )
            for spec in (member.spec for member in members)
        }

    fitted = [one for one in datasets if one.folds and not one.matrices]
    came_refitted = any(matrix.refitted for one in datasets for matrix in one.matrices)
    references = dict.fromkeys([SINGLE_BEST, SINGLE_BEST_ALL_ROWS], Kind.SELECTOR)
    if not (came_refitted or (fitted and plan.refits)):
        del references[SINGLE_BEST_ALL_ROWS]
    references[ORACLE] = Kind.ORACLE
    for dataset in datasets:
        dataset.record.folds = [FoldRecord(repeat=f.repeat, fold=f.fold) for f in dataset.folds]
    learners = plan.learners(fitted[0].task) if fitted else ()
    return Manifest(
        experiment=plan.settings(),
        versions=library_versions(),
        learners=records(learners),
        methods=records(plan.methods)
        | {name: MethodRecord(name=name, kind=kind) for name, kind in references.items()},
        datasets={dataset.name: dataset.record for dataset in datasets},
        code={one.label: summarised(one.code) for one in (*learners, *plan.methods)},
    )


def _named(result: Result) -> Record:
    return {"seed": result.answer.seed, "method": result.answer.label}


def _row(place: Record, result: Result) -> Record:
    kind = {"kind": result.answer.kind}
    return place | _named(result) | kind | dict(result.record) | result.metrics


def _mean_costs(results: list[Result]) -> MethodCosts:
    """Each test row's cost over the seeds, for the methods that worked under all."""
    by_seed: dict[tuple[str, Kind], list[Any]] = defaultdict(list)
    for result in results:
        if result.answer.kind is not Kind.LEARNER:
            by_seed[result.answer.label, result.answer.kind].append(result.costs)
    # Averaged as differences from the first, so that equal costs stay exactly equal.
    return {
        method: seeds[0] + np.mean(np.subtract(seeds, seeds[0]), axis=0)
        for method, seeds in by_seed.items()
        if all(costs is not None for costs in seeds)
    }
