"""The losses of `sas` on pairs and triplets of rows.

An `embedded` tensor is sides x examples x embedding. A pair has two sides, and a triplet three.
"""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor

from sas_openml._core.arrays import Floats
from sas_openml._core.errors import InputError
from sas_openml.selectors._network import Network
from sas_openml.selectors._siamese.encoder_training import RECORDED_EXAMPLES, EncoderTrainer
from sas_openml.selectors._siamese.pairs import Pairs

PairLoss = Callable[[Tensor, Tensor, float], Tensor]
"""Maps `embedded`, whether each example is positive, and the margin to one number."""


class PairTrainer(EncoderTrainer):
    """Pulls positive pairs together and pushes negative ones apart, as the `criterion` says."""

    def __init__(
        self,
        start: Network,
        inputs: Floats,
        examples: Pairs,
        criterion: PairLoss,
        margin: float,
        device: str,
    ) -> None:
        super().__init__(start, inputs, examples.rows, device)
        self.positive = self.tensor(examples.positive)
        self.criterion = criterion
        self.margin = margin
        self.history["pair_accuracy"] = []

    def loss(self, batch: slice) -> Tensor:
        return self.criterion(self.embed(batch), self.positive[batch], self.margin)

    @torch.no_grad()
    def record(self, step: int) -> None:
        super().record(step)
        embedded = self.embed(RECORDED_EXAMPLES)
        share = accuracy(embedded, self.positive[RECORDED_EXAMPLES], self.margin)
        self.history["pair_accuracy"].append(float(share))


def pair_loss(loss: str | Callable[..., object]) -> PairLoss:
    """Return the built-in loss of this name, or adapt a user's function."""
    if callable(loss):
        return partial(_own_loss, loss)
    return {"contrastive": contrastive, "triplet": triplet}[loss]


def contrastive(embedded: Tensor, positive: Tensor, margin: float) -> Tensor:
    """Pull positive pairs together, push negative ones `margin` apart (Hadsell et al., 2006)."""
    distance = _distance(*embedded.unbind())
    shortfall = (margin - distance).relu()
    return torch.where(positive, distance, shortfall).square().mean()


def triplet(embedded: Tensor, positive: Tensor, margin: float) -> Tensor:
    """Put the negative `margin` farther from the anchor than the positive."""
    anchor, alike, unlike = embedded.unbind()
    shortfall = _distance(anchor, alike) - _distance(anchor, unlike) + margin
    return shortfall.relu().mean()


def _own_loss(loss: Callable[..., object], embedded: Tensor, positive: Tensor, _: float) -> Tensor:
    value = loss(*embedded.unbind(), positive)
    if isinstance(value, Tensor) and value.ndim == 0:
        has_lost_gradient = embedded.requires_grad and not value.requires_grad
        if not has_lost_gradient:
            return value
    raise InputError("`loss` must return one number, computed with torch from left and right.")


def accuracy(embedded: Tensor, positive: Tensor, margin: float) -> Tensor:
    """Return the share of pairs on their side of half the margin, or of triplets in order."""
    is_triplet = len(embedded) == 3
    limit = _distance(embedded[0], embedded[2]) if is_triplet else margin / 2
    is_close = _distance(embedded[0], embedded[1]) < limit
    return (is_close == positive).float().mean()


def _distance(left: Tensor, right: Tensor) -> Tensor:
    return torch.as_tensor(torch.linalg.vector_norm(left - right, dim=1))
