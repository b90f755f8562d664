"""Weighted ridge regression that chooses its own penalty, and gives honest residuals.

One eigendecomposition serves every penalty and every target. A row's residual had it been left out
is its plain residual over 1 minus its leverage, so no row needs a fit of its own (Hastie,
Tibshirani and Friedman, "The Elements of Statistical Learning", sections 3.4.1 and 7.10.1).
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sas_openml._core.arrays import Floats, Ints

_PENALTIES = np.logspace(-4, 3, 15)
"""From next to none, for a target without noise, to one as heavy as a thousand rows."""


@dataclass(frozen=True)
class RidgeFit:
    """A linear model of one target."""

    slopes: Floats
    intercept: float
    residuals: Floats
    """Each row's residual had it been left out: with its fold if it has one, and else alone."""


class Ridge:
    """Chooses its penalty on what it leaves out: the `folds`, or without any, each single row."""

    def __init__(
        self, basis: Floats, folds: Sequence[tuple[Ints, Ints]] = (), weights: Floats | None = None
    ) -> None:
        self._basis = basis
        self._weights = np.ones(len(basis)) if weights is None else weights / weights.mean()
        # Weighted least squares are plain ones on rows that are multiplied by these.
        self._roots = np.sqrt(self._weights)
        self._centre = np.average(basis, axis=0, weights=self._weights)
        centred = (basis - self._centre) * self._roots[:, None]
        variances, self._axes = np.linalg.eigh(centred.T @ centred)
        self._scores = centred @ self._axes
        self._shrinkage = 1 / (variances.clip(0)[:, None] + _PENALTIES)  # axes x penalties
        by_intercept = self._weights[:, None] / len(basis)
        self._leverage = self._scores**2 @ self._shrinkage + by_intercept  # rows x penalties

        self._folds = folds
        self._fold_ridges = [Ridge(basis[train], (), self._weights[train]) for train, _ in folds]
        tests = [test for _, test in folds]
        self.tested = np.concatenate(tests) if tests else np.arange(len(basis))
        """The rows whose residuals count. Folds in order of time never test the earliest."""

    def fit(self, target: Floats) -> RidgeFit:
        """Fit the target under the penalty whose left-out residuals have the least squares."""
        mean, axis_slopes = self._solved(target)
        weighted_target = (target - mean) * self._roots
        residuals = weighted_target[:, None] - self._scores @ axis_slopes  # rows x penalties
        residuals /= (1 - self._leverage).clip(1e-9)
        for (train, test), ridge in zip(self._folds, self._fold_ridges, strict=True):
            predictions = ridge._predictions(target[train], self._basis[test])
            residuals[test] = (target[test, None] - predictions) * self._roots[test, None]
        best = np.square(residuals[self.tested]).sum(axis=0).argmin()
        slopes = self._axes @ axis_slopes[:, best]
        intercept = float(mean - self._centre @ slopes)
        return RidgeFit(slopes, intercept, residuals[:, best] / self._roots)

    def _solved(self, target: Floats) -> tuple[float, Floats]:
        """Return the target's mean, and for each penalty the slopes along the principal axes."""
        mean = float(np.average(target, weights=self._weights))
        weighted_target = (target - mean) * self._roots
        return mean, (weighted_target @ self._scores)[:, None] * self._shrinkage

    def _predictions(self, target: Floats, new_basis: Floats) -> Floats:
        """Fit the target, and return each penalty's predictions for new rows."""
        mean, axis_slopes = self._solved(target)
        slopes = self._axes @ axis_slopes
        return np.asarray(mean + (new_basis - self._centre) @ slopes)
