"""The strong single best against pytabkit's tuned defaults, each a bag of five, on one split.

    pip install '.[modern]'
    python benchmarks/portfolio/rivals.py OUT.csv TABLE.parquet:TARGET ...

A fifth of the rows are for testing, and the measure is the mean absolute error. Our single best is
chosen on the training rows. `results/portfolio/rivals.csv` holds this comparison for the learners
of release 0.1.0, on another split, and their defaults were set on some of its tables.
"""

import sys
import time
from collections.abc import Iterator
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np
import pandas as pd
import pytabkit
from tables import fold_of, learner_for, random_split, read_table

from sas_openml._core.dataset import Dataset
from sas_openml._portfolio import PORTFOLIOS, TrainingProtocol
from sas_openml._portfolio.fill import FoldData

BAG_SIZE = 5
# What each is stopped on. Its LightGBM cannot read "mae", and its CatBoost runs that in Python.
RIVALS = {"RealMLP": "mae", "LGBM": "nmae", "XGB": "mae", "CatBoost": "rmse"}


def mae(predictions: np.ndarray, target: np.ndarray) -> float:
    return float(np.abs(predictions - target).mean())


def rivals_predictions(name: str, fold: FoldData) -> np.ndarray:
    """Return a rival's answers for the test rows, clipped to the training targets as ours are."""
    train = fold.encoded.scenario.train
    test = fold.encoded.scenario.test
    # One frame for both sides gives a label the same category in each.
    features = pd.DataFrame(np.vstack([train.X, test.X])).rename(columns=str)
    features = features.astype({str(column): "category" for column in fold.fitter.categorical})
    regressor_class = getattr(pytabkit, f"{name}_TD_Regressor")
    model = regressor_class(
        n_cv=BAG_SIZE, val_metric_name=RIVALS[name], random_state=0, n_threads=1, device="cpu"
    )
    n_train = len(train.X)
    with redirect_stdout(sys.stderr):
        model.fit(features[:n_train], train.target)
        predictions = model.predict(features[n_train:])
    return np.clip(predictions, train.target.min(), train.target.max())


def results(dataset: Dataset) -> Iterator[dict[str, object]]:
    """Yield the test error and the CPU time of each of our learners, and then of each rival."""
    n_rows = len(dataset.target)
    n_test = n_rows // 5
    split = random_split(dataset, n_rows - n_test, n_test, seed=0)
    fold = fold_of(dataset, split, TrainingProtocol("crossfit", BAG_SIZE), seed=0)
    scenario = fold.encoded.scenario

    predictions = {}
    seconds = {}
    training_errors = {}
    for name in (*PORTFOLIOS["strong"], *RIVALS):
        start = time.process_time()
        if name in RIVALS:
            predictions[name] = rivals_predictions(name, fold)
        else:
            column = fold.fit(learner_for(dataset, name))
            predictions[name] = column.test
            training_errors[name] = mae(column.train, scenario.train.target)
        seconds[name] = time.process_time() - start

    single_best = min(training_errors, key=training_errors.get)
    for name in predictions:
        yield {
            "dataset": dataset.name,
            "learner": name,
            "is_ours": int(name not in RIVALS),
            "is_single_best": int(name == single_best),
            "mae": mae(predictions[name], scenario.test.target),
            "cpu_seconds": round(seconds[name], 1),
        }


def main(out: Path, tables: list[str]) -> None:
    found = []
    for argument in tables:
        found += results(read_table(argument))
        pd.DataFrame(found).to_csv(out, index=False, float_format="%.6g")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
