"""The side that AMLB imports. It hands one fold to `exec.py`, which has its own Python."""

import json
import os
import subprocess
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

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


def run(dataset: Any, config: Any) -> dict[str, Any]:
    from amlb.results import save_predictions

    deadline = time.time() + config.max_runtime_seconds
    if config.type not in ("regression", "classification"):
        raise ValueError(f"SelectorRegressor does not do {config.type} tasks.")
    has_classes = config.type == "classification"
    loss = LOSSES.get(config.metric, "log_loss" if has_classes else "squared")
    # AMLB keeps keys that start with an underscore for itself.
    params = {k: v for k, v in dict(config.framework_params).items() if not k.startswith("_")}
    params = {"random_state": config.seed, "loss": loss, "n_jobs": config.cores, **params}

    target, truth = (_dense(side.y).iloc[:, 0] for side in (dataset.train, dataset.test))
    if has_classes:
        target, truth = _labels(target), _labels(truth)
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        _dense(dataset.train.X).to_parquet(folder / "train.parquet")
        _dense(dataset.test.X).to_parquet(folder / "test.parquet")
        target.to_frame("target").to_parquet(folder / "target.parquet")
        job = {"params": params, "has_classes": has_classes, "deadline": deadline}
        result = _best_in_time(folder, job, config.cores)

    answers = {"predictions": result.pop("predictions")}
    if has_classes:  # AMLB wants a column even for a class that the training rows lack
        found = pd.DataFrame(answers["predictions"], columns=result.pop("classes"))
        found = found.reindex(columns=sorted({*target, *truth}), fill_value=0.0)
        answers = {
            "predictions": found.idxmax(axis=1).to_numpy(),
            "probabilities": found.to_numpy(),
            "probabilities_labels": list(found),
        }
    file = config.output_predictions_file
    save_predictions(dataset=dataset, output_file=file, truth=truth.to_numpy(), **answers)
    return result


def _best_in_time(folder: Path, job: dict[str, Any], cores: int) -> dict[str, Any]:
    command = [PYTHON, HERE / "exec.py", folder, json.dumps(job, default=dict)]
    environment = os.environ | dict.fromkeys(THREAD_LIMITS, str(cores))
    with suppress(subprocess.TimeoutExpired):  # the last model that it finished counts
        subprocess.run(command, check=True, env=environment, timeout=job["deadline"] - time.time())
    if not (folder / "result.json").exists():
        raise TimeoutError("Not even one learner could be fitted within the time budget.")
    return dict(json.loads((folder / "result.json").read_bytes()))


def _dense(table: pd.DataFrame) -> pd.DataFrame:
    """Parquet has no sparse columns."""
    return pd.DataFrame(
        {
            str(name): column.sparse.to_dense() if hasattr(column, "sparse") else column
            for name, column in table.items()
        }
    )


def _labels(target: pd.Series) -> pd.Series:
    """As AMLB compares them. A sparse task's classes come as 0.0 and 1.0."""
    if target.dtype.kind == "f" and not (target % 1).any():
        target = target.astype(int)
    return target.astype(str).str.strip().str.lower()
