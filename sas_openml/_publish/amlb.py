"""Our results as the AutoML Benchmark (AMLB) writes its own: each method is a framework."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd

from sas_openml._core.errors import InputError
from sas_openml._core.loss import LOG_LOSS, ZERO_ONE
from sas_openml._core.text import slug, spreadsheet_safe
from sas_openml._store import RunFolder
from sas_openml._store.manifest import DatasetRecord, Manifest

_METRICS = {"mae": "mae", "r2": "r2", "rmse": "rmse"}
_CLASS_METRICS = {"acc": "accuracy", "auc": "auc", "logloss": "log_loss"}


def write_amlb(run: RunFolder, to: Path) -> None:
    manifest, results = run.manifest, run.results()
    labels = [label for label, method in manifest.methods.items() if method.kind != "oracle"]
    results = results[results["method"].isin(labels)]
    # AMLB's key is task, fold and framework, in lower case.
    has_one_seed = results.groupby("method")["seed"].transform("nunique") == 1
    with_seed = results["method"] + ".seed" + results["seed"].astype(str)
    frameworks = results["method"].where(has_one_seed, with_seed)
    results = results.assign(task=_distinct(results["dataset"]), framework=_distinct(frameworks))
    rows: list[dict[str, Any]] = []
    for (name, *place), own in results.groupby(["dataset", "repeat", "fold"], sort=False):
        if (record := manifest.datasets[name]).loss is None:
            continue
        # AMLB has no repeats, so the folds of all repeats are numbered through.
        number = [[fold.repeat, fold.fold] for fold in record.folds].index(place)
        by_key = {(one.method, one.seed): _row(manifest, one, number) for one in own.itertuples()}
        rows += by_key.values()
        if (fold := record.folds[number]).scenario:
            for (label, seed), choices in run.choices(name, fold).groupby(["method", "seed"]):
                if row := by_key.get((label, seed)):
                    folder = to / f"{slug(label)}.seed{seed}/predictions/{slug(name)}/{number}"
                    _write_predictions(choices, row, record, folder)
    if not rows:
        raise InputError("AMLB's format needs predictions, and this run has none.")
    table = spreadsheet_safe(pd.DataFrame(rows))
    columns = [*table.loc[:, :"info"], *sorted(table.loc[:, "info":].columns[1:])]
    table[columns].to_csv(to / "results.csv", index=False, float_format="%.6g")


def unlisted_amlb(run: RunFolder, to: Path) -> Iterator[Path]:
    with suppress(OSError, ValueError):
        apps = pd.read_csv(to / "results.csv", usecols=["app_version"], dtype=str)["app_version"]
        if len(apps) and apps.str.startswith("sas-openml ", na=False).all():
            yield to / "results.csv"
    for path in to.glob("*.seed[0-9]*/predictions/*/*/metadata.json"):
        yield from (path, path.with_name("predictions.csv"))


def _distinct(names: pd.Series) -> pd.Series:
    """Rename those that differ from another by their case alone."""
    counts = Counter(name.lower() for name in names.unique())
    return names.map(lambda name: name if counts[name.lower()] == 1 else slug(name))


def _metrics(record: DatasetRecord) -> dict[str, str]:
    """AMLB's name for each of our columns. The first is that of the dataset's loss."""
    known = {LOG_LOSS.measure: "logloss", ZERO_ONE.measure: "acc"}
    first = known.get(record.scale) or re.sub(r"[^\w.]+", "_", record.scale.name.lower())
    return {first: "score"} | (_CLASS_METRICS if record.classes else _METRICS)


def _row(manifest: Manifest, result: Any, fold: int) -> dict[str, Any]:
    record, ok = manifest.datasets[result.dataset], result.status == "ok"
    task_id, version = record.origin and record.origin.task_id, manifest.versions.get("sas-openml")
    scores = {name: getattr(result, column) for name, column in _metrics(record).items()}
    metric, score = next(iter(scores.items()))
    return {
        "id": f"openml.org/t/{task_id}" if task_id else result.task,
        "task": result.task,
        "framework": result.framework,
        "constraint": manifest.experiment.get("protocol"),
        "fold": fold,
        "type": {0: "regression", 2: "binary"}.get(len(record.classes), "multiclass"),
        "result": (score if metric == "acc" else -score) if ok else float("nan"),
        "metric": metric if metric == "acc" else f"neg_{metric}",
        "mode": "local",
        "version": version,
        "params": json.dumps(manifest.methods[result.method].params),
        "app_version": f"sas-openml {version}",
        "utc": None,
        "duration": result.fit_seconds + result.predict_seconds,
        "training_duration": result.fit_seconds,
        "predict_duration": result.predict_seconds,
        "models_count": len(record.folds[fold].algorithms),
        "seed": result.seed,
        "info": None if ok else result.error,
    } | scores


def _write_predictions(
    choices: pd.DataFrame, row: dict[str, Any], record: DatasetRecord, folder: Path
) -> None:
    folder.mkdir(parents=True)
    classes, metrics = sorted(record.classes), list(_metrics(record))
    table = choices[[*(f"probability_{label}" for label in classes), "prediction", "truth"]]
    table.to_csv(folder / "predictions.csv", index=False, header=[*classes, "predictions", "truth"])
    metadata = {key: row[key] for key in ("framework", "fold", "seed")} | {
        "framework_version": row["version"],
        "framework_params": json.loads(row["params"]),
        "name": row["task"],
        "type": "classification" if classes else "regression",
        "type_": row["type"],
        "metric": metrics[0],
        "metrics": sorted(metrics),
    }
    (folder / "metadata.json").write_text(json.dumps(metadata, indent=2), "utf-8")
