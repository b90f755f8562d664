"""The losses of `sas` and its training. Overhead sets the speed, so it makes few torch calls.

An `embedded` tensor is sides x examples x embedding. A pair has two sides, and a triplet three.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from torch import Tensor

from sas_openml._core.arrays import Floats
from sas_openml._core.errors import InputError
from sas_openml.selectors._network import Network
from sas_openml.selectors._siamese.pairs import Pairs
from sas_openml.selectors._torch_loop import (
    Adam,
    Trainer,
    arrays,
    evenly_spaced,
    finite,
    forward,
    small_network_mode,
)

PairLoss = Callable[[Tensor, Tensor, float], Tensor]
"""Maps `embedded`, whether each example is positive, and the margin to one number."""

_RECORDED_EXAMPLES = slice(2048)
_HISTORY_POINTS = 40
_CHECKPOINTS = 5


class PairTrainer(Trainer[slice]):
    """Trains a copy of `start`. A batch is a run of consecutive examples, which are shuffled."""

    def __init__(
        self,
        start: Network,
        inputs: Floats,
        examples: Pairs,
        criterion: PairLoss,
        margin: float,
        device: str,
    ) -> None:
        super().__init__(device)
        self.layers = self.parameters(start.parameters)
        self.inputs = self.tensor(inputs)
        self.rows = self.tensor(examples.rows)
        self.positive = self.tensor(examples.positive)
        self.criterion = criterion
        self.margin = margin
        self.history: dict[str, list[float]] = {"step": [], "loss": [], "pair_accuracy": []}

    @small_network_mode()
    def train(
        self, steps: int, batch_size: int, learning_rate: float, rng: np.random.Generator
    ) -> dict[int, Network]:
        """Return a few checkpoints by their step, from the untrained network to the last."""
        # The loss is flat at first, so the rate stays at its peak for half of the steps.
        progress = (np.arange(steps) + 0.5) / steps
        rates = learning_rate * np.interp(progress, [0, 0.05, 0.5, 1], [0, 1, 1, 0])
        n_starts = max(1, len(self.positive) - batch_size + 1)
        starts = rng.integers(n_starts, size=steps).tolist()
        batches = (slice(start, start + batch_size) for start in starts)

        kept_steps = evenly_spaced(steps, _CHECKPOINTS)
        recorded_steps = kept_steps | evenly_spaced(steps, _HISTORY_POINTS)
        optimiser = Adam(self.layers)
        checkpoints = {}
        for step in self.steps(optimiser, rates.tolist(), batches):
            if step in recorded_steps:
                self._record(step)
            if step in kept_steps:
                checkpoints[step] = Network(arrays(self.layers))
        return checkpoints

    def loss(self, batch: slice) -> Tensor:
        return self.criterion(self._embed(batch), self.positive[batch], self.margin)

    def _embed(self, batch: slice) -> Tensor:
        """Pass all sides of the examples through the one network at once."""
        rows = self.rows[:, batch]
        inputs = self.inputs.index_select(0, rows.reshape(-1))
        return forward(self.layers, inputs, torch.relu_).view(*rows.shape, -1)

    def _record(self, step: int) -> None:
        positive = self.positive[_RECORDED_EXAMPLES]
        with torch.no_grad():
            embedded = self._embed(_RECORDED_EXAMPLES)
            loss = self.criterion(embedded, positive, self.margin)
        self.history["step"].append(step)
        self.history["loss"].append(finite(loss))
        self.history["pair_accuracy"].append(float(accuracy(embedded, positive, self.margin)))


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
