"""A row's region of competence: the training rows nearest to it, and who was right on them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.neighbors import NearestNeighbors

from sas_openml._core.arrays import Floats, Ints
from sas_openml.selectors._parts.scaling import FeatureScaler


def hits(costs: Floats, target: Floats | None, predictions: Floats | None) -> NDArray[np.bool_]:
    """A classifier is right if its likeliest class is. Any other is if no worse than the median."""
    if target is not None and predictions is not None and predictions.ndim == 3:
        return np.asarray(predictions.argmax(axis=2) == target[:, None])
    return np.asarray(costs <= np.median(costs, axis=1, keepdims=True))


class Nearest:
    """Exact Euclidean neighbours among `points`."""

    def __init__(self, points: Floats, k: int) -> None:
        self._index, self._size = NearestNeighbors().fit(points), len(points)
        self.k = min(k, max(1, len(points) - 1))

    def __call__(self, points: Floats) -> Ints:
        found: Ints = self._index.kneighbors(points, self.k, return_distance=False)
        return found

    def of_own(self) -> Any:
        """Return each of its own points' neighbours, which leave that point out."""
        if self._size == 1:
            return np.zeros((1, 1), int)
        return self._index.kneighbors(None, self.k, return_distance=False)


class Region(Nearest):
    """Neighbours by the standardised features."""

    def __init__(self, X: Floats, k: int) -> None:
        self._scaler = FeatureScaler(X)
        super().__init__(self._scaler(X), k)

    def __call__(self, points: Floats) -> Ints:
        return super().__call__(self._scaler(points))
