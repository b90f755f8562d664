"""How a row's neighbours choose an algorithm."""

from typing import Literal

import numpy as np
from scipy.stats import rankdata

from sas_openml._core.arrays import Floats, Ints
from sas_openml.selectors._parts.scaling import regrets

Vote = Literal["most_often", "mean_rank", "mean_cost"]
Weighting = Literal["plain", "distance"]


def neighbour_weights(distances: Floats, weighting: Weighting, radius: float = np.inf) -> Floats:
    """Weigh neighbours (nearest first). Beyond `radius` only the nearest keeps its say."""
    weights = np.ones(distances.shape) if weighting == "plain" else 1 / (distances + 1e-6)
    weights[:, 1:] *= distances[:, 1:] <= radius
    return weights


class Ballots:
    """The training rows' opinions of the algorithms."""

    def __init__(self, costs: Floats) -> None:
        self.costs, self.regrets = costs.copy(), regrets(costs).astype(np.float32)
        #: Algorithms with equal costs share the higher place, and the mean of their ranks.
        self.places = (rankdata(costs, "min", axis=1) - 1).astype(np.int16)
        self.ranks = rankdata(costs, axis=1).astype(np.float32)
        self.overall = rankdata(costs.mean(axis=0), "ordinal")

    def scores(self, neighbours: Ints, weights: Floats, vote: Vote) -> Floats:
        """Return rows x algorithms scores. A full tie goes to the lower mean training cost."""
        if vote == "most_often":
            return self._standings(neighbours, weights)
        opinions = self.ranks if vote == "mean_rank" else self.regrets
        total = (opinions[neighbours] * weights[:, :, None]).sum(axis=1)
        means: Floats = total / weights.sum(axis=1, keepdims=True) + 1e-12 * self.overall
        return means

    def _standings(self, neighbours: Ints, weights: Floats) -> Floats:
        """Order the algorithms like a medal table: first places, then second, and so on."""
        n_rows, n_algorithms = len(neighbours), len(self.overall)
        places = self.places[neighbours]
        row = np.arange(n_rows)[:, None]
        medals = np.empty((n_algorithms, n_rows, n_algorithms))
        for algorithm in range(n_algorithms):
            cell = places[:, :, algorithm].astype(np.intp) * n_rows + row
            tally = np.bincount(cell.ravel(), weights.ravel(), n_algorithms * n_rows)
            medals[:, :, algorithm] = tally.reshape(n_algorithms, n_rows)
        order = np.lexsort([np.broadcast_to(self.overall, medals.shape[1:]), *-medals[::-1]])
        standings: Floats = order.argsort(axis=1).astype(np.float64)
        return standings
