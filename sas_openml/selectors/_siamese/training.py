"""The losses of `sas` and its training. Overhead sets the speed, so it makes few torch calls."""

from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from torch import Tensor

from sas_openml._core.arrays import Floats
from sas_openml._core.errors import InputError
from sas_openml.selectors._checks import own_step
from sas_openml.selectors._network import Network
from sas_openml.selectors._siamese.pairs import Pairs
from sas_openml.selectors._siamese.selector import SiameseSelector
from sas_openml.selectors._training import (
    Trainer,
    arrays,
    evenly_spaced,
    forward,
    small_network_mode,
)

_PROBE = slice(2048)
_HISTORY_POINTS, _CHECKPOINTS = 40, 5


class PairTrainer(Trainer):
    """Trains a copy of `start`, and keeps a few checkpoints by their step."""

    def __init__(self, settings: SiameseSelector, start: Network, X: Floats, pairs: Pairs) -> None:
        super().__init__(settings.device)
        self.settings, self.layers = settings, self.parameters(start.parameters)
        self.features, self.rows, self.positive = map(self.tensor, (X, pairs.rows, pairs.positive))
        own = own_step("loss", settings.loss)
        self.criterion = partial(_own_loss, own) if own else _LOSSES[str(settings.loss)]

    @small_network_mode()
    def train(self, steps: int, rng: np.random.Generator) -> dict[int, Network]:
        size, judged = self.settings.batch_size, evenly_spaced(0, steps, _CHECKPOINTS)
        shares = np.interp((np.arange(steps) + 0.5) / steps, [0, 0.05, 0.5, 1], [0, 1, 1, 0])
        rates = (self.settings.learning_rate * shares).tolist()
        starts = rng.integers(max(1, len(self.positive) - size + 1), size=steps).tolist()
        batches = (slice(start, start + size) for start in starts)
        recorded = judged | evenly_spaced(0, steps, _HISTORY_POINTS)
        checkpoints = {}
        for step in self.steps([torch.optim.Adam(self.layers, fused=True)], rates, batches):
            if step in recorded:
                self.history[step] = self.measure(_PROBE)
            if step in judged:
                checkpoints[step] = Network(arrays(self.layers))
        return checkpoints

    def loss(self, batch: slice) -> tuple[Tensor, Tensor]:
        rows = self.rows[:, batch]  # All sides of the pairs pass through the network at once.
        inputs = self.features.index_select(0, rows.reshape(-1))
        embedded = forward(self.layers, inputs, torch.relu_).view(*rows.shape, -1)
        return self.criterion(embedded, self.positive[batch], self.settings.margin), embedded

    def accuracy(self, batch: slice, embedding: Tensor) -> float:
        return float(accuracy(embedding, self.positive[batch], self.settings.margin))


def contrastive(embedded: Tensor, positive: Tensor, margin: float) -> Tensor:
    """Pull positive pairs together, and push negative ones until they are `margin` apart."""
    distance = _distance(*embedded.unbind())
    return torch.where(positive, distance, (margin - distance).relu()).square().mean()


def triplet(embedded: Tensor, positive: Tensor, margin: float) -> Tensor:
    """Put the negative `margin` farther from the anchor than the positive."""
    anchor, alike, unlike = embedded.unbind()
    return (_distance(anchor, alike) - _distance(anchor, unlike) + margin).relu().mean()


def _own_loss(loss: Callable[..., object], embedded: Tensor, positive: Tensor, _: float) -> Tensor:
    value = loss(*embedded.unbind(), positive)
    if not isinstance(value, Tensor) or value.ndim or value.requires_grad < embedded.requires_grad:
        raise InputError("`loss` must return one number, computed with torch from left and right.")
    return value


def accuracy(embedded: Tensor, positive: Tensor, margin: float) -> Tensor:
    """Return the share of pairs on their side of half the margin, or of triplets in order."""
    limit = _distance(embedded[0], embedded[2]) if len(embedded) == 3 else margin / 2
    return ((_distance(embedded[0], embedded[1]) < limit) == positive).float().mean()


def _distance(left: Tensor, right: Tensor) -> Tensor:
    return torch.as_tensor(torch.linalg.vector_norm(left - right, dim=1))


_LOSSES: dict[str, Callable[..., Tensor]] = {"contrastive": contrastive, "triplet": triplet}
