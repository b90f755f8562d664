"""Selection as classification, with each row weighted by what a wrong choice costs there."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from ConfigSpace import ConfigurationSpace
from sklearn.ensemble import RandomForestClassifier

from sas_openml._config.spaces import load_space, space_defaults
from sas_openml._core.arrays import Floats, Ints
from sas_openml.selectors._base import Selector, checked
from sas_openml.selectors._parts.scaling import FeatureScaler, regret_unit, regrets
from sas_openml.selectors._parts.settings import Count, Fraction, Seed
from sas_openml.selectors._siamese.performance import best_algorithms

_DEFAULT = space_defaults("multiclass")


@dataclass(kw_only=True, eq=False, repr=False)
class MulticlassSelector(Selector):
    """A forest classifies rows by their best algorithm; the lowest regret in its leaves wins.

    Taking the likeliest winner instead would favour an erratic algorithm that often wins narrowly.
    """

    n_estimators: Count = _DEFAULT["n_estimators"]
    min_samples_leaf: Count = _DEFAULT["min_samples_leaf"]
    max_features: Fraction = _DEFAULT["max_features"]
    random_state: Seed = None

    @classmethod
    def config_space(cls) -> ConfigurationSpace:
        return load_space("multiclass")

    @checked
    def fit(self, X: Floats, costs: Floats) -> Self:
        self.scaler_, self.score_unit_ = FeatureScaler(X), regret_unit(costs)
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
        return self

    @checked
    def predict_scores(self, X: Floats) -> Floats:
        features = self.scaler_(X)
        total = np.zeros((len(X), self.n_algorithms_))
        for tree, means in zip(self.forest_, self.leaf_regrets_, strict=True):
            total += means[tree.apply(features)]
        return total / len(self.forest_)


def _leaf_means(leaves: Ints, values: Floats) -> Floats:
    totals = np.column_stack([np.bincount(leaves, column) for column in values.T])
    means: Floats = (totals / np.maximum(np.bincount(leaves), 1)[:, None]).astype(np.float32)
    return means
