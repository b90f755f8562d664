"""How every network is trained. Only `fit` imports this, since it loads torch."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from sas_openml._core.arrays import Floats
from sas_openml._core.errors import InputError, describe

_MEAN_DECAY, _SQUARE_DECAY, _COVARIANCE_DECAY = 0.9, 0.99, 0.95
_REFRESH_STEPS = 20


class Trainer:
    """The training loop. A subclass defines `loss`, and says what a batch is."""

    regrets: Tensor

    def __init__(self, device: str) -> None:
        self.device = resolve_device(device)
        self.history: dict[int, tuple[float, float]] = {}

    def loss(self, batch: Any) -> tuple[Tensor, Tensor]:
        """Return the loss, and the embedding of the batch's rows."""
        raise NotImplementedError

    def accuracy(self, batch: Any, embedding: Tensor) -> float:
        """Return the share of pairs that are near in both embedding and regrets, or far in both."""
        alike = _near_next_row(embedding) == _near_next_row(self.regrets[batch.ravel()])
        return float(alike.float().mean())

    def steps(
        self, optimisers: list[torch.optim.Optimizer], rates: list[float], batches: Iterable[Any]
    ) -> Iterator[int]:
        """Yield the number of steps taken: 0, and then after each."""
        yield 0
        for step, (rate, batch) in enumerate(zip(rates, batches, strict=True), 1):
            torch.autograd.backward(self.loss(batch)[0])
            for optimiser in optimisers:
                optimiser.param_groups[0]["lr"] = rate
                optimiser.step()
                optimiser.zero_grad()
            yield step

    def measure(self, probe: Any) -> tuple[float, float]:
        with torch.no_grad():
            loss, embedding = self.loss(probe)
        if not loss.isfinite():
            raise InputError("Training diverged. Lower learning_rate.")
        return float(loss), self.accuracy(probe, embedding)

    def tensor(self, array: Any) -> Tensor:
        kind = torch.float32 if array.dtype.kind == "f" else None
        return torch.as_tensor(array, dtype=kind, device=self.device)

    def parameters(self, values: Iterable[Floats]) -> list[Tensor]:
        return [self.tensor(array).clone().requires_grad_() for array in values]


def arrays(parameters: list[Tensor]) -> list[Floats]:
    return [tensor.detach().cpu().numpy().copy() for tensor in parameters]


def forward(
    layers: list[Tensor], hidden: Tensor, activation: Callable[[Tensor], Tensor] = functional.silu
) -> Tensor:
    """Compute a `Network`, or with one more axis in front, several at once."""
    affine = torch.addmm if hidden.ndim == 2 else torch.baddbmm
    for at in range(0, len(layers), 2):
        hidden = affine(layers[at + 1], activation(hidden) if at else hidden, layers[at])
    return hidden


def head_loss(head: Tensor, labels: Tensor, weights: Tensor) -> Tensor:
    return (functional.smooth_l1_loss(head, labels, beta=0.2, reduction="none") @ weights).mean()


def _near_next_row(points: Tensor) -> Tensor:
    distances = (points - points.roll(1, 0)).square().sum(dim=1)
    return distances <= distances.median()


def evenly_spaced(first: int, last: int, intervals: int) -> set[int]:
    return set(map(round, np.linspace(first, last, intervals + 1)))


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


def one_cycle(peak: float, steps: int) -> list[float]:
    """Return a learning rate for each step, which rises, stays and then falls."""
    shape = np.interp(np.arange(steps) / steps, [0, 0.05, 0.3, 1], [0.1, 1, 1, 0])
    return [peak * share for share in shape.tolist()]


class RotatedAdam(torch.optim.Optimizer):
    """Adam in the eigenbasis of each layer's gradients: SOAP (Vyas et al., 2024), for inputs only.

    What tells learners apart is often a small difference between correlated features, which plain
    Adam needs many times the steps to find. Tensors are networks x inputs x outputs.
    """

    def __init__(self, parameters: Iterable[Tensor], weight_decay: float) -> None:
        super().__init__(parameters, {"lr": 0.0, "weight_decay": weight_decay, "steps": 0})

    def step(self, closure: None = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            done, rate = group["steps"], group["lr"]
            group["steps"] = steps = done + 1
            debiased = rate * (1 - _SQUARE_DECAY**steps) ** 0.5 / (1 - _MEAN_DECAY**steps)
            for tensor in group["params"]:
                state, gradient = self.state[tensor], tensor.grad
                if not state:
                    state.update(mean=torch.zeros_like(tensor), square=torch.zeros_like(tensor))
                if gradient.shape[1] > 1 and done % 2 == 0:
                    _observe(state, gradient, done % _REFRESH_STEPS == 0 or done in (4, 10))
                values = tensor.detach().mul_(1 - rate * group["weight_decay"])
                values.sub_(_direction(state, gradient), alpha=debiased)


def _observe(state: dict[str, Tensor], gradient: Tensor, refresh: bool) -> None:
    networks, inputs, _ = gradient.shape
    if "covariance" not in state:
        state["covariance"] = gradient.new_zeros(networks, inputs, inputs)
    state["covariance"].baddbmm_(gradient, gradient.mT, beta=_COVARIANCE_DECAY)
    if refresh:
        # A ridge keeps the solver converging where inputs are constant or repeated.
        covariance = state["covariance"].cpu()
        size = covariance.amax(dim=(1, 2), keepdim=True).clamp_min(1e-30)
        ridge = torch.linspace(1e-7, 2e-7, inputs).diag()
        state["basis"] = torch.linalg.eigh(covariance / size + ridge)[1].to(gradient.device)


def _direction(state: dict[str, Tensor], gradient: Tensor) -> Tensor:
    mean, basis = state["mean"].lerp_(gradient, 1 - _MEAN_DECAY), state.get("basis")
    if basis is not None:
        gradient, mean = basis.mT @ gradient, basis.mT @ mean
    state["square"].mul_(_SQUARE_DECAY).addcmul_(gradient, gradient, value=1 - _SQUARE_DECAY)
    direction = mean / state["square"].sqrt().add_(1e-8)
    return direction if basis is None else basis @ direction
