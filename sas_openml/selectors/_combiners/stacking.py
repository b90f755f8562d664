"""A blend of the learners, corrected by gradient boosting."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from ConfigSpace import ConfigurationSpace
from scipy.special import softmax

from sas_openml._config.spaces import load_space, space_defaults
from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.loss import Loss
from sas_openml.selectors._base import Combiner, checked
from sas_openml.selectors._parts.blend import (
    blend,
    blend_weights,
    mixture_weights,
    needed,
    true_chances,
)
from sas_openml.selectors._parts.boosted_trees import BoostedTrees, BoostingMethod
from sas_openml.selectors._parts.scaling import FeatureScaler
from sas_openml.selectors._parts.settings import Count, Fraction, Leaves, Seed
from sas_openml.selectors._validation import Blocks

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
        self,
        X: Floats,
        costs: Floats,
        *,
        target: Floats,
        predictions: Floats,
        loss: Loss,
        groups: Ints | None,
        time: Ints | None,
    ) -> Self:
        target, predictions = needed(self, target), needed(self, predictions)
        if loss.is_for_classes:
            self.weights_ = mixture_weights(true_chances(target, predictions))
            labels, logits = target, self._logits(predictions)
        else:
            residuals = target[:, None] - predictions
            self.weights_ = blend_weights(residuals, loss)
            missed = blend(residuals, self.weights_)
            self.unit_ = np.abs(missed).mean() or 1.0
            labels, logits = missed / self.unit_, None
        inputs = self._inputs(X, predictions)
        self.scaler_ = FeatureScaler(inputs, keep_gaps=True)
        features, blocks = self.scaler_(inputs), Blocks.of(groups, time)
        folds = self._folds(blocks)
        self.correction_ = self._boost(features, labels, loss, folds, logits=logits)
        if blocks and folds is not None:
            constant = BoostedTrees([], 0 if loss.is_for_classes else loss.best_constant(labels))
            plain, corrected = (
                loss.costs(
                    target, self._corrected(predictions, trees.unseen(features, folds, True))
                )
                for trees in (constant, self.correction_)
            )
            if blocks.sure_gain(plain - corrected) <= 0:
                self.correction_ = constant
        self.called_ = self.weights_ > 0
        for booster in self.correction_.boosters:
            uses = booster.feature_importance()[-predictions[0].size :]
            self.called_ |= uses.reshape(len(self.weights_), -1).any(axis=1)
        return self

    @checked
    def combine(self, X: Floats, predictions: Floats) -> Floats:
        correction = self.correction_(self.scaler_(self._inputs(X, predictions)), raw=True)
        return self._corrected(predictions, correction)

    def _corrected(self, predictions: Floats, correction: Floats) -> Floats:
        if predictions.ndim == 3:
            return np.asarray(
                softmax(self._logits(predictions) + correction.reshape(len(predictions), -1), 1)
            )
        combined: Floats = blend(predictions, self.weights_) + self.unit_ * correction
        return combined

    def _logits(self, probabilities: Floats) -> Floats:
        return np.asarray(np.log(blend(probabilities, self.weights_) + 1e-9))

    def _inputs(self, X: Floats, predictions: Floats) -> Floats:
        blended = blend(predictions, self.weights_)[:, None]
        return np.hstack(
            [X, *(part.reshape(len(X), -1) for part in (blended, predictions - blended))]
        )
