"""How a row's nearest training rows choose an algorithm for it."""

from typing import Literal

import numpy as np
from scipy.stats import rankdata

from sas_openml._core.arrays import Floats, Ints
from sas_openml.selectors._scaling import regrets

Vote = Literal["most_often", "mean_rank", "mean_cost"]
Weighting = Literal["plain", "distance", "soft"]


def neighbour_weights(distances: Floats, weighting: Weighting, radius: float = np.inf) -> Floats:
    """Weigh neighbours (nearest first). Beyond `radius` only the nearest keeps its say."""
    if weighting == "soft":
        weights = np.exp(distances[:, :1] - distances)  # a softmax, but for its divisor
    elif weighting == "distance":
        weights = 1 / (distances + 1e-6)  # The small term keeps it finite at distance 0.
    else:
        weights = np.ones(distances.shape)
    weights[:, 1:] *= distances[:, 1:] <= radius
    return np.asarray(weights)


class Ballots:
    """What each training row says of each algorithm, in the form that each kind of vote needs.

    `places` serve "most_often", `ranks` "mean_rank" and `regrets` "mean_cost". A user's own vote
    gets the `costs`. `overall` ranks the algorithms on all rows, and breaks ties.
    """

    def __init__(self, costs: Floats) -> None:
        self.costs = costs.copy()
        self.regrets = regrets(costs).astype(np.float32)
        # Algorithms with equal costs share the higher place, and the mean of their ranks.
        self.places = (rankdata(costs, "min", axis=1) - 1).astype(np.int16)
        self.ranks = rankdata(costs, axis=1).astype(np.float32)
        self.overall = rankdata(costs.mean(axis=0), "ordinal")

    def scores(self, neighbours: Ints, weights: Floats, vote: Vote) -> Floats:
        """Return rows x algorithms scores. A full tie goes to the lower mean training cost."""
        if vote == "most_often":
            return self._standings(neighbours, weights)
        opinions = self.ranks if vote == "mean_rank" else self.regrets
        total = (opinions[neighbours] * weights[:, :, None]).sum(axis=1)
        means = total / weights.sum(axis=1, keepdims=True)
        tie_break = 1e-12 * self.overall
        return np.asarray(means + tie_break)

    def _standings(self, neighbours: Ints, weights: Floats) -> Floats:
        """Rank the algorithms by their first places, then by their second places, and so on."""
        n_rows = len(neighbours)
        n_algorithms = len(self.overall)
        places = self.places[neighbours]
        row = np.arange(n_rows)[:, None]
        tallies = np.empty((n_algorithms, n_rows, n_algorithms))  # place x row x algorithm
        for algorithm in range(n_algorithms):
            # One number for each place and row lets a single count tally them all.
            cell = places[:, :, algorithm].astype(np.intp) * n_rows + row
            tally = np.bincount(cell.ravel(), weights.ravel(), n_algorithms * n_rows)
            tallies[:, :, algorithm] = tally.reshape(n_algorithms, n_rows)
        last_resort = np.broadcast_to(self.overall, (n_rows, n_algorithms))
        order = np.lexsort([last_resort, *-tallies[::-1]])  # The last key decides first.
        return np.asarray(order.argsort(axis=1).astype(np.float64))
