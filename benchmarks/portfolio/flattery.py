"""How much does the work that `refit` shares between inner folds flatter the training matrix?

    python benchmarks/portfolio/flattery.py OUT.csv ROWS DRAWS TABLE.parquet:TARGET ...

An inner model's cost on its fold's unseen rows is set against its cost on fresh rows. Chance moves
that ratio too, so it is divided by the same ratio for models that share nothing, on the same rows.
This wrote `results/portfolio/flattery_400.csv` and `flattery_2500.csv`, named for their ROWS.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from tables import fold_of, learner_for, random_split, read_table

from sas_openml._core.dataset import Dataset
from sas_openml._portfolio import PORTFOLIOS, Bag, TrainingProtocol
from sas_openml._portfolio.calibration import Calibration
from sas_openml._portfolio.fill import FoldData
from sas_openml._portfolio.fitter import calibrated

FRESH_ROWS = 1500


def unseen_over_fresh(fold: FoldData, inner: list[Bag]) -> float:
    """Return the inner models' mean cost on their unseen rows, over that on the test rows."""
    scenario = fold.encoded.scenario
    if scenario.classes:
        plain = Calibration.plain(scenario.train.target, len(scenario.classes))
        inner = [calibrated(bag, plain) for bag in inner]
    unseen_costs = []
    fresh_costs = []
    for bag, (_, unseen) in zip(inner, fold.parts, strict=True):
        unseen_costs.append(fold.fitter.validation_cost(bag, unseen))
        predictions = bag.predict(scenario.test.X)
        fresh_costs.append(fold.settings.loss.costs(scenario.test.target, predictions))
    return float(np.mean(unseen_costs) / np.mean(fresh_costs))


def results(dataset: Dataset, n_rows: int, seed: int) -> Iterator[dict[str, object]]:
    """Yield each strong learner's flattery on one draw of rows."""
    split = random_split(dataset, n_rows, FRESH_ROWS, seed)
    fold = fold_of(dataset, split, TrainingProtocol("refit", 3), seed)
    for name in PORTFOLIOS["strong"]:
        learner = learner_for(dataset, name)
        together, _ = fold.fitter.fit_together(learner, fold.parts, seed)
        apart = fold.fitter.fit_apart(learner, fold.parts, seed)
        ratio = unseen_over_fresh(fold, together) / unseen_over_fresh(fold, apart)
        yield {
            "dataset": dataset.name,
            "task": dataset.task.name,
            "rows": n_rows,
            "draw": seed,
            "learner": name,
            "flattery_percent": -100 * np.log(ratio),
        }


def main(out: Path, n_rows: int, n_draws: int, tables: list[str]) -> None:
    found = []
    for argument in tables:
        dataset = read_table(argument)
        for seed in range(n_draws):
            found += results(dataset, n_rows, seed)
    table = pd.DataFrame(found)
    table.round(2).to_csv(out, index=False)
    by_learner = table.groupby(["task", "learner"], sort=False).flattery_percent
    print(by_learner.agg(["mean", "sem"]).round(2))


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]), sys.argv[4:])
