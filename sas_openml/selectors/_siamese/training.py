"""The training loop. Overhead, not arithmetic, sets its speed, so it makes few torch calls."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch
from torch import Tensor

from sas_openml._core.arrays import Floats
from sas_openml._core.errors import InputError, describe
from sas_openml.selectors._siamese.losses import LOSSES, accuracy
from sas_openml.selectors._siamese.network import Encoder
from sas_openml.selectors._siamese.pairs import Examples

_PROBE_EXAMPLES = 2048
_WARM_UP = 0.05


class Trainer:
    """Trains a copy of `encoder` on examples, at a learning rate that rises and then falls."""

    def __init__(
        self,
        encoder: Encoder,
        features: Floats,
        examples: Examples,
        *,
        loss: str,
        margin: float,
        device: str,
    ) -> None:
        where = resolve_device(device)
        self.features = torch.as_tensor(features, device=where)
        self.rows = torch.as_tensor(examples.rows, device=where)
        self.positive = torch.as_tensor(examples.positive, device=where)
        self.loss, self.margin = LOSSES[loss], margin
        # The layers are views of one vector, which the optimiser updates in one go.
        arrays = encoder.parameters
        self.vector = torch.as_tensor(np.concatenate([a.ravel() for a in arrays]), device=where)
        pieces = zip(torch.split(self.vector, [a.size for a in arrays]), arrays, strict=True)
        self.parameters = [part.view(array.shape).requires_grad_() for part, array in pieces]

    def run(
        self, steps: int, batch_size: int, learning_rate: float, rng: np.random.Generator
    ) -> Iterator[int]:
        """Yield the number of steps taken: 0, and then after each."""
        optimiser = Adam(self.vector)
        rates = learning_rate * np.interp(
            (np.arange(steps) + 0.5) / steps, [0, _WARM_UP, 0.5, 1], [0, 1, 1, 0]
        )
        starts = rng.integers(max(1, len(self.positive) - batch_size + 1), size=steps)
        yield 0
        for step, (start, rate) in enumerate(zip(starts.tolist(), rates.tolist(), strict=True), 1):
            batch = slice(start, start + batch_size)
            loss = self.loss(self._embed(batch), self.positive[batch], self.margin)
            gradients = torch.autograd.grad(loss, self.parameters)
            optimiser.step(torch.cat([gradient.view(-1) for gradient in gradients]), rate)
            yield step

    def measure(self) -> tuple[float, float]:
        """Return the loss and the accuracy on a fixed sample of the training examples."""
        probe = slice(_PROBE_EXAMPLES)
        with torch.no_grad():
            arguments = (self._embed(probe), self.positive[probe], self.margin)
            return float(self.loss(*arguments)), float(accuracy(*arguments))

    def encoder(self) -> Encoder:
        return Encoder([tensor.detach().cpu().numpy().copy() for tensor in self.parameters])

    def _embed(self, batch: slice) -> Tensor:
        """Pass all sides of the examples through the network at once."""
        rows = self.rows[:, batch]
        hidden = self.features.index_select(0, rows.reshape(-1))
        for at in range(0, len(self.parameters), 2):
            weights, biases = self.parameters[at : at + 2]
            hidden = torch.addmm(biases, hidden.relu_() if at else hidden, weights)
        return hidden.view(*rows.shape, -1)


class Adam:
    """Adam on one vector. `torch.optim` imports torch's compiler, which outlasts a small fit."""

    def __init__(self, vector: Tensor) -> None:
        self.vector, self.steps = vector, 0
        self.mean, self.square = torch.zeros_like(vector), torch.zeros_like(vector)

    def step(self, gradient: Tensor, rate: float) -> None:
        self.steps += 1
        self.mean.lerp_(gradient, 0.1)
        self.square.lerp_(gradient.square(), 0.001)
        size = (self.square / (1 - 0.999**self.steps)).sqrt_().add_(1e-8)
        self.vector.addcdiv_(self.mean, size, value=-rate / (1 - 0.9**self.steps))


def resolve_device(name: str) -> torch.device:
    """Return the named device; "auto" is a CUDA GPU if there is one."""
    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    try:
        return torch.zeros(1, device=name).device
    except Exception as error:
        raise InputError(f"Cannot use device={name!r} ({describe(error)}). Try 'auto'.") from error


@contextmanager
def small_network_mode() -> Iterator[None]:
    """Use one thread, for the same bits on any number of cores, and flush slow denormals."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    try:
        with torch.enable_grad():
            yield
    finally:
        torch.set_flush_denormal(False)
        torch.set_num_threads(threads)
