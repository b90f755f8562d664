"""A Gaussian process with a length scale for each input, on a bounded number of centres.

The centres are random training rows, and an answer is a weighted sum of kernels around them. That
is the "subset of regressors" of Rasmussen and Williams, 2006, "Gaussian Processes for Machine
Learning", section 8.3.1. For classes, a forest sets the length scales, and a logistic regression
the weights.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import cho_solve, cholesky, solve_triangular

from sas_openml._core.arrays import Floats
from sas_openml._portfolio import prices
from sas_openml._portfolio.learner import Mean, Predictor, Refitted
from sas_openml._portfolio.protocols import Parts
from sas_openml._portfolio.sample import Sample
from sas_openml._portfolio.strong.base import StrongLearner
from sas_openml._portfolio.strong.inputs import Basis, NumericInputs
from sas_openml._portfolio.strong.kernel_search import KernelShape, most_likely_shape
from sas_openml._portfolio.strong.logistic import fit_logistic, refit_logistic
from sas_openml._portfolio.strong.matern import kernel
from sas_openml._portfolio.strong.weighted_inputs import WeightedInputs

_MOST_ROWS = 30_000
"""A fit holds a kernel value for each row and centre, which at this size is 240 MB by default."""
_RESIDUAL_ROWS = 1000
"""This many left-out residuals settle the one number that is taken from them."""

# The inner folds only have to show where it errs, so they get less than the model that answers.
_INNER_SEARCH_SHARE = 0.43
_INNER_CENTRES_SHARE = 0.5

# For classes.
_VARIANCES = (0.3, 3, 30, 300)
"""The penalties that are tried, from tight to loose."""
_EMPHASIS = 0.25
"""The power of the forest's importances. It is low, since no search can mend a wrong stretch."""
_USUAL_DISTANCE = 2
"""How far apart two rows usually lie, which leaves them a kernel value of about 0.6."""


@dataclass(frozen=True, eq=False)
class _Posterior:
    """The posterior mean for numbers, with an `offset` that suits the loss."""

    inputs: Basis
    stretch: Floats
    centres: Floats
    weights: Floats
    offset: float

    def predict(self, X: Floats) -> Floats:
        points = self.inputs(X) * self.stretch
        return kernel(points, self.centres) @ self.weights + self.offset

    @property
    def row_seconds(self) -> float:
        return self.inputs.row_seconds + prices.of_kernel(self.centres)


@dataclass(frozen=True, eq=False)
class _Kernel:
    """A basis on which a unit Gaussian prior is a Gaussian process through the centres.

    These are Nyström's features (Williams and Seeger, 2001).
    """

    points: WeightedInputs
    centres: Floats
    whitening: Floats

    def __call__(self, X: Floats) -> Floats:
        return kernel(self.points(X), self.centres) @ self.whitening

    @property
    def row_seconds(self) -> float:
        whitening = prices.MULTIPLY * self.whitening.size
        return self.points.row_seconds + prices.of_kernel(self.centres) + whitening


class GaussianProcess(StrongLearner):
    """A sparse Gaussian process."""

    name = "gaussian_process"
    keeps_rows = True

    def fit_scaled(self, sample: Sample) -> Predictor:
        n_centres = self.settings["centres"]
        if self.has_classes:
            points = WeightedInputs.learn(sample, _EMPHASIS)
            return fit_logistic(sample, _kernel_basis(sample, points, n_centres), _VARIANCES)
        inputs = NumericInputs.learn(sample)
        shape = most_likely_shape(sample, inputs, self.settings["search_rows"])
        return _posterior(sample, shape, n_centres)

    def refit_scaled(self, sample: Sample, parts: Parts) -> Refitted:
        if self.has_classes:
            return self._refit_classes(sample, parts)
        return self._refit_numbers(sample, parts)

    def _refit_classes(self, sample: Sample, parts: Parts) -> Refitted:
        n_centres = self.settings["centres"]
        by_fold, pooled = WeightedInputs.learn_for_refit(sample, parts, _EMPHASIS)
        bases = [
            _kernel_basis(seen, points, n_centres)
            for seen, points in zip(sample.seen_in(parts), by_fold, strict=True)
        ]
        bases.append(_kernel_basis(sample, pooled, n_centres))
        return refit_logistic(sample, parts, bases, _VARIANCES)

    def _refit_numbers(self, sample: Sample, parts: Parts) -> Refitted:
        inputs = NumericInputs.learn(sample)
        inner_search_rows = math.ceil(_INNER_SEARCH_SHARE * self.settings["search_rows"])
        inner_centres = math.ceil(_INNER_CENTRES_SHARE * self.settings["centres"])
        folds = sample.seen_in(parts)
        shapes = [most_likely_shape(seen, inputs, inner_search_rows) for seen in folds]
        inner = [
            _posterior(seen, shape, inner_centres)
            for seen, shape in zip(folds, shapes, strict=True)
        ]

        # With many inputs, a search from the usual start would not arrive in the steps it has.
        start = np.mean([shape.logs for shape in shapes], axis=0)
        final_shape = most_likely_shape(sample, inputs, self.settings["search_rows"], start)
        final = _posterior(sample, final_shape, self.settings["centres"])
        if folds[0].n_rows > inner_centres:
            return Refitted(inner, final)
        # On few rows one search overfits, and the inner models, which are exact there, steady it.
        mean_of_inner = Mean(tuple(inner))
        return Refitted(inner, Mean((final, mean_of_inner)))


def _kernel_basis(sample: Sample, points: WeightedInputs, n_centres: int) -> _Kernel:
    points = replace(points, stretch=_USUAL_DISTANCE * points.stretch)
    centres = np.unique(points(sample.at_most(n_centres).X), axis=0)
    identity = np.eye(len(centres))
    jitter = 1e-6 * identity  # without it, centres that nearly coincide have no factorisation
    factor = np.linalg.cholesky(kernel(centres, centres) + jitter)
    whitening = solve_triangular(factor, identity, lower=True).T
    return _Kernel(points, centres, whitening)


def _posterior(sample: Sample, shape: KernelShape, n_centres: int) -> _Posterior:
    sample = sample.at_most(_MOST_ROWS)
    mean = sample.y.mean()
    y = sample.y - mean
    points = shape.inputs(sample.X) * shape.stretch
    drawn = shape.inputs(sample.at_most(n_centres).X) * shape.stretch
    centres = np.unique(drawn, axis=0)
    # It grows with the rows, as the rounding errors that it must outweigh do.
    jitter = 1e-11 * len(points) * np.eye(len(centres))
    penalty = shape.noise * (kernel(centres, centres) + jitter) + jitter
    basis = kernel(points, centres)
    fit = _PenalisedFit(basis, y, penalty)

    by_fold = []
    for train, test in sample.check_folds():
        weights = _PenalisedFit(basis[train], y[train], penalty).weights
        by_fold.append(y[test] - basis[test] @ weights)
    residuals = np.concatenate(by_fold) if by_fold else fit.left_out_residuals()
    # The posterior is a mean, and the residuals tell how far the loss's quantile lies from that.
    offset = mean + sample.loss.best_constant(residuals)
    return _Posterior(shape.inputs, shape.stretch, centres, fit.weights, float(offset))


class _PenalisedFit:
    """The `weights` w that minimise |y - basis w|**2 + w' penalty w."""

    def __init__(self, basis: Floats, y: Floats, penalty: Floats) -> None:
        self._basis = basis
        self._y = y
        system = basis.T @ basis + penalty
        # LAPACK works in place on columns, and a symmetric matrix is its own transpose.
        self._factor = cholesky(system.T, lower=True, overwrite_a=True, check_finite=False)
        self.weights: Floats = cho_solve((self._factor, True), y @ basis, check_finite=False)

    def left_out_residuals(self) -> Floats:
        """Return some rows' residuals had each been left out, by the formula that `ridge` gives."""
        stride = math.ceil(len(self._y) / _RESIDUAL_ROWS)
        basis = self._basis[::stride]
        residuals = self._y[::stride] - basis @ self.weights
        whitened = solve_triangular(self._factor, basis.T, lower=True, check_finite=False)
        leverage = np.square(whitened).sum(axis=0)
        return np.asarray(residuals / (1 - leverage).clip(1e-6))
