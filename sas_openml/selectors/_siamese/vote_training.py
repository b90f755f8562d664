"""`loss="vote"`: train the network through a soft vote, with no pairs to mine.

Some rows vote for one another, each with a weight that falls with its distance in the embedding.
The loss is how far their weighted points in the performance space miss a row's own. That is
neighbourhood components analysis (Goldberger et al., 2004) for numbers, as in ModernNCA (Ye et al.,
2024).
"""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from sas_openml._core.arrays import Floats, Ints
from sas_openml.selectors._network import Network
from sas_openml.selectors._siamese.encoder_training import EncoderTrainer

# A batch is cut into votes of so many rows, since a vote's time grows with the square of its rows.
_VOTERS = 256
_NO_SAY = 1e4  # a distance at which a voter's weight is 0


class VoteTrainer(EncoderTrainer):
    """Trains on the shuffled `rows`. `units` numbers the independent sets of all training rows."""

    def __init__(
        self, start: Network, inputs: Floats, rows: Ints, points: Floats, units: Ints, device: str
    ) -> None:
        super().__init__(start, inputs, rows[None], device)
        self.points = self.tensor(_standardised(points))
        has_other_units = len(np.unique(units[rows])) > 1
        # Among the rows of a single unit, only the row itself can be kept from voting.
        self.units = self.tensor(units if has_other_units else np.arange(len(units)))

    def loss(self, batch: slice) -> Tensor:
        embedded = self.embed(batch).squeeze(0)
        rows = self.rows[0, batch]
        votes = zip(torch.split(embedded, _VOTERS), torch.split(rows, _VOTERS), strict=True)
        foretold = torch.cat([self._vote(places, voters) for places, voters in votes])
        return functional.smooth_l1_loss(foretold, self.points[rows], beta=0.5)

    def _vote(self, embedded: Tensor, rows: Tensor) -> Tensor:
        """Return, for each of the rows, the point that the others foretell."""
        # A new row has neither itself nor its group among its voters.
        units = self.units[rows]
        is_related = units[:, None] == units
        distances = torch.cdist(embedded, embedded).masked_fill(is_related, _NO_SAY)
        return torch.softmax(-distances, dim=1) @ self.points[rows]


def _standardised(points: Floats) -> Floats:
    """Return the points around their mean, from which they differ by 1 on average."""
    centred = points - points.mean(axis=0)
    return np.asarray(centred / (np.abs(centred).mean() or 1.0))
