"""Costs with planted kinds of row, and the features by which personas describe them."""

import numpy as np


def named(personas):
    return {trait.index for persona in personas for trait in persona.features}


def better_where(inside, rng):
    """The first of two algorithms is usually the better one inside, and the second outside."""
    return np.where(inside[:, None], [0, 1], [1, 0]) + rng.exponential(size=(len(inside), 2))
