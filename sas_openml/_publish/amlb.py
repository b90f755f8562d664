"""Our results as the AutoML Benchmark (AMLB) writes its own: each method is a framework."""

import json
import re
from collections import Counter
from pathlib import Path
from typing import Any

import pandas as pd

from sas_openml._core.errors import InputError
from sas_openml._core.files import replacing
from sas_openml._core.kinds import Kind, SourceKind, Status
from sas_openml._core.loss import LOG_LOSS, ZERO_ONE
from sas_openml._core.text import slug, spreadsheet_safe
from sas_openml._store import RunFolder
from sas_openml._store.manifest import DatasetRecord, FoldRecord, Manifest

_METRICS = {"mae": "mae", "r2": "r2", "rmse": "rmse"}
_CLASS_METRICS = {"acc": "accuracy", "auc": "auc", "logloss": "log_loss"}
_NO_PREDICTIONS = (SourceKind.ASLIB, SourceKind.COSTS)


def write_amlb(run: RunFolder, to: Path) -> None:
    manifest, results = run.manifest, run.results()
    labels = [label for label, method in manifest.methods.items() if method.kind != Kind.ORACLE]
    results = results[results["method"].isin(labels)]
    # AMLB's key is task, fold and framework, in lower case.
    seeds = results.groupby("method")["seed"].transform("nunique")
    frameworks = results["method"].where(
        seeds == 1, results["method"] + ".seed" + results["seed"].astype(str)
    )
    results = results.assign(task=_distinct(results["dataset"]), framework=_distinct(frameworks))
    units = dict(list(results.groupby(["dataset", "repeat", "fold"])))
    rows: list[dict[str, Any]] = []
    for dataset, record in manifest.datasets.items():
        if record.origin is None or record.origin.kind in _NO_PREDICTIONS:
            continue
        # AMLB has no repeats, so the folds of all repeats are numbered through.
        for number, fold in enumerate(record.folds):
            if (own := units.get((dataset, fold.repeat, fold.fold))) is not None:
                fold_rows = {
                    (unit.method, unit.seed): _row(manifest, unit, number)
                    for unit in own.itertuples()
                }
                _write_predictions(run, dataset, fold, fold_rows, to)
                rows += fold_rows.values()
    if not rows:
        raise InputError("AMLB's format needs predictions, and this run has none.")
    with replacing(to / "results.csv") as scratch:
        spreadsheet_safe(pd.DataFrame(rows)).to_csv(scratch, index=False, float_format="%.6g")


def _distinct(names: pd.Series) -> pd.Series:
    """Rename those that differ from another by their case alone."""
    counts = Counter(name.lower() for name in names.unique())
    return names.map(lambda name: name if counts[name.lower()] == 1 else slug(name))


def _metric(record: DatasetRecord) -> str:
    known = {LOG_LOSS.measure: "logloss", ZERO_ONE.measure: "acc"}
    return known.get(record.scale) or re.sub(r"[^\w.]+", "_", record.scale.name.lower())


def _metrics(record: DatasetRecord) -> dict[str, str]:
    """AMLB's name for each of our columns."""
    return {_metric(record): "score"} | (_CLASS_METRICS if record.classes else _METRICS)


def _type(record: DatasetRecord) -> str:
    return {0: "regression", 2: "binary"}.get(len(record.classes), "multiclass")


def _row(manifest: Manifest, unit: Any, fold: int) -> dict[str, Any]:
    record, ok = manifest.datasets[unit.dataset], unit.status == Status.OK
    task_id = record.origin and record.origin.task_id
    version, metric = manifest.versions.get("sas-openml"), _metric(record)
    scores = {name: getattr(unit, column) for name, column in _metrics(record).items()}
    sign = 1 if metric == "acc" else -1
    return {
        "id": f"openml.org/t/{task_id}" if task_id else unit.task,
        "task": unit.task,
        "framework": unit.framework,
        "constraint": manifest.experiment.get("protocol"),
        "fold": fold,
        "type": _type(record),
        "result": sign * scores[metric] if ok else float("nan"),
        "metric": metric if sign > 0 else f"neg_{metric}",
        "mode": "local",
        "version": version,
        "params": json.dumps(manifest.methods[unit.method].params),
        "app_version": f"sas-openml {version}",
        "utc": None,
        "duration": unit.fit_seconds + unit.predict_seconds,
        "training_duration": unit.fit_seconds,
        "predict_duration": unit.predict_seconds,
        "models_count": len(record.folds[fold].algorithms),
        "seed": unit.seed,
        "info": None if ok else unit.error,
        **dict(sorted(scores.items())),
    }


def _write_predictions(
    run: RunFolder, dataset: str, fold: FoldRecord, rows: dict[Any, dict[str, Any]], to: Path
) -> None:
    """`rows` are the fold's results, by label and seed."""
    if not fold.scenario:
        return
    record = run.manifest.datasets[dataset]
    classes = sorted(record.classes)
    columns = [*(f"probability_{label}" for label in classes), "prediction", "truth"]
    for (label, seed), own in run.choices(dataset, fold).groupby(["method", "seed"]):
        if (row := rows.get((label, seed))) is None:
            continue
        folder = to / f"{slug(label)}.seed{seed}" / "predictions" / slug(dataset) / str(row["fold"])
        with replacing(folder / "predictions.csv") as scratch:
            table = own[columns].set_axis([*classes, "predictions", "truth"], axis="columns")
            table.to_csv(scratch, index=False)
        metadata = {
            "framework": row["framework"],
            "framework_version": row["version"],
            "framework_params": json.loads(row["params"]),
            "name": row["task"],
            "fold": row["fold"],
            "seed": row["seed"],
            "type": "classification" if classes else "regression",
            "type_": _type(record),
            "metric": _metric(record),
            "metrics": sorted(_metrics(record)),
        }
        with replacing(folder / "metadata.json") as scratch:
            scratch.write_text(json.dumps(metadata, indent=2), encoding="utf-8")
