"""Judge a checkpoint of the network by how well its neighbours choose on held-out rows."""

from typing import NamedTuple

import numpy as np

from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.splits import Splitter
from sas_openml.selectors._chance import draw_seed
from sas_openml.selectors._neighbours import EXACT_UP_TO, NeighbourIndex
from sas_openml.selectors._network import Network
from sas_openml.selectors._siamese.vote import Ballots, Vote, Weighting, neighbour_weights

_FEWEST_ROWS = 200  # a tenth of fewer could not tell checkpoints apart
_MOST_HELD_OUT = 3000  # since each is searched for once for every checkpoint


class Judge(NamedTuple):
    """The vote by which checkpoints are compared.

    It goes with the loss, so that the network is the same for every setting of the final vote.
    """

    k: int
    weighting: Weighting
    vote: Vote


PAIR_JUDGE = Judge(64, "plain", "most_often")  # the vote of the papers
VOTE_JUDGE = Judge(128, "soft", "mean_cost")  # the vote that it is trained through


class CheckpointScorer:
    """Holds out a tenth of the rows, if there are enough; `kept` are the rows left to train on."""

    def __init__(
        self, features: Floats, ballots: Ballots, splitter: Splitter, rng: np.random.Generator
    ) -> None:
        n_rows = len(features)
        kept: Ints = np.arange(n_rows)
        held_out: Ints = np.arange(0)
        if n_rows >= _FEWEST_ROWS:
            n_held_out = min(n_rows // 10, _MOST_HELD_OUT)
            # Cut at random then, whatever the classes. A single group could not be cut at all.
            if not splitter.has_dependent_rows:
                splitter = Splitter(n_rows)
            kept, held_out = splitter.cut(n_rows - n_held_out, draw_seed(rng))
        # In random order, so that the first few are a fair sample.
        self.kept = rng.permutation(kept)
        self.held_out = rng.permutation(held_out)[:_MOST_HELD_OUT]
        self.features = features
        self.ballots = ballots

    def regret(self, encoder: Network, judge: Judge) -> float:
        """Return the mean regret of the held-out rows' choices, or 0 if there are none."""
        if len(self.held_out) == 0:
            return 0.0
        voters = self.kept[:EXACT_UP_TO]
        index = NeighbourIndex(encoder(self.features[voters]))
        distances, found = index.query(encoder(self.features[self.held_out]), judge.k)
        weights = neighbour_weights(distances, judge.weighting)
        scores = self.ballots.scores(voters[found], weights, judge.vote)
        choices = scores.argmin(axis=1)
        return float(self.ballots.regrets[self.held_out, choices].mean())
