"""Write a run as the AutoML Benchmark (AMLB) writes its results: each method is a framework."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd

from sas_openml._core.errors import InputError
from sas_openml._core.kinds import Kind, Status
from sas_openml._core.loss import LOG_LOSS, ZERO_ONE
from sas_openml._core.text import formula_safe, slug, spreadsheet_safe
from sas_openml._store import RunFolder
from sas_openml._store.manifest import DatasetRecord, Manifest

# AMLB's name for each of our columns that it can compute too. The first is its usual metric.
_METRICS = {
    "regression": {"rmse": "rmse", "mae": "mae", "r2": "r2"},
    "binary": {"auc": "auc", "acc": "accuracy", "logloss": "log_loss"},
    "multiclass": {"logloss": "log_loss", "acc": "accuracy"},
}
_METRIC_OF_MEASURE = {LOG_LOSS.measure: "logloss", ZERO_ONE.measure: "acc"}
# AMLB reads these as the names of its own columns or, through pandas, as missing values.
_RESERVED_LABELS = {
    *("predictions", "truth", "repeated_item_id"),
    *("", "n/a", "nan", "-nan", "null"),
}


def write_amlb(run: RunFolder, to: Path) -> None:
    """Write `results.csv`, and each method's predictions for each fold."""
    manifest = run.manifest
    results = _framework_results(run)
    rows: list[dict[str, Any]] = []
    by_fold = results.groupby(["dataset", "repeat", "fold"], sort=False)
    for (name, repeat, fold_in_repeat), of_fold in by_fold:
        record = manifest.datasets[name]
        if record.loss is None:
            continue
        # AMLB has no repeats, so the folds of all repeats are numbered through.
        places = [(fold.repeat, fold.fold) for fold in record.folds]
        number = places.index((repeat, fold_in_repeat))
        row_of = {
            (result.method, result.seed): _row(manifest, result, number)
            for result in of_fold.itertuples()
        }
        rows.extend(row_of.values())

        fold = record.folds[number]
        if not fold.scenario:
            continue
        for (method, seed), choices in run.choices(name, fold).groupby(["method", "seed"]):
            row = row_of.get((method, seed))
            if row is not None:
                framework_folder = to / f"{slug(method)}.seed{seed}"
                folder = framework_folder / "predictions" / _folder_name(row["task"]) / str(number)
                folder.mkdir(parents=True)
                _write_predictions(choices, record.classes, folder)
                _write_metadata(row, folder)
    if not rows:
        raise InputError("AMLB's format needs predictions, and this run has none.")

    table = spreadsheet_safe(pd.DataFrame(rows))
    fixed_columns = list(table.loc[:, :"info"])
    metric_columns = sorted(table.columns.difference(fixed_columns))
    table = table[fixed_columns + metric_columns]
    table.to_csv(to / "results.csv", index=False, float_format="%.6g")


def unlisted_amlb(run: RunFolder, to: Path) -> Iterator[Path]:
    """Yield the files that an earlier release exported to `to`."""
    with suppress(OSError, ValueError):
        apps = pd.read_csv(to / "results.csv", usecols=["app_version"], dtype=str)["app_version"]
        if len(apps) and apps.str.startswith("sas-openml ", na=False).all():
            yield to / "results.csv"
    for path in to.glob("*.seed[0-9]*/predictions/*/*/metadata.json"):
        yield path
        yield path.with_name("predictions.csv")


def _framework_results(run: RunFolder) -> pd.DataFrame:
    """Return the methods' results, with a `task`, a `framework` and their `training_seconds`."""
    results = run.results()
    # A method learns from every learner's errors, so it pays for fitting them all.
    is_learner = results["kind"] == Kind.LEARNER
    learner_seconds = results["fit_seconds"].where(is_learner)
    by_fold = learner_seconds.groupby([results["dataset"], results["repeat"], results["fold"]])
    # Of given predictions no time is known, and the sum then stays empty.
    results["training_seconds"] = results["fit_seconds"] + by_fold.transform("sum", min_count=1)

    methods = run.manifest.methods
    labels = [label for label, method in methods.items() if method.kind != Kind.ORACLE]
    results = results[results["method"].isin(labels) & ~is_learner]
    # AMLB's key is task, fold and framework, in lower case.
    has_one_seed = results.groupby("method")["seed"].transform("nunique") == 1
    with_seed = results["method"] + ".seed" + results["seed"].astype(str)
    frameworks = results["method"].where(has_one_seed, with_seed)
    return results.assign(task=_distinct(results["dataset"]), framework=_distinct(frameworks))


def _distinct(names: pd.Series) -> pd.Series:
    """Rename those that differ from another by their case alone."""
    counts = Counter(name.lower() for name in names.unique())
    return names.map(lambda name: name if counts[name.lower()] == 1 else slug(name))


def _folder_name(task: str) -> str:
    """Return a task's folder. AMLB looks under its own name, so a safe one keeps its case."""
    return task if re.fullmatch(r"[A-Za-z0-9_-]{1,60}", task) else slug(task)


def _task_type(record: DatasetRecord) -> str:
    if not record.classes:
        return "regression"
    return "binary" if len(record.classes) == 2 else "multiclass"


def _metric_of_loss(record: DatasetRecord) -> str:
    """Return AMLB's name for the run's loss, or else a name of that form."""
    if record.scale in _METRIC_OF_MEASURE:
        return _METRIC_OF_MEASURE[record.scale]
    return re.sub(r"[^\w.]+", "_", record.scale.name.lower())


def _row(manifest: Manifest, result: Any, fold: int) -> dict[str, Any]:
    """Return the row of `results.csv` for one method on one fold, in AMLB's order of columns."""
    record = manifest.datasets[result.dataset]
    task_id = record.origin and record.origin.task_id
    task_type = _task_type(record)
    version = manifest.versions.get("sas-openml")
    is_ok = result.status == Status.OK

    metric = _metric_of_loss(record)
    scores = {name: getattr(result, column) for name, column in _METRICS[task_type].items()}
    scores.setdefault(metric, result.score)
    is_loss = metric != "acc"
    higher_is_better = -scores[metric] if is_loss else scores[metric]
    return {
        "id": f"openml.org/t/{task_id}" if task_id else result.task,
        "task": result.task,
        "framework": result.framework,
        "constraint": manifest.experiment.get("protocol"),
        "fold": fold,
        "type": task_type,
        "result": higher_is_better if is_ok else float("nan"),
        "metric": f"neg_{metric}" if is_loss else metric,
        "mode": "local",
        "version": version,
        "params": json.dumps(manifest.methods[result.method].params),
        "app_version": f"sas-openml {version}",
        "utc": None,
        "duration": result.training_seconds + result.serve_seconds,
        "training_duration": result.training_seconds,
        "predict_duration": result.serve_seconds,
        "models_count": len(record.folds[fold].algorithms),
        "seed": result.seed,
        "info": None if is_ok else result.error,
    } | scores


def _amlb_labels(classes: Sequence[str]) -> dict[str, str]:
    """Return a label for each class that AMLB reads unchanged, and tells from the others."""
    labels: dict[str, str] = {}
    for name in classes:
        label = str(formula_safe(name.strip().lower()))
        while label in _RESERVED_LABELS or label in labels.values():
            label += "_"
        labels[name] = label
    return labels


def _write_predictions(choices: pd.DataFrame, classes: Sequence[str], folder: Path) -> None:
    answers = choices[["prediction", "truth"]].rename(columns={"prediction": "predictions"})
    if classes:
        labels = _amlb_labels(classes)
        probabilities = pd.DataFrame(
            {label: choices[f"probability_{name}"] for name, label in labels.items()}
        )
        # AMLB numbers the labels in sorted order, and takes the columns to be in that order.
        probabilities = probabilities.sort_index(axis="columns")
        answers = pd.concat([probabilities, answers.map(labels.get)], axis="columns")
    answers.to_csv(folder / "predictions.csv", index=False)


def _write_metadata(row: dict[str, Any], folder: Path) -> None:
    """Describe one fold's predictions. AMLB computes the metrics named, so it must know them."""
    known = list(_METRICS[row["type"]])
    metric = row["metric"].removeprefix("neg_")
    metadata = {
        "framework": row["framework"],
        "fold": row["fold"],
        "seed": row["seed"],
        "framework_version": row["version"],
        "framework_params": json.loads(row["params"]),
        "name": row["task"],
        "type": "regression" if row["type"] == "regression" else "classification",
        "type_": row["type"],
        "metric": metric if metric in known else known[0],
        "metrics": sorted(known),
    }
    (folder / "metadata.json").write_text(json.dumps(metadata, indent=2), "utf-8")
