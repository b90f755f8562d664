"""What the head learns about each training row, and how a voter's costs are read for a query.

A *ballot* is one way to read them, and there are two. The *observed* one is the voter's own costs.
The *adjusted* one is moved by the difference that the head expects between query and voter.
"""

from typing import Protocol

import numpy as np

from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.loss import Loss, Objective
from sas_openml._core.scenario import Rows
from sas_openml.selectors._blending import blend, blend_weights, mixture_weights, true_chances
from sas_openml.selectors._scaling import above_lowest, regret_unit, regrets, thinned

# Less than all of the head's difference is applied, since the head errs too.
ADJUSTMENT = 0.8
# In the loss, all algorithms together count three times as much as a single number does.
_WEIGHT_OF_ALGORITHMS = 3.0
_BLEND_ROWS = 20_000  # More would hardly change the blend's few weights.


class Ballots(Protocol):
    """What the training rows say of each algorithm when they vote."""

    regrets: Floats
    """Rows x algorithms: each cost above the row's lowest."""
    unit: float
    """The cost that a regret of 1 stands for."""

    def read(self, voters: Ints, at_voters: Floats, at_queries: Floats) -> list[Floats]:
        """Return pairs x algorithms costs for each ballot.

        A pair is a query and one of its voters. `voters` has the position of each pair's voter,
        and the other two arrays the head at both of each pair.
        """


class Outcomes(Ballots):
    """How the algorithms did on the training rows, as ballots and as something to learn."""

    labels: Floats
    """Rows x columns: what the head predicts."""
    label_weights: Floats
    """What each of those columns counts for in the loss."""
    profiles: Floats
    """Rows x columns: what the rows in one leaf of a tree should have in common."""
    inputs_used: tuple[str, ...] = ()
    """The keywords of `fit` that they rest on, besides the costs."""


class CostOutcomes(Outcomes):
    """Costs of any kind, such as run times. The head predicts each algorithm's regret."""

    def __init__(self, costs: Floats) -> None:
        self.unit = regret_unit(costs)
        self.regrets = regrets(costs).astype(np.float32)
        self.labels = self.regrets - self.regrets.mean(axis=0)
        self.label_weights = _algorithm_weights(costs.shape[1])
        self.profiles = self.regrets - self.regrets.mean(axis=1, keepdims=True)

    def read(self, voters: Ints, at_voters: Floats, at_queries: Floats) -> list[Floats]:
        observed = self.regrets[voters]
        adjusted = observed + ADJUSTMENT * (at_queries - at_voters)
        return [observed, adjusted]


class ClassOutcomes(CostOutcomes):
    """The costs of classifiers. Which class a doubtful row turns out to have is mostly luck.

    So half of each cost is what it would be on average, were a blend of all the classifiers right.
    """

    inputs_used = ("target", "predictions")

    def __init__(self, costs: Floats, target: Floats, probabilities: Floats, loss: Loss) -> None:
        weights = mixture_weights(true_chances(target, probabilities))
        belief = blend(probabilities, weights)
        expected = np.zeros_like(costs)
        for label, chances in enumerate(belief.T):
            costs_if_label = loss.costs(np.full(len(costs), label), probabilities)
            expected += chances[:, None] * costs_if_label
        super().__init__((costs + expected) / 2)


class SignedErrors(Outcomes):
    """The errors of a regression, whose signs say far more than the costs alone.

    A learner's error is its offset from a blend of all learners, less that blend's residual. Only
    the residual holds noise from the target. The head predicts each offset, and then the residual,
    the target and the logarithm of the residual's size.
    """

    inputs_used = ("target", "predictions")

    def __init__(self, target: Floats, predictions: Floats, loss: Loss) -> None:
        self.objective = loss.objective
        self.quantile = loss.quantile
        errors = predictions - target[:, None]
        self.unit = float(_error_costs(errors, self.objective, self.quantile).mean(axis=0).min())
        # Errors and costs are both scaled so that the best learner's mean is 1.
        error_unit = np.abs(errors).mean(axis=0).min()
        self.errors = (errors / error_unit).astype(np.float32)
        unscaled_costs = _error_costs(self.errors, self.objective, self.quantile)
        self.cost_unit = np.float32(unscaled_costs.mean(axis=0, dtype=np.float64).min())
        self.regrets = above_lowest(self.costs_of(self.errors))

        sample = thinned(self.errors, _BLEND_ROWS).astype(np.float64)
        weights = blend_weights(-sample, loss, rounds=8, floor=0.1)
        residuals = -(self.errors @ weights).astype(np.float32)
        offsets = self.errors + residuals[:, None]
        # A very bad learner should not fill the loss, nor the blend's main learner be blown up.
        self.spread = np.maximum(np.abs(offsets).mean(axis=0), 0.5)
        scaled_offsets = offsets / self.spread

        centred_target = target - np.median(target)
        scaled_target = centred_target / (np.abs(centred_target).mean() or 1.0)
        log_sizes = np.log(np.abs(residuals) + 0.1)  # finite for a residual of 0
        columns = [scaled_offsets, residuals, scaled_target, log_sizes]
        self.labels = np.column_stack(columns).astype(np.float32)
        # No ballot reads the target or the size. They are there to shape the hidden layers.
        self.label_weights = np.r_[_algorithm_weights(len(self.spread)), 1.0, 1.0, 0.3]

        # The residual is in every learner's error, so it counts double.
        signed = np.column_stack([scaled_offsets, 2 * residuals])
        signed_logs = np.sign(signed) * np.log1p(np.abs(signed))
        # Signed errors say nothing where the learners differ only in how noisy they are.
        self.profiles = np.hstack([signed_logs, centred_logs(self.regrets)])

    def read(self, voters: Ints, at_voters: Floats, at_queries: Floats) -> list[Floats]:
        adjusted = self.adjusted_errors(voters, at_voters, at_queries)
        return [self.costs_of(self.errors[voters]), self.costs_of(adjusted)]

    def adjusted_errors(self, voters: Ints, at_voters: Floats, at_queries: Floats) -> Floats:
        """Return the errors that each pair's voter would have had in the place of its query."""
        n_learners = len(self.spread)
        change = ADJUSTMENT * (at_queries - at_voters)
        of_offsets = change[:, :n_learners] * self.spread
        of_residual = change[:, n_learners, None]
        return np.asarray(self.errors[voters] + of_offsets - of_residual)

    def costs_of(self, errors: Floats) -> Floats:
        """Return the costs of scaled errors, in the unit of `regrets`."""
        return np.asarray(_error_costs(errors, self.objective, self.quantile) / self.cost_unit)


class ExtendedBallots(Ballots):
    """Ballots with further algorithms, of which the head knows nothing.

    Each is read as the known algorithm that is most like it, plus their observed difference.
    """

    def __init__(self, known: Ballots, costs: Floats) -> None:
        self.known = known
        self.unit = known.unit
        n_known = known.regrets.shape[1]
        old, new = np.hsplit(costs / known.unit, [n_known])
        spreads = [(old - column[:, None]).std(axis=0) for column in new.T]
        self.likes = np.argmin(spreads, axis=1)
        self.differences = (new - old[:, self.likes]).astype(np.float32)
        self.regrets = self._widen(known.regrets, self.differences)

    def read(self, voters: Ints, at_voters: Floats, at_queries: Floats) -> list[Floats]:
        ballots = self.known.read(voters, at_voters, at_queries)
        return [self._widen(costs, self.differences[voters]) for costs in ballots]

    def _widen(self, costs: Floats, differences: Floats) -> Floats:
        return np.hstack([costs, costs[:, self.likes] + differences])


def outcomes_of(rows: Rows) -> Outcomes:
    """Return the richest outcomes that the rows allow. The costs alone say what is best."""
    costs = rows.costs
    target = rows.target
    predictions = rows.predictions
    loss = rows.loss
    has_perfect_algorithm = costs.mean(axis=0).min() <= 0
    if target is None or predictions is None or loss is None or has_perfect_algorithm:
        return CostOutcomes(costs)
    if loss.is_for_classes:
        return ClassOutcomes(costs, target, predictions, loss)
    errors = predictions - target[:, None]
    sizes = np.abs(errors)
    if sizes.max() > 1e15 * sizes.mean(axis=0).min():  # Their squares overflow single precision.
        return CostOutcomes(costs)
    implied = _error_costs(errors, loss.objective, loss.quantile)
    mismatch = np.abs(implied - costs).mean(axis=0)
    if (mismatch > 1e-3 * costs.mean(axis=0)).any():  # The costs do not follow from the errors.
        return CostOutcomes(costs)
    return SignedErrors(target, predictions, loss)


def centred_logs(regrets: Floats) -> Floats:
    """Return the regrets with their long tail drawn in, and less each row's mean."""
    logs = np.log1p(regrets)
    return np.asarray(logs - logs.mean(axis=1, keepdims=True))


def _algorithm_weights(n_algorithms: int) -> Floats:
    return np.full(n_algorithms, _WEIGHT_OF_ALGORITHMS / n_algorithms)


def _error_costs(errors: Floats, objective: Objective, quantile: float) -> Floats:
    """Return the cost of each prediction less its target."""
    if objective is Objective.PINBALL:
        return np.asarray(np.maximum(-quantile * errors, (1 - quantile) * errors))
    return np.square(errors) if objective is Objective.SQUARED else np.abs(errors)
