"""Mend over- and underconfidence, so that no selector is credited for doing it."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from sas_openml._core.arrays import Floats
from sas_openml._core.loss import LOG_LOSS

_FLOOR = 1e-4
_MOST_ROWS = 5000
_FEWEST_ROWS = 20


@dataclass(frozen=True, eq=False)
class Calibration:
    """Raises probabilities to a power, and mixes in a share of the classes' frequencies."""

    frequencies: Floats
    share: float
    power: float | None = None

    def __call__(self, probabilities: Floats) -> Floats:
        if self.power is not None:
            probabilities = softmax(self.power * np.log(probabilities + _FLOOR), axis=1)
        return (1 - self.share) * probabilities + self.share * self.frequencies

    @classmethod
    def learn(cls, unseen: Floats, y: Floats, everyone: Floats) -> Self:
        """Calibrate if each half of the `unseen` rows gains by what the other half teaches.

        Otherwise every class still gets the chance of about half a row, so that none is ruled out.
        """
        counts = np.bincount(everyone.astype(int), minlength=unseen.shape[1]) + 0.5
        plain = cls(counts / counts.sum(), 1 / (len(everyone) + 1))
        if len(y) < _FEWEST_ROWS:
            return plain
        rows = np.argsort(y, kind="stable")[:: -(-len(y) // _MOST_ROWS)]
        gain = 0.0
        for one, other in ((rows[::2], rows[1::2]), (rows[1::2], rows[::2])):
            fitted = plain._fitted(unseen[one], y[one])
            gain += plain._cost(unseen[other], y[other]) - fitted._cost(unseen[other], y[other])
        return plain._fitted(unseen[rows], y[rows]) if gain > 0 else plain

    def _cost(self, probabilities: Floats, y: Floats) -> float:
        return float(LOG_LOSS.costs(y, self(probabilities)).mean())

    def _fitted(self, probabilities: Floats, y: Floats) -> Self:
        def made(logs: Floats) -> Any:
            return type(self)(self.frequencies, *np.exp(logs).tolist())

        bounds = [(np.log(self.share), 0), (-3, 7)]
        start = [np.log(max(self.share, 0.01)), 0]
        found = minimize(lambda logs: made(logs)._cost(probabilities, y), start, bounds=bounds)
        best: Self = made(found.x)
        return best
