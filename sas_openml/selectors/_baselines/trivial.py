"""The two selectors that learn nothing about a row."""

import hashlib
from dataclasses import dataclass
from typing import Self

import numpy as np

from sas_openml._core.arrays import Floats
from sas_openml.selectors._base import Selector, checked
from sas_openml.selectors._parts.settings import Seed


class SingleBestSelector(Selector):
    """Always chooses the algorithm with the lowest mean training cost."""

    keeps_rows = False

    @checked
    def fit(self, X: Floats, costs: Floats) -> Self:
        self.mean_costs_, self.score_unit_ = costs.mean(axis=0), 1.0
        self.called_ = np.arange(costs.shape[1]) == self.mean_costs_.argmin()
        return self

    @checked
    def predict_scores(self, X: Floats) -> Floats:
        return np.tile(self.mean_costs_, (len(X), 1))


@dataclass(kw_only=True, eq=False, repr=False)
class RandomSelector(Selector):
    """Chooses uniformly, by a seeded hash of the row, so that batch and order do not matter."""

    keeps_rows = False

    random_state: Seed = None

    @checked
    def fit(self, X: Floats, costs: Floats) -> Self:
        self.key_ = np.random.default_rng(self.random_state).bytes(16)
        return self

    @checked
    def predict_scores(self, X: Floats) -> Floats:
        # NaN and zero each have several bit patterns.
        rows = np.where(np.isnan(X), np.nan, X.astype(np.float64) + 0.0)
        size = 4 * self.n_algorithms_
        draws = b"".join(hashlib.shake_128(self.key_ + row.tobytes()).digest(size) for row in rows)
        scores: Floats = np.frombuffer(draws, dtype="<u4").reshape(len(X), -1) / 2.0**32
        return scores
