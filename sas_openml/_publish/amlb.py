"""Our results as the AutoML Benchmark (AMLB) writes its own: each method is a framework."""

import json
from pathlib import Path
from typing import Any

import pandas as pd

from sas_openml._core.errors import InputError
from sas_openml._core.files import replacing
from sas_openml._core.text import slug, spreadsheet_safe
from sas_openml._store import RunFolder
from sas_openml._store.manifest import FoldRecord, Manifest


def write_amlb(run: RunFolder, to: Path) -> None:
    manifest, results = run.manifest, run.results()
    labels = [label for label, method in manifest.methods.items() if method.kind != "oracle"]
    units = dict(
        list(results[results["method"].isin(labels)].groupby(["dataset", "repeat", "fold"]))
    )
    rows = []
    for dataset, record in manifest.datasets.items():
        if record.origin is None or record.origin.kind == "aslib":
            continue
        # AMLB has no repeats, so the folds of all repeats are numbered through.
        for number, fold in enumerate(record.folds):
            if (own := units.get((dataset, fold.repeat, fold.fold))) is not None:
                fold_rows = [_row(manifest, unit, number) for unit in own.itertuples()]
                _write_predictions(run, dataset, fold, fold_rows, to)
                rows += fold_rows
    if not rows:
        raise InputError("AMLB's format needs regression results, and this run has none.")
    with replacing(to / "results.csv") as scratch:
        spreadsheet_safe(pd.DataFrame(rows)).to_csv(scratch, index=False, float_format="%.6g")


def _row(manifest: Manifest, unit: Any, fold: int) -> dict[str, Any]:
    record, ok = manifest.datasets[unit.dataset], unit.status == "ok"
    task_id = record.origin and record.origin.task_id
    version = manifest.versions.get("sas-openml")
    return {
        "id": f"openml.org/t/{task_id}" if task_id else unit.dataset,
        "task": unit.dataset,
        "framework": unit.method,
        "constraint": manifest.experiment.get("protocol"),
        "fold": fold,
        "type": "regression",
        "result": -unit.mae if ok else float("nan"),
        "metric": "neg_mae",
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
        "mae": unit.mae,
        "r2": unit.r2,
        "rmse": unit.rmse,
    }


def _write_predictions(
    run: RunFolder, dataset: str, fold: FoldRecord, rows: list[dict[str, Any]], to: Path
) -> None:
    if not fold.scenario:
        return
    choices = dict(list(run.choices(dataset, fold).groupby(["method", "seed"])))
    for row in rows:
        if (own := choices.get((row["framework"], row["seed"]))) is None:
            continue
        framework = to / f"{slug(row['framework'])}.seed{row['seed']}"
        folder = framework / "predictions" / slug(dataset) / str(row["fold"])
        with replacing(folder / "predictions.csv") as scratch:
            own[["prediction", "truth"]].to_csv(
                scratch, index=False, header=["predictions", "truth"]
            )
        metadata = {
            "framework": row["framework"],
            "framework_version": row["version"],
            "framework_params": json.loads(row["params"]),
            "name": dataset,
            "fold": row["fold"],
            "seed": row["seed"],
            "type": "regression",
            "type_": "regression",
            "metric": "mae",
            "metrics": ["mae", "r2", "rmse"],
        }
        with replacing(folder / "metadata.json") as scratch:
            scratch.write_text(json.dumps(metadata, indent=2), encoding="utf-8")
