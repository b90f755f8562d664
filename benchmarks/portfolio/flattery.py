"""How much does the work that `refit` shares between inner folds flatter the training matrix?

    python benchmarks/portfolio/flattery.py OUT.csv ROWS DRAWS TABLE.parquet:TARGET ...

An inner model's cost on its fold's unseen rows is set against its cost on fresh rows. Chance moves
that ratio too, so it is divided by the same ratio for models that share nothing, on the same rows.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from sas_openml import Experiment
from sas_openml._core.dataset import Dataset, Split
from sas_openml._portfolio import Bag, TrainingProtocol, resolve_learner
from sas_openml._portfolio.calibration import Calibration
from sas_openml._portfolio.fill import FillSettings, FoldData
from sas_openml._sources.loading import load

FRESH_ROWS = 1500


def unseen_over_fresh(fold: FoldData, inner: list[Bag]) -> float:
    training, dataset, fresh = fold.training, fold.dataset, fold.split.test
    if dataset.classes:
        plain = Calibration.plain(training.y, len(dataset.classes))
        inner = [bag.calibrated(plain) for bag in inner]
    pairs = zip(inner, fold.parts, strict=True)
    unseen = [training.validation_cost(bag, rows) for bag, (_, rows) in pairs]
    costs = [
        training.loss.costs(dataset.target[fresh], bag.predict(fold.X[fresh])) for bag in inner
    ]
    return float(np.mean(unseen) / np.mean(costs))


def results(dataset: Dataset, n_rows: int, seed: int) -> Iterator[dict[str, object]]:
    rows = np.random.default_rng(seed).permutation(len(dataset.target))
    split = Split(0, 0, rows[:n_rows], rows[n_rows:][:FRESH_ROWS])
    settings = FillSettings(TrainingProtocol("refit", 3), dataset.task.loss(None), seed)
    fold = FoldData(dataset, split, settings)
    for entry in Experiment(portfolio="strong").portfolio:
        learner = resolve_learner(entry, dataset.task)
        shared = fold.training._fitted_together(learner, fold.parts, seed)[0]
        apart = fold.training._fitted_apart(learner, fold.parts, seed, refit=False)[0]
        ratio = unseen_over_fresh(fold, shared) / unseen_over_fresh(fold, apart)
        yield {
            "dataset": dataset.name,
            "task": dataset.task.name,
            "rows": n_rows,
            "draw": seed,
            "learner": entry.name,
            "flattery_percent": -100 * np.log(ratio),
        }


def main(out: Path, n_rows: int, n_draws: int, tables: list[str]) -> None:
    found = []
    for given in tables:
        path, target = given.rsplit(":", 1)
        (dataset,) = load(Experiment(tables=[{"path": path, "target": target}]))
        found += [row for seed in range(n_draws) for row in results(dataset, n_rows, seed)]
    table = pd.DataFrame(found)
    table.round(2).to_csv(out, index=False)
    by_learner = table.groupby(["task", "learner"], sort=False).flattery_percent
    print(by_learner.agg(["mean", "sem"]).round(2))


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]), sys.argv[4:])
