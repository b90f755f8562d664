"""Mend over- and underconfidence, so that no selector is credited for doing it."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.loss import LOG_LOSS
from sas_openml._portfolio import prices
from sas_openml._portfolio.learner import Predictor, Sample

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
    def plain(cls, y: Floats, n_classes: int) -> Self:
        """Give every class the chance of about half a row, so that none is ruled out."""
        counts = np.bincount(y.astype(int), minlength=n_classes) + 0.5
        return cls(counts / counts.sum(), 1 / (len(y) + 1))

    def improved(self, probabilities: Floats, unseen: Sample) -> "Calibration":
        """Fit it to the `unseen` rows, if parts of them gain by what the others teach."""

        def cost(calibration: Calibration, rows: Ints) -> float:
            return float(LOG_LOSS.costs(unseen.y[rows], calibration(probabilities[rows])).mean())

        def made(logs: Floats) -> Calibration:
            return Calibration(self.frequencies, *np.exp(logs).tolist())

        def fitted(rows: Ints) -> Calibration:
            start, bounds = [np.log(max(self.share, 0.01)), 0], [(np.log(self.share), 0), (-3, 7)]
            return made(minimize(lambda logs: cost(made(logs), rows), start, bounds=bounds).x)

        if len(unseen.y) < _FEWEST_ROWS:
            return self
        rows = np.argsort(unseen.y, kind="stable")[:: -(-len(unseen.y) // _MOST_ROWS)]
        even, odd = np.arange(0, len(rows), 2), np.arange(1, len(rows), 2)
        folds = unseen.subset(rows).folds() or [(even, odd), (odd, even)]
        gain = sum(cost(self, rows[b]) - cost(fitted(rows[a]), rows[b]) for a, b in folds)
        return fitted(rows) if gain > 0 else self


@dataclass(frozen=True, eq=False)
class Calibrated:
    """Answers for all classes, although its model knows only those `present` in its rows."""

    model: Predictor | None
    present: Ints
    frequencies: Floats
    calibration: Calibration

    def predict(self, X: Floats) -> Floats:
        probabilities = np.zeros((len(X), len(self.calibration.frequencies)))
        probabilities[:, self.present] = self.model.predict(X) if self.model else self.frequencies
        totals = probabilities.sum(axis=1, keepdims=True)
        if bad := int((~(np.abs(totals - 1) < 0.01) | (probabilities < 0)).any(axis=1).sum()):
            raise ValueError(f"predicted NaN, or no probabilities, for {bad} of {len(X)} rows")
        return self.calibration(probabilities / totals)

    @property
    def row_seconds(self) -> float:
        own = prices.CELL * (300 + 40 * len(self.calibration.frequencies))
        return own + (self.model.row_seconds if self.model else 0)
