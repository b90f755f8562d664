"""What the head learns about each training row, and how a neighbour's costs are read for a query.

A ballot is one way to read them:

- `observed`: the neighbour's own costs.
- `adjusted`: moved by the difference that the head expects between the query and the neighbour.
- `denoised`: adjusted, and averaged over both signs of the part of the target that no model
  explains. That part is luck, which does not carry over to the query.
"""

from typing import ClassVar

import numpy as np
from scipy.optimize import nnls

from sas_openml._core.arrays import Floats, Ints
from sas_openml.selectors._scaling import regrets

_BLEND_ROWS = 20_000
_BLEND_ROUNDS = 8
_ADJUSTMENT = 0.8


class Costs:
    """Any costs. The head predicts each algorithm's regret."""

    ballots: ClassVar[tuple[str, ...]] = ("observed", "adjusted")

    def __init__(self, costs: Floats) -> None:
        self.regrets = regrets(costs).astype(np.float32)
        self.labels = self.regrets - self.regrets.mean(axis=0)
        self.label_weights = np.full(costs.shape[1], 3 / costs.shape[1])
        self.profiles = self.regrets - self.regrets.mean(axis=1, keepdims=True)

    def read(self, voters: Ints, at_voters: Floats, at_queries: Floats) -> list[Floats]:
        """Return pairs x algorithms costs for each ballot, given the head at both of each pair."""
        observed = self.regrets[voters]
        return [observed, observed + _ADJUSTMENT * (at_queries - at_voters)]


class SignedErrors:
    """Absolute errors of a regression, whose signs say far more than the costs alone.

    A learner's error is its offset from a blend of all learners, which holds no noise from the
    target, less the blend's residual. The head predicts both, and the target itself.
    """

    ballots: ClassVar[tuple[str, ...]] = ("observed", "adjusted", "denoised")

    def __init__(self, target: Floats, predictions: Floats) -> None:
        errors = predictions - target[:, None]
        unit = np.abs(errors).mean(axis=0).min()
        self.errors = (errors / unit).astype(np.float32)
        costs = np.abs(self.errors)
        self.regrets = costs - costs.min(axis=1, keepdims=True)
        self.residual = -(self.errors @ blend_weights(self.errors)).astype(np.float32)
        offsets = self.errors + self.residual[:, None]
        self.spread = np.maximum(np.abs(offsets).mean(axis=0), 0.5)
        centred = target - np.median(target)
        self.labels = np.column_stack(
            [
                offsets / self.spread,
                self.residual,
                centred / (np.abs(centred).mean() or 1.0),
                np.log(np.abs(self.residual) + 0.1),
            ]
        ).astype(np.float32)
        self.label_weights = np.r_[np.full(len(self.spread), 3 / len(self.spread)), 1, 1, 0.3]
        signed = np.column_stack([offsets / self.spread, 2 * self.residual])
        self.profiles = np.sign(signed) * np.log1p(np.abs(signed))

    def read(self, voters: Ints, at_voters: Floats, at_queries: Floats) -> list[Floats]:
        """Return pairs x algorithms costs for each ballot, given the head at both of each pair."""
        count = len(self.spread)
        errors, change = self.errors[voters], _ADJUSTMENT * (at_queries - at_voters)
        adjusted = errors + change[:, :count] * self.spread - change[:, count, None]
        luck = (self.residual[voters] - _ADJUSTMENT * at_voters[:, count])[:, None]
        return [np.abs(errors), np.abs(adjusted), np.maximum(np.abs(adjusted + luck), np.abs(luck))]


Outcomes = Costs | SignedErrors


def describe_outcomes(costs: Floats, target: Floats | None, predictions: Floats | None) -> Outcomes:
    """Use the errors' signs only if the costs are those errors: costs alone say what is best."""
    if target is None or predictions is None or costs.mean(axis=0).min() <= 0:
        return Costs(costs)
    mismatch = np.abs(np.abs(predictions - target[:, None]) - costs).mean(axis=0)
    if (mismatch > 1e-3 * costs.mean(axis=0)).any():
        return Costs(costs)
    return SignedErrors(target, predictions)


def blend_weights(errors: Floats) -> Floats:
    """Return the convex weights of least absolute error, by reweighted least squares."""
    sample = errors[:: -(-len(errors) // _BLEND_ROWS)].astype(np.float64)
    scale = np.ones((len(sample), 1))
    for _ in range(_BLEND_ROUNDS):
        # The last equation asks for weights that sum to one.
        system = np.vstack([sample * scale, np.ones(sample.shape[1])])
        weights: Floats = nnls(system, np.r_[np.zeros(len(sample)), 1.0])[0]
        weights /= weights.sum()
        scale = np.maximum(np.abs(sample @ weights), 0.1)[:, None] ** -0.5
    return weights
