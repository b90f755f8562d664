"""Move the encoder and the personas until their vote chooses as the teacher does.

This is distillation (Hinton et al., 2015). Only `fit` imports it, since it loads torch.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.torch_loop import (
    Adam,
    Trainer,
    arrays,
    evenly_spaced,
    forward,
    one_cycle,
    small_network_mode,
)
from sas_openml.selectors._fast.distillation import Lessons
from sas_openml.selectors._fast.student import Student
from sas_openml.selectors._network import Network, silu
from sas_openml.selectors._plus.head_training import head_loss
from sas_openml.selectors._rotated_adam import RotatedAdam

# The choice alone would leave the regrets' sizes free, and a price weight needs them.
_SIZE_WEIGHT = 0.03
_WEIGHT_DECAY = 0.05  # of the encoder only, since it would draw the personas together
# The recorded loss decides nothing, so a few rows and points will do.
_PROBE_ROWS = 512
_HISTORY_POINTS = 10


@dataclass(frozen=True)
class Settings:
    """How to train. `SiameseFastSelector` explains each."""

    steps: int
    batch_size: int
    learning_rate: float
    temperature: float
    head_weight: float


class Trained(NamedTuple):
    """The student, and its loss on some of the lessons at each recorded step."""

    student: Student
    losses: dict[int, float]


class StudentTrainer(Trainer[Ints]):
    """Trains a copy of `start`. It goes on learning the teacher's head, which is then dropped."""

    def __init__(self, start: Student, lessons: Lessons, settings: Settings, device: str) -> None:
        super().__init__(device)
        self.settings = settings
        self.embedding_size = start.places.shape[1]
        layers = [np.atleast_2d(array) for array in start.encoder.parameters]
        for position in (-2, -1):  # The last weights and biases get the head's outputs too.
            of_head = np.atleast_2d(lessons.network.parameters[position])
            layers[position] = np.hstack([layers[position], of_head])
        # `RotatedAdam` takes a batch of networks, which here holds one.
        self.layers = self.parameters(layer[None] for layer in layers)
        self.personas = self.parameters([start.places, start.regrets])
        self.inputs = self.tensor(lessons.inputs)
        self.regrets = self.tensor(lessons.regrets)
        self.head = self.tensor(lessons.head)
        self.head_weights = self.tensor(lessons.head_weights)

    @small_network_mode()
    def train(self, rng: np.random.Generator) -> Trained:
        """Run all the steps, and return the student as it is after the last."""
        n_rows = len(self.inputs)
        optimisers = [RotatedAdam(self.layers, _WEIGHT_DECAY), Adam(self.personas)]
        rates = one_cycle(self.settings.learning_rate, self.settings.steps)
        probe = rng.permutation(n_rows)[:_PROBE_ROWS]
        batches = (rng.integers(n_rows, size=self.settings.batch_size) for _ in rates)
        recorded_steps = evenly_spaced(self.settings.steps, _HISTORY_POINTS)
        losses = {}
        for step in self.steps(optimisers, rates, batches):
            if step in recorded_steps:
                losses[step] = self.measured_loss(probe)
        return Trained(self._student(), losses)

    def loss(self, batch: Ints) -> Tensor:
        rows = self.tensor(batch)
        layers = [layer.squeeze(0) for layer in self.layers]
        outputs = forward(layers, self.inputs.index_select(0, rows))
        embedding, head = outputs.tensor_split([self.embedding_size], dim=1)
        # This is `Student.closeness` and `Student.vote`, in torch.
        places, regrets = self.personas
        closeness = torch.addmm(-places.square().sum(dim=1), embedding, places.T, alpha=2)
        voted = closeness.softmax(dim=1) @ regrets

        wanted = self.regrets.index_select(0, rows)
        temperature = self.settings.temperature
        log_choice = (voted / -temperature).log_softmax(dim=1)
        taught_choice = (wanted / -temperature).softmax(dim=1)
        regret = log_choice.exp() * wanted
        cross_entropy = -taught_choice * log_choice
        of_choice = (regret + temperature * cross_entropy).sum(dim=1).mean()
        of_sizes = functional.smooth_l1_loss(voted, wanted, beta=2 * temperature)
        of_head = head_loss(head, self.head.index_select(0, rows), self.head_weights)
        return of_choice + _SIZE_WEIGHT * of_sizes + self.settings.head_weight * of_head

    def _student(self) -> Student:
        """Return the student as plain arrays, with flat biases and without the head."""
        # Double precision spares `Network` a conversion for every row that it answers.
        layers: list[Floats] = [layer[0].astype(np.float64) for layer in arrays(self.layers)]
        layers[-2:] = [layer[:, : self.embedding_size].copy() for layer in layers[-2:]]
        layers[1::2] = [biases[0] for biases in layers[1::2]]
        places, regrets = arrays(self.personas)
        return Student(Network(layers, silu), places, regrets)
