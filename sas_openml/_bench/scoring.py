"""One method's choices or predictions, against the test rows of a scenario."""

from dataclasses import dataclass

import numpy as np

from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.scenario import Scenario
from sas_openml._core.scores import gap_closed, improvement


@dataclass(frozen=True)
class Verdict:
    costs: Floats
    predictions: Floats | None
    metrics: dict[str, float]


def oracle_choices(scenario: Scenario) -> Ints:
    choices: Ints = scenario.test.costs.argmin(axis=1)
    return choices


def constant_choice(scenario: Scenario, algorithm: int) -> Ints:
    return np.full(len(scenario.test.costs), algorithm)


def judge(
    scenario: Scenario, *, choices: Ints | None = None, predictions: Floats | None = None
) -> Verdict:
    """Score a method by its own `predictions` if it makes any, else by its `choices`."""
    test = scenario.test
    lowest = test.costs.min(axis=1)
    metrics = {}
    if predictions is None:
        picked = (np.arange(len(lowest)), choices)
        costs = test.costs[picked]
        predictions = None if test.predictions is None else test.predictions[picked]
        metrics["selection_accuracy"] = (costs == lowest).mean()  # any tied best counts
    else:
        assert test.target is not None
        costs = np.abs(predictions - test.target)

    cost = costs.mean()
    single_best = test.costs[:, scenario.single_best].copy().mean()  # summed as `cost` is
    metrics |= {
        "cost": cost,
        "score": -cost if scenario.maximize else cost,
        "improvement": improvement(cost, single_best),
        "gap_closed": gap_closed(cost, single_best, lowest.mean()),
    }
    if test.target is not None:
        squared_error, variance = np.square(costs).mean(), test.target.var()
        r2 = 1 - squared_error / variance if np.ptp(test.target) > 0 else np.nan
        metrics |= {"mae": cost, "rmse": np.sqrt(squared_error), "r2": r2}
    return Verdict(costs, predictions, {name: float(value) for name, value in metrics.items()})
