"""Fit and predict one fold. Arguments: a folder with its Parquet files, and the job as JSON.

A fit cannot be cut short, so it fits ever larger models while time remains, and writes each one's
answers: first one quick learner, then the whole model on more and more of the rows.
"""

import json
import os
import sys
import time
from pathlib import Path
from typing import Any

FIRST_ROWS = 1000
QUICK = {"selector": "single_best", "portfolio": ["lightgbm"], "inner_folds": 2}


def main(folder: Path, params: dict[str, Any], has_classes: bool, deadline: float) -> None:
    if hasattr(os, "sched_setaffinity"):  # before any library starts its threads
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: params["n_jobs"]])
    import pandas as pd

    from sas_openml import SelectorClassifier, SelectorRegressor

    train, target, test = (
        pd.read_parquet(folder / f"{name}.parquet") for name in ("train", "target", "test")
    )
    # In this order, any first rows are a random sample that has each class's share.
    shuffled = target["target"].reset_index(drop=True).sample(frac=1, random_state=0)
    strata = shuffled.groupby(shuffled if has_classes else [0] * len(shuffled))
    order = (strata.cumcount() / strata.transform("size")).sort_values(kind="stable").index
    start = time.time()

    def answer(settings: dict[str, Any], n_rows: int) -> float:
        began, rows = time.time(), order[:n_rows].sort_values()
        model = (SelectorClassifier if has_classes else SelectorRegressor)(**settings)
        model.fit(train.iloc[rows], target["target"].iloc[rows])
        fitted = time.time()
        result = {
            "predictions": (model.predict_proba if has_classes else model.predict)(test).tolist(),
            "models_count": len(model.learners_),
            "training_rows": len(rows),
            "training_duration": fitted - start,
            "predict_duration": time.time() - fitted,
        }
        if has_classes:
            result["classes"] = model.classes_.tolist()
        (folder / "next.json").write_text(json.dumps(result), encoding="utf-8")
        (folder / "next.json").replace(folder / "result.json")
        return time.time() - began

    answer(params | QUICK, FIRST_ROWS)
    n_rows = FIRST_ROWS
    while n_rows:
        seconds = answer(params, n_rows)
        n_rows = next_size(n_rows, len(train), seconds, deadline - time.time())


def next_size(n_rows: int, all_rows: int, seconds: float, seconds_left: float) -> int:
    """Return the rows that there is time for, or 0 where that would gain little."""
    affordable = min(int(n_rows * 0.7 * seconds_left / seconds), 10 * n_rows)
    if affordable >= all_rows > n_rows:
        return all_rows
    return affordable if 1.5 * n_rows <= affordable < all_rows else 0


if __name__ == "__main__":
    main(Path(sys.argv[1]), **json.loads(sys.argv[2]))
