"""Fit one contestant on one core, and print its error and times as JSON.

`compare.py` starts this in the contestant's own Python, so it imports nothing of the others.
"""

import json
import resource
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd


def ours(train: pd.DataFrame, limit: float | None):
    from sas_openml import SelectorRegressor

    model = SelectorRegressor("stacking", random_state=0)
    return model.fit(train.drop(columns="target"), train["target"])


def autogluon(train: pd.DataFrame, limit: float | None):
    """Its default models, each bagged over five folds, and their weighted ensemble."""
    from autogluon.tabular import TabularPredictor

    predictor = TabularPredictor(
        "target", "regression", "mean_absolute_error", tempfile.mkdtemp(dir="."), verbosity=0
    )
    predictor.fit(
        train,
        num_bag_folds=5,
        num_stack_levels=0,
        num_cpus=1,
        num_gpus=0,
        time_limit=limit,
        ag_args_ensemble={"fold_fitting_strategy": "sequential_local"},
    )
    predictor.persist()  # or each answer would load the models from disk
    return predictor


def main(name: str, folder: Path, limit: float | None) -> None:
    train = pd.read_parquet(folder / "train.parquet")
    test = pd.read_parquet(folder / "test.parquet")
    truth = test.pop("target")

    start = time.process_time()
    model = {"ours": ours, "autogluon": autogluon}[name](train, limit)
    fit_seconds = time.process_time() - start

    model.predict(test)  # the first call also loads libraries
    start = time.process_time()
    predictions = model.predict(test)
    answer_seconds = time.process_time() - start

    figures = {
        "mae": float((truth - predictions).abs().mean()),
        "fit_seconds": fit_seconds,
        "row_microseconds": 1e6 * answer_seconds / len(test),
        "peak_mib": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024,
        "models": len(model.model_names() if name == "autogluon" else model.learners_),
    }
    print(json.dumps(figures))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), float(sys.argv[3]) if sys.argv[3:] else None)
