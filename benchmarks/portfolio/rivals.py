"""The strong single best against pytabkit's tuned defaults, each a bag of five, on one split.

pip install pytabkit xgboost
python benchmarks/portfolio/rivals.py FOLDER_OF_TABLES_WITH_INDEX NAME...
"""

import sys
import time
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np
import pandas as pd
import pytabkit
from folds import Fold, of_table

from sas_openml._portfolio import PORTFOLIOS

# What each is stopped on. Its LightGBM cannot read "mae", and its CatBoost runs that in Python.
RIVALS = {"RealMLP": "mae", "LGBM": "nmae", "XGB": "mae", "CatBoost": "rmse"}


def rival(name: str, fold: Fold) -> float:
    """It is clipped to the training targets, as ours are."""
    training = fold.training
    X = pd.DataFrame(np.vstack([training.X, fold.X_test])).rename(columns=str)
    X = X.astype({str(position): "category" for position in training.categorical})
    model = getattr(pytabkit, f"{name}_TD_Regressor")(
        n_cv=5, val_metric_name=RIVALS[name], random_state=0, n_threads=1, device="cpu"
    )
    with redirect_stdout(sys.stderr):
        found = model.fit(X[: len(training.y)], training.y).predict(X[len(training.y) :])
    return fold.mae(np.clip(found, training.y.min(), training.y.max()))


def main(folder: Path, names: list[str]) -> None:
    targets = pd.read_csv(folder / "index.csv", index_col="name")["target"]
    print("dataset,learner,is_ours,is_single_best,mae,cpu_seconds")
    for name in names:
        fold = of_table(folder / f"{name}.parquet", targets[name])
        ours = {learner: fold.fill(learner) for learner in PORTFOLIOS["strong"]}
        best = min(ours, key=lambda key: np.abs(ours[key][1] - fold.training.y).mean())
        for learner, (bag, _, seconds) in ours.items():
            mae = fold.mae(bag.predict(fold.X_test))
            print(f"{name},{learner},1,{learner == best:d},{mae:.6g},{seconds:.1f}")
        for learner in RIVALS:
            start, mae = time.process_time(), rival(learner, fold)
            print(f"{name},{learner},0,0,{mae:.6g},{time.process_time() - start:.1f}", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
