"""Read predictions tables as `run --predictions` does, and score choices on their test rows."""

from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from sas_openml import Experiment
from sas_openml._core.scenario import Rows, Scenario
from sas_openml._sources import load
from sas_openml.selectors import Selector, get_selector


def read(path: Path) -> Scenario:
    return next(load(Experiment(predictions=[path]))).folds[0].scenario


def fitted(name: str, train: Rows, **params: object) -> Selector:
    selector = get_selector(name, **{"random_state": 0} | params)
    return selector.fit(train.X, train.costs, target=train.target, predictions=train.predictions)


def gain(scenario: Scenario, choices: np.ndarray) -> float:
    """Return the percentage by which the test MAE lies below the single best's."""
    costs = scenario.test.costs
    chosen = costs[np.arange(len(costs)), choices]
    return 100 * (1 - chosen.mean() / costs[:, scenario.single_best].mean())


def collect(
    path: Path, cases: Iterable[dict], measure: Callable[..., Iterable[dict]]
) -> pd.DataFrame:
    """Add to a CSV file the rows that `measure` yields for each case that is not yet in it."""
    table = pd.read_csv(path) if path.exists() else pd.DataFrame()
    for case in cases:
        if table.empty or not (table[list(case)] == pd.Series(case)).all(axis=1).any():
            table = pd.concat([table, pd.DataFrame([case | row for row in measure(**case)])])
            table.to_csv(path, index=False, float_format="%.5g")
    return table
