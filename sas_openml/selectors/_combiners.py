"""Methods that blend the learners' predictions."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import nnls

from sas_openml._config.spaces import space_defaults
from sas_openml._core.arrays import Floats
from sas_openml._core.errors import InputError
from sas_openml.selectors._base import Combiner
from sas_openml.selectors._boosted_trees import BoostingMethod
from sas_openml.selectors._scaling import FeatureScaler
from sas_openml.selectors._settings import Count, Fraction, Leaves, Seed

_GREEDY = space_defaults("greedy_ensemble")
_STACKING = space_defaults("stacking")
_REWEIGHTINGS = 15


class AverageCombiner(Combiner):
    """The plain mean of the predictions."""

    def _fit(
        self, X: Floats, costs: Floats, target: Floats | None, predictions: Floats | None
    ) -> None:
        pass

    def _combine(self, X: Floats, predictions: Floats) -> Floats:
        mean: Floats = predictions.mean(axis=1)
        return mean


@dataclass(kw_only=True, eq=False, repr=False)
class GreedyEnsembleCombiner(Combiner):
    """Caruana's ensemble selection: keep adding the learner that lowers the training MAE most."""

    size: Count = _GREEDY["size"]

    def _fit(
        self, X: Floats, costs: Floats, target: Floats | None, predictions: Floats | None
    ) -> None:
        residuals = _residuals(self, target, predictions).T.copy()
        counts, total, lowest = np.zeros(len(residuals)), np.zeros(len(X)), np.inf
        for members in range(1, self.size + 1):
            errors = np.array([np.abs(total + one).mean() for one in residuals]) / members
            counts[errors.argmin()] += 1
            total += residuals[errors.argmin()]
            if errors.min() < lowest:
                lowest, self.weights_ = errors.min(), counts / members

    def _combine(self, X: Floats, predictions: Floats) -> Floats:
        return _blend(predictions, self.weights_)


@dataclass(kw_only=True, eq=False, repr=False)
class StackingCombiner(BoostingMethod, Combiner):
    """The best weighted mean of the learners, plus LightGBM with L1 loss on what that misses."""

    n_estimators: Count = _STACKING["n_estimators"]
    learning_rate: Fraction = _STACKING["learning_rate"]
    num_leaves: Leaves = _STACKING["num_leaves"]
    min_child_samples: Count = _STACKING["min_child_samples"]
    max_features: Fraction = _STACKING["max_features"]
    random_state: Seed = None

    def _fit(
        self, X: Floats, costs: Floats, target: Floats | None, predictions: Floats | None
    ) -> None:
        residuals = _residuals(self, target, predictions)
        assert predictions is not None
        self.weights_ = _lowest_mae_weights(residuals)
        missed = _blend(residuals, self.weights_)
        self.unit_ = np.abs(missed).mean() or 1.0
        inputs = self._inputs(X, predictions)
        self.scaler_ = FeatureScaler(inputs, keep_gaps=True)
        self.correction_ = self._boost(self.scaler_(inputs), missed / self.unit_, "l1")

    def _combine(self, X: Floats, predictions: Floats) -> Floats:
        correction = self.correction_(self.scaler_(self._inputs(X, predictions)))
        combined: Floats = _blend(predictions, self.weights_) + self.unit_ * correction
        return combined

    def _inputs(self, X: Floats, predictions: Floats) -> Floats:
        blend = _blend(predictions, self.weights_)[:, None]
        return np.hstack([X, blend, predictions - blend])


def _residuals(method: Combiner, target: Floats | None, predictions: Floats | None) -> Floats:
    if target is None or predictions is None:
        raise InputError(
            f"{type(method).__name__} blends predictions, so it needs "
            "fit(..., target=..., predictions=...). For costs alone, use a selector."
        )
    return target[:, None] - predictions


def _blend(columns: Floats, weights: Floats) -> Floats:
    blend: Floats = (columns * weights).sum(axis=1)
    return blend


def _lowest_mae_weights(residuals: Floats) -> Floats:
    """Return non-negative weights that sum to 1, by iteratively reweighted least squares."""
    sizes = np.abs(residuals).mean(axis=0)
    weights: Floats = np.eye(len(sizes))[sizes.argmin()]
    if sizes.min() == 0:
        return weights
    scaled = residuals / sizes.min()
    wanted = np.append(np.zeros(len(scaled)), 1.0)
    emphasis = np.ones(len(scaled))
    for _ in range(_REWEIGHTINGS):
        # The last equation asks for a sum of 1; whatever it falls short is a common factor.
        system = np.vstack([scaled * np.sqrt(emphasis / len(scaled))[:, None], np.ones(len(sizes))])
        weights = nnls(system, wanted, maxiter=100 * len(sizes))[0]
        weights /= weights.sum()
        emphasis = 1 / np.maximum(np.abs(scaled @ weights), 0.01)
    return weights
