"""The one search for the weight on price at which a method's choices keep to a mean price."""

from dataclasses import dataclass

import numpy as np

from sas_openml._core.arrays import Floats

_RANGE = 1e12  # Weights from 1 / _RANGE to _RANGE times the usual one are told apart.
_HALVINGS = 42  # which leave about ten exact digits


@dataclass(frozen=True, eq=False)
class PriceSearch:
    """Rows that each choose the option with the lowest score plus weight x expected price.

    `scores` has shape (rows, options). So have the prices, unless one row stands for all.
    """

    scores: Floats
    expected_prices: Floats
    paid_prices: Floats

    def mean_price(self, weight: float) -> float:
        """Return what the rows pay on average, when they choose under this weight."""
        choices = (self.scores + weight * self.expected_prices).argmin(axis=1)
        paid = np.broadcast_to(self.paid_prices, self.scores.shape)
        return float(paid[np.arange(len(choices)), choices].mean())

    def least_weight(self, limit: float, usual: float, may_be_negative: bool = False) -> float:
        """Return the least weight whose mean price is at most `limit`, or else the largest tried.

        `usual` is the size of a weight that matters. A negative weight uses up a loose limit.
        """
        # The weight is finest x sinh(t). That grows like an exponential on either side of 0, so
        # halving the range of t finds small and large weights to the same number of digits.
        finest = usual / _RANGE
        high = np.arcsinh(_RANGE**2)
        low = -high if may_be_negative else 0.0
        for _ in range(_HALVINGS):
            middle = (low + high) / 2
            if self.mean_price(finest * np.sinh(middle)) > limit:
                low = middle
            else:
                high = middle
        return float(finest * np.sinh(high))
