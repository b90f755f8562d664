"""Bring features and costs of any units and any tails to one scale, in bounded memory."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from sas_openml._core.arrays import Floats

_SAMPLE_ROWS = 100_000  # more would hardly change a column's centre or spread
_CHUNK_CELLS = 2**18  # 2 MB, which stay in the processor's cache
_LINEAR_UP_TO = 4.0  # standard deviations, beyond which a value counts as an outlier
_HUGE = 1e300  # stands for infinity, so that differences stay finite


class FeatureScaler:
    """Standardises columns to float32, squeezing outliers without changing any column's order.

    A gap becomes the training median, or stays NaN with `keep_gaps`. A constant or empty column
    becomes 0.
    """

    def __init__(self, X: Floats, *, keep_gaps: bool = False) -> None:
        sample = thinned(X, _SAMPLE_ROWS)
        summaries = np.array([_summary(column) for column in sample.T])
        self.centre, self.spread, scaled_medians = summaries.T
        if keep_gaps:
            is_constant = np.isinf(self.spread)
            self.fill = np.where(is_constant, 0, np.nan)
        else:
            self.fill = scaled_medians

    def __call__(self, X: Floats) -> Floats:
        scaled = np.empty(X.shape, dtype=np.float32)
        step = max(1, _CHUNK_CELLS // X.shape[1])
        for start in range(0, len(X), step):
            rows = slice(start, start + step)
            values = X[rows].astype(np.float64).clip(-_HUGE, _HUGE)
            with np.errstate(over="ignore"):
                z = (values - self.centre) / self.spread
            is_far = np.abs(z) > _LINEAR_UP_TO
            excess = np.minimum(np.abs(z[is_far]), _HUGE) - _LINEAR_UP_TO
            # Two logarithms bring even 1e300 down to about 6.5.
            squeezed = _LINEAR_UP_TO + np.log1p(np.log1p(excess))
            z[is_far] = np.copysign(squeezed, z[is_far])
            scaled[rows] = np.where(np.isnan(z), self.fill, z)
        return scaled


class _Summary(NamedTuple):
    centre: float
    spread: float
    """Infinite if the column has none, so that dividing by it gives 0."""
    scaled_median: float


def _summary(column: Floats) -> _Summary:
    values = column[np.isfinite(column)].astype(np.float64).clip(-_HUGE, _HUGE)
    if len(values) == 0 or values.min() == values.max():
        return _Summary(centre=0.0, spread=np.inf, scaled_median=0.0)
    q01, q10, median, q90, q99 = np.quantile(values, [0.01, 0.1, 0.5, 0.9, 0.99])
    # A few sentinels such as 1e30 would otherwise flatten all the real values.
    reach = 10 * (q90 - q10) or q99 - q01
    if reach > 0:
        values = values.clip(median - reach, median + reach)
    # Shrunk to at most 1, the values have squares that cannot overflow.
    size = np.abs(values - median).max()
    shrunk = (values - median) / size
    return _Summary(
        centre=median + shrunk.mean() * size,
        spread=shrunk.std() * size,
        scaled_median=-shrunk.mean() / shrunk.std(),
    )


def above_lowest(costs: Floats) -> Floats:
    """Return each cost's excess over its row's lowest."""
    return np.asarray(costs - costs.min(axis=1, keepdims=True))


def regret_unit(costs: Floats) -> float:
    """Return the cost that 1 stands for in `regrets`."""
    return float(above_lowest(costs).mean()) or 1.0


def regrets(costs: Floats) -> Floats:
    """Return each cost's excess over its row's lowest, in units of the mean excess."""
    excess = above_lowest(costs)
    # Rounding removes the last bits, which are all that a change of units leaves behind.
    rounded: Floats = (excess / regret_unit(costs)).astype(np.float32)
    return rounded.astype(np.float64)


def centred_costs(costs: Floats) -> Floats:
    """Return unit-free costs less their row's mean: how hard a row is does not bear on choice."""
    excess = regrets(costs)
    return np.asarray(excess - excess.mean(axis=1, keepdims=True))


def chunks(rows: Any, size: int) -> Iterator[Any]:
    """Yield views of consecutive rows, which bounds the memory that work on them needs."""
    return (rows[start : start + size] for start in range(0, len(rows), size))


def thinned(rows: Any, most: int) -> Any:
    """Return at most `most` evenly spaced rows."""
    step = math.ceil(len(rows) / most)
    return rows[::step]
