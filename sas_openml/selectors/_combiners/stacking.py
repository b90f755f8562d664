"""Stacking: a weighted mean of the learners, and boosted trees that correct it."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax

from sas_openml._core.arrays import Floats, Mask
from sas_openml._core.scenario import Rows
from sas_openml.selectors._base import Combiner, parameters
from sas_openml.selectors._blending import answers_of, best_weights, blend
from sas_openml.selectors._boosted_trees import BoostedTrees, BoostingMethod
from sas_openml.selectors._explanation import Explanation
from sas_openml.selectors._fallback import sure_gain
from sas_openml.selectors._scaling import FeatureScaler

_LEAST_CHANCE = 1e-9  # keeps the logarithm of a probability finite


@parameters("stacking")
class StackingCombiner(BoostingMethod, Combiner):
    """The best weighted mean of the learners, plus LightGBM on what that misses.

    Attributes
    ----------
    weights_ : array of shape (algorithms,)
        The weights of the mean.
    """

    fit_inputs = ("target", "predictions", "groups", "time")

    def _fit(self, rows: Rows) -> None:
        target, predictions, loss = answers_of(rows, self)
        weights = best_weights(target, predictions, loss)
        # Among independent rows, stopping early is guard enough against a useless correction.
        margin = 0.0 if rows.splitter.has_dependent_rows else None
        self.fit_correction(rows, weights, margin)

    def fit_correction(self, rows: Rows, weights: Floats, margin: float | None) -> None:
        """Learn what the blend by `weights` misses.

        Given a `margin`, keep the correction only if it has a `sure_gain` by that margin.
        """
        target, predictions, loss = answers_of(rows, self)
        self.weights_ = weights
        if loss.is_for_classes:
            labels = target
            logits = self._logits(predictions)
        else:
            missed = blend(target[:, None] - predictions, weights)
            self.unit_ = np.abs(missed).mean() or 1.0
            labels = missed / self.unit_
            logits = None
        inputs = self._inputs(rows.X, predictions)
        self.scaler_ = FeatureScaler(inputs, keep_gaps=True)
        features = self.scaler_(inputs)
        splitter = rows.splitter
        folds = self._folds(splitter)
        self.correction_ = self._boost(features, labels, loss, folds, logits=logits)

        def unseen_costs(correction: BoostedTrees) -> Floats:
            unseen = correction.unseen(features, folds, raw=True)
            return loss.costs(target, self._corrected(predictions, unseen))

        if margin is not None:
            constant = BoostedTrees([], 0 if loss.is_for_classes else loss.best_constant(labels))
            gains = unseen_costs(constant) - unseen_costs(self.correction_)
            if sure_gain(gains, splitter.units, margin) <= 0:
                self.correction_ = constant
        self.called_ = self._needed_learners(predictions)

    def combine(self, X: ArrayLike, predictions: ArrayLike) -> Floats:
        X = self._known_features(X)
        predictions = self._known_predictions(predictions, len(X))
        return self.corrected_blend(X, predictions)

    def corrected_blend(self, X: Floats, predictions: Floats) -> Floats:
        """Answer as `combine` does, for arrays that have been checked."""
        features = self.scaler_(self._inputs(X, predictions))
        return self._corrected(predictions, self.correction_(features, raw=True))

    def explain(self, X: ArrayLike) -> Explanation:
        """Name the learners that it runs and their weights, which are the same on every row."""
        repeats = (len(self._known_features(X)), 1)
        learners = np.tile(self.may_call(), repeats)
        return Explanation(learners=learners, weights=np.tile(self.weights_, repeats))

    def _inputs(self, X: Floats, predictions: Floats) -> Floats:
        """Return what the trees see: the features, the blend, and each learner's offset from it."""
        blended = blend(predictions, self.weights_)[:, None]
        offsets = predictions - blended
        return np.hstack([X, blended.reshape(len(X), -1), offsets.reshape(len(X), -1)])

    def _needed_learners(self, predictions: Floats) -> Mask:
        """Return the learners that have a weight, or on whose offset a tree splits."""
        is_needed = self.weights_ > 0
        n_offsets = predictions[0].size
        for booster in self.correction_.boosters:
            n_splits = booster.feature_importance()[-n_offsets:]
            is_needed |= n_splits.reshape(len(self.weights_), -1).any(axis=1)
        return is_needed

    def _corrected(self, predictions: Floats, correction: Floats) -> Floats:
        if predictions.ndim == 2:
            return np.asarray(blend(predictions, self.weights_) + self.unit_ * correction)
        logits = self._logits(predictions) + correction.reshape(len(predictions), -1)
        return np.asarray(softmax(logits, axis=1))

    def _logits(self, probabilities: Floats) -> Floats:
        return np.asarray(np.log(blend(probabilities, self.weights_) + _LEAST_CHANCE))
