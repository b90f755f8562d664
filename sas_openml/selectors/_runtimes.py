"""What runtimes need beyond other costs: a pre-solving schedule, and a reading of timeouts."""

from dataclasses import replace

import numpy as np

from sas_openml._core.arrays import Floats
from sas_openml._core.clock import clocked
from sas_openml._core.scenario import PENALTY, Rows, Scenario
from sas_openml.selectors._calls import TrainingData
from sas_openml.selectors._validation import Blocks

_MOST_ALGORITHMS = 3
_SHARE_OF_CUTOFF = 0.1
_BUDGETS = np.geomspace(1 / 500, 1, 10)
_SPEED_WEIGHT = 3
_SCHEDULE_ROWS = 3000
_FORESTS, _FOLDS = 5, 3


def data_for(method: object, data: TrainingData, scenario: Scenario) -> TrainingData:
    """Return some of the scenario's training rows with the costs that the method learns from."""
    if scenario.cutoff and _races(method, scenario):
        return replace(data, costs=censored(data.costs, scenario.cutoff))
    return data


def schedule_for(
    method: object, scenario: Scenario, presolve: bool | None, seed: int
) -> list[tuple[int, float]]:
    """Return the runs that come before the method's choice. `presolve` is the user's wish."""
    is_wanted = _races(method, scenario) if presolve is None else presolve
    if scenario.cutoff and is_wanted:
        return learn_schedule(scenario.train, scenario.cutoff, seed, scenario.penalty)
    return []


def _races(method: object, scenario: Scenario) -> bool:
    """Without ASlib's rules, every selector learns from the plain costs and runs no schedule."""
    return scenario.train.presolved is not None and is_for_runtimes(method)


def is_for_runtimes(method: object) -> bool:
    """Whether it, or the selector that it gives a price weight, sets `for_runtimes`."""
    return any(
        getattr(one, "for_runtimes", False) for one in (method, getattr(method, "selector", None))
    )


def censored(costs: Floats, cutoff: float) -> Floats:
    """Add to PAR10 the logarithm of the time, of which a timeout shows only that it is the cutoff.

    PAR10 alone hardly tells one second from a hundred, yet the algorithm that is quicker on easy
    instances is likelier to finish their hard neighbours.
    """
    speed: Floats = np.log1p(costs.clip(0, cutoff)) / np.log1p(cutoff)
    return costs + _SPEED_WEIGHT * cutoff * speed


def learn_schedule(
    train: Rows, cutoff: float, seed: int, penalty: float = PENALTY
) -> list[tuple[int, float]]:
    """Greedily pick up to three short runs that lower a fallible selector's training PAR10."""
    train = train.take(np.arange(0, len(train.X), -(-len(train.X) // _SCHEDULE_ROWS)))
    chances, limit = _unseen_choices(train, seed), _SHARE_OF_CUTOFF * cutoff

    def par10(schedule: list[tuple[int, float]]) -> float:
        return float((clocked(train, cutoff, penalty, schedule) * chances).sum())

    best: list[tuple[int, float]] = []
    for _ in range(_MOST_ALGORITHMS):
        left = limit - sum(budget for _, budget in best)
        longer = (
            sorted([*best, (algorithm, budget)], key=lambda run: run[1])
            for algorithm in range(train.costs.shape[1])
            if algorithm not in dict(best)
            for budget in (limit * _BUDGETS).tolist()
            if budget <= left
        )
        best = min([best, *longer], key=par10)
    return best


def _unseen_choices(train: Rows, seed: int) -> Floats:
    """How often small forests that did not see a row choose each algorithm for it.

    They stand in for the selector, whose own unseen choices would take several more fits.
    """
    from sklearn.ensemble import RandomForestRegressor
    from sklearn.model_selection import PredefinedSplit, cross_val_predict

    X, votes = np.clip(train.X, -1e30, 1e30), np.zeros_like(train.costs)
    if 1 in votes.shape:
        return votes + 1
    blocks = Blocks.of(train.groups, train.times)
    for number in range(_FORESTS):
        forest = RandomForestRegressor(
            30, max_features="sqrt", oob_score=not blocks, random_state=seed + number
        )
        if blocks:
            folds = PredefinedSplit(blocks.folds(_FOLDS, np.random.default_rng(seed + number)))
            expected = cross_val_predict(forest, X, train.costs, cv=folds)
        else:
            expected = forest.fit(X, train.costs).oob_prediction_
        votes[np.arange(len(X)), expected.argmin(axis=1)] += 1
    return votes
