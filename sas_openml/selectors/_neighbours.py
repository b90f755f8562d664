"""Nearest training rows, with answers that do not depend on the other rows of a query."""

from collections.abc import Iterator

import numpy as np
from scipy.spatial import KDTree
from sklearn.neighbors import NearestNeighbors

from sas_openml._core.arrays import Floats, Ints
from sas_openml.selectors._scaling import chunks

EXACT_UP_TO = 20_000  # points; among more, a tree may search approximately
_CHUNK_CELLS = 2**19  # queries x neighbours that are held at once
# An approximate search takes the first of these slacks at which trial queries, the probes, still
# find this share of their true neighbours.
_SLACKS = (4.0, 3.0, 2.0, 1.5, 1.0, 0.5, 0.35, 0.2)
_PROBES = 200
_PROBE_RECALL = 0.975
_GRID = 2.0**16  # cells from the centre to the farthest point; their squares add up exactly


class NeighbourIndex:
    """Euclidean neighbours among `points`, nearest first; `k` is cut to the number of points.

    Up to 20 columns, a k-d tree searches large data approximately. Wider points defeat trees and
    get an exact scan, whose time grows with points x queries, so pass it a bounded number of them.
    """

    def __init__(self, points: Floats) -> None:
        self.size, width = points.shape
        widest_for_tree = 8 if self.size <= EXACT_UP_TO else 20
        self._search = _Tree(points) if width <= widest_for_tree else _Scan(points)

    def query(self, queries: Floats, k: int) -> tuple[Floats, Ints]:
        """Return distances and indices, each queries x k."""
        distances, indices = zip(*self.chunks(queries, k), strict=True)
        return np.concatenate(distances), np.concatenate(indices)

    def chunks(self, queries: Floats, k: int) -> Iterator[tuple[Floats, Ints]]:
        """Yield distances and indices for consecutive runs of queries, in bounded memory."""
        k = min(k, self.size)
        chunk_rows = max(1, _CHUNK_CELLS // max(k, 128))
        return (self._search(part, k) for part in chunks(queries, chunk_rows))


class _Tree:
    """A k-d tree. On large data, it may return points up to (1 + slack) times too far away."""

    def __init__(self, points: Floats) -> None:
        # A tree scans equal points one by one, which is quadratic on tables of repeated rows.
        # A fixed jitter of the size of float32 rounding lets it split them.
        jitter = np.random.default_rng(0).uniform(-1e-7, 1e-7, points.shape)
        jittered = points + jitter * (float(points.std()) or 1.0)
        # Stored in the order of a first tree's leaves, neighbours are also close in memory.
        self.rows = KDTree(jittered, leafsize=32, balanced_tree=False).indices
        self.tree = KDTree(jittered[self.rows], leafsize=32, balanced_tree=False)
        self.slack_by_k: dict[int, float] = {}

    def __call__(self, queries: Floats, k: int) -> tuple[Floats, Ints]:
        if k not in self.slack_by_k:
            is_large = self.tree.n > EXACT_UP_TO
            self.slack_by_k[k] = self._widest_safe_slack(k) if is_large else 0.0
        distances, found = self.tree.query(queries, k, eps=self.slack_by_k[k])
        return distances.reshape(-1, k), self.rows[found].reshape(-1, k)

    def _widest_safe_slack(self, k: int) -> float:
        """Measure recall on the points themselves, leaving out each probe's match with itself."""
        count = max(_PROBES, 10 * _PROBES // k)
        probes = self.tree.data[:: max(1, self.tree.n // count)]
        farthest = self.tree.query(probes, k + 1)[0][:, -1:]
        for slack in _SLACKS:
            distances = self.tree.query(probes, k + 1, eps=slack)[0][:, 1:]
            if (distances <= farthest).mean() >= _PROBE_RECALL:
                return slack
        return 0.0


class _Scan:
    """Works on a fine grid of whole numbers, where matrix products round alike in any batch."""

    def __init__(self, points: Floats) -> None:
        self.centre = points.mean(axis=0, dtype=np.float64)
        self.cell = (np.abs(points - self.centre).max() or 1.0) / _GRID
        # One more coordinate, smaller than a cell, puts equally distant points in a fixed order.
        tie_break = np.sqrt(np.random.default_rng(0).permutation(len(points)) / len(points))
        self.scan = NearestNeighbors(algorithm="brute").fit(self._on_grid(points, tie_break))

    def __call__(self, queries: Floats, k: int) -> tuple[Floats, Ints]:
        on_grid = self._on_grid(queries, np.zeros(len(queries)))
        distances, found = self.scan.kneighbors(on_grid, k)
        return distances * self.cell, found

    def _on_grid(self, points: Floats, last_column: Floats) -> Floats:
        return np.column_stack([np.rint((points - self.centre) / self.cell), last_column])
