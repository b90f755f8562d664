"""An additive model of linear splines: the cheapest learner to serve."""

from dataclasses import dataclass

import numpy as np

from sas_openml._core.arrays import Floats
from sas_openml._core.loss import Objective
from sas_openml._portfolio.learner import Predictor, Refitted
from sas_openml._portfolio.protocols import Parts
from sas_openml._portfolio.sample import Sample
from sas_openml._portfolio.strong.base import StrongLearner
from sas_openml._portfolio.strong.inputs import Hinges
from sas_openml._portfolio.strong.logistic import fit_logistic, refit_logistic
from sas_openml._portfolio.strong.weighted_ridge import Ridge

_MOST_LABELS = 100
"""A linear model can afford a column for many labels, since the penalty shrinks the rare ones."""
_MOST_CELLS = 20_000_000
"""Rows are drawn so that the basis stays within this, which is 160 MB."""
_REWEIGHTINGS = 3
"""Each costs a whole fit, and the first ones move the model most."""
_VARIANCES = (0.01, 0.1, 1, 10)
"""The penalties that are tried for classes, from tight to loose."""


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


class Splines(StrongLearner):
    """An additive model of linear splines."""

    name = "splines"

    def fit_scaled(self, sample: Sample) -> Predictor:
        hinges = self._hinges(sample)
        if self.has_classes:
            return fit_logistic(sample, hinges, _VARIANCES)
        return _fit_additive(sample.at_most(_MOST_CELLS // hinges.n_columns), hinges)

    def refit_scaled(self, sample: Sample, parts: Parts) -> Refitted:
        if not self.has_classes:
            return super().refit_scaled(sample, parts)
        # The knots follow from the features alone, so all models may share them.
        bases = [self._hinges(sample)] * (len(parts) + 1)
        return refit_logistic(sample, parts, bases, _VARIANCES)

    def _hinges(self, sample: Sample) -> Hinges:
        return Hinges.learn(sample, _MOST_LABELS, self.settings["knots"])


def _fit_additive(sample: Sample, hinges: Hinges) -> _Additive:
    """Fit squared error, or absolute error by iteratively reweighted least squares."""
    basis = hinges(sample.X)
    folds = sample.check_folds()
    ridge = Ridge(basis, folds)
    fit = ridge.fit(sample.y)
    if sample.loss.objective is not Objective.SQUARED:
        for _ in range(_REWEIGHTINGS):
            # Squares, each divided by its residual's size, are absolute errors. No size counts as
            # less than the usual one, or a row that is met exactly would outweigh all others.
            usual_size = np.median(np.abs(fit.residuals)) + 1e-9
            weights = 1 / np.hypot(fit.residuals, usual_size)
            fit = Ridge(basis, folds, weights).fit(sample.y)
    # The left-out residuals tell how far the loss's own quantile lies from the fit.
    shift = sample.loss.best_constant(fit.residuals[ridge.tested])
    return _Additive(hinges, fit.slopes, fit.intercept + shift)
