"""The training loop. Overhead, not arithmetic, sets its speed, so it makes few torch calls."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import torch
from torch import Tensor

from sas_openml._core.arrays import Floats
from sas_openml.selectors._parts.devices import resolve_device
from sas_openml.selectors._parts.network import Network
from sas_openml.selectors._siamese.losses import LOSSES, accuracy, own_loss
from sas_openml.selectors._siamese.pairs import Examples
from sas_openml.selectors._siamese.steps import Step, own_step

_PROBE_EXAMPLES = 2048
_WARM_UP = 0.05


class Trainer:
    """Trains a copy of `encoder` on examples, at a learning rate that rises and then falls."""

    def __init__(
        self,
        encoder: Network,
        features: Floats,
        examples: Examples,
        *,
        loss: Step,
        margin: float,
        device: str,
    ) -> None:
        where = resolve_device(device)
        self.features = torch.as_tensor(features, device=where)
        self.rows = torch.as_tensor(examples.rows, device=where)
        self.positive = torch.as_tensor(examples.positive, device=where)
        own = own_step("loss", loss)
        self.loss, self.margin = (
            LOSSES[str(loss)] if own is None else partial(own_loss, own),
            margin,
        )
        self.parameters = [
            torch.tensor(array, device=where, requires_grad=True) for array in encoder.parameters
        ]

    def run(
        self, steps: int, batch_size: int, learning_rate: float, rng: np.random.Generator
    ) -> Iterator[int]:
        """Yield the number of steps taken: 0, and then after each."""
        optimiser = torch.optim.Adam(self.parameters, fused=True)
        rates = learning_rate * np.interp(
            (np.arange(steps) + 0.5) / steps, [0, _WARM_UP, 0.5, 1], [0, 1, 1, 0]
        )
        starts = rng.integers(max(1, len(self.positive) - batch_size + 1), size=steps)
        yield 0
        for step, (start, rate) in enumerate(zip(starts.tolist(), rates.tolist(), strict=True), 1):
            batch = slice(start, start + batch_size)
            loss = self.loss(self._embed(batch), self.positive[batch], self.margin)
            optimiser.zero_grad()
            torch.autograd.backward(loss)
            optimiser.param_groups[0]["lr"] = rate
            optimiser.step()
            yield step

    def measure(self) -> tuple[float, float]:
        """Return the loss and the accuracy on a fixed sample of the training examples."""
        probe = slice(_PROBE_EXAMPLES)
        with torch.no_grad():
            arguments = (self._embed(probe), self.positive[probe], self.margin)
            return float(self.loss(*arguments)), float(accuracy(*arguments))

    def encoder(self) -> Network:
        return Network([tensor.detach().cpu().numpy().copy() for tensor in self.parameters])

    def _embed(self, batch: slice) -> Tensor:
        """Pass all sides of the examples through the network at once."""
        rows = self.rows[:, batch]
        hidden = self.features.index_select(0, rows.reshape(-1))
        for at in range(0, len(self.parameters), 2):
            weights, biases = self.parameters[at : at + 2]
            hidden = torch.addmm(biases, hidden.relu_() if at else hidden, weights)
        return hidden.view(*rows.shape, -1)
