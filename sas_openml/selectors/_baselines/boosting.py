"""Gradient boosting of each algorithm's cost."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from ConfigSpace import ConfigurationSpace

from sas_openml._config.spaces import load_space, space_defaults
from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.loss import SQUARED
from sas_openml.selectors._base import Selector, checked
from sas_openml.selectors._parts.boosted_trees import BoostedTrees, BoostingMethod
from sas_openml.selectors._parts.scaling import FeatureScaler, regrets
from sas_openml.selectors._parts.settings import Count, Fraction, Leaves, Seed
from sas_openml.selectors._validation import Blocks

_DEFAULT = space_defaults("gbm_regression")


@dataclass(kw_only=True, eq=False, repr=False)
class BoostingSelector(BoostingMethod, Selector):
    """Predicts how much more each algorithm costs than the single best, and takes the lowest.

    Where cross-validation finds nothing to learn, that leaves the single best.
    """

    n_estimators: Count = _DEFAULT["n_estimators"]
    learning_rate: Fraction = _DEFAULT["learning_rate"]
    num_leaves: Leaves = _DEFAULT["num_leaves"]
    min_child_samples: Count = _DEFAULT["min_child_samples"]
    max_features: Fraction = _DEFAULT["max_features"]
    random_state: Seed = None

    @classmethod
    def config_space(cls) -> ConfigurationSpace:
        return load_space("gbm_regression")

    @checked
    def fit(self, X: Floats, costs: Floats, *, groups: Ints | None, time: Ints | None) -> Self:
        self.scaler_ = FeatureScaler(X, keep_gaps=True)
        features, excess = self.scaler_(X), regrets(costs)
        differences = excess - excess[:, [excess.mean(axis=0).argmin()]]
        blocks = Blocks.of(groups, time)
        folds = self._folds(blocks)
        self.models_ = [
            self._boost(features, _softened(column), SQUARED, folds) for column in differences.T
        ]
        if blocks and folds is not None:
            unseen = np.column_stack([model.unseen(features, folds) for model in self.models_])
            if blocks.gain_on_single_best(unseen, excess) <= 0:
                self.models_ = [BoostedTrees([], mean) for mean in differences.mean(axis=0)]
        return self

    @checked
    def predict_scores(self, X: Floats) -> Floats:
        features = self.scaler_(X)
        return np.column_stack([model(features) for model in self.models_])


def _softened(differences: Floats) -> Floats:
    """Shrink differences far above their mean size, on which squared loss would spend its trees."""
    size = np.abs(differences).mean() or 1.0
    softened: Floats = size * np.arcsinh(differences / size)
    return softened
