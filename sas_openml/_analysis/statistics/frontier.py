"""Gain against price. A point is better the further up and to the left it lies."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from sas_openml._core.arrays import Floats, Ints


def on_front(price: Floats, gain: Floats) -> NDArray[np.bool_]:
    """Mark the Pareto front: each point that no other beats on one side and equals on the other."""
    is_no_worse = (price <= price[:, None]) & (gain >= gain[:, None])
    differs = (price != price[:, None]) | (gain != gain[:, None])
    return np.asarray(~np.any(is_no_worse & differs, axis=1))


def hull_corners(price: Floats, gain: Floats) -> Ints:
    """The points worth mixing at random, cheapest first. Their mixes lie on the lines between."""
    corners: list[int] = []
    for new in np.lexsort((-gain, price)):
        if corners and gain[new] <= gain[corners[-1]]:
            continue
        while len(corners) > 1:
            ends = [corners[-2], new]
            if gain[corners[-1]] > np.interp(price[corners[-1]], price[ends], gain[ends]):
                break
            corners.pop()
        corners.append(new)
    return np.array(corners)


def best_mix(prices: Floats, budget: float) -> Floats:
    """Each corner's share of the rows at a mean price of `budget`, or as near to it as it gets."""
    return np.array([np.interp(budget, prices, share) for share in np.eye(len(prices))])


def mean_hull(hulls: Sequence[Floats]) -> Floats:
    """The most mean gain at each mean price, when each dataset has a mix of its own.

    Each hull, and the result, has the shape (corners, 2): price and gain.
    """
    steps = np.vstack([np.diff(hull, axis=0) for hull in hulls])
    steepest_first = steps[np.argsort(-steps[:, 1] / steps[:, 0])]
    start = np.sum([hull[0] for hull in hulls], axis=0)
    corners: Floats = np.vstack([start, steepest_first]).cumsum(axis=0) / len(hulls)
    return corners
