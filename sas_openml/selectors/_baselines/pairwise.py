"""Selection as duels between each two algorithms."""

from dataclasses import dataclass
from itertools import combinations
from typing import Self

import numpy as np
from ConfigSpace import ConfigurationSpace

from sas_openml._config.spaces import load_space, space_defaults
from sas_openml._core.arrays import Floats
from sas_openml.selectors._base import Selector, checked
from sas_openml.selectors._parts.boosted_trees import BoostedTrees, BoostingMethod
from sas_openml.selectors._parts.scaling import FeatureScaler, regrets
from sas_openml.selectors._parts.settings import Count, Fraction, Leaves, Seed

_DEFAULT = space_defaults("pairwise")


@dataclass(kw_only=True, eq=False, repr=False)
class PairwiseSelector(BoostingMethod, Selector):
    """One classifier for each two algorithms, weighted by their difference, as in SATzilla.

    The algorithm that loses the fewest duels wins; the duels' probabilities break ties.
    """

    n_estimators: Count = _DEFAULT["n_estimators"]
    learning_rate: Fraction = _DEFAULT["learning_rate"]
    num_leaves: Leaves = _DEFAULT["num_leaves"]
    min_child_samples: Count = _DEFAULT["min_child_samples"]
    max_features: Fraction = _DEFAULT["max_features"]
    random_state: Seed = None

    @classmethod
    def config_space(cls) -> ConfigurationSpace:
        return load_space("pairwise")

    @checked
    def fit(self, X: Floats, costs: Floats) -> Self:
        self.scaler_ = FeatureScaler(X, keep_gaps=True)
        features, excess = self.scaler_(X), regrets(costs)
        self.duels_ = {
            (first, second): self._duel(features, excess[:, second] - excess[:, first])
            for first, second in combinations(range(costs.shape[1]), 2)
        }
        return self

    def _duel(self, features: Floats, lead: Floats) -> BoostedTrees:
        decided = lead != 0
        if not decided.any():
            return BoostedTrees([], 0.5)
        wins, stakes = (lead[decided] > 0).astype(float), np.abs(lead[decided])
        return self._boost(features[decided], wins, None, stakes / stakes.mean())

    @checked
    def predict_scores(self, X: Floats) -> Floats:
        features = self.scaler_(X)
        losses = np.zeros((len(X), self.n_algorithms_))
        for (first, second), duel in self.duels_.items():
            edge = duel(features) - 0.5
            outcome = np.sign(edge) + edge / self.n_algorithms_
            losses[:, first] -= outcome
            losses[:, second] += outcome
        return losses
