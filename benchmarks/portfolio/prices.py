"""How close each learner's estimated price comes to the CPU time that it takes for a row.

    python benchmarks/portfolio/prices.py OUT.csv TABLE.parquet:TARGET ...

Each learner is fitted once on up to 3,000 rows, and timed on batches of 1,000. The modern ones are
left out unless their extra is installed. A mix's choice depends on the prices' shares only, so a
ratio that is the same for all learners does no harm. This wrote
`results/portfolio/prices.csv`, on other tables than those that the constants were set on.
"""

import sys
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from tables import fold_of, learner_for, read_table

from sas_openml import InputError
from sas_openml._core.dataset import Dataset
from sas_openml._portfolio import PORTFOLIOS, Bag, TrainingProtocol

BATCH_ROWS = 1000
MOST_ROWS = 3750
"""With a fifth for testing, this leaves 3,000 to train on."""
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


def measured_seconds(bag: Bag, X: np.ndarray) -> float:
    """Return the median CPU time for one row of a batch, which repeats `X` if it has to."""
    batch = np.resize(X, (BATCH_ROWS, X.shape[1]))
    spent = []
    for _ in range(TURNS):
        start = time.process_time()
        bag.predict(batch)
        spent.append(time.process_time() - start)
    return float(np.median(spent)) / BATCH_ROWS


def results(dataset: Dataset) -> Iterator[dict[str, object]]:
    """Yield each learner's estimated and measured price on one table."""
    split = dataset.splits[0]
    fold = fold_of(dataset, split, TrainingProtocol("all_rows"), seed=0)
    users = USERS.values() if dataset.classes else USERS.keys()
    names = [*PORTFOLIOS["modern"], *PORTFOLIOS["paper"], *(f"sklearn.{name}" for name in users)]
    for name in names:
        try:
            learner = learner_for(dataset, name, **BRIEFLY.get(name, {}))
        except InputError:  # its extra is not installed
            continue
        bag = fold.fitter.fit(learner, np.arange(len(split.train)), seed=0)
        yield {
            "dataset": dataset.name,
            "task": dataset.task.name,
            "learner": name.rpartition(".")[2],
            "estimated_microseconds": 1e6 * bag.row_seconds,
            "measured_microseconds": 1e6 * measured_seconds(bag, fold.encoded.scenario.test.X),
        }


def main(out: Path, tables: list[str]) -> None:
    found = []
    for argument in tables:
        found += results(read_table(argument, folds=1, max_rows=MOST_ROWS))
    table = pd.DataFrame(found)
    table["ratio"] = table.estimated_microseconds / table.measured_microseconds
    table.round(3).to_csv(out, index=False)
    ratios = table.groupby(["task", "learner"], sort=False).ratio
    print(ratios.agg(["min", "median", "max"]).round(2).to_string())
    print(f"{table.ratio.between(0.5, 2).mean():.0%} are within a factor of two.")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
