"""ASlib's rules for runtimes: one clock for a schedule, the features and the chosen algorithm."""

from collections.abc import Sequence

import numpy as np

from sas_openml._core.arrays import Floats
from sas_openml._core.scenario import Rows

PENALTY = 10
Schedule = Sequence[tuple[int, float]]
"""Algorithms, each with the seconds that it gets before any feature is computed."""


def clocked(rows: Rows, cutoff: float, schedule: Schedule = ()) -> Floats:
    """Return the PAR10 of choosing each algorithm on each row, in the shape of the costs."""
    clock, is_done = np.zeros(len(rows.costs)), np.zeros(len(rows.costs), bool)
    for algorithm, budget in schedule:
        runtimes = rows.costs[:, algorithm]
        clock += np.where(is_done, 0, np.minimum(runtimes, budget))
        is_done |= runtimes <= budget
    if rows.feature_seconds is not None and rows.presolved is not None:
        clock += np.where(is_done, 0, rows.feature_seconds)
        is_done |= rows.presolved
    remaining = np.where(is_done[:, None], 0, rows.costs)
    total = clock[:, None] + remaining
    # A cost above the cutoff is already penalised, perhaps in some of its repetitions only.
    return np.where(
        total <= cutoff, total, np.where(remaining > cutoff, remaining, PENALTY * cutoff)
    )
