"""Adam in the eigenbasis of each layer's gradients: SOAP (Vyas et al., 2024), on the input side.

What tells learners apart is often a small difference between correlated features, which plain
Adam needs many times the steps to find.
"""

from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor

_MEAN_DECAY, _SQUARE_DECAY, _COVARIANCE_DECAY = 0.9, 0.99, 0.95
_REFRESH_STEPS = 20


def one_cycle(peak: float, steps: int) -> list[float]:
    """Return a learning rate for each step, which rises, stays and then falls."""
    shape = np.interp(np.arange(steps) / steps, [0, 0.05, 0.3, 1], [0.1, 1, 1, 0])
    return [peak * share for share in shape.tolist()]


class RotatedAdam(torch.optim.Optimizer):
    """Updates tensors of shape (networks, inputs, outputs); each network is on its own."""

    def __init__(self, parameters: Iterable[Tensor], lr: float, weight_decay: float) -> None:
        super().__init__(parameters, {"lr": lr, "weight_decay": weight_decay, "steps": 0})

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
