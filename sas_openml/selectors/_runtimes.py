"""What runtimes need beyond other costs: a pre-solving schedule, and a reading of timeouts.

A schedule is a few short runs before the selector chooses, which catch instances that some
algorithm solves at once. PAR10 is the mean runtime, with ten cutoffs for an unsolved instance.
"""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from sas_openml._core.arrays import Floats
from sas_openml._core.clock import clocked
from sas_openml._core.scenario import PENALTY, Rows, Scenario
from sas_openml.selectors._base import Method

Runs = list[tuple[int, float]]
"""Algorithms in the order in which they run, each with its most seconds."""

_SPEED_WEIGHT = 3  # cutoffs, which is what the slowest run pays on top of the quickest
_MOST_RUNS = 3
_SHARE_OF_CUTOFF = 0.1  # for the whole schedule, so that the chosen algorithm keeps most of it
_SHARES_OF_SCHEDULE = np.geomspace(1 / 500, 1, 10)  # the lengths that are tried for a run
_SCHEDULE_ROWS = 3000  # bounds the time to learn a schedule
# Several small forests stand in for the selector, so that no schedule fits the luck of one.
_FORESTS = 5
_TREES = 30
_FOLDS = 3
_LARGEST_FEATURE = 1e30  # Trees work in single precision.


def rows_for(method: Method, rows: Rows, scenario: Scenario) -> Rows:
    """Return some of the scenario's training rows with the costs that the method learns from."""
    if scenario.cutoff and _is_racing(method, scenario):
        return replace(rows, costs=censored(rows.costs, scenario.cutoff))
    return rows


def schedule_for(method: Method, scenario: Scenario, presolve: bool | None, seed: int) -> Runs:
    """Return the runs that come before the method's choice. `presolve` is the user's wish."""
    is_wanted = _is_racing(method, scenario) if presolve is None else presolve
    if scenario.cutoff and is_wanted:
        return learn_schedule(scenario.train, scenario.cutoff, seed, scenario.penalty)
    return []


def _is_racing(method: Method, scenario: Scenario) -> bool:
    """Return whether a method for runtimes meets ASlib's rules, without which it is like any."""
    has_aslib_rules = scenario.train.presolved is not None
    return has_aslib_rules and method.for_runtimes


def censored(costs: Floats, cutoff: float) -> Floats:
    """Add to PAR10 the logarithm of the time, of which a timeout shows only that it is the cutoff.

    PAR10 alone hardly tells one second from a hundred, yet the algorithm that is quicker on easy
    instances is likelier to finish their hard neighbours.
    """
    slowness: Floats = np.log1p(costs.clip(0, cutoff)) / np.log1p(cutoff)
    return costs + _SPEED_WEIGHT * cutoff * slowness


def learn_schedule(train: Rows, cutoff: float, seed: int, penalty: float = PENALTY) -> Runs:
    """Greedily pick up to three short runs that lower a fallible selector's training PAR10."""
    step = math.ceil(len(train.X) / _SCHEDULE_ROWS)
    train = train.take(slice(None, None, step))
    times_chosen = _unseen_choices(train, seed)

    def total_cost(schedule: Runs) -> float:
        cost_by_choice = clocked(train, cutoff, penalty, schedule)
        return float((cost_by_choice * times_chosen).sum())

    best: Runs = []
    for _ in range(_MOST_RUNS):
        longer = _with_one_more_run(best, train.costs.shape[1], _SHARE_OF_CUTOFF * cutoff)
        best = min([best, *longer], key=total_cost)
    return best


def _with_one_more_run(schedule: Runs, n_algorithms: int, most_seconds: float) -> Iterator[Runs]:
    """Yield each schedule that adds a new algorithm within the time, with shorter runs first."""
    scheduled = {algorithm for algorithm, _ in schedule}
    seconds_left = most_seconds - sum(seconds for _, seconds in schedule)
    for algorithm in range(n_algorithms):
        for seconds in (most_seconds * _SHARES_OF_SCHEDULE).tolist():
            if algorithm not in scheduled and seconds <= seconds_left:
                yield sorted([*schedule, (algorithm, seconds)], key=lambda run: run[1])


def _unseen_choices(train: Rows, seed: int) -> Floats:
    """Count how often small forests that did not see a row choose each algorithm for it.

    They stand in for the selector, whose own unseen choices would take several more fits.
    """
    # These are slow to import, and only a schedule needs them.
    from sklearn.ensemble import RandomForestRegressor
    from sklearn.model_selection import cross_val_predict

    n_rows, n_algorithms = train.costs.shape
    if n_rows == 1 or n_algorithms == 1:
        return np.ones_like(train.costs)
    X = np.clip(train.X, -_LARGEST_FEATURE, _LARGEST_FEATURE)
    splitter = train.splitter
    counts = np.zeros_like(train.costs)
    for forest_seed in range(seed, seed + _FORESTS):
        forest = RandomForestRegressor(_TREES, max_features="sqrt", random_state=forest_seed)
        if splitter.has_dependent_rows:
            folds = splitter.cross_folds(_FOLDS, forest_seed)
            expected = cross_val_predict(forest, X, train.costs, cv=folds)
        else:  # The trees that did not draw a row answer it, at no further cost.
            forest.set_params(oob_score=True).fit(X, train.costs)
            expected = forest.oob_prediction_
        counts[np.arange(n_rows), expected.argmin(axis=1)] += 1
    return counts
