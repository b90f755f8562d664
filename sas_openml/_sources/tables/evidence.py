"""What a table's target shows about a column. Where it shows nothing, no reading can matter."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from sas_openml._core.arrays import Floats, Ints

_BY_CHANCE = 1e-4
"""A table has many columns, and none should be taken to matter by chance."""
_SOME = 0.05
"""A column that explains a smaller share of the variance is taken not to matter."""
# These bound the time that a question takes.
_MOST_CLASSES = 10
_MOST_ROWS = 20_000
_MOST_COLUMNS = 100
_STANDARD_ERRORS = 4
"""A difference this large has about the probability `_BY_CHANCE`."""


@dataclass(frozen=True)
class Target:
    """A table's target, and the tests of whether a column has to do with it."""

    values: Floats
    """A number or a class's position for each row, and NaN where there is none."""
    has_classes: bool

    def differs_by(self, codes: Ints, within: Ints | None = None, share: float = _SOME) -> bool:
        """Say whether rows with one code have like targets, beyond what `within` explains.

        A row whose code is -1 is left out.
        """
        rows = (codes >= 0) & np.isfinite(self.values)
        coarse = np.zeros(rows.sum(), int) if within is None else within[rows]
        return any(_explains(codes[rows], coarse, y, share) for y in self._scores(rows))

    def changes_along(self, column: Floats) -> bool:
        """Say whether rows that are near in a column have like targets."""
        n_bins = np.clip(len(column) // 10, 2, 20)
        bins = np.ceil(pd.Series(column).rank(pct=True) * n_bins).fillna(-1)
        return self.differs_by(bins.to_numpy(int))

    def is_sorted(self) -> bool:
        """Say whether the file is sorted by its target."""
        values = self.values[np.isfinite(self.values)]
        steps = np.diff(values)
        if self.has_classes:
            return bool(np.count_nonzero(steps) == len(np.unique(values)) - 1)
        return bool((steps >= 0).all() or (steps <= 0).all())

    def is_smooth(self) -> bool:
        """Tell a formula's values from sorted measurements, whose steps go long and short."""
        if self.has_classes:
            return False
        values = self.values[np.isfinite(self.values)]
        bends = np.sign(np.diff(values, 2).round(9))
        n_changes = np.count_nonzero(np.diff(bends))
        return bool(n_changes < len(bends) / 10)

    def is_erratic_along(self, codes: Ints) -> bool:
        """Say whether neighbouring codes have unrelated targets, unlike a quantity's values."""
        rows = (codes >= 0) & np.isfinite(self.values)
        spread = 0.0
        steps = 0.0
        for y in self._scores(rows):
            means = pd.Series(y).groupby(codes[rows]).mean().to_numpy()
            spread += means.var()
            steps += np.square(np.diff(means)).mean()
        # A squared step is 2 (1 - r) variances on average, so neighbours then have r below a half.
        return steps > spread

    def apart_from(self, features: pd.DataFrame) -> "Target":
        """Take away the numeric features' linear effect, which may hide a smaller one."""
        numbers = features.select_dtypes("number").iloc[:, :_MOST_COLUMNS]
        if self.has_classes or numbers.empty:
            return self
        X = np.column_stack([_standardised(numbers), np.ones(len(numbers))])
        rows = _some(np.flatnonzero(np.isfinite(self.values)))
        slopes = np.linalg.lstsq(X[rows], self.values[rows])[0]
        left = self.values - X @ slopes
        is_rounding = np.nanstd(left) < 1e-9 * np.nanstd(self.values)
        return self if is_rounding else Target(left, False)

    def is_out_of_order(self, features: pd.DataFrame) -> bool:
        """Say whether the rows of some value do not lie between those of its two neighbours.

        They do if the values measure something, and need not if they are codes for classes.
        """
        rows = _some(np.flatnonzero(np.isfinite(self.values)))
        numbers = features.select_dtypes("number").iloc[rows, :_MOST_COLUMNS]
        if numbers.empty:
            return False
        X = _standardised(numbers.rank())
        y = self.values[rows]
        parts = [X[y == value] for value in np.unique(y)]
        for lower, middle, upper in zip(parts, parts[1:], parts[2:], strict=False):
            if _turns_back(lower, middle, upper) and _turns_back(upper, middle, lower):
                return True
        return False

    def _scores(self, rows: Any) -> list[Floats]:
        """Return a number's rank, which no outlier sways, or an indicator of each common class."""
        values = pd.Series(self.values[rows])
        if not self.has_classes:
            return [values.rank().to_numpy()]
        common = values.value_counts().index[:_MOST_CLASSES]
        return [(values == one).to_numpy(float) for one in common]


def _explains(codes: Ints, coarse: Ints, y: Floats, share: float) -> bool:
    """Say whether `codes` explain at least that `share` of the variance that `coarse` leaves.

    This is the F test of a nested analysis of variance, with an adjusted R² as the effect's size.
    """
    from scipy.special import fdtrc  # slow to import, and most tables never come here

    before, freedom_before = _unexplained(y, coarse)
    after, freedom_after = _unexplained(y, codes)
    spent = freedom_before - freedom_after
    if not (spent and freedom_after and before > 1e-9):
        return False
    noise = max(after / freedom_after, 1e-12)
    adjusted_r2 = 1 - noise / (before / freedom_before)
    if adjusted_r2 < share:
        return False
    f_statistic = (before - after) / spent / noise
    p_value = fdtrc(spent, freedom_after, f_statistic)
    return bool(p_value < _BY_CHANCE)


def _unexplained(y: Floats, codes: Ints) -> tuple[float, int]:
    """Return the sum of squares about each code's mean, and its degrees of freedom."""
    groups = pd.Series(y).groupby(codes)
    return float(np.square(y - groups.transform("mean")).sum()), len(y) - groups.ngroups


def _turns_back(first: Floats, middle: Floats, last: Floats) -> bool:
    """Say whether the rows of `last` lie back towards `first`, as seen from those of `middle`.

    Half the rows give the direction from `first` to `middle`, and the others test it.
    """
    if min(len(first), len(middle), len(last)) < 10:
        return False
    direction = middle[::2].mean(axis=0) - first[::2].mean(axis=0)
    start = first[1::2] @ direction
    turn = middle[1::2] @ direction
    end = last @ direction
    back = turn.mean() - end.mean()
    error = np.sqrt(turn.var() / len(turn) + end.var() / len(end))
    # Three classes that are equally far apart come half the way back.
    return bool(back > _STANDARD_ERRORS * error and back > (turn.mean() - start.mean()) / 4)


def _standardised(numbers: pd.DataFrame) -> Floats:
    return np.asarray(((numbers - numbers.mean()) / numbers.std()).fillna(0), dtype=np.float64)


def _some(rows: Ints) -> Ints:
    """Return the rows, or a fixed sample of them if they are many."""
    if len(rows) <= _MOST_ROWS:
        return rows
    return np.random.default_rng(0).choice(rows, _MOST_ROWS, replace=False)
