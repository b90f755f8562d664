"""A quantile of votes, by which trees and neighbours answer under absolute or pinball loss."""

import numpy as np

from sas_openml._core.arrays import Floats

_WINDOW = 0.4
"""The votes that count reach this share of the way to the nearer end: 30% to 70% for a median."""


def weights_around(quantile: float, weights: Floats) -> Floats:
    """Keep only the weight of the votes near a quantile, and scale it to a sum of 1.

    `weights` sum to 1 along the last axis, on which the votes are sorted. The mean of the votes
    under the result is steadier than the one vote at the quantile.
    """
    reach = _WINDOW * min(quantile, 1 - quantile)
    since_window_began = weights.cumsum(axis=-1) - quantile + reach
    within_window = since_window_began.clip(0, 2 * reach)
    return np.asarray(np.diff(within_window, prepend=0) / (2 * reach))
