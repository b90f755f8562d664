"""How close each learner's estimated price comes to the CPU time that it takes for a row.

    python benchmarks/portfolio/prices.py OUT.csv TABLE.parquet:TARGET ...

Each learner is fitted once on up to 3,000 rows, and timed on batches of 1,000. The modern ones are
left out unless their extra is installed. A mix's choice depends on the prices' shares only, so a
ratio that is the same for all learners does no harm. The constants were set on other tables than
those of `results/portfolio/prices.csv`.
"""

import sys
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from sas_openml import Experiment, InputError
from sas_openml._config.entry import Entry
from sas_openml._portfolio import PORTFOLIOS, Bag, TrainingProtocol, resolve_learner
from sas_openml._portfolio.fill import FillSettings, FoldData
from sas_openml._sources.loading import load

BATCH_ROWS = 1000
TURNS = 5
USERS = {
    "linear_model.Ridge": "linear_model.LogisticRegression",
    "tree.DecisionTreeRegressor": "tree.DecisionTreeClassifier",
    "ensemble.HistGradientBoostingRegressor": "ensemble.HistGradientBoostingClassifier",
    "ensemble.BaggingRegressor": "ensemble.BaggingClassifier",
    "neighbors.KNeighborsRegressor": "neighbors.KNeighborsClassifier",
    "svm.SVR": "naive_bayes.GaussianNB",
    "kernel_ridge.KernelRidge": "discriminant_analysis.LinearDiscriminantAnalysis",
}
"""Estimators that a user may name: for numbers, and for classes."""
# A network's size does not depend on how long it trains.
BRIEFLY = {"realmlp": {"n_epochs": 1}, "tabm": {"most_epochs": 1}}


def measured(bag: Bag, X: np.ndarray) -> float:
    batch = np.resize(X, (BATCH_ROWS, X.shape[1]))
    spent = []
    for _ in range(TURNS):
        start = time.process_time()
        bag.predict(batch)
        spent.append(time.process_time() - start)
    return float(np.median(spent)) / BATCH_ROWS


def results(path: str, target: str) -> Iterator[dict[str, object]]:
    experiment = Experiment(tables=[{"path": path, "target": target}], folds=1, max_rows=3750)
    (dataset,) = load(experiment)
    split = dataset.splits[0]
    settings = FillSettings(TrainingProtocol("all_rows"), dataset.task.loss(None), seed=0)
    fold = FoldData(dataset, split, settings)
    users = [f"sklearn.{name}" for name in (USERS.values() if dataset.classes else USERS)]
    for name in (*PORTFOLIOS["modern"], *PORTFOLIOS["paper"], *users):
        entry = Entry(name=name, label=name, params=BRIEFLY.get(name, {}))
        try:
            learner = resolve_learner(entry, dataset.task)
        except InputError:
            continue
        bag = fold.training.fit(learner, np.arange(len(split.train)), seed=0)
        yield {
            "dataset": dataset.name,
            "task": dataset.task.name,
            "learner": name.rpartition(".")[2],
            "estimated_microseconds": 1e6 * bag.row_seconds,
            "measured_microseconds": 1e6 * measured(bag, fold.X[split.test]),
        }


def main(out: Path, tables: list[str]) -> None:
    table = pd.DataFrame(row for given in tables for row in results(*given.rsplit(":", 1)))
    table["ratio"] = table.estimated_microseconds / table.measured_microseconds
    table.round(3).to_csv(out, index=False)
    ratios = table.groupby(["task", "learner"], sort=False).ratio
    print(ratios.agg(["min", "median", "max"]).round(2).to_string())
    print(f"{table.ratio.between(0.5, 2).mean():.0%} are within a factor of two.")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
