"""An optimiser that needs few steps where features are correlated. It loads torch."""

from collections.abc import Iterable

import torch
from torch import Tensor

from sas_openml._core.torch_loop import Optimiser

_MEAN_DECAY = 0.9  # Adam's usual first beta
_SQUARE_DECAY = 0.99  # Adam's usual 0.999 would remember all of so short a training
_COVARIANCE_DECAY = 0.95  # short, so that the basis follows the gradients
# Finding the basis is the dear part. It changes fastest at the start.
_REFRESH_STEPS = 20
_EARLY_REFRESHES = (4, 10)

State = dict[str, Tensor]


class RotatedAdam(Optimiser):
    """Adam in the eigenbasis of each layer's gradients: SOAP (Vyas et al., 2024), for inputs only.

    What tells learners apart is often a small difference between correlated features, which plain
    Adam needs many times the steps to find. Tensors are networks x inputs x outputs.
    """

    def __init__(self, parameters: Iterable[Tensor], weight_decay: float) -> None:
        super().__init__(parameters)
        self._weight_decay = weight_decay
        self._steps = 0
        self._states = [
            {"mean": torch.zeros_like(tensor), "square": torch.zeros_like(tensor)}
            for tensor in self.parameters
        ]

    def step(self, rate: float) -> None:
        done = self._steps
        self._steps += 1
        # Adam's correction for running means that start at 0.
        correction = (1 - _SQUARE_DECAY**self._steps) ** 0.5 / (1 - _MEAN_DECAY**self._steps)
        for tensor, state in zip(self.parameters, self._states, strict=True):
            assert tensor.grad is not None
            is_bias = tensor.shape[1] == 1
            if not is_bias and done % 2 == 0:
                _update_covariance(state, tensor.grad)
                if done % _REFRESH_STEPS == 0 or done in _EARLY_REFRESHES:
                    state["basis"] = _eigenbasis(state["covariance"])
            values = tensor.detach()
            values.mul_(1 - rate * self._weight_decay)
            values.sub_(_direction(state, tensor.grad), alpha=rate * correction)


def _update_covariance(state: State, gradient: Tensor) -> None:
    networks, inputs, _ = gradient.shape
    if "covariance" not in state:
        state["covariance"] = gradient.new_zeros(networks, inputs, inputs)
    state["covariance"].baddbmm_(gradient, gradient.mT, beta=_COVARIANCE_DECAY)


def _eigenbasis(covariance: Tensor) -> Tensor:
    on_cpu = covariance.cpu()
    size = on_cpu.amax(dim=(1, 2), keepdim=True).clamp_min(1e-30)
    # A ridge keeps the solver converging where inputs are constant or repeated.
    ridge = torch.linspace(1e-7, 2e-7, on_cpu.shape[1]).diag()
    basis: Tensor = torch.linalg.eigh(on_cpu / size + ridge).eigenvectors
    return basis.to(covariance.device)


def _direction(state: State, gradient: Tensor) -> Tensor:
    """Return Adam's step, taken in the basis if there is one."""
    mean = state["mean"].lerp_(gradient, 1 - _MEAN_DECAY)
    basis = state.get("basis")
    if basis is not None:
        gradient = basis.mT @ gradient
        mean = basis.mT @ mean
    state["square"].mul_(_SQUARE_DECAY).addcmul_(gradient, gradient, value=1 - _SQUARE_DECAY)
    direction = mean / state["square"].sqrt().add_(1e-8)
    return direction if basis is None else basis @ direction
