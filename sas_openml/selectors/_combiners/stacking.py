"""A blend of the learners, corrected by gradient boosting."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from ConfigSpace import ConfigurationSpace

from sas_openml._config.spaces import load_space, space_defaults
from sas_openml._core.arrays import Floats
from sas_openml._core.loss import Loss
from sas_openml.selectors._base import Combiner, checked
from sas_openml.selectors._parts.blend import blend, blend_weights, needed
from sas_openml.selectors._parts.boosted_trees import BoostingMethod
from sas_openml.selectors._parts.scaling import FeatureScaler
from sas_openml.selectors._parts.settings import Count, Fraction, Leaves, Seed

_DEFAULT = space_defaults("stacking")


@dataclass(kw_only=True, eq=False, repr=False)
class StackingCombiner(BoostingMethod, Combiner):
    """The best weighted mean of the learners, plus LightGBM on what that misses."""

    n_estimators: Count = _DEFAULT["n_estimators"]
    learning_rate: Fraction = _DEFAULT["learning_rate"]
    num_leaves: Leaves = _DEFAULT["num_leaves"]
    min_child_samples: Count = _DEFAULT["min_child_samples"]
    max_features: Fraction = _DEFAULT["max_features"]
    random_state: Seed = None

    @classmethod
    def config_space(cls) -> ConfigurationSpace:
        return load_space("stacking")

    @checked
    def fit(
        self, X: Floats, costs: Floats, *, target: Floats, predictions: Floats, loss: Loss
    ) -> Self:
        residuals = needed(self, target)[:, None] - needed(self, predictions)
        self.weights_ = blend_weights(residuals, loss)
        missed = blend(residuals, self.weights_)
        self.unit_ = np.abs(missed).mean() or 1.0
        inputs = self._inputs(X, predictions)
        self.scaler_ = FeatureScaler(inputs, keep_gaps=True)
        self.correction_ = self._boost(self.scaler_(inputs), missed / self.unit_, loss)
        self.called_ = self.weights_ > 0
        for booster in self.correction_.boosters:
            self.called_ |= booster.feature_importance()[-len(self.weights_) :] > 0
        return self

    @checked
    def combine(self, X: Floats, predictions: Floats) -> Floats:
        correction = self.correction_(self.scaler_(self._inputs(X, predictions)))
        combined: Floats = blend(predictions, self.weights_) + self.unit_ * correction
        return combined

    def _inputs(self, X: Floats, predictions: Floats) -> Floats:
        blended = blend(predictions, self.weights_)[:, None]
        return np.hstack([X, blended, predictions - blended])
