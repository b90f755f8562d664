"""The network's inputs: each feature, and waves of its quantile that make steps easy to learn."""

import numpy as np
from sklearn.utils.extmath import randomized_svd

from sas_openml._core.arrays import Floats
from sas_openml.selectors._scaling import thinned

_SAMPLE_ROWS = 50_000
_CHUNK_ROWS = 8192
_KNOTS = 256
_MOST_WAVES = 160
_MOST_COLUMNS = 256
_STRETCH = 32.0  # A scaled feature is never farther than 11 from 0.


class NetworkInputs:
    """Adds cos(k pi quantile) / k for k up to `waves` to each standardised feature.

    Wide tables get fewer waves, and very wide ones are reduced to their principal components,
    since the optimiser's work grows with the cube of the width.
    """

    def __init__(self, features: Floats, waves: int) -> None:
        sample = thinned(features, _SAMPLE_ROWS)
        waves = min(waves, _MOST_WAVES // sample.shape[1])
        self.axes = _principal_axes(sample) if sample.shape[1] > _MOST_COLUMNS else None
        self.waves = _Waves(sample, waves)
        self.centre = self._expand(sample).mean(axis=0, dtype=np.float64).astype(np.float32)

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


class _Waves:
    """All columns' knots lie on one line, each in its own stretch, so one look-up serves all."""

    def __init__(self, sample: Floats, waves: int) -> None:
        knots = {at: _knots(column, waves) for at, column in enumerate(sample.T) if waves}
        knots = {at: pair for at, pair in knots.items() if len(pair[0]) > 2}
        self.columns = np.array(list(knots), dtype=np.intp)
        self.starts = _STRETCH * np.arange(len(knots))
        values, quantiles = [-_STRETCH], [0.0]
        orders: list[int] = []
        owners: list[int] = []
        for owner, (at, share) in enumerate(knots.values()):
            values += list(self.starts[owner] + np.r_[-0.49 * _STRETCH, at, 0.49 * _STRETCH])
            quantiles += [share[0], *share, share[-1]]
            orders += range(1, min(waves + 1, len(at)))
            owners += [owner] * (len(orders) - len(owners))
        self.values, self.angles = np.array(values), np.pi * np.array(quantiles)
        self.orders, self.owners = np.array(orders, np.float32), np.array(owners, np.intp)

    def __call__(self, features: Floats) -> Floats:
        angles = np.interp(
            features.T[self.columns] + self.starts[:, None], self.values, self.angles
        )
        waves: Floats = angles.astype(np.float32)[self.owners]
        waves *= self.orders[:, None]
        np.cos(waves, out=waves)
        waves /= self.orders[:, None]
        return waves.T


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


def _principal_axes(sample: Floats) -> Floats:
    _, sizes, axes = randomized_svd(sample.astype(np.float64), _MOST_COLUMNS, random_state=0)
    return np.asarray(axes.T * np.sqrt(len(sample)) / (np.sqrt(np.mean(sizes**2)) or 1.0))
