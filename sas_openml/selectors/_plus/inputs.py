"""The network's inputs: each feature, and waves of its quantile that make steps easy to learn."""

import numpy as np
from sklearn.utils.extmath import randomized_svd

from sas_openml._core.arrays import Floats

_SAMPLE_ROWS = 50_000
_CHUNK_ROWS = 8192
_KNOTS = 256
_MOST_WAVES = 160
_MOST_COLUMNS = 256


class Inputs:
    """Adds cos(k pi quantile) / k for k up to `waves` to each standardised feature.

    Wide tables get fewer waves, and very wide ones are reduced to their principal components,
    since the optimiser's work grows with the cube of the width.
    """

    def __init__(self, features: Floats, waves: int) -> None:
        sample = features[:: -(-len(features) // _SAMPLE_ROWS)]
        waves = min(waves, _MOST_WAVES // sample.shape[1])
        self.knots = [_knots(column, waves) for column in sample.T]
        self.orders = [np.arange(1, _count(len(at), waves) + 1) for at, _ in self.knots]
        self.axes = _principal_axes(sample) if sample.shape[1] > _MOST_COLUMNS else None
        self.centre = self._expand(sample).mean(axis=0)

    def __call__(self, features: Floats) -> Floats:
        inputs = np.empty((len(features), len(self.centre)), dtype=np.float32)
        for start in range(0, len(features), _CHUNK_ROWS):
            rows = slice(start, start + _CHUNK_ROWS)
            inputs[rows] = self._expand(features[rows]) - self.centre
        return inputs

    def _expand(self, features: Floats) -> Floats:
        if self.axes is not None:
            return features @ self.axes
        waves = [
            np.cos(np.pi * np.interp(column, *knots)[:, None] * orders) / orders
            for column, knots, orders in zip(features.T, self.knots, self.orders, strict=True)
            if len(orders)
        ]
        return np.hstack([features, *waves], dtype=np.float64)


def _knots(column: Floats, waves: int) -> tuple[Floats, Floats]:
    """Return values and their quantiles. A few values, as of a category, are spaced evenly."""
    values, counts = np.unique(column, return_counts=True)
    if len(values) <= 2 * waves:
        counts = np.ones_like(counts)
    quantiles = (counts.cumsum() - counts / 2) / counts.sum()
    if len(values) <= _KNOTS:
        return values, quantiles
    kept = np.unique(np.searchsorted(quantiles[:-1], np.linspace(0, 1, _KNOTS)))
    return values[kept], quantiles[kept]


def _count(values: int, waves: int) -> int:
    return min(waves, values - 1) if values > 2 else 0


def _principal_axes(sample: Floats) -> Floats:
    _, sizes, axes = randomized_svd(sample.astype(np.float64), _MOST_COLUMNS, random_state=0)
    scaled: Floats = axes.T * np.sqrt(len(sample)) / (np.sqrt(np.mean(sizes**2)) or 1.0)
    return scaled
