"""Nearest neighbours in the features themselves: the Siamese vote without its network."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from ConfigSpace import ConfigurationSpace

from sas_openml._config.spaces import load_space, space_defaults
from sas_openml._core.arrays import Floats, Ints
from sas_openml.selectors._base import Selector, checked
from sas_openml.selectors._parts.neighbours import NeighbourIndex
from sas_openml.selectors._parts.scaling import FeatureScaler, regret_unit, regrets
from sas_openml.selectors._parts.settings import Count, Seed

_DEFAULT = space_defaults("knn")
_PROBES = 2000


@dataclass(kw_only=True, eq=False, repr=False)
class NeighbourSelector(Selector):
    """Chooses the lowest mean cost among the nearest training rows, nearer ones counting more.

    With `k=None`, leave-one-out on the training rows picks a power of two up to `max_k`.
    Of a table larger than `max_rows`, only a sample of that size votes.
    """

    k: Count | None = None
    max_k: Count = _DEFAULT["max_k"]
    max_rows: Count = 50_000
    random_state: Seed = None

    @classmethod
    def config_space(cls) -> ConfigurationSpace:
        return load_space("knn")

    @checked
    def neighbours(self, X: Floats) -> Ints:
        """Return the training rows that vote, nearest first, in shape (rows, k)."""
        return self.voters_[self.index_.query(self.scaler_(X), self.k_)[1]]

    @checked
    def fit(self, X: Floats, costs: Floats) -> Self:
        self.voters_ = np.random.default_rng(self.random_state).permutation(len(X))[: self.max_rows]
        self.scaler_ = FeatureScaler(X)
        features = self.scaler_(X[self.voters_])
        self.regrets_, self.score_unit_ = regrets(costs)[self.voters_], regret_unit(costs)
        self.index_ = NeighbourIndex(features)
        self.k_ = self.k or self._best_k(features[:_PROBES])
        return self

    def _best_k(self, probes: Floats) -> int:
        most = min(self.max_k, len(self.regrets_) - 1)
        if most < 1:
            return 1
        own = np.arange(len(probes))
        found = self.index_.query(probes, most + 1)[1]
        # Among repeated rows, a probe need not be its own first neighbour.
        others = np.take_along_axis(found, np.argsort(found == own[:, None], stable=True), axis=1)

        def regret(k: int) -> float:
            return float(self.regrets_[own, self._vote(others[:, :k]).argmin(axis=1)].mean())

        return min((1 << power for power in reversed(range(int(most).bit_length()))), key=regret)

    @checked
    def predict_scores(self, X: Floats) -> Floats:
        chunks = self.index_.chunks(self.scaler_(X), self.k_)
        return np.concatenate([self._vote(found) for _, found in chunks])

    def _vote(self, neighbours: Ints) -> Floats:
        weights = 1 / np.sqrt(np.arange(neighbours.shape[1]) + 1.0)
        means: Floats = np.einsum("rka,k->ra", self.regrets_[neighbours], weights / weights.sum())
        return means
