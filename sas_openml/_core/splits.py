"""Random, grouped and ordered splits. Outer and inner folds follow the same rules."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from sas_openml._core.arrays import Ints
from sas_openml._core.errors import InputError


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
