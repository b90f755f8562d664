"""The old way to hold out rows, until the Siamese selectors use `Splitter`."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.special import stdtrit

from sas_openml._core.arrays import Floats, Ints

_TIME_BLOCKS = 24
_CONFIDENCE = 0.975
FEWEST_ROWS = 12


class FoldRows(NamedTuple):
    """The rows that one model learns from, and those it never sees; both in random order."""

    kept: Ints
    held_out: Ints


def cross_folds(
    n_rows: int, count: int, rng: np.random.Generator, sets: Ints | None = None
) -> list[FoldRows]:
    """Return folds of one size that hold out different rows, or none if the rows are too few.

    Rows with one number in `sets` are held out together, unless they straddle a fold's end.
    """
    order = rng.permutation(n_rows)
    if sets is not None:  # Each set takes the place of its first row.
        firsts = np.unique(sets, return_index=True)[1]
        order = order[np.argsort(order.argsort()[firsts][sets][order], kind="stable")]
    size = n_rows // count if n_rows >= FEWEST_ROWS else 0
    spans = [slice(at * size, (at + 1) * size) for at in range(count)]
    return [FoldRows(rng.permutation(np.delete(order, span)), order[span]) for span in spans]


@dataclass(frozen=True, eq=False)
class Blocks:
    """The sets of rows that are independent of each other: groups, or stretches of time."""

    of_row: Ints
    is_ordered: bool

    @classmethod
    def of(cls, groups: Ints | None, time: Ints | None) -> Self | None:
        """Return None if there is nothing to keep together. Time decides, as in a run's splits."""
        if time is not None:
            groups = _runs(np.unique(time, return_inverse=True)[1], _TIME_BLOCKS)
        if groups is None:
            return None
        distinct, of_row = np.unique(groups, return_inverse=True)
        if len(distinct) == 1 or (len(distinct) == len(groups) and time is None):
            return None
        return cls(of_row, time is not None)

    def take(self, rows: Ints) -> Self:
        return type(self)(self.of_row[rows], self.is_ordered)

    def folds(self, count: int, rng: np.random.Generator) -> Ints:
        """Number each row's fold, of at most `count`. In time, a fold is one unbroken stretch.

        The models of the folds go on to answer new rows, so they learn from later rows too.
        """
        blocks = np.unique(self.of_row, return_inverse=True)[1]
        if not self.is_ordered:
            blocks = rng.permutation(blocks.max() + 1)[blocks]
        return _runs(blocks, count)

    def splits(self, count: int, rng: np.random.Generator) -> list[FoldRows]:
        order = rng.permutation(len(self.of_row))
        folds = self.folds(count, rng)[order]
        return [FoldRows(order[folds != at], order[folds == at]) for at in range(folds.max() + 1)]

    def sure_gain(self, gains: Floats, margin: float = 0.0) -> float:
        """Return the rows' total gain, less what the blocks add to its margin of error.

        A thousand rows in ten groups can agree by luck as easily as ten rows can. `margin` of
        the rows' own standard errors are taken off as well.
        """
        centred, count = gains - gains.mean(), max(len(np.unique(self.of_row)), 2)
        by_block = np.linalg.norm(np.bincount(self.of_row, centred))
        added = by_block * np.sqrt(count / (count - 1)) - np.linalg.norm(centred)
        doubt = stdtrit(count - 1, _CONFIDENCE) * max(added, 0) + margin * np.linalg.norm(centred)
        return float(gains.sum() - doubt)

    def gain_on_single_best(self, scores: Floats, costs: Floats) -> float:
        """Return the `sure_gain` of choosing by scores that were made without the rows' blocks."""
        chosen = costs[np.arange(len(costs)), scores.argmin(axis=1)]
        return self.sure_gain(costs[:, costs.mean(axis=0).argmin()] - chosen)


def _runs(blocks: Ints, count: int) -> Ints:
    """Join consecutive blocks into at most `count` runs of about equal numbers of rows."""
    sizes = np.bincount(blocks)
    runs = (count * (sizes.cumsum() - sizes / 2) / len(blocks)).astype(np.intp)
    return np.unique(runs, return_inverse=True)[1][blocks]
