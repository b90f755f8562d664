"""The one way to hold out rows: at random, by group or in order of time.

A run's outer and inner folds and a method's own validation all follow these rules. A block is a
set of rows that stays on one side: those of one moment, those of one group, or a single row.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from sas_openml._core.arrays import Floats, Ints, Mask
from sas_openml._core.errors import InputError

Sides = tuple[Ints, Ints]
"""The positions of the rows to learn from, and of those that are held out."""

# So few that a stretch is nearly independent of the next, and yet enough for a t-test.
_STRETCHES_OF_TIME = 24


@dataclass(frozen=True)
class Splitter:
    """Splits the positions 0 to `n_rows` - 1, keeping each group or moment on one side."""

    n_rows: int
    groups: Ints | None = None
    times: Ints | None = None
    strata: Ints | None = None
    """Classes, which are spread evenly unless time decides."""

    def subset(self, rows: Ints) -> "Splitter":
        """Return the splitter of these rows, whose positions count from 0 again."""
        return Splitter(
            n_rows=len(rows),
            groups=None if self.groups is None else self.groups[rows],
            times=None if self.times is None else self.times[rows],
            strata=None if self.strata is None else self.strata[rows],
        )

    def folds(self, count: int, seed: int) -> list[Sides]:
        """Return (train, test) pairs. Ordered by time, the earliest rows are never tested."""
        needed = count if self.times is None else count + 1
        blocks = self._blocks(needed, purpose=f"{count} folds")
        if self.times is not None:
            return _folds_in_time(blocks, count)
        if self.strata is not None:
            return self._stratified_folds(blocks, count, seed)
        if self.groups is not None:
            return _grouped_folds(blocks, count, seed)
        return _random_folds(self.n_rows, count, seed)

    def cross_folds(self, count: int, seed: int) -> list[Sides]:
        """Return at most `count` (kept, held out) pairs that hold out each row once.

        These are for models that all go on to answer new rows, so unlike `folds`, they learn from
        later rows too. In time, the rows that are held out are one unbroken stretch. It takes at
        least two rows.
        """
        if self.has_dependent_rows and self.times is not None:
            stretches = _joined(self.units, count)
            return [_sides(stretches == number) for number in range(stretches.max() + 1)]
        groups = self.units if self.has_dependent_rows else None
        n_units = int(self.units.max()) + 1
        return replace(self, groups=groups, times=None).folds(min(count, n_units), seed)

    def cut(self, size: int, seed: int) -> Sides:
        """Return about `size` rows (the earliest, if ordered) and the rest. Neither is empty."""
        blocks = self._blocks(needed=2, purpose="a split in two")
        ranks = self._ranks_for_cut(blocks, seed)[blocks]
        rows_so_far = np.cumsum(np.bincount(ranks))[:-1]  # the last block is always held out
        last_kept = np.abs(rows_so_far - size).argmin()
        return _sides(ranks > last_kept)

    @cached_property
    def units(self) -> Ints:
        """Number the independent sets of rows: stretches of time, groups or single rows."""
        if self.times is not None:
            units = _joined(_numbered(self.times), _STRETCHES_OF_TIME)
        elif self.groups is not None:
            units = _numbered(self.groups)
        else:
            return np.arange(self.n_rows)
        # If all rows are of one group or moment, only single rows can be held out.
        return units if units.any() else np.arange(self.n_rows)

    @property
    def has_dependent_rows(self) -> bool:
        """Whether rows that are held out at random would be easier than new rows."""
        if self.times is not None:
            return bool(self.times.min() < self.times.max())
        return bool(self.units.max() + 1 < self.n_rows)

    def with_copies(self, values: Floats) -> "Splitter":
        """Keep rows with equal values together as well, unless groups or time already decide."""
        if self.has_dependent_rows:
            return self
        hashes = pd.util.hash_pandas_object(pd.DataFrame(values), index=False)
        return replace(self, groups=pd.factorize(hashes)[0], times=None)

    def _stratified_folds(self, blocks: Ints, count: int, seed: int) -> list[Sides]:
        """Give the blocks to the folds in turn, class by class.

        scikit-learn's own refuses classes that have fewer rows than there are folds.
        """
        chance, strata = self._shuffled_strata(blocks, seed)
        ranks = np.lexsort((chance, strata)).argsort()
        fold_of_row = ranks[blocks] % count
        return [_sides(fold_of_row == number) for number in range(count)]

    def _ranks_for_cut(self, blocks: Ints, seed: int) -> Ints:
        """Put the blocks in an order of which any beginning is a fair part to learn from."""
        n_blocks = blocks.max() + 1
        if self.times is not None:
            return np.arange(n_blocks)
        if self.strata is None:
            return np.random.default_rng(seed).permutation(n_blocks)
        # Spread each class evenly from 0 to 1, so that any cut takes the same share of each.
        chance, strata = self._shuffled_strata(blocks, seed)
        by_class = pd.Series(chance).groupby(strata)
        share = (by_class.rank() - 0.5) / by_class.transform("size")
        return np.lexsort((chance, share)).argsort()

    def _shuffled_strata(self, blocks: Ints, seed: int) -> tuple[Ints, Ints]:
        """Return a random rank for each block, and the class of its first row."""
        assert self.strata is not None
        _, first_rows = np.unique(blocks, return_index=True)
        chance = np.random.default_rng(seed).permutation(len(first_rows))
        return chance, self.strata[first_rows]

    def _blocks(self, needed: int, purpose: str) -> Ints:
        """Return each row's block. Refuse if there are fewer blocks than `needed`."""
        if self.times is not None:
            labels = self.times
            unit = "distinct times"
        elif self.groups is not None:
            labels = self.groups
            unit = "groups"
        else:
            labels = np.arange(self.n_rows)
            unit = "rows"
        distinct, blocks = np.unique(labels, return_inverse=True)
        if len(distinct) < needed:
            raise InputError(
                f"too few {unit} for {purpose}: {len(distinct)}, where {needed} are needed. "
                "Use more data or fewer folds."
            )
        return blocks


def _random_folds(n_rows: int, count: int, seed: int) -> list[Sides]:
    """Split as a shuffled `KFold` does, whose import takes longer than reading a large table."""
    rows = np.arange(n_rows)
    parts = np.array_split(np.random.RandomState(seed).permutation(rows), count)
    return [(np.delete(rows, part), np.sort(part)) for part in parts]


def _grouped_folds(groups: Ints, count: int, seed: int) -> list[Sides]:
    from sklearn.model_selection import GroupKFold

    return list(GroupKFold(count, shuffle=True, random_state=seed).split(groups, groups=groups))


def _folds_in_time(moments: Ints, count: int) -> list[Sides]:
    from sklearn.model_selection import TimeSeriesSplit

    folds: list[Sides] = []
    for past, future in TimeSeriesSplit(count).split(np.arange(moments.max() + 1)):
        train = np.flatnonzero(np.isin(moments, past))
        test = np.flatnonzero(np.isin(moments, future))
        folds.append((train, test))
    return folds


def _sides(is_held_out: Mask) -> Sides:
    return np.flatnonzero(~is_held_out), np.flatnonzero(is_held_out)


def _numbered(labels: Ints) -> Ints:
    """Number the distinct labels from 0, in their order."""
    return np.unique(labels, return_inverse=True)[1]


def _joined(blocks: Ints, count: int) -> Ints:
    """Join consecutive blocks into at most `count` stretches of about equal numbers of rows."""
    sizes = np.bincount(blocks)
    middles = sizes.cumsum() - sizes / 2
    stretches = (count * middles / len(blocks)).astype(np.intp)
    return _numbered(stretches)[blocks]  # a large block can leave a number out
