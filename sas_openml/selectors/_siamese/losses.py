"""Losses on embedded examples: (2 or 3 rows of an example) x examples x dimensions."""

import torch
from torch import Tensor


def contrastive(embedded: Tensor, positive: Tensor, margin: float) -> Tensor:
    """Pull positive pairs together, and push negative ones until they are `margin` apart."""
    left, right = embedded.unbind()
    distance = _distance(left, right)
    return torch.where(positive, distance, (margin - distance).relu()).square().mean()


def triplet(embedded: Tensor, positive: Tensor, margin: float) -> Tensor:
    """Put the negative `margin` farther from the anchor than the positive."""
    anchor, alike, unlike = embedded.unbind()
    return (_distance(anchor, alike) - _distance(anchor, unlike) + margin).relu().mean()


def accuracy(embedded: Tensor, positive: Tensor, margin: float) -> Tensor:
    """Return the share of pairs on their side of half the margin, or of triplets in order."""
    limit = _distance(embedded[0], embedded[2]) if len(embedded) == 3 else margin / 2
    return ((_distance(embedded[0], embedded[1]) < limit) == positive).float().mean()


def _distance(left: Tensor, right: Tensor) -> Tensor:
    distance: Tensor = torch.linalg.vector_norm(left - right, dim=1)
    return distance


LOSSES = {"contrastive": contrastive, "triplet": triplet}
