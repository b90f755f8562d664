"""A straight line along one column, such as a date, that the training rows show to carry on.

Beyond the training rows, most answers are guesses, and are kept within the targets' range. A trend
is the exception: it moves that range, and the strong learners continue it.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.stats import rankdata

from sas_openml._core.arrays import Floats, Ints

_FEWEST_ROWS = 12
"""With fewer, the rows before the first cut are too few to fit a line and test it."""
_MOST_ROWS = 2000
"""The search looks at no more, so that it stays quick beside a fit."""
_MOST_CANDIDATES = 3
"""Each further column that is tried is another chance to find a trend by luck."""

# Which columns can carry a trend, and how far.
_FEWEST_VALUES = 5
"""A column with fewer distinct values is a code or a grade, which does not go on."""
_LEAST_KNOWN = 0.9
"""A column with more gaps than this leaves could not place a new row along the trend."""
_ALIKE = 0.99
"""A correlation above this tells evenly spread values from normal ones, which have 0.98."""
_MOST_SPANS = 20
"""No trend is followed farther than this many times the range of the training rows."""
_DATE_SPANS = 3
"""A column that lies more than this many times its range from zero is treated as a date."""
_DOMINANT = 0.9
"""Any other column needs this correlation with the target."""

# Whether a line carries on.
_CUTS = (0.35, 0.5, 0.7)
"""The line is fitted up to each of these shares of the column's values, and tested beyond."""
_MISS_SHARE = 0.6
"""Past each cut, a line that carries on may miss the usual row by this share of one that stops."""
_LEAST_T = 5
"""How many standard errors the slope must lie from zero."""

# The controls are other columns that are fitted beside the line.
_ROWS_PER_CONTROL = 6
"""With this many rows for each control, the rows before the first cut still outnumber them."""
_MOST_CONTROLS = 30
"""The most telling ones take out most of the noise, and each further one slows the search."""
_MOST_OVERLAP = 0.6
"""A control may have this correlation with the trend's column at most."""


@dataclass(frozen=True)
class Trend:
    """The target rises by `slope` for each unit of one `column`."""

    column: int
    slope: float
    low: float
    high: float
    """With `low`, the column's range in the training rows."""
    reach: float
    """A value that lies farther than this outside the range is taken for a mistake."""

    @classmethod
    def find(cls, X: Floats, y: Floats, categorical: list[int], times: Ints | None) -> Self | None:
        """Return the trend, if there is one. Without `times`, the rows' order stands for time."""
        if len(y) < _FEWEST_ROWS or not np.ptp(y):
            return None
        order = np.arange(len(y)) if times is None else times
        shuffled = np.random.default_rng(0).permutation(len(y))
        few = np.sort(shuffled[:_MOST_ROWS])
        few_X = X[few]
        few_y = y[few]
        with np.errstate(all="ignore"):  # columns may be constant, or too large to square
            reaches = {
                column: _reach(few_X[:, column], order[few], few_y)
                for column in range(X.shape[1])
                if column not in categorical
            }

            def promise(column: int) -> tuple[float, float]:
                return reaches[column], _likeness(few_X[:, column], few_y)

            candidates = [column for column, reach in reaches.items() if reach]
            candidates.sort(key=promise, reverse=True)
            for column in candidates[:_MOST_CANDIDATES]:
                slope = _proven_slope(few_X, few_y, column, categorical)
                if slope:
                    low = float(np.nanmin(X[:, column]))
                    high = float(np.nanmax(X[:, column]))
                    return cls(column, slope, low, high, reaches[column] * (high - low))
        return None

    def within(self, X: Floats) -> Floats:
        """Return the rows with the column held to its range in the training rows."""
        held = X.copy()
        held[:, self.column] = X[:, self.column].clip(self.low, self.high)
        return held

    def beyond(self, X: Floats) -> Floats:
        """Return how much the line rises between the training rows' edge and each row."""
        values = X[:, self.column]
        excess = values - values.clip(self.low, self.high)
        return self.slope * np.where(np.abs(excess) <= self.reach, excess, 0)

    def line(self, X: Floats) -> Floats:
        """Return the line's height, which is 0 in the middle of the range and for a gap."""
        middle = (self.low + self.high) / 2
        offsets = X[:, self.column].clip(self.low, self.high) - middle
        return np.asarray(self.slope * np.nan_to_num(offsets) + self.beyond(X))


def _reach(values: Floats, order: Ints, y: Floats) -> float:
    """Return for how many of its own spans a column may carry a trend on, or 0 if it has none."""
    is_known = ~np.isnan(values)
    distinct = np.unique(values[is_known])
    if len(distinct) < _FEWEST_VALUES or is_known.mean() < _LEAST_KNOWN:
        return 0
    ranks = rankdata(values[is_known])
    if _likeness(ranks, rankdata(order[is_known])) > _ALIKE:
        return _MOST_SPANS  # it rises or falls with time, as a date or a counter does
    if _likeness(values[is_known], ranks) < _ALIKE:
        return 0  # it has tails, so a far value is an outlier
    # Dates lie far from zero, and can go on for long before they look like a slipped digit.
    spans_from_zero = np.abs(distinct).max() / np.ptp(distinct)
    if spans_from_zero > _DATE_SPANS:
        return float(min(spans_from_zero / 2, _MOST_SPANS))
    # An ordinary column's line must be nearly all there is: taking it out hides interactions.
    return 1 if _likeness(values, y) > _DOMINANT else 0


def _proven_slope(X: Floats, y: Floats, column: int, categorical: list[int]) -> float:
    """Return the slope if the rows of low values foretell those of high ones by it, and else 0."""
    is_known = ~np.isnan(X[:, column])
    X = X[is_known]
    y = y[is_known]
    values = X[:, column]
    scaled = (values - values.min()) / np.ptp(values)
    controls = _controls(X, y, column, categorical)
    basis = np.column_stack([scaled, np.ones(len(y)), *controls])  # so weights[0] is the slope
    for cut in np.quantile(np.unique(scaled), _CUTS, method="lower"):
        is_past = scaled <= cut
        weights = np.linalg.lstsq(basis[is_past], y[is_past])[0]
        # The later rows' errors if the line carries on, and if it stays level from the cut.
        carried = y[~is_past] - basis[~is_past] @ weights
        stopped = carried + weights[0] * (scaled[~is_past] - cut)
        if not abs(np.median(carried)) < _MISS_SHARE * abs(np.median(stopped)):
            return 0
    weights = np.linalg.lstsq(basis, y)[0]
    residuals = y - basis @ weights
    # That of a least-squares slope, as if the controls were unrelated to the column.
    standard_error = residuals.std() / scaled.std() / np.sqrt(len(y))
    if not abs(weights[0]) > _LEAST_T * standard_error:
        return 0
    return float(weights[0] / np.ptp(values))


def _controls(X: Floats, y: Floats, column: int, categorical: list[int]) -> list[Floats]:
    """Return the other columns that explain most of what the line leaves, so that it shows."""
    values = (X[:, column] - X[:, column].min()) / np.ptp(X[:, column])
    line = np.polyfit(values, y, 1)
    left = y - np.polyval(line, values)
    others: list[Floats] = []
    for at, other in enumerate(X.T):
        if at in categorical:
            labels, counts = np.unique(other, return_counts=True)
            common = labels[np.argsort(-counts, kind="stable")[:_MOST_CONTROLS]]
            others += [(other == label).astype(float) for label in common]
        elif not np.isnan(other).all():
            low, middle, high = np.nanquantile(other, [0.01, 0.5, 0.99])
            without_outliers = other.clip(low, high)
            others.append(np.nan_to_num((without_outliers - middle) / (high - low)))
    # What moves with the column, as the month does in a single year, would share in its slope.
    apart = [other for other in others if _likeness(other, values) < _MOST_OVERLAP]
    by_chance = 2 / np.sqrt(len(y))  # two standard errors of a correlation that is truly 0
    telling = [other for other in apart if _likeness(other, left) > by_chance]
    telling.sort(key=lambda other: -_likeness(other, left))
    return telling[: min(_MOST_CONTROLS, len(y) // _ROWS_PER_CONTROL)]


def _likeness(first: Floats | Ints, second: Floats | Ints) -> float:
    """Return the size of the correlation where `first` is known, or 0 if there is none."""
    is_known = ~np.isnan(first)
    correlation = np.corrcoef(first[is_known], second[is_known])[0, 1]
    return abs(float(np.nan_to_num(correlation)))
