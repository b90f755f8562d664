"""Train the networks of `sas_plus` to predict each row's labels. It loads torch.

All of them train at once as one batched network, each on its own rows. So the first axis of every
tensor, and of a batch of rows, is the network.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.splits import Sides
from sas_openml._core.torch_loop import (
    Trainer,
    arrays,
    evenly_spaced,
    forward,
    one_cycle,
    small_network_mode,
)
from sas_openml.selectors._network import Network, silu
from sas_openml.selectors._plus.outcomes import Outcomes
from sas_openml.selectors._rotated_adam import RotatedAdam

_HISTORY_POINTS = 20  # enough to draw the curve of one cycle
_JUDGED_ROWS = 2048  # enough to tell whether the second cycle helped


@dataclass(frozen=True)
class Budget:
    """How long and how fast to train."""

    steps: int
    second_steps: int
    """The length of a second cycle of the learning rate, or 0 for none."""
    batch_size: int
    learning_rate: float
    weight_decay: float


class Trained(NamedTuple):
    """The networks, and their mean loss on some training rows at each recorded step."""

    networks: list[Network]
    losses: dict[int, float]


class HeadTrainer(Trainer[Ints]):
    """Trains copies of the `start` networks."""

    def __init__(
        self, start: list[Network], inputs: Floats, outcomes: Outcomes, budget: Budget, device: str
    ) -> None:
        super().__init__(device)
        self.budget = budget
        by_layer = zip(*(network.parameters for network in start), strict=True)
        # A bias becomes a matrix of one row, so that every tensor has three axes.
        stacked = [np.stack([np.atleast_2d(array) for array in layer]) for layer in by_layer]
        self.layers = self.parameters(stacked)
        self.inputs = self.tensor(inputs)
        self.labels = self.tensor(outcomes.labels)
        self.label_weights = self.tensor(outcomes.label_weights)

    @small_network_mode()
    def train(self, folds: list[Sides], rng: np.random.Generator) -> Trained:
        """Train each network on its fold's kept rows. Both sides must be in random order.

        Noisy tables want a short training, and clean ones a long one. So the second cycle is kept
        only if it lowers the loss on the held-out rows.
        """
        kept = [rows for rows, _ in folds]
        first = self._cycle(kept, self.budget.steps, rng)
        if not self.budget.second_steps:
            return first

        unseen = _first_rows([rows for _, rows in folds], _JUDGED_ROWS)
        loss_after_first = self.measured_loss(unseen)
        second = self._cycle(kept, self.budget.second_steps, rng)
        if self.measured_loss(unseen) >= loss_after_first:
            return first
        later_losses = {self.budget.steps + step: loss for step, loss in second.losses.items()}
        return Trained(second.networks, first.losses | later_losses)

    def loss(self, batch: Ints) -> Tensor:
        rows = self.tensor(batch.ravel())
        inputs = self.inputs.index_select(0, rows).view(*batch.shape, -1)
        head = forward(self.layers, inputs).flatten(0, 1)
        return head_loss(head, self.labels.index_select(0, rows), self.label_weights)

    def _cycle(self, kept: list[Ints], steps: int, rng: np.random.Generator) -> Trained:
        """Go on training while the learning rate rises and falls once."""
        probe = _first_rows(kept, self.budget.batch_size)
        size = probe.shape[1]
        batches = np.stack([_batches(rows, steps, size, rng) for rows in kept], axis=1)
        optimiser = RotatedAdam(self.layers, self.budget.weight_decay)
        rates = one_cycle(self.budget.learning_rate, steps)
        recorded_steps = evenly_spaced(steps, _HISTORY_POINTS)
        losses = {}
        for step in self.steps([optimiser], rates, batches):
            if step in recorded_steps:
                losses[step] = self.measured_loss(probe)

        stacked = arrays(self.layers)
        stacked[1::2] = [biases[:, 0] for biases in stacked[1::2]]
        networks = [Network(list(own), silu) for own in zip(*stacked, strict=True)]
        return Trained(networks, losses)


def head_loss(head: Tensor, labels: Tensor, weights: Tensor) -> Tensor:
    """Return the mean miss over rows x columns. It is nearly absolute, as errors have outliers."""
    misses = functional.smooth_l1_loss(head, labels, beta=0.2, reduction="none")
    return torch.mean(misses @ weights)


def _first_rows(rows: list[Ints], most: int) -> Ints:
    """Return equally many of each network's rows, as one batched network needs."""
    size = min(most, *map(len, rows))
    return np.stack([own[:size] for own in rows])


def _batches(rows: Ints, steps: int, size: int, rng: np.random.Generator) -> Ints:
    """Return steps x size rows. No batch holds a row twice."""
    per_epoch = len(rows) // size
    n_epochs = math.ceil(steps / per_epoch)
    epochs = [rng.permutation(rows)[: per_epoch * size] for _ in range(n_epochs)]
    return np.concatenate(epochs).reshape(-1, size)[:steps]
