"""Who votes for a query: its nearest rows in an embedding, or the rows that share its leaves.

Both return a sparse queries x training rows matrix of weights, whose rows sum to one.
"""

import numpy as np
from scipy.sparse import csr_array
from sklearn.ensemble import ExtraTreesRegressor

from sas_openml._core.arrays import Floats, Ints
from sas_openml.selectors._parts.neighbours import NeighbourIndex

_TREE_ROWS = 100_000
_VOTERS_PER_LEAF = 32


class Nearest:
    """The `k` nearest of the given `rows` of `points`, all with the same weight."""

    def __init__(self, points: Floats, rows: Ints, k: int) -> None:
        self.index = NeighbourIndex(points[rows])
        self.rows, self.k, self.size = rows, k, len(points)

    def nearest(self, queries: Floats, k: int) -> Ints:
        return self.rows[self.index.query(queries, k)[1]]

    def __call__(self, queries: Floats) -> csr_array:
        return _equal_weights(self.nearest(queries, self.k), self.size)


class Leaves:
    """Randomised trees that split `points` so that rows with like `profiles` share a leaf.

    `rows` must be in random order: a very large table or leaf keeps only its first ones.
    """

    def __init__(
        self,
        points: Floats,
        profiles: Floats,
        rows: Ints,
        *,
        trees: int,
        leaf_size: int,
        max_features: float,
        rng: np.random.Generator,
    ) -> None:
        rows = rows[:_TREE_ROWS]
        sample = points[rows]
        forest = ExtraTreesRegressor(
            trees,
            min_samples_leaf=leaf_size,
            max_features=max_features,
            random_state=rng.integers(2**31),
        ).fit(sample, profiles[rows] if profiles.shape[1] > 1 else profiles[rows, 0])
        self.trees = [estimator.tree_ for estimator in forest]
        self.starts = np.cumsum([0, *(tree.node_count for tree in self.trees)])
        leaves = self._leaves(sample).ravel()
        order = np.argsort(leaves, stable=True)
        leaves, members = leaves[order], rows[order // trees]
        kept = np.arange(len(leaves)) - np.searchsorted(leaves, leaves) < _VOTERS_PER_LEAF
        leaves, members = leaves[kept], members[kept]
        shares = (1 / np.bincount(leaves)[leaves]).astype(np.float32)
        self.members = csr_array((shares, (leaves, members)), shape=(self.starts[-1], len(points)))

    def __call__(self, queries: Floats) -> csr_array:
        return _equal_weights(self._leaves(queries), self.starts[-1]) @ self.members

    def _leaves(self, points: Floats) -> Ints:
        in_tree = np.column_stack([tree.apply(points) for tree in self.trees])
        leaves: Ints = in_tree + self.starts[:-1]
        return leaves


def _equal_weights(columns: Ints, width: int) -> csr_array:
    count = columns.shape[1]
    weights = np.full(columns.size, 1 / count, dtype=np.float32)
    starts = np.arange(0, columns.size + 1, count)
    return csr_array((weights, columns.ravel(), starts), shape=(len(columns), width))
