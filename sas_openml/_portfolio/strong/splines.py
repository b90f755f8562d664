"""An additive model of linear splines: the cheapest learner to serve."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from sas_openml._core.arrays import Floats
from sas_openml._core.loss import Objective
from sas_openml._portfolio.learner import Parts, Predictor, Refitted, Sample
from sas_openml._portfolio.strong.base import StrongLearner
from sas_openml._portfolio.strong.linear import Hinges, Ridge, logistic, logistic_refit

_MOST_CELLS = 20_000_000
_REWEIGHTINGS = 3
_VARIANCES = (0.01, 0.1, 1, 10)


@dataclass(frozen=True, eq=False)
class _Additive:
    hinges: Hinges
    slopes: Floats
    intercept: float

    def predict(self, X: Floats) -> Floats:
        return self.hinges(X) @ self.slopes + self.intercept

    @property
    def row_seconds(self) -> float:
        return self.hinges.row_seconds


class Splines(StrongLearner, name="splines"):
    """An additive model of linear splines."""

    def fit_scaled(self, sample: Sample, **settings: Any) -> Predictor:
        hinges = Hinges.learn(sample, 100, settings["knots"])
        if self.has_classes:
            return logistic(sample, hinges, _VARIANCES)
        sample = sample.at_most(_MOST_CELLS // hinges(sample.X[:1]).size)
        basis, folds, weights = hinges(sample.X), sample.folds(), None
        for _ in range(1 if sample.loss.objective is Objective.SQUARED else 1 + _REWEIGHTINGS):
            ridge = Ridge(basis, folds, weights)
            slopes, intercept, residuals = ridge.fit(sample.y)
            # Squares, each divided by its residual's size, are absolute errors.
            weights = 1 / np.hypot(residuals, np.median(np.abs(residuals)) + 1e-9)
        shift = sample.loss.best_constant(residuals[ridge.tested])
        return _Additive(hinges, slopes, intercept + shift)

    def refit_scaled(self, sample: Sample, parts: Parts, **settings: Any) -> Refitted:
        if not self.has_classes:
            return super().refit_scaled(sample, parts, **settings)
        hinges = Hinges.learn(sample, 100, settings["knots"])
        return logistic_refit(sample, parts, [hinges] * (len(parts) + 1), _VARIANCES)
