"""How a row's neighbours choose an algorithm, and how well they do on held-out rows."""

from typing import Literal

import numpy as np
from scipy.stats import rankdata

from sas_openml._core.arrays import Floats, Ints
from sas_openml.selectors._neighbours import EXACT_UP_TO, NeighbourIndex
from sas_openml.selectors._network import Network
from sas_openml.selectors._scaling import regrets
from sas_openml.selectors._validation import Blocks

Vote = Literal["most_often", "mean_rank", "mean_cost"]
Weighting = Literal["plain", "distance"]
_FEWEST_ROWS = 200
_MOST_HELD_OUT = 3000
# Fixed, so that the network is the same for every setting of the vote.
_JUDGING_K = 64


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
        return np.asarray(total / weights.sum(axis=1, keepdims=True) + 1e-12 * self.overall)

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
        return np.asarray(order.argsort(axis=1).astype(np.float64))


class CheckpointScorer:
    """Holds out a tenth of the rows, if there are enough; `kept` are the rows left to train on."""

    def __init__(
        self,
        features: Floats,
        ballots: Ballots,
        rng: np.random.Generator,
        blocks: Blocks | None = None,
    ) -> None:
        n_rows = len(features)
        size = min(n_rows // 10, _MOST_HELD_OUT) if n_rows >= _FEWEST_ROWS else 0
        if blocks and size:  # whole groups, or the latest rows
            self.kept, self.held_out = blocks.splits(n_rows // size, rng)[-1]
        else:
            self.held_out, self.kept = np.split(rng.permutation(n_rows), [size])
        self.held_out = self.held_out[:_MOST_HELD_OUT]
        self.features, self.ballots = features, ballots

    def regret(self, encoder: Network) -> float:
        """Return the mean regret of the held-out rows' choices, or 0 if there are none."""
        if len(self.held_out) == 0:
            return 0.0
        voters = self.kept[:EXACT_UP_TO]
        index = NeighbourIndex(encoder(self.features[voters]))
        _, found = index.query(encoder(self.features[self.held_out]), _JUDGING_K)
        scores = self.ballots.scores(voters[found], np.ones(found.shape), "most_often")
        return float(self.ballots.regrets[self.held_out, scores.argmin(axis=1)].mean())
