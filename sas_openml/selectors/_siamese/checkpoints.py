"""Judge an encoder by how well it selects on training rows that it was not trained on."""

import numpy as np

from sas_openml._core.arrays import Floats
from sas_openml.selectors._parts.neighbours import EXACT_UP_TO, NeighbourIndex
from sas_openml.selectors._parts.network import Network
from sas_openml.selectors._siamese.vote import Ballots
from sas_openml.selectors._validation import Blocks

_FEWEST_ROWS = 200
_MOST_HELD_OUT = 3000
# Fixed, so that the network is the same for every setting of the vote.
_JUDGING_K = 64


class Judge:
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
        order = rng.permutation(n_rows)
        self.held_out, self.kept = np.split(order, [size])
        if blocks and size:  # whole groups, or the latest rows
            folds = blocks.folds(n_rows // size, rng)[order]
            self.held_out, self.kept = (
                order[folds == folds.max()][:_MOST_HELD_OUT],
                order[folds < folds.max()],
            )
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
