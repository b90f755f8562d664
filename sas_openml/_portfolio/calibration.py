"""Mend a classifier's over- and underconfidence, so that no selector is credited for doing it.

The power is temperature scaling (Guo et al., 2017, "On Calibration of Modern Neural Networks").
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.loss import LOG_LOSS
from sas_openml._core.splits import Splitter
from sas_openml._portfolio import prices
from sas_openml._portfolio.learner import Predictor
from sas_openml._portfolio.sample import Sample

_FLOOR = 1e-4
"""Added before the logarithm, so that a probability of 0 can still be raised."""
_MOST_ROWS = 5000
"""This many settle the two parameters, and more would only take longer."""
_FEWEST_ROWS = 20
"""Fewer cannot show whether a calibration helps."""
_FIRST_SHARE = 0.01
"""The search starts no lower, since the loss is nearly flat in the logarithm of a tiny share."""
_LOG_POWERS = (-3, 7)
"""The bounds of the power's logarithm: from a twentieth to a thousand times the confidence."""
_SUM_TOLERANCE = 0.01
"""A row's probabilities may miss a sum of 1 by this much through rounding."""


@dataclass(frozen=True, eq=False)
class Calibration:
    """Raises probabilities to a `power`, and mixes in a `share` of the classes' frequencies."""

    frequencies: Floats
    share: float
    power: float | None = None

    def __call__(self, probabilities: Floats) -> Floats:
        if self.power is not None:
            logits = np.log(probabilities + _FLOOR)
            probabilities = softmax(self.power * logits, axis=1)
        return (1 - self.share) * probabilities + self.share * self.frequencies

    @classmethod
    def plain(cls, y: Floats, n_classes: int) -> Self:
        """Give every class the chance of about half a row, so that none is ruled out."""
        counts = np.bincount(y.astype(int), minlength=n_classes) + 0.5
        return cls(frequencies=counts / counts.sum(), share=1 / (len(y) + 1))

    def improved(self, probabilities: Floats, unseen: Sample) -> "Calibration":
        """Return a calibration fitted to the `unseen` rows, or this one if that does not help.

        It helps if, over some folds of those rows, each fold gains by what the others teach.
        """
        if unseen.n_rows < _FEWEST_ROWS:
            return self
        # Steps through rows that are sorted by class keep the classes' shares.
        by_class = np.argsort(unseen.y, kind="stable")
        kept = by_class[:: math.ceil(unseen.n_rows / _MOST_ROWS)]
        unseen = unseen.take(kept)
        probabilities = probabilities[kept]
        y = unseen.y

        gain = 0.0
        for train, test in unseen.check_folds() or _alternate_rows(unseen):
            trial = self._fitted(probabilities[train], y[train])
            before = self._cost(probabilities[test], y[test])
            after = trial._cost(probabilities[test], y[test])
            gain += before - after
        return self._fitted(probabilities, y) if gain > 0 else self

    def _fitted(self, probabilities: Floats, y: Floats) -> "Calibration":
        """Return the share and the power of the least log loss. The share can only grow."""

        def of_logarithms(logarithms: Floats) -> Calibration:
            share, power = np.exp(logarithms).tolist()
            return Calibration(self.frequencies, share, power)

        def cost(logarithms: Floats) -> float:
            return of_logarithms(logarithms)._cost(probabilities, y)

        start = [np.log(max(self.share, _FIRST_SHARE)), 0]
        log_shares = (np.log(self.share), 0)
        found = minimize(cost, start, bounds=[log_shares, _LOG_POWERS])
        return of_logarithms(found.x)

    def _cost(self, probabilities: Floats, y: Floats) -> float:
        return float(LOG_LOSS.costs(y, self(probabilities)).mean())


def _alternate_rows(sample: Sample) -> list[tuple[Ints, Ints]]:
    """Return two folds, the even and the odd rows. Rows sorted by class give each half of all."""
    parity = np.arange(sample.n_rows) % 2
    return Splitter(sample.n_rows, groups=parity).folds(2, sample.seed)


@dataclass(frozen=True, eq=False)
class Calibrated:
    """A classifier that answers for all classes, though its model knows only those `present`."""

    model: Predictor | None
    """None if its rows held nothing to learn. It then answers with the `frequencies`."""
    present: Ints
    frequencies: Floats
    """Of the present classes, in its rows."""
    calibration: Calibration

    @classmethod
    def unchanged(cls, model: Predictor | None, y: Floats, n_classes: int) -> Self:
        """Wrap a model of the classes in `y`, with a calibration that changes nothing yet."""
        present, counts = np.unique(y, return_counts=True)
        no_change = Calibration(np.zeros(n_classes), share=0)
        return cls(model, present.astype(int), counts / counts.sum(), no_change)

    def predict(self, X: Floats) -> Floats:
        probabilities = np.zeros((len(X), self._n_classes))
        probabilities[:, self.present] = self.model.predict(X) if self.model else self.frequencies
        totals = probabilities.sum(axis=1, keepdims=True)
        sums_to_one = np.abs(totals[:, 0] - 1) < _SUM_TOLERANCE  # and so is no NaN
        has_negative = (probabilities < 0).any(axis=1)
        n_bad = np.count_nonzero(~sums_to_one | has_negative)
        if n_bad:
            raise ValueError(f"predicted NaN, or no probabilities, for {n_bad} of {len(X)} rows")
        return self.calibration(probabilities / totals)

    @property
    def row_seconds(self) -> float:
        calibrating = prices.CELL * (300 + 40 * self._n_classes)
        return calibrating + (self.model.row_seconds if self.model else 0)

    @property
    def _n_classes(self) -> int:
        return len(self.calibration.frequencies)
