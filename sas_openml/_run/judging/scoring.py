"""One method's choices or predictions, against the test rows of a scenario."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.clock import Schedule, clocked
from sas_openml._core.loss import ABSOLUTE, LOG_LOSS, ZERO_ONE, Loss
from sas_openml._core.matrix import FitRecord
from sas_openml._core.scenario import Scenario
from sas_openml._core.scores import gap_closed, improvement


@dataclass(frozen=True)
class Marks:
    costs: Floats
    predictions: Floats | None
    metrics: dict[str, float]


def oracle_choices(scenario: Scenario) -> Ints:
    choices: Ints = scenario.test.costs.argmin(axis=1)
    return choices


def constant_choice(scenario: Scenario, algorithm: int) -> Ints:
    return np.full(len(scenario.test.costs), algorithm)


@np.errstate(over="ignore", invalid="ignore")
def judge(
    scenario: Scenario,
    loss: Loss = ABSOLUTE,
    *,
    choices: Ints | None = None,
    predictions: Floats | None = None,
    schedule: Schedule | None = None,
) -> Marks:
    """Score a method by its own `predictions` if it makes any, else by its `choices`.

    With a `schedule`, even an empty one, it also pays for any features that have a cost.
    """
    test = scenario.test
    lowest = test.costs.min(axis=1)
    metrics: dict[str, Any] = {}
    if predictions is None:
        picked = (np.arange(len(lowest)), choices)
        costs = test.costs[picked]
        predictions = None if test.predictions is None else test.predictions[picked]
        metrics["selection_accuracy"] = (costs == lowest).mean()  # any tied best counts
        if scenario.cutoff:
            if schedule or (schedule is not None and test.presolved is not None):
                costs = clocked(test, scenario.cutoff, schedule)[picked]
            metrics["solved"] = (costs <= scenario.cutoff).mean()
        if test.prices is not None:
            metrics["price"] = test.prices[picked].mean()
    else:
        assert test.target is not None
        costs = loss.costs(test.target, predictions)

    cost = costs.mean()
    single_best = test.costs[:, scenario.single_best].copy().mean()  # summed as `cost` is
    metrics |= {
        "cost": cost,
        "score": scenario.measure.score(cost),
        "improvement": improvement(cost, single_best),
        "gap_closed": gap_closed(cost, single_best, lowest.mean()),
    }
    if test.target is not None and predictions is not None:
        metrics |= (_for_classes if scenario.classes else _for_numbers)(test.target, predictions)
    return Marks(costs, predictions, {name: float(value) for name, value in metrics.items()})


def _for_numbers(target: Floats, predictions: Floats) -> dict[str, Any]:
    errors = np.abs(predictions - target)
    squared_error = np.square(errors).mean()
    r2 = 1 - squared_error / target.var() if np.ptp(target) > 0 else np.nan
    return {"mae": errors.mean(), "rmse": np.sqrt(squared_error), "r2": r2}


def _for_classes(target: Floats, probabilities: Floats) -> dict[str, Any]:
    """AUC is the mean over the classes among these rows, each against the rest."""
    from sklearn.metrics import roc_auc_score

    present, auc = np.unique(target).astype(int), np.nan
    if len(present) > 1:
        scored = present[1:] if probabilities.shape[1] == 2 else present
        auc = np.mean([roc_auc_score(target == one, probabilities[:, one]) for one in scored])
    accuracy = 1 - ZERO_ONE.costs(target, probabilities).mean()
    return {
        "accuracy": accuracy,
        "log_loss": LOG_LOSS.costs(target, probabilities).mean(),
        "auc": auc,
    }


def learners_seconds(
    scenario: Scenario, learners: Mapping[str, FitRecord], choices: Ints | None, called: Ints | None
) -> float:
    """Return the CPU time of the learners that a method runs on the test rows, or NaN.

    A selector sends each row to one of them, and a combiner all rows to those that it calls.
    """
    seconds = np.array([learners[name].serve_seconds for name in scenario.algorithms], float)
    if choices is not None:
        return float(np.bincount(choices, minlength=len(seconds)) / len(choices) @ seconds)
    return float(seconds.sum() if called is None else seconds[called].sum())
