"""Bring features and costs of any units and any tails to one scale."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from sas_openml._core.arrays import Floats

_SAMPLE_ROWS = 100_000
_CHUNK_CELLS = 2**18
_LINEAR_UP_TO = 4.0
_HUGE = 1e300


class FeatureScaler:
    """Standardises columns to float32, squeezing outliers without changing any column's order.

    A gap becomes the training median, or stays NaN with `keep_gaps`. A constant or empty column
    becomes 0.
    """

    def __init__(self, X: Floats, *, keep_gaps: bool = False) -> None:
        sample = thinned(X, _SAMPLE_ROWS)
        self.centre, self.spread, fill = np.array([_describe(column) for column in sample.T]).T
        self.fill = np.where(np.isinf(self.spread), 0, np.nan) if keep_gaps else fill

    def __call__(self, X: Floats) -> Floats:
        scaled = np.empty(X.shape, dtype=np.float32)
        step = max(1, _CHUNK_CELLS // X.shape[1])
        for start in range(0, len(X), step):
            values = X[start : start + step].astype(np.float64).clip(-_HUGE, _HUGE)
            with np.errstate(over="ignore"):
                z = (values - self.centre) / self.spread
            far = np.abs(z) > _LINEAR_UP_TO
            excess = np.minimum(np.abs(z[far]), _HUGE) - _LINEAR_UP_TO
            z[far] = np.copysign(_LINEAR_UP_TO + np.log1p(np.log1p(excess)), z[far])
            scaled[start : start + step] = np.where(np.isnan(z), self.fill, z)
        return scaled


def _describe(column: Floats) -> tuple[float, float, float]:
    """Return a column's centre, its spread (infinite if it has none) and its scaled median."""
    values = column[np.isfinite(column)].astype(np.float64).clip(-_HUGE, _HUGE)
    if len(values) == 0 or values.min() == values.max():
        return 0.0, np.inf, 0.0
    low, lower, median, upper, high = np.quantile(values, [0.01, 0.1, 0.5, 0.9, 0.99])
    # A few sentinels such as 1e30 would otherwise flatten all the real values.
    if (reach := 10 * (upper - lower) or high - low) > 0:
        values = values.clip(median - reach, median + reach)
    size = np.abs(values - median).max()
    shrunk = (values - median) / size
    return median + shrunk.mean() * size, shrunk.std() * size, -shrunk.mean() / shrunk.std()


def regret_unit(costs: Floats) -> float:
    """Return the cost that 1 stands for in `regrets`."""
    return float((costs - costs.min(axis=1, keepdims=True)).mean()) or 1.0


def regrets(costs: Floats) -> Floats:
    """Return each cost's excess over its row's lowest, in units of the mean excess."""
    excess = costs - costs.min(axis=1, keepdims=True)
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
    return rows[:: -(-len(rows) // most)]
