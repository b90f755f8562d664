"""The side that AMLB imports, under its Python 3.9. It hands one fold to `exec.py`."""

from __future__ import annotations

import json
import logging
import os
import subprocess
import time
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

log = logging.getLogger(__name__)

HERE = Path(__file__).parent
PYTHON = HERE / "venv" / "bin" / "python"
LOSSES = {
    "mae": "absolute",
    "mse": "squared",
    "rmse": "squared",
    "r2": "squared",
    "acc": "zero_one",
    "logloss": "log_loss",
}
"""Any other metric, such as AUC, is no mean over rows, and gets squared error or log loss."""
THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


def setup(*args: Any, **kwargs: Any) -> None:
    subprocess.run(["bash", HERE / "setup.sh"], check=True)


def version() -> str:
    command = [PYTHON, "-I", "-c", "import sas_openml; print(sas_openml.__version__)"]
    return subprocess.check_output(command, text=True).strip()


def run(dataset: Any, config: Any) -> dict[str, Any]:
    from amlb.results import TaskResult, save_predictions

    start = time.time()
    if config.type not in ("regression", "classification"):
        raise ValueError(f"SelectorRegressor does not do {config.type} tasks.")
    has_classes = config.type == "classification"
    job = {
        "params": _params(config, has_classes),
        "has_classes": has_classes,
        "deadline": start + config.max_runtime_seconds,
    }

    target = _dense(dataset.train.y).iloc[:, 0]
    truth = _dense(dataset.test.y).iloc[:, 0]
    if has_classes:
        target = _labels(target)
        truth = _labels(truth)
        # AMLB wants a column even for a class that the training rows lack.
        labels = sorted({*target, *truth})
        # As numbers, all classes that AMLB tells apart stay apart.
        target = target.map(labels.index)

    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        _dense(dataset.train.X).to_parquet(folder / "train.parquet")
        _dense(dataset.test.X).to_parquet(folder / "test.parquet")
        target.to_frame("target").to_parquet(folder / "target.parquet")
        answer, failure = _last_answer(folder, job, config.cores)
    seconds = time.time() - start

    if has_classes:
        columns = _class_columns(answer, labels)
    else:
        columns = {"predictions": answer["predictions"]}
    file = config.output_predictions_file
    save_predictions(dataset=dataset, output_file=file, truth=truth.to_numpy(), **columns)

    _keep_info(TaskResult)
    return {
        "models_count": len(answer["fitted"]),
        "training_rows": answer["rows"],
        # This counts the smaller fits before the answer, and any unfinished one after it.
        "training_duration": seconds - answer["predict_seconds"],
        "predict_duration": answer["predict_seconds"],
        "info": _shortfall(answer, len(target), failure),
    }


def _params(config: Any, has_classes: bool) -> dict[str, Any]:
    """Return the estimator's arguments. Whatever is not named here keeps its default."""
    usual_loss = "log_loss" if has_classes else "squared"
    from_task = {
        "random_state": config.seed,
        "loss": LOSSES.get(config.metric, usual_loss),
        "n_jobs": config.cores,
    }
    # AMLB keeps keys that start with an underscore for itself.
    given = dict(config.framework_params)
    return from_task | {key: value for key, value in given.items() if not key.startswith("_")}


def _last_answer(
    folder: Path, job: dict[str, Any], cores: int
) -> tuple[dict[str, Any], str | None]:
    """Return the largest finished model's answer, and the cause if the next fit crashed."""
    command = [PYTHON, HERE / "exec.py", folder, json.dumps(job, default=dict)]
    # Threads are limited, but not tied to cores: other runs on this machine would pick the same.
    environment = os.environ | dict.fromkeys(THREAD_LIMITS, str(cores))
    seconds_left = job["deadline"] - time.time()
    errors_file = folder / "stderr.txt"
    with errors_file.open("wb") as stream:
        try:
            process = subprocess.run(command, env=environment, stderr=stream, timeout=seconds_left)
            status = process.returncode
        except subprocess.TimeoutExpired:
            status = 0
    errors = errors_file.read_text("utf-8", errors="replace").strip()
    if errors:
        log.warning("%s", errors)
    failure = _cause(status, errors) if status else None

    answer_file = folder / "answer.json"
    if answer_file.exists():
        return json.loads(answer_file.read_bytes()), failure
    if failure:
        raise RuntimeError(f"No model could be fitted: {failure}")
    raise TimeoutError("Not even one learner could be fitted within the time budget.")


def _cause(status: int, errors: str) -> str:
    if status < 0:
        return f"ended by signal {-status}"
    last_line = errors.rpartition("\n")[2]
    return last_line or f"exit status {status}"


def _shortfall(answer: dict[str, Any], all_rows: int, failure: str | None) -> str | None:
    """Say what was fitted, unless it is all that was asked for."""
    fitted = answer["fitted"]
    portfolio = answer["portfolio"]
    has_all_rows = answer["rows"] == all_rows
    if has_all_rows and len(fitted) == len(portfolio):
        return None

    sentences = [
        f"Fitted {len(fitted)} of {len(portfolio)} learners ({', '.join(fitted)}) "
        f"on {answer['rows']:,} of {all_rows:,} rows."
    ]
    failed = [label for label in answer["tried"] if label not in fitted]
    if failed:
        sentences.append(f"Failed: {', '.join(failed)}.")
    if failure:
        sentences.append(f"A larger fit crashed: {failure}")
    elif not has_all_rows or answer["tried"] != portfolio:
        sentences.append("There was no time for more.")
    return " ".join(sentences)


@cache
def _keep_info(task_result: Any) -> None:
    """Wrap AMLB's scoring, once, since it drops the `info` that a framework returns."""
    compute_score = task_result.compute_score

    def with_info(self: Any, result: Any = None, meta_result: Any = None) -> Any:
        entry = compute_score(self, result=result, meta_result=meta_result)
        ours = dict(meta_result or {}).get("info")
        if ours:
            entry.info = f"{entry.info}; {ours}" if entry.info else ours
        return entry

    task_result.compute_score = with_info


def _class_columns(answer: dict[str, Any], labels: list[str]) -> dict[str, Any]:
    seen = [labels[code] for code in answer["classes"]]
    probabilities = pd.DataFrame(answer["predictions"], columns=seen)
    probabilities = probabilities.reindex(columns=labels, fill_value=0.0)
    return {
        "predictions": probabilities.idxmax(axis=1).to_numpy(),
        "probabilities": probabilities.to_numpy(),
        "probabilities_labels": labels,
    }


def _dense(table: pd.DataFrame) -> pd.DataFrame:
    """Parquet has no sparse columns."""
    return pd.DataFrame(
        {
            str(name): column.sparse.to_dense() if hasattr(column, "sparse") else column
            for name, column in table.items()
        }
    )


def _labels(target: pd.Series) -> pd.Series:
    """Spell them as AMLB compares them. A sparse task's classes come as 0.0 and 1.0."""
    if target.dtype.kind == "f" and not (target % 1).any():
        target = target.astype(int)
    return target.astype(str).str.strip().str.lower()
