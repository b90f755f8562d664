"""An additive model of linear splines: the cheapest learner to serve."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from sas_openml._core.arrays import Floats
from sas_openml._core.loss import Objective
from sas_openml._portfolio.learner import Model, Sample
from sas_openml._portfolio.strong.base import StrongLearner
from sas_openml._portfolio.strong.inputs import Inputs
from sas_openml._portfolio.strong.ridge import Hinges, Ridge

_MOST_CELLS = 20_000_000
_REWEIGHTINGS = 3


@dataclass(frozen=True, eq=False)
class _Additive:
    hinges: Hinges
    slopes: Floats
    intercept: float

    def predict(self, X: Floats) -> Floats:
        return self.hinges(X) @ self.slopes + self.intercept


class Splines(StrongLearner):
    def fit_scaled(self, sample: Sample, **settings: Any) -> Model:
        hinges = Hinges.learn(Inputs.learn(sample, 100), sample.X, settings["knots"])
        sample = sample.at_most(_MOST_CELLS // hinges(sample.X[:1]).size)
        basis = hinges(sample.X)
        slopes, intercept, residuals = Ridge(basis).fit(sample.y)
        # Squares, each divided by its residual's size, are absolute errors.
        for _ in range(0 if sample.loss.objective is Objective.SQUARED else _REWEIGHTINGS):
            weights = 1 / np.hypot(residuals, np.median(np.abs(residuals)) + 1e-9)
            slopes, intercept, residuals = Ridge(basis, weights).fit(sample.y)
        return _Additive(hinges, slopes, intercept + sample.loss.best_constant(residuals))
