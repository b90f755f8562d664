"""The selector that asks the training rows with the most similar features."""

import numpy as np
from numpy.typing import ArrayLike

from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.scenario import Rows
from sas_openml.selectors._base import FROM_SPACE, parameters
from sas_openml.selectors._chance import draw_seed
from sas_openml.selectors._checks import Count, Seed
from sas_openml.selectors._explanation import Explanation
from sas_openml.selectors._fallback import GatedSelector
from sas_openml.selectors._neighbours import NeighbourIndex
from sas_openml.selectors._scaling import FeatureScaler, regret_unit, regrets
from sas_openml.selectors._unseen_neighbours import unseen_neighbours

_MOST_PROBES = 2000  # the training rows on which each k is tried, which bounds the time to fit


@parameters("knn")
class NeighbourSelector(GatedSelector):
    """Chooses the lowest mean cost among the nearest training rows, nearer ones counting more.

    With `k=None`, leave-one-out on the training rows picks a power of two up to `max_k`.
    Of a table larger than `max_rows`, only a sample of that size votes.
    """

    fit_inputs = ("groups", "time")

    k: Count | None = None
    max_k: Count = FROM_SPACE
    max_rows: Count = 50_000
    random_state: Seed = None

    def neighbours(self, X: ArrayLike) -> Ints:
        """Return the training rows that vote, nearest first, in shape (rows, k)."""
        X = self._known_features(X)
        _, found = self.index_.query(self.scaler_(X), self.k_)
        return self.voters_[found]

    def explain(self, X: ArrayLike) -> Explanation:
        """Name each row's `neighbours`."""
        return Explanation(neighbours=self.neighbours(X))

    def _fit(self, rows: Rows) -> None:
        rng = np.random.default_rng(self.random_state)
        self.voters_ = rng.permutation(len(rows.X))[: self.max_rows]
        self.regrets_ = regrets(rows.costs)[self.voters_]
        self.score_unit_ = regret_unit(rows.costs)
        self.scaler_ = FeatureScaler(rows.X)
        points = self.scaler_(rows.X[self.voters_])
        self.index_ = NeighbourIndex(points)
        self.k_ = self.k or 1
        if self.k is None and len(points) > 1:
            self._tune_k(rows, points, draw_seed(rng))

    def _tune_k(self, rows: Rows, points: Floats, seed: int) -> None:
        """Set the k that chooses best for some voters, when only other voters may vote."""
        splitter = rows.splitter.subset(self.voters_)
        largest_k = min(self.max_k, len(points) - 1)
        n_probes = min(len(points), _MOST_PROBES)  # The voters are in random order.
        others = unseen_neighbours(self.index_, points, splitter, n_probes, largest_k, seed)

        def mean_regret(k: int) -> float:
            choices = self._vote(others[:, :k]).argmin(axis=1)
            return float(self.regrets_[np.arange(n_probes), choices].mean())

        powers_of_two = [2**power for power in range(int(largest_k).bit_length())]
        self.k_ = min(reversed(powers_of_two), key=mean_regret)  # the largest among equals
        if splitter.has_dependent_rows:
            unseen = self._vote(others[:, : self.k_])
            probes = self.voters_[:n_probes]
            self._fall_back_unless_sure(unseen, rows.costs, rows.splitter.units, probes)

    def _learnt_scores(self, X: Floats) -> Floats:
        by_chunk = self.index_.chunks(self.scaler_(X), self.k_)
        return np.concatenate([self._vote(found) for _, found in by_chunk])

    def _vote(self, neighbours: Ints) -> Floats:
        """Return the neighbours' mean regrets, in which the nth nearest counts 1 / sqrt(n)."""
        ranks = np.arange(neighbours.shape[1]) + 1.0
        weights = 1 / np.sqrt(ranks)
        means: Floats = np.einsum("rka,k->ra", self.regrets_[neighbours], weights / weights.sum())
        return means
