"""Move the encoder and the personas until their vote chooses as the teacher does."""

import numpy as np
import torch
from torch import Tensor

from sas_openml._core.arrays import Floats, Ints
from sas_openml.selectors import _training as training
from sas_openml.selectors._fast.selector import SiameseFastSelector
from sas_openml.selectors._fast.student import DistillationData, Student
from sas_openml.selectors._network import Network, silu

# The choice alone would leave the regrets' sizes free, and a price weight needs them.
_SIZE_WEIGHT = 0.03
_WEIGHT_DECAY = 0.05
_PROBE_ROWS = 512
_HISTORY_POINTS = 10


class StudentTrainer(training.Trainer):
    """The student goes on learning the teacher's head, which is then dropped."""

    def __init__(
        self, settings: SiameseFastSelector, start: Student, data: DistillationData
    ) -> None:
        super().__init__(settings.device)
        self.settings, self.size = settings, start.places.shape[1]
        layers = list(map(np.atleast_2d, start.encoder.parameters))
        for at, head in zip((-2, -1), data.head_layer, strict=True):
            layers[at] = np.hstack([layers[at], np.atleast_2d(head)])
        self.layers = self.parameters(layer[None] for layer in layers)
        self.personas = self.parameters([start.places, start.regrets])
        taught = (data.inputs, data.regrets, data.head, data.head_weights)
        self.inputs, self.regrets, self.head, self.head_weights = map(self.tensor, taught)

    @training.small_network_mode()
    def train(self, steps: int, rng: np.random.Generator) -> Student:
        optimisers = [
            training.RotatedAdam(self.layers, _WEIGHT_DECAY),
            torch.optim.Adam(self.personas, fused=True),
        ]
        rates = training.one_cycle(self.settings.learning_rate, steps)
        probe = rng.permutation(len(self.inputs))[:_PROBE_ROWS]
        batches = (rng.integers(len(self.inputs), size=self.settings.batch_size) for _ in rates)
        recorded = training.evenly_spaced(0, steps, _HISTORY_POINTS)
        for step in self.steps(optimisers, rates, batches):
            if step in recorded:
                self.history[step] = self.measure(probe)
        layers: list[Floats] = [layer[0].astype(float) for layer in training.arrays(self.layers)]
        layers[-2:] = [layer[:, : self.size].copy() for layer in layers[-2:]]
        layers[1::2] = [biases[0] for biases in layers[1::2]]
        return Student(Network(layers, silu), *training.arrays(self.personas))

    def loss(self, batch: Ints) -> tuple[Tensor, Tensor]:
        rows, warmth = self.tensor(batch), self.settings.temperature
        layers = [layer.squeeze(0) for layer in self.layers]
        outputs = training.forward(layers, self.inputs.index_select(0, rows))
        embedding, head = outputs.tensor_split([self.size], dim=1)
        places, regrets = self.personas
        closeness = torch.addmm(-places.square().sum(dim=1), embedding, places.T, alpha=2)
        voted, wanted = closeness.softmax(dim=1) @ regrets, self.regrets.index_select(0, rows)
        # The cross-entropy with the teacher's soft choice, and the regret of its own.
        logs, taught = (voted / -warmth).log_softmax(dim=1), (wanted / -warmth).softmax(dim=1)
        choice = (logs.exp() * wanted - warmth * taught * logs).sum(dim=1).mean()
        sizes = torch.nn.functional.smooth_l1_loss(voted, wanted, beta=2 * warmth)
        misses = training.head_loss(head, self.head.index_select(0, rows), self.head_weights)
        return choice + _SIZE_WEIGHT * sizes + self.settings.head_weight * misses, embedding
