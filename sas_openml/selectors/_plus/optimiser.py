"""Adam in the eigenbasis of each layer's gradients: SOAP (Vyas et al., 2024), on the input side.

What tells learners apart is often a small difference between correlated features, which plain
Adam needs many times the steps to find.
"""

from collections.abc import Sequence

import torch
from torch import Tensor

_MEAN_DECAY, _SQUARE_DECAY, _COVARIANCE_DECAY = 0.9, 0.99, 0.95
_REFRESH_STEPS = 20


class RotatedAdam:
    """Updates tensors of shape networks x inputs x outputs; each network is on its own."""

    def __init__(self, parameters: Sequence[Tensor], weight_decay: float) -> None:
        self.layers = [_Layer(tensor) for tensor in parameters]
        self.weight_decay, self.steps = weight_decay, 0

    def step(self, gradients: Sequence[Tensor], rate: float) -> None:
        done, self.steps = self.steps, self.steps + 1
        debiased = rate * (1 - _SQUARE_DECAY**self.steps) ** 0.5 / (1 - _MEAN_DECAY**self.steps)
        for layer, gradient in zip(self.layers, gradients, strict=True):
            if gradient.shape[1] > 1 and done % 2 == 0:
                layer.observe(gradient, refresh=done % _REFRESH_STEPS == 0 or done in (4, 10))
            layer.values.mul_(1 - rate * self.weight_decay)
            layer.values.sub_(layer.direction(gradient), alpha=debiased)


class _Layer:
    def __init__(self, parameter: Tensor) -> None:
        self.values = parameter.detach()
        networks, inputs, _ = parameter.shape
        self.mean, self.square = torch.zeros_like(self.values), torch.zeros_like(self.values)
        self.covariance = self.values.new_zeros(networks, inputs, inputs)
        self.basis: Tensor | None = None

    def observe(self, gradient: Tensor, *, refresh: bool) -> None:
        self.covariance.baddbmm_(gradient, gradient.mT, beta=_COVARIANCE_DECAY)
        if refresh:
            # A ridge keeps the solver converging where inputs are constant or repeated.
            covariance = self.covariance.cpu()
            size = covariance.amax(dim=(1, 2), keepdim=True).clamp_min(1e-30)
            ridge = torch.linspace(1e-7, 2e-7, covariance.shape[1]).diag()
            self.basis = torch.linalg.eigh(covariance / size + ridge)[1].to(gradient.device)

    def direction(self, gradient: Tensor) -> Tensor:
        mean = self.mean.lerp_(gradient, 1 - _MEAN_DECAY)
        if self.basis is not None:
            gradient, mean = self.basis.mT @ gradient, self.basis.mT @ mean
        self.square.mul_(_SQUARE_DECAY).addcmul_(gradient, gradient, value=1 - _SQUARE_DECAY)
        direction = mean / self.square.sqrt().add_(1e-8)
        return direction if self.basis is None else self.basis @ direction
