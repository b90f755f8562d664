"""The training of the network of `sas`, whatever its loss. Only `fit` imports this."""

import numpy as np
import torch
from torch import Tensor

from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.torch_loop import (
    Adam,
    Trainer,
    arrays,
    evenly_spaced,
    forward,
    small_network_mode,
)
from sas_openml.selectors._network import Network

RECORDED_EXAMPLES = slice(2048)  # enough to draw a curve of the loss
_HISTORY_POINTS = 40
_CHECKPOINTS = 5  # few, since judging each takes a search for neighbours


class EncoderTrainer(Trainer[slice]):
    """Trains a copy of `start`. A subclass defines the `loss`.

    `rows` is sides x examples: a pair has two sides, a triplet three and a row that is voted for
    one. The examples are shuffled, so a batch is a run of consecutive ones.
    """

    def __init__(self, start: Network, inputs: Floats, rows: Ints, device: str) -> None:
        super().__init__(device)
        self.layers = self.parameters(start.parameters)
        self.inputs = self.tensor(inputs)
        self.rows = self.tensor(rows)
        self.history: dict[str, list[float]] = {"step": [], "loss": []}

    @small_network_mode()
    def train(
        self, steps: int, batch_size: int, learning_rate: float, rng: np.random.Generator
    ) -> dict[int, Network]:
        """Return a few checkpoints by their step, from the untrained network to the last."""
        n_examples = self.rows.shape[1]
        if n_examples == 0:
            return {0: Network(arrays(self.layers))}

        # The loss is flat at first, so the rate stays at its peak for half of the steps.
        progress = (np.arange(steps) + 0.5) / steps
        rates = learning_rate * np.interp(progress, [0, 0.05, 0.5, 1], [0, 1, 1, 0])
        n_starts = max(1, n_examples - batch_size + 1)
        starts = rng.integers(n_starts, size=steps).tolist()
        batches = (slice(start, start + batch_size) for start in starts)

        kept_steps = evenly_spaced(steps, _CHECKPOINTS)
        recorded_steps = kept_steps | evenly_spaced(steps, _HISTORY_POINTS)
        checkpoints = {}
        for step in self.steps([Adam(self.layers)], rates.tolist(), batches):
            if step in recorded_steps:
                self.record(step)
            if step in kept_steps:
                checkpoints[step] = Network(arrays(self.layers))
        return checkpoints

    def embed(self, batch: slice) -> Tensor:
        """Return sides x examples x embedding. All sides pass through the one network at once."""
        rows = self.rows[:, batch]
        inputs = self.inputs.index_select(0, rows.reshape(-1))
        return forward(self.layers, inputs, torch.relu_).view(*rows.shape, -1)

    def record(self, step: int) -> None:
        """Add a point to the `history`."""
        self.history["step"].append(step)
        self.history["loss"].append(self.measured_loss(RECORDED_EXAMPLES))
