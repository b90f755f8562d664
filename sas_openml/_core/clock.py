"""ASlib's rules for run times: one clock for a schedule, the features and the chosen algorithm."""

import math
from collections.abc import Sequence

import numpy as np

from sas_openml._core.arrays import Floats, Mask
from sas_openml._core.loss import Measure
from sas_openml._core.scenario import Rows

Schedule = Sequence[tuple[int, float]]
"""Algorithms, each with the seconds that it gets before any feature is computed."""


def runtime_measure(penalty: float) -> Measure:
    """Return the penalised average run time, such as PAR10."""
    name = f"PAR{penalty:g}"
    return Measure(name, cost_name=name)


def penalised(times: Floats, is_unsolved: Mask, cutoff: float, penalty: float) -> Floats:
    """Return the runs' costs. An unsolved one lies above the cutoff, even with a penalty of 1."""
    unsolved = max(penalty * cutoff, math.nextafter(cutoff, math.inf))
    return np.where(is_unsolved, unsolved, times)


def clocked(rows: Rows, cutoff: float, penalty: float, schedule: Schedule = ()) -> Floats:
    """Return the penalised time of choosing each algorithm on each row, shaped like the costs."""
    clock = np.zeros(len(rows.costs))
    is_solved = np.zeros(len(rows.costs), bool)
    for algorithm, budget in schedule:
        runtimes = rows.costs[:, algorithm]
        clock += np.where(is_solved, 0, np.minimum(runtimes, budget))
        is_solved |= runtimes <= budget
    if rows.feature_seconds is not None and rows.presolved is not None:
        clock += np.where(is_solved, 0, rows.feature_seconds)
        is_solved |= rows.presolved

    # The chosen algorithm runs only on the rows that are still unsolved.
    remaining = np.where(is_solved[:, None], 0, rows.costs)
    total = clock[:, None] + remaining
    costs = penalised(total, total > cutoff, cutoff, penalty)
    # A cost above the cutoff is already penalised, perhaps in some of its repetitions only.
    return np.where(remaining > cutoff, remaining, costs)
