"""The one way to hold out rows: at random, by group or in order of time.

A run's outer and inner folds and a method's own validation all follow these rules.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.errors import InputError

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
        known = (self.groups, self.times, self.strata)
        return Splitter(len(rows), *(None if ids is None else ids[rows] for ids in known))

    def folds(self, count: int, seed: int) -> list[tuple[Ints, Ints]]:
        """Return (train, test) pairs. Ordered by time, the earliest rows are never tested."""
        blocks = self._blocks(needed=count + (self.times is not None), purpose=f"{count} folds")
        if self.times is None and self.strata is not None:
            # Dealt like cards: scikit-learn's own refuses classes that have fewer rows than folds.
            hands = np.lexsort(self._shuffled_strata(blocks, seed)).argsort()[blocks] % count
            return [(np.flatnonzero(hands != n), np.flatnonzero(hands == n)) for n in range(count)]
        if self.times is None and self.groups is None:
            # scikit-learn's shuffled KFold, whose import takes longer than reading a million rows
            parts = np.array_split(np.random.RandomState(seed).permutation(blocks), count)
            return [(np.delete(blocks, part), np.sort(part)) for part in parts]
        from sklearn.model_selection import GroupKFold, TimeSeriesSplit

        if self.times is not None:
            pairs = TimeSeriesSplit(count).split(np.arange(blocks.max() + 1))
            return [
                (np.flatnonzero(np.isin(blocks, past)), np.flatnonzero(np.isin(blocks, future)))
                for past, future in pairs
            ]
        grouped = GroupKFold(count, shuffle=True, random_state=seed)
        return list(grouped.split(blocks, groups=blocks))

    def cross_folds(self, count: int, seed: int) -> list[tuple[Ints, Ints]]:
        """Return at most `count` (kept, held out) pairs that hold out each row once.

        These are for models that all go on to answer new rows, so unlike `folds`, they learn from
        later rows too. In time, the rows that are held out are one unbroken stretch. It takes at
        least two rows.
        """
        if self.has_dependent_rows and self.times is not None:
            stretches = _joined(self.units, count)
            are_held_out = [stretches == number for number in range(stretches.max() + 1)]
            return [(np.flatnonzero(~mask), np.flatnonzero(mask)) for mask in are_held_out]
        groups = self.units if self.has_dependent_rows else None
        n_units = int(self.units.max()) + 1
        return replace(self, groups=groups, times=None).folds(min(count, n_units), seed)

    @cached_property
    def units(self) -> Ints:
        """Number the independent sets of rows: stretches of time, groups or single rows."""
        if self.times is not None:
            moments = np.unique(self.times, return_inverse=True)[1]
            units = _joined(moments, _STRETCHES_OF_TIME)
        elif self.groups is not None:
            units = np.unique(self.groups, return_inverse=True)[1]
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

    def with_copies(self, X: Floats) -> "Splitter":
        """Keep rows with equal features together as well, unless groups or time already decide."""
        if self.has_dependent_rows:
            return self
        hashes = pd.util.hash_pandas_object(pd.DataFrame(X), index=False)
        return replace(self, groups=pd.factorize(hashes)[0], times=None)

    def cut(self, size: int, seed: int) -> tuple[Ints, Ints]:
        """Return about `size` rows (the earliest, if ordered) and the rest; neither is empty."""
        blocks = self._blocks(needed=2, purpose="a split in two")
        if self.times is None and self.strata is not None:
            chance, strata = self._shuffled_strata(blocks, seed)
            by_class = pd.Series(chance).groupby(strata)
            share = (by_class.rank() - 0.5) / by_class.transform("size")
            blocks = np.lexsort((chance, share)).argsort()[blocks]
        elif self.times is None:
            blocks = np.random.default_rng(seed).permutation(blocks.max() + 1)[blocks]
        rows_so_far = np.cumsum(np.bincount(blocks))[:-1]
        is_first = blocks <= np.abs(rows_so_far - size).argmin()
        return np.flatnonzero(is_first), np.flatnonzero(~is_first)

    def _shuffled_strata(self, blocks: Ints, seed: int) -> tuple[Ints, Ints]:
        """Return a random rank for each block, and the class of its first row."""
        assert self.strata is not None
        firsts = np.unique(blocks, return_index=True)[1]
        return np.random.default_rng(seed).permutation(len(firsts)), self.strata[firsts]

    def _blocks(self, needed: int, purpose: str) -> Ints:
        """Number the sets of rows that must stay together."""
        if self.times is not None:
            labels, unit = self.times, "distinct times"
        elif self.groups is not None:
            labels, unit = self.groups, "groups"
        else:
            labels, unit = np.arange(self.n_rows), "rows"
        distinct, blocks = np.unique(labels, return_inverse=True)
        if len(distinct) < needed:
            raise InputError(
                f"too few {unit} for {purpose}: {len(distinct)}, where {needed} are needed. "
                "Use more data or fewer folds."
            )
        return blocks


def _joined(blocks: Ints, count: int) -> Ints:
    """Join consecutive blocks into at most `count` stretches of about equal numbers of rows."""
    sizes = np.bincount(blocks)
    middles = sizes.cumsum() - sizes / 2
    stretches = (count * middles / len(blocks)).astype(np.intp)
    # A large block can leave a number out.
    renumbered = np.unique(stretches, return_inverse=True)[1]
    return renumbered[blocks]
