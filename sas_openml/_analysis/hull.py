"""Find what mixing algorithms at random can reach, at each price.

Sending a share of the rows to one algorithm and the rest to another gives a price and a gain on
the line between the two. So the best random mixes lie on the upper convex hull of the points.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from sas_openml._core.arrays import Floats, Ints, Mask


def on_pareto_front(price: Floats, gain: Floats) -> Mask:
    """Mark each point that no other beats in price or gain while matching it in the other."""
    # Entry [i, j] sets point j against point i.
    is_no_worse = (price <= price[:, None]) & (gain >= gain[:, None])
    differs = (price != price[:, None]) | (gain != gain[:, None])
    is_beaten: Mask = np.any(is_no_worse & differs, axis=1)
    return ~is_beaten


def hull_corners(points: pd.DataFrame, gains: pd.Series) -> pd.DataFrame:
    """Return the rows of `points` that are worth mixing, by rising `price`."""
    return points.iloc[_corners(points["price"].to_numpy(float), gains.to_numpy(float))]


def _corners(price: Floats, gain: Floats) -> Ints:
    from scipy.optimize import isotonic_regression

    front = np.flatnonzero(on_pareto_front(price, gain))
    _, cheapest_first = np.unique(price[front], return_index=True)
    front = front[cheapest_first]
    if len(front) < 2:
        return front
    # Along a hull the slope only falls. Isotonic regression pools the segments whose slopes rise,
    # and the ends of its pooled blocks are the corners.
    widths = np.diff(price[front])
    slopes = np.diff(gain[front]) / widths
    ends: Ints = isotonic_regression(slopes, weights=widths, increasing=False).blocks
    return front[ends]


def shares_at(price: float, corner_prices: Floats) -> Floats:
    """Return the share of the rows that each corner of a hull gets, for this mean price."""
    # A corner's share is 1 at its own price, 0 at the other corners' prices, and linear between.
    at_corners = np.eye(len(corner_prices))
    return np.array([np.interp(price, corner_prices, shares) for shares in at_corners])


class JointHull(NamedTuple):
    """The best random mixes on several datasets that share one budget."""

    prices: Floats
    """The mean price over the datasets, at each corner."""
    gains: Floats
    """The gain on each dataset, of shape (corners, datasets)."""

    def gains_at(self, prices: pd.Series) -> Floats:
        """Return the gains at any mean prices, of shape (datasets, prices)."""
        return np.array([np.interp(prices, self.prices, gains) for gains in self.gains.T])


def joint_hull(hulls: list[Floats]) -> JointHull:
    """Join the datasets' hulls, each of which holds the price and the gain at its corners.

    All start at their cheapest corner. The money then goes, one step from corner to corner at a
    time, to whichever dataset gains most for it.
    """
    start_prices, start_gains = np.array([hull[0] for hull in hulls]).T
    step_prices, step_gains = np.vstack([np.diff(hull, axis=0) for hull in hulls]).T
    n_steps = [len(hull) - 1 for hull in hulls]
    is_own_step = np.eye(len(hulls)).repeat(n_steps, axis=0)  # steps x datasets
    gains_by_dataset = is_own_step * step_gains[:, None]

    steepest_first = np.argsort(-step_gains / step_prices, kind="stable")
    total_prices = np.append(start_prices.sum(), step_prices[steepest_first]).cumsum()
    gains = np.vstack([start_gains, gains_by_dataset[steepest_first]]).cumsum(axis=0)
    return JointHull(total_prices / len(hulls), gains)
