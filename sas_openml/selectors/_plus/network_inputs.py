"""The networks' inputs: each feature, and waves of its quantile that make steps easy to learn.

Periodic inputs for tables follow Gorishniy et al. (2022). Here their frequencies are fixed.
"""

from typing import NamedTuple

import numpy as np
from sklearn.utils.extmath import randomized_svd

from sas_openml._core.arrays import Floats
from sas_openml.selectors._scaling import thinned

_SAMPLE_ROWS = 50_000  # enough to estimate a column's quantiles
_CHUNK_ROWS = 8192  # bounds the memory of the waves
_MOST_KNOTS = 256  # so that a fitted selector does not grow with the rows
# The optimiser's work grows with the cube of the number of inputs.
_MOST_WAVES = 160
_MOST_COLUMNS = 256
# The length of each column's stretch of the line in `_Waves`. No scaled feature is farther than 11
# from 0, so none reaches into another's stretch.
_STRETCH = 32.0


class NetworkInputs:
    """Adds cos(k pi quantile) / k, for k up to `waves`, to each standardised feature.

    Wide tables get fewer waves, and very wide ones are reduced to their principal components.
    """

    def __init__(self, features: Floats, waves: int) -> None:
        sample = thinned(features, _SAMPLE_ROWS)
        n_columns = sample.shape[1]
        self.axes = _principal_axes(sample) if n_columns > _MOST_COLUMNS else None
        self.waves = _Waves(sample, min(waves, _MOST_WAVES // n_columns))
        means = self._expand(sample).mean(axis=0, dtype=np.float64)
        self.centre = means.astype(np.float32)

    def __call__(self, features: Floats) -> Floats:
        inputs = np.empty((len(features), len(self.centre)), dtype=np.float32)
        for start in range(0, len(features), _CHUNK_ROWS):
            rows = slice(start, start + _CHUNK_ROWS)
            np.subtract(self._expand(features[rows]), self.centre, out=inputs[rows])
        return inputs

    def _expand(self, features: Floats) -> Floats:
        if self.axes is not None:
            return features @ self.axes
        return np.hstack([features, self.waves(features)])


class _Knots(NamedTuple):
    """Some values of a column in rising order, and their quantiles."""

    values: Floats
    quantiles: Floats


class _Waves:
    """The waves of all columns that have more than two values.

    A value's quantile is interpolated between its column's knots. All columns' knots lie on one
    line, each column's shifted into a stretch of its own, so one interpolation serves them all.
    """

    def __init__(self, sample: Floats, waves: int) -> None:
        columns: list[int] = []
        values = [-_STRETCH]
        quantiles = [0.0]
        orders: list[int] = []  # for each wave, its k
        owners: list[int] = []  # and its position in `columns`
        n_columns = sample.shape[1] if waves else 0
        for column in range(n_columns):
            knots = _knots(sample[:, column], waves)
            if len(knots.values) <= 2:
                continue
            owner = len(columns)
            columns.append(column)
            # Beyond the outermost knots, the quantile stays level to the end of the stretch.
            padded = np.r_[-0.49 * _STRETCH, knots.values, 0.49 * _STRETCH]
            values += list(_STRETCH * owner + padded)
            quantiles += [knots.quantiles[0], *knots.quantiles, knots.quantiles[-1]]
            n_waves = min(waves, len(knots.values) - 1)
            orders += range(1, n_waves + 1)
            owners += [owner] * n_waves
        self.columns = np.array(columns, dtype=np.intp)
        self.starts = _STRETCH * np.arange(len(columns))
        self.values = np.array(values)
        self.angles = np.pi * np.array(quantiles)
        self.orders = np.array(orders, np.float32)
        self.owners = np.array(owners, np.intp)

    def __call__(self, features: Floats) -> Floats:
        on_line = features.T[self.columns] + self.starts[:, None]
        angles = np.interp(on_line, self.values, self.angles)
        waves: Floats = angles.astype(np.float32)[self.owners]
        waves *= self.orders[:, None]
        np.cos(waves, out=waves)
        waves /= self.orders[:, None]
        return waves.T


def _knots(column: Floats, waves: int) -> _Knots:
    """Return the column's knots. A few values, as of a category, are spaced evenly."""
    values, counts = np.unique(column, return_counts=True)
    has_few_values = len(values) <= 2 * waves
    if has_few_values:
        counts = np.ones_like(counts)
    quantiles = (counts.cumsum() - counts / 2) / counts.sum()
    if len(values) <= _MOST_KNOTS:
        return _Knots(values, quantiles)
    wanted = np.linspace(0, 1, _MOST_KNOTS)
    kept = np.unique(np.searchsorted(quantiles[:-1], wanted))
    return _Knots(values[kept], quantiles[kept])


def _principal_axes(sample: Floats) -> Floats:
    """Return the largest axes, on which the sample has a mean variance of 1."""
    _, sizes, axes = randomized_svd(sample.astype(np.float64), _MOST_COLUMNS, random_state=0)
    typical_size = np.sqrt(np.mean(sizes**2)) or 1.0
    return np.asarray(axes.T * np.sqrt(len(sample)) / typical_size)
