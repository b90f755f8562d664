"""The one loop that trains networks in torch. Only a fit imports this, since torch loads slowly."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, Generic, TypeVar, cast

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.optim.adamw import adamw

from sas_openml._core.arrays import Floats
from sas_openml._core.errors import InputError, describe

Batch = TypeVar("Batch")


class Optimiser:
    """Moves tensors against their gradients.

    It is not one of torch's, since the first of those loads torch's compiler, which takes as long
    as a whole fit.
    """

    def __init__(self, parameters: Iterable[Tensor]) -> None:
        self.parameters = list(parameters)

    def step(self, rate: float) -> None:
        """Change each of the parameters in place, by its `grad`."""
        raise NotImplementedError


class Adam(Optimiser):
    """torch's fused Adam, with its usual settings. Any weight decay is decoupled, as in AdamW."""

    def __init__(self, parameters: Iterable[Tensor], weight_decay: float = 0) -> None:
        super().__init__(parameters)
        self._weight_decay = weight_decay
        self._means = [torch.zeros_like(tensor) for tensor in self.parameters]
        self._squares = [torch.zeros_like(tensor) for tensor in self.parameters]
        self._counts = [tensor.new_zeros(()) for tensor in self.parameters]

    @torch.no_grad()
    def step(self, rate: float) -> None:
        adamw(
            self.parameters,
            [cast("Tensor", tensor.grad) for tensor in self.parameters],
            exp_avgs=self._means,
            exp_avg_sqs=self._squares,
            max_exp_avg_sqs=[],
            state_steps=self._counts,
            fused=True,
            amsgrad=False,
            beta1=0.9,
            beta2=0.999,
            lr=rate,
            weight_decay=self._weight_decay,
            eps=1e-8,
            maximize=False,
        )


class Trainer(Generic[Batch]):
    """Takes steps on a device. A subclass says what a batch is, and defines its `loss`."""

    def __init__(self, device: str) -> None:
        self.device = resolve_device(device)

    def loss(self, batch: Batch) -> Tensor:
        """Return the one number that a step on this batch should lower."""
        raise NotImplementedError

    def steps(
        self, optimisers: list[Optimiser], rates: list[float], batches: Iterable[Batch]
    ) -> Iterator[int]:
        """Take a step for each rate and batch. Yield how many are taken: 0, and then after each."""
        yield 0
        for step, (rate, batch) in enumerate(zip(rates, batches, strict=True), 1):
            self.step(optimisers, rate, batch)
            yield step

    def step(self, optimisers: list[Optimiser], rate: float, batch: Batch) -> None:
        """Lower the loss on one batch."""
        torch.autograd.backward(self.loss(batch))
        for optimiser in optimisers:
            optimiser.step(rate)
            for tensor in optimiser.parameters:
                tensor.grad = None

    @torch.no_grad()
    def measured_loss(self, batch: Batch) -> float:
        """Return the loss as a number, or raise `InputError` if training has diverged."""
        loss = self.loss(batch)
        if not loss.isfinite():
            raise InputError("Training diverged. Lower learning_rate.")
        return float(loss)

    def tensor(self, array: Any) -> Tensor:
        """Put an array on the device, in single precision if it holds floats."""
        kind = torch.float32 if array.dtype.kind == "f" else None
        return torch.as_tensor(array, dtype=kind, device=self.device)

    def parameters(self, values: Iterable[Floats]) -> list[Tensor]:
        """Return trainable copies of the arrays."""
        return [self.tensor(array).clone().requires_grad_() for array in values]


def arrays(parameters: list[Tensor]) -> list[Floats]:
    """Return copies that further training leaves alone."""
    return [tensor.detach().cpu().numpy().copy() for tensor in parameters]


def forward(
    layers: list[Tensor], hidden: Tensor, activation: Callable[[Tensor], Tensor] = functional.silu
) -> Tensor:
    """Compute a `Network`, or with one more axis in front, several at once."""
    affine = torch.addmm if hidden.ndim == 2 else torch.baddbmm
    for number, (weights, biases) in enumerate(zip(layers[::2], layers[1::2], strict=True)):
        if number > 0:
            hidden = activation(hidden)
        hidden = affine(biases, hidden, weights)
    return hidden


def evenly_spaced(steps: int, intervals: int) -> set[int]:
    """Return the steps, from 0 to the last, that cut a training into equal intervals."""
    return {round(step) for step in np.linspace(0, steps, intervals + 1)}


def one_cycle(peak: float, steps: int) -> list[float]:
    """Return a learning rate for each step, which rises, stays and then falls."""
    progress = np.arange(steps) / max(steps, 1)
    shares = np.interp(progress, [0, 0.05, 0.3, 1], [0.1, 1, 1, 0])
    return [peak * share for share in shares.tolist()]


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
