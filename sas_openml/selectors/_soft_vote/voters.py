"""The soft vote: every voter has a say, which falls off exponentially with its distance."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from sas_openml._core.arrays import Floats, Ints
from sas_openml.selectors._scaling import chunks

_CHUNK_CELLS = 2**16  # So many distances stay in the processor's cache.
_LEAST_LOG_WEIGHT = -60.0  # Smaller weights would be denormal numbers, which are slow.
_LEAST_SQUARE = 1e-4  # Rounding can leave the squared distance of equal points just below 0.


@dataclass(frozen=True, eq=False)
class Voters:
    """Points in one encoder's embedding, each with a ballot."""

    points: Floats
    """Voters x embedding."""
    ballots: Floats
    """Voters x columns: the numbers that the vote averages."""
    sizes: Floats
    """How many training rows each voter stands for."""
    temperature: float
    """The distance over which a voter's weight falls by a factor of e."""

    @classmethod
    def of_rows(
        cls, points: Floats, ballots: Floats, temperature: float, personas: Ints | None = None
    ) -> Self:
        """Let each row vote, or each of the rows' `personas` from the mean of its members."""
        if personas is None:
            return cls(points, ballots, np.ones(len(points)), temperature)
        _, persona, sizes = np.unique(personas, return_inverse=True, return_counts=True)
        averaging = csr_array((1 / sizes[persona], (persona, np.arange(len(points)))))
        return cls(averaging @ points, averaging @ ballots, sizes.astype(np.float64), temperature)

    def vote(self, queries: Floats) -> Floats:
        """Return queries x columns: the weighted mean of the ballots at each embedded query."""
        # The last column adds up the weights, so that one product gives all the sums.
        counted = np.column_stack([self.ballots * self.sizes[:, None], self.sizes])
        totals = np.vstack([nearness @ counted for nearness in self._nearness(queries)])
        return np.asarray(totals[:, :-1] / totals[:, -1:])

    def weights(self, queries: Floats) -> Floats:
        """Return queries x voters: each voter's share of the vote."""
        weights = np.vstack(list(self._nearness(queries))) * self.sizes
        return np.asarray(weights / weights.sum(axis=1, keepdims=True))

    def _nearness(self, queries: Floats) -> Iterator[Floats]:
        """Yield exp(-distance / temperature) for some queries at a time, with 1 for the nearest.

        For speed, one array holds the squares, the distances, the log weights and the weights.
        """
        # |q - v|^2 = (q, |q|^2, 1) . (-2 v, 1, |v|^2), which is a single matrix product.
        asking = queries.astype(np.float64) / self.temperature
        voting = self.points.astype(np.float64) / self.temperature
        left = np.column_stack([asking, np.square(asking).sum(axis=1), np.ones(len(asking))])
        right = np.vstack([-2 * voting.T, np.ones(len(voting)), np.square(voting).sum(axis=1)])
        for part in chunks(left, max(_CHUNK_CELLS // len(voting), 16)):
            # Single precision is quicker, and drops the last bits, which depend on the batch.
            values = (part @ right).astype(np.float32)
            np.maximum(values, _LEAST_SQUARE, out=values)
            np.sqrt(values, out=values)
            np.subtract(values.min(axis=1, keepdims=True), values, out=values)
            np.maximum(values, _LEAST_LOG_WEIGHT, out=values)
            np.exp(values, out=values)
            yield values.astype(np.float64)
