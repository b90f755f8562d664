"""What the head learns about each training row, and how a neighbour's costs are read for a query.

A ballot is one way to read them:

- `observed`: the neighbour's own costs.
- `adjusted`: moved by the difference that the head expects between the query and the neighbour.
"""

import numpy as np

from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.loss import ABSOLUTE, Loss, Objective
from sas_openml.selectors._blending import blend, blend_weights, mixture_weights, true_chances
from sas_openml.selectors._scaling import regret_unit, regrets, thinned

EMBEDDING_SIZE = 8  # A network's first outputs; the rest are its head.
_BLEND_ROWS = 20_000
_ADJUSTMENT = 0.8


class CostOutcomes:
    """Any costs. The head predicts each algorithm's regret."""

    def __init__(self, costs: Floats) -> None:
        self.regrets, self.unit = regrets(costs).astype(np.float32), regret_unit(costs)
        self.labels = self.regrets - self.regrets.mean(axis=0)
        self.label_weights = np.full(costs.shape[1], 3 / costs.shape[1])
        self.profiles = self.regrets - self.regrets.mean(axis=1, keepdims=True)

    def read(self, voters: Ints, at_voters: Floats, at_queries: Floats) -> list[Floats]:
        """Return pairs x algorithms costs for each ballot, given the head at both of each pair."""
        observed = self.regrets[voters]
        return [observed, observed + _ADJUSTMENT * (at_queries - at_voters)]


class ClassOutcomes(CostOutcomes):
    """The costs of classifiers. Which class a doubtful row turns out to have is mostly luck.

    So half of each cost is what it would be on average, were a blend of all the classifiers right.
    """

    def __init__(self, costs: Floats, target: Floats, probabilities: Floats, loss: Loss) -> None:
        belief = blend(probabilities, mixture_weights(true_chances(target, probabilities)))
        expected = np.zeros_like(costs)
        for one, chances in enumerate(belief.T):
            expected += chances[:, None] * loss.costs(np.full(len(costs), one), probabilities)
        super().__init__((costs + expected) / 2)


class SignedErrors:
    """The errors of a regression, whose signs say far more than the costs alone.

    A learner's error is its offset from a blend of all learners, which holds no noise from the
    target, less the blend's residual. The head predicts both, and the target itself.
    """

    def __init__(self, target: Floats, predictions: Floats, loss: Loss = ABSOLUTE) -> None:
        errors = predictions - target[:, None]
        unit = np.abs(errors).mean(axis=0).min()
        self.errors = (errors / unit).astype(np.float32)
        self.objective, self.quantile = loss.objective, loss.quantile
        costs = error_costs(self.errors, self.objective, self.quantile)
        self.cost_unit = np.float32(costs.mean(axis=0, dtype=np.float64).min())
        costs /= self.cost_unit
        self.unit = float(error_costs(errors, self.objective, self.quantile).mean(axis=0).min())
        self.regrets = costs - costs.min(axis=1, keepdims=True)
        sample = thinned(self.errors, _BLEND_ROWS).astype(np.float64)
        weights = blend_weights(-sample, loss, rounds=8, floor=0.1)
        residual = -(self.errors @ weights).astype(np.float32)
        offsets = self.errors + residual[:, None]
        self.spread = np.maximum(np.abs(offsets).mean(axis=0), 0.5)
        centred = target - np.median(target)
        self.labels = np.column_stack(
            [
                offsets / self.spread,
                residual,
                centred / (np.abs(centred).mean() or 1.0),
                np.log(np.abs(residual) + 0.1),
            ]
        ).astype(np.float32)
        self.label_weights = np.r_[np.full(len(self.spread), 3 / len(self.spread)), 1, 1, 0.3]
        signed = np.column_stack([offsets / self.spread, 2 * residual])
        logs = np.log1p(self.regrets)  # signed errors miss where learners differ only in noise
        logs -= logs.mean(axis=1, keepdims=True)
        self.profiles = np.hstack([np.sign(signed) * np.log1p(np.abs(signed)), logs])

    def read(self, voters: Ints, at_voters: Floats, at_queries: Floats) -> list[Floats]:
        """Return pairs x algorithms costs for each ballot, given the head at both of each pair."""
        count = len(self.spread)
        errors, change = self.errors[voters], _ADJUSTMENT * (at_queries - at_voters)
        adjusted = errors + change[:, :count] * self.spread - change[:, count, None]
        readings = errors, adjusted
        return [error_costs(e, self.objective, self.quantile) / self.cost_unit for e in readings]


class ExtendedOutcomes:
    """Outcomes with further algorithms, of which the head knows nothing.

    Each is read as the known algorithm that is most like it, plus their observed difference.
    """

    def __init__(self, known: "Outcomes", costs: Floats) -> None:
        old, new = np.hsplit(costs / known.unit, [known.regrets.shape[1]])
        self.known = known
        self.unit: float = known.unit
        self.likes = [int((old - column[:, None]).std(axis=0).argmin()) for column in new.T]
        self.differences = (new - old[:, self.likes]).astype(np.float32)
        self.regrets: Floats = self._widen(known.regrets, self.differences)

    def read(self, voters: Ints, at_voters: Floats, at_queries: Floats) -> list[Floats]:
        ballots = self.known.read(voters, at_voters, at_queries)
        return [self._widen(costs, self.differences[voters]) for costs in ballots]

    def _widen(self, costs: Floats, differences: Floats) -> Floats:
        return np.hstack([costs, costs[:, self.likes] + differences])


Outcomes = CostOutcomes | SignedErrors | ExtendedOutcomes


def describe_outcomes(
    costs: Floats, target: Floats | None, predictions: Floats | None, loss: Loss = ABSOLUTE
) -> CostOutcomes | SignedErrors:
    """Use the errors' signs only if the costs follow from them: costs alone say what is best."""
    if target is None or predictions is None or costs.mean(axis=0).min() <= 0:
        return CostOutcomes(costs)
    if loss.is_for_classes:
        return ClassOutcomes(costs, target, predictions, loss)
    implied = error_costs(predictions - target[:, None], loss.objective, loss.quantile)
    if (np.abs(implied - costs).mean(axis=0) > 1e-3 * costs.mean(axis=0)).any():
        return CostOutcomes(costs)
    return SignedErrors(target, predictions, loss)


def error_costs(errors: Floats, objective: Objective, quantile: float) -> Floats:
    if objective is Objective.PINBALL:
        return np.asarray(np.maximum(-quantile * errors, (1 - quantile) * errors))
    return np.square(errors) if objective is Objective.SQUARED else np.abs(errors)
