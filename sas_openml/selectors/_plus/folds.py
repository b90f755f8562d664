"""Give each encoder rows of its own to be judged on."""

from typing import NamedTuple

import numpy as np

from sas_openml._core.arrays import Ints
from sas_openml.selectors._validation import Blocks

FEWEST_ROWS = 12


class Fold(NamedTuple):
    """The rows that one encoder learns from, and those it never sees; both in random order."""

    kept: Ints
    held_out: Ints


def cross_folds(
    n_rows: int, count: int, rng: np.random.Generator, sets: Ints | None = None
) -> list[Fold]:
    """Return folds of one size that hold out different rows, or none if the rows are too few.

    Rows with one number in `sets` are held out together, unless they straddle a fold's end.
    """
    order = rng.permutation(n_rows)
    if sets is not None:  # Each set takes the place of its first row.
        firsts = np.unique(sets, return_index=True)[1]
        order = order[np.argsort(order.argsort()[firsts][sets][order], kind="stable")]
    size = n_rows // count if n_rows >= FEWEST_ROWS else 0
    spans = [slice(at * size, (at + 1) * size) for at in range(count)]
    return [Fold(rng.permutation(np.delete(order, span)), order[span]) for span in spans]


def block_folds(blocks: Blocks, count: int, rng: np.random.Generator) -> list[Fold]:
    """Return up to `count` folds that hold out whole blocks."""
    order = rng.permutation(len(blocks.of_row))
    folds = blocks.folds(count, rng)[order]
    return [Fold(order[folds != at], order[folds == at]) for at in range(folds.max() + 1)]
