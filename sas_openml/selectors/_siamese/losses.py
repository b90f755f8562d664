"""Losses on embedded examples: (2 or 3 rows of an example) x examples x dimensions."""

from collections.abc import Callable

import torch
from torch import Tensor

from sas_openml._core.errors import InputError


def contrastive(embedded: Tensor, positive: Tensor, margin: float) -> Tensor:
    """Pull positive pairs together, and push negative ones until they are `margin` apart."""
    left, right = embedded.unbind()
    distance = _distance(left, right)
    return torch.where(positive, distance, (margin - distance).relu()).square().mean()


def triplet(embedded: Tensor, positive: Tensor, margin: float) -> Tensor:
    """Put the negative `margin` farther from the anchor than the positive."""
    anchor, alike, unlike = embedded.unbind()
    return (_distance(anchor, alike) - _distance(anchor, unlike) + margin).relu().mean()


def own_loss(
    loss: Callable[..., object], embedded: Tensor, positive: Tensor, margin: float
) -> Tensor:
    value = loss(*embedded.unbind(), positive)
    if not isinstance(value, Tensor) or value.ndim or value.requires_grad < embedded.requires_grad:
        raise InputError("`loss` must return one number, computed with torch from left and right.")
    return value


def accuracy(embedded: Tensor, positive: Tensor, margin: float) -> Tensor:
    """Return the share of pairs on their side of half the margin, or of triplets in order."""
    limit = _distance(embedded[0], embedded[2]) if len(embedded) == 3 else margin / 2
    return ((_distance(embedded[0], embedded[1]) < limit) == positive).float().mean()


def _distance(left: Tensor, right: Tensor) -> Tensor:
    distance: Tensor = torch.linalg.vector_norm(left - right, dim=1)
    return distance


LOSSES = {"contrastive": contrastive, "triplet": triplet}
