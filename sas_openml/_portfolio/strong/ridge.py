"""Ridge regression that chooses its penalty, and knows its error on rows left out."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from sas_openml._core.arrays import Floats
from sas_openml._portfolio.strong.inputs import Inputs

_PENALTIES = np.logspace(-4, 3, 15)
_MOST_COLUMNS = 600


@dataclass(frozen=True, eq=False)
class Hinges:
    """A basis of linear splines: the inputs, and each number's excess over each of its knots."""

    inputs: Inputs
    knots: Floats
    """Shape (knots, numbers)."""

    @classmethod
    def learn(cls, inputs: Inputs, X: Floats, knots: int) -> Self:
        count = len(inputs.numbers)
        knots = min(knots, _MOST_COLUMNS // max(count, 1))
        shares = np.arange(1, knots + 1) / (knots + 1)
        return cls(inputs, np.quantile(inputs(X), shares, axis=0)[:, :count])

    def __call__(self, X: Floats) -> Floats:
        plain = self.inputs(X)
        excess = np.maximum(plain[:, None, : self.knots.shape[1]] - self.knots, 0)
        return np.concatenate([plain, excess.reshape(len(X), -1)], axis=1)


class Ridge:
    def __init__(self, basis: Floats, weights: Floats | None = None) -> None:
        self._weights = np.ones(len(basis)) if weights is None else weights / weights.mean()
        self._centre = np.average(basis, axis=0, weights=self._weights)
        centred = (basis - self._centre) * np.sqrt(self._weights)[:, None]
        variances, self._axes = np.linalg.eigh(centred.T @ centred)
        self._scores = centred @ self._axes
        self._shrinkage = 1 / (variances.clip(0)[:, None] + _PENALTIES)
        self._leverage = self._scores**2 @ self._shrinkage + self._weights[:, None] / len(basis)

    def fit(self, target: Floats) -> tuple[Floats, float, Floats]:
        """Return the slopes, the intercept, and each row's residual had it been left out."""
        mean, root = np.average(target, weights=self._weights), np.sqrt(self._weights)
        centred = (target - mean) * root
        slopes = (centred @ self._scores)[:, None] * self._shrinkage
        residuals = (centred[:, None] - self._scores @ slopes) / (1 - self._leverage).clip(1e-9)
        best = np.square(residuals).sum(axis=0).argmin()
        chosen = self._axes @ slopes[:, best]
        return chosen, float(mean - self._centre @ chosen), residuals[:, best] / root
