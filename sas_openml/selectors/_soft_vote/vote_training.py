"""Train encoders through their vote: the other rows of a batch foretell each row's profile.

The loss is that of neighbourhood components analysis (Goldberger et al., 2004), for numbers, as in
ModernNCA (Ye et al., 2024). All encoders train at once as one batched network, each on its own
rows, so a tensor's first axis is the encoder. Only `fit` imports this, since it loads torch.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.splits import Sides
from sas_openml.selectors._rotated_adam import RotatedAdam
from sas_openml.selectors._soft_vote.encoder import Encoder
from sas_openml.selectors._soft_vote.outcomes import Outcomes
from sas_openml.selectors._torch_loop import (
    Trainer,
    arrays,
    evenly_spaced,
    finite,
    forward,
    one_cycle,
    small_network_mode,
)

_CHECKPOINTS = 8
_EARLY_CHECKPOINTS = {4, 8}  # On noisy logs, an encoder is at its best after a few steps.
_CHECKED_ROWS = 400  # held-out rows, whose loss picks each encoder's checkpoint
_PLOTTED_ROWS = 100  # The loss on training rows decides nothing.
_CHECKED_VOTERS = 1024
_NO_SAY = 1e4  # a distance at which a voter's weight is 0


@dataclass(frozen=True)
class Budget:
    """How long and how fast to train."""

    steps: int
    batch_size: int
    learning_rate: float
    weight_decay: float


class Trained(NamedTuple):
    """Each encoder at its best checkpoint, and their mean losses at every checkpoint."""

    encoders: list[Encoder]
    history: dict[str, list[float]]


class Batch(NamedTuple):
    """Positions of training rows, each of shape (encoders, rows)."""

    asking: Ints
    voting: Ints


class VoteTrainer(Trainer[Batch]):
    """Trains copies of the `start` encoders."""

    def __init__(
        self, start: list[Encoder], inputs: Floats, outcomes: Outcomes, units: Ints, device: str
    ) -> None:
        super().__init__(device)
        by_layer = zip(*(encoder.parameters for encoder in start), strict=True)
        # A bias becomes a matrix of one row, so that every tensor has three axes.
        stacked = [np.stack([np.atleast_2d(array) for array in layer]) for layer in by_layer]
        self.layers = self.parameters(stacked)
        self.inputs = self.tensor(inputs)
        self.profiles = self.tensor(outcomes.profiles)
        self.profile_weights = self.tensor(outcomes.profile_weights)
        self.units = self.tensor(units.astype(np.int32))

    @small_network_mode()
    def train(self, folds: list[Sides], budget: Budget, rng: np.random.Generator) -> Trained:
        """Train each encoder on its fold's kept rows. Its held-out ones pick its checkpoint."""
        kept = [rng.permutation(rows) for rows, _ in folds]
        held_out = [rng.permutation(rows) for _, rows in folds]
        voting = _first_rows(kept, _CHECKED_VOTERS)
        seen = Batch(_first_rows(kept, _PLOTTED_ROWS), voting)
        unseen = Batch(_first_rows(held_out, _CHECKED_ROWS), voting)

        optimiser = RotatedAdam(self.layers, budget.weight_decay)
        rates = one_cycle(budget.learning_rate, budget.steps)
        checkpoints = evenly_spaced(budget.steps, _CHECKPOINTS) | _EARLY_CHECKPOINTS
        best_encoders = self._encoders()
        best_losses = np.full(len(folds), np.inf)
        history: dict[str, list[float]] = {"step": [], "loss": [], "held_out_loss": []}
        for step in self.steps(optimiser, rates, _batches(kept, budget, rng)):
            if step not in checkpoints:
                continue
            with torch.no_grad():
                loss = self.loss(seen) / len(folds)
                held_out_losses = self._losses(unseen).cpu().numpy()
            history["step"].append(step)
            history["loss"].append(finite(loss))
            history["held_out_loss"].append(float(held_out_losses.mean()))
            encoders = self._encoders()
            for number in np.flatnonzero(held_out_losses < best_losses):
                best_encoders[number] = encoders[number]
                best_losses[number] = held_out_losses[number]
        return Trained(best_encoders, history)

    def loss(self, batch: Batch) -> Tensor:
        return self._losses(batch).sum()

    def _losses(self, batch: Batch) -> Tensor:
        """Return, for each encoder, how far its voters miss the profiles of the asking rows."""
        asking = self.tensor(batch.asking)
        voting = self.tensor(batch.voting)
        queries = self._embed(asking)
        voters = queries if batch.voting is batch.asking else self._embed(voting)
        # A new row has neither itself nor its group among the voters.
        is_related = self.units[asking][:, :, None] == self.units[voting][:, None, :]
        distances = torch.cdist(queries, voters).masked_fill(is_related, _NO_SAY)
        foretold = torch.softmax(-distances, dim=2) @ self.profiles[voting]
        misses = functional.huber_loss(foretold, self.profiles[asking], reduction="none")
        return (misses @ self.profile_weights).mean(dim=1)

    def _embed(self, rows: Tensor) -> Tensor:
        inputs = self.inputs.index_select(0, rows.ravel()).view(*rows.shape, -1)
        *layers, shortcut = self.layers
        return torch.baddbmm(forward(layers, inputs), inputs, shortcut)

    def _encoders(self) -> list[Encoder]:
        """Return the encoders as they are now, each as plain arrays with flat biases."""
        stacked = arrays(self.layers)
        stacked[1::2] = [biases[:, 0] for biases in stacked[1::2]]
        return [Encoder.of(list(own)) for own in zip(*stacked, strict=True)]


def _first_rows(rows: list[Ints], most: int) -> Ints:
    """Return equally many of each encoder's rows, as one batched network needs."""
    size = min(most, *map(len, rows))
    return np.stack([own[:size] for own in rows])


def _batches(kept: list[Ints], budget: Budget, rng: np.random.Generator) -> Iterator[Batch]:
    """Yield batches whose rows vote for one another."""
    size = min(budget.batch_size, *map(len, kept))
    for _ in range(budget.steps):
        rows = np.stack([rng.choice(own, size, replace=False) for own in kept])
        yield Batch(asking=rows, voting=rows)
