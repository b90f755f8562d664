"""Selection as classification, with each row weighted by what a wrong choice costs there."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from sas_openml._config.spaces import space_defaults
from sas_openml._core.arrays import Floats, Ints
from sas_openml.selectors._base import Selector
from sas_openml.selectors._boosted_trees import BoostedTrees, BoostingMethod
from sas_openml.selectors._scaling import FeatureScaler, regrets
from sas_openml.selectors._settings import Count, Fraction, Leaves, Seed
from sas_openml.selectors._siamese.performance import best_algorithms

_MULTICLASS = space_defaults("multiclass")
_PAIRWISE = space_defaults("pairwise")


@dataclass(kw_only=True, eq=False, repr=False)
class MulticlassSelector(Selector):
    """A forest classifies rows by their best algorithm; the lowest regret in its leaves wins.

    Taking the likeliest winner instead would favour an erratic algorithm that often wins narrowly.
    """

    n_estimators: Count = _MULTICLASS["n_estimators"]
    min_samples_leaf: Count = _MULTICLASS["min_samples_leaf"]
    max_features: Fraction = _MULTICLASS["max_features"]
    random_state: Seed = None

    def _fit(
        self, X: Floats, costs: Floats, target: Floats | None, predictions: Floats | None
    ) -> None:
        self.scaler_ = FeatureScaler(X)
        features, excess = self.scaler_(X), regrets(costs)
        # What the single best would lose on the row, plus the winner's lead over the runner-up.
        lead = np.sort(excess, axis=1)[:, :2].sum(axis=1)
        stakes = excess[:, excess.mean(axis=0).argmin()] + lead + 1e-3
        self.forest_ = RandomForestClassifier(
            n_estimators=self.n_estimators,
            min_samples_leaf=self.min_samples_leaf,
            max_features=float(self.max_features),
            random_state=np.random.default_rng(self.random_state).integers(2**31),
        ).fit(features, best_algorithms(costs), sample_weight=stakes)
        self.leaf_regrets_ = [_leaf_means(tree.apply(features), excess) for tree in self.forest_]

    def _scores(self, X: Floats) -> Floats:
        features = self.scaler_(X)
        total = np.zeros((len(X), self.n_algorithms_))
        for tree, means in zip(self.forest_, self.leaf_regrets_, strict=True):
            total += means[tree.apply(features)]
        return total / len(self.forest_)


def _leaf_means(leaves: Ints, values: Floats) -> Floats:
    totals = np.column_stack([np.bincount(leaves, column) for column in values.T])
    means: Floats = (totals / np.maximum(np.bincount(leaves), 1)[:, None]).astype(np.float32)
    return means


@dataclass(kw_only=True, eq=False, repr=False)
class PairwiseSelector(BoostingMethod, Selector):
    """One classifier for each two algorithms, weighted by their difference, as in SATzilla.

    The algorithm that loses the fewest duels wins; the duels' probabilities break ties.
    """

    n_estimators: Count = _PAIRWISE["n_estimators"]
    learning_rate: Fraction = _PAIRWISE["learning_rate"]
    num_leaves: Leaves = _PAIRWISE["num_leaves"]
    min_child_samples: Count = _PAIRWISE["min_child_samples"]
    max_features: Fraction = _PAIRWISE["max_features"]
    random_state: Seed = None

    def _fit(
        self, X: Floats, costs: Floats, target: Floats | None, predictions: Floats | None
    ) -> None:
        self.scaler_ = FeatureScaler(X, keep_gaps=True)
        features, excess = self.scaler_(X), regrets(costs)
        self.duels_ = {
            (first, second): self._duel(features, excess[:, second] - excess[:, first])
            for first, second in combinations(range(costs.shape[1]), 2)
        }

    def _duel(self, features: Floats, lead: Floats) -> BoostedTrees:
        decided = lead != 0
        if not decided.any():
            return BoostedTrees([], 0.5)
        wins, stakes = (lead[decided] > 0).astype(float), np.abs(lead[decided])
        return self._boost(features[decided], wins, "binary", stakes / stakes.mean())

    def _scores(self, X: Floats) -> Floats:
        features = self.scaler_(X)
        losses = np.zeros((len(X), self.n_algorithms_))
        for (first, second), duel in self.duels_.items():
            edge = duel(features) - 0.5
            outcome = np.sign(edge) + edge / self.n_algorithms_
            losses[:, first] -= outcome
            losses[:, second] += outcome
        return losses
