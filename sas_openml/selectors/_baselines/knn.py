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
from sas_openml.selectors._validation import Blocks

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
    def fit(self, X: Floats, costs: Floats, *, groups: Ints | None, time: Ints | None) -> Self:
        rng = np.random.default_rng(self.random_state)
        self.voters_ = rng.permutation(len(X))[: self.max_rows]
        self.scaler_ = FeatureScaler(X)
        features = self.scaler_(X[self.voters_])
        self.regrets_, self.score_unit_ = regrets(costs)[self.voters_], regret_unit(costs)
        self.index_ = NeighbourIndex(features)
        self.k_, most = self.k or 1, min(self.max_k, len(features) - 1)
        if self.k is None and most >= 1:
            own = (None if ids is None else ids[self.voters_] for ids in (groups, time))
            self._tune(features, most, Blocks.of(*own), rng)
        return self

    def _tune(
        self, features: Floats, most: int, blocks: Blocks | None, rng: np.random.Generator
    ) -> None:
        own = np.arange(min(len(features), _PROBES))
        if blocks:
            others = blocks.neighbours(features, len(own), most, rng)
        else:
            found = self.index_.query(features[own], most + 1)[1]
            # Among repeated rows, a probe need not be its own first neighbour.
            others = np.take_along_axis(found, np.argsort(found == own[:, None], stable=True), 1)

        def regret(k: int) -> float:
            return float(self.regrets_[own, self._vote(others[:, :k]).argmin(axis=1)].mean())

        self.k_ = min((1 << power for power in reversed(range(int(most).bit_length()))), key=regret)
        unseen = self._vote(others[:, : self.k_])
        if blocks and blocks.take(own).gain_on_single_best(unseen, self.regrets_[own]) <= 0:
            self.regrets_[:] = self.regrets_.mean(axis=0)

    @checked
    def predict_scores(self, X: Floats) -> Floats:
        chunks = self.index_.chunks(self.scaler_(X), self.k_)
        return np.concatenate([self._vote(found) for _, found in chunks])

    def _vote(self, neighbours: Ints) -> Floats:
        weights = 1 / np.sqrt(np.arange(neighbours.shape[1]) + 1.0)
        means: Floats = np.einsum("rka,k->ra", self.regrets_[neighbours], weights / weights.sum())
        return means
