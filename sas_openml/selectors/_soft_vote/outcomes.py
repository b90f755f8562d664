"""How the algorithms did on each training row, with and without the luck of that row.

A row's *profile* is what its neighbours should have in common with it, and so what the encoders
learn from. Its *regrets* are each algorithm's cost above the lowest, and make its ballot.
"""

from collections.abc import Callable

import numpy as np

from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.loss import Loss, Objective
from sas_openml._core.scenario import Rows
from sas_openml.selectors._blending import blend, blend_weights, mixture_weights, true_chances
from sas_openml.selectors._scaling import above_lowest, regret_unit, regrets, thinned

Foretell = Callable[[Floats], Floats]
"""Maps some rows' profiles to what the other rows foretell of each."""

_BLEND_ROWS = 20_000
# In the loss, all algorithms together count three times as much as a single number does.
_WEIGHT_OF_ALGORITHMS = 3.0
_LUCK_QUANTILES = (np.arange(32) + 0.5) / 32


class Outcomes:
    """Costs of any kind, such as run times. A row's profile is its centred regrets.

    Attributes
    ----------
    regrets : array of shape (rows, algorithms)
    unit : float
        The cost that a regret of 1 stands for.
    profiles : array of shape (rows, columns)
    profile_weights : array of shape (columns,)
        What each column counts for in the loss.
    """

    inputs_used: tuple[str, ...] = ()

    def __init__(self, costs: Floats) -> None:
        self.unit = regret_unit(costs)
        self.regrets = regrets(costs)
        self.profiles = _centred(self.regrets)
        n_algorithms = costs.shape[1]
        self.profile_weights = np.full(n_algorithms, _WEIGHT_OF_ALGORITHMS / n_algorithms)

    def denoised(self, rows: Ints, foretell: Foretell) -> Floats | None:
        """Return the regrets that these rows would have on average, or None if nothing tells."""
        return None


class ClassOutcomes(Outcomes):
    """The costs of classifiers. Which class a doubtful row turns out to have is mostly luck.

    Without that luck, a cost is its mean over the classes, as a blend of all expects them.
    """

    inputs_used = ("target", "predictions")

    def __init__(self, costs: Floats, target: Floats, probabilities: Floats, loss: Loss) -> None:
        super().__init__(costs)
        weights = mixture_weights(true_chances(target, probabilities))
        belief = blend(probabilities, weights)
        expected = np.zeros_like(costs)
        for label, chances in enumerate(belief.T):
            costs_if_label = loss.costs(np.full(len(costs), label), probabilities)
            expected += chances[:, None] * costs_if_label
        self._expected = above_lowest(expected) / self.unit
        self.profiles = _centred(regrets(costs + expected))

    def denoised(self, rows: Ints, foretell: Foretell) -> Floats:
        return self._expected[rows]


class RegressionOutcomes(Outcomes):
    """The errors of a regression, whose signs say far more than the costs alone.

    A learner's error is its offset from a blend of all learners, less that blend's residual. Only
    the residual holds noise from the target. A profile has each learner's regret and offset, and
    then the target, the residual and the logarithm of the residual's size.
    """

    inputs_used = ("target", "predictions")

    def __init__(self, costs: Floats, target: Floats, predictions: Floats, loss: Loss) -> None:
        super().__init__(costs)
        self._loss = loss
        errors = predictions - target[:, None]
        self._error_unit = np.abs(errors).mean(axis=0).min()
        # Rounding removes the last bits, which are all that a change of units leaves behind.
        errors = (errors / self._error_unit).astype(np.float32).astype(np.float64)
        weights = blend_weights(-thinned(errors, _BLEND_ROWS), loss, rounds=8, floor=0.1)
        self._residuals = -(errors @ weights)
        self._offsets = errors + self._residuals[:, None]

        # A very bad learner should not fill the profile, nor the blend's main learner be blown up.
        spreads = np.maximum(np.abs(self._offsets).mean(axis=0), 0.5)
        centred_target = target - np.median(target)
        scaled_target = centred_target / (np.abs(centred_target).mean() or 1.0)
        log_sizes = np.log(np.abs(self._residuals) + 0.1)
        # Signed errors say nothing where the learners differ only in how noisy they are.
        log_regrets = _centred(np.log1p(self.regrets))
        by_learner = [log_regrets, self._offsets / spreads]
        columns = [*by_learner, scaled_target, self._residuals, log_sizes]
        self.profiles = np.column_stack(columns).astype(np.float32)
        self.profile_weights = np.r_[self.profile_weights, self.profile_weights, 1.0, 1.0, 0.3]

    def denoised(self, rows: Ints, foretell: Foretell) -> Floats:
        """Keep each row's offsets, and average over the residuals that it might have had.

        A held-out row has a small say in what is foretold of its voters. That flatters its unseen
        vote a little on few rows, which the margin in `calibration.py` covers.
        """
        foretold = foretell(self.profiles[rows])
        centres = 0.5 * foretold[:, -2]  # Halved, since a foretold residual is noisy itself.
        sizes = np.exp(foretold[:, -1])
        luck = (self._residuals[rows] - centres) / sizes
        offsets = self._offsets[rows]
        total = np.zeros_like(offsets)
        for other_luck in np.quantile(luck, _LUCK_QUANTILES):
            residuals = centres + sizes * other_luck
            errors = self._error_unit * (offsets - residuals[:, None])
            total += error_costs(errors, self._loss.objective, self._loss.quantile)
        return above_lowest(total / len(_LUCK_QUANTILES)) / self.unit


def outcomes_of(rows: Rows) -> Outcomes:
    """Return the richest outcomes that the rows allow. The costs alone say what is best."""
    costs = rows.costs
    target = rows.target
    predictions = rows.predictions
    loss = rows.loss
    has_perfect_algorithm = costs.mean(axis=0).min() <= 0
    if target is None or predictions is None or loss is None or has_perfect_algorithm:
        return Outcomes(costs)
    if loss.is_for_classes:
        return ClassOutcomes(costs, target, predictions, loss)
    errors = predictions - target[:, None]
    sizes = np.abs(errors)
    if sizes.max() > 1e30 * sizes.mean(axis=0).min():  # They would overflow single precision.
        return Outcomes(costs)
    implied = error_costs(errors, loss.objective, loss.quantile)
    mismatch = np.abs(implied - costs).mean(axis=0)
    if (mismatch > 1e-3 * costs.mean(axis=0)).any():  # The costs do not follow from the errors.
        return Outcomes(costs)
    return RegressionOutcomes(costs, target, predictions, loss)


def error_costs(errors: Floats, objective: Objective, quantile: float) -> Floats:
    """Return the cost of each prediction less its target."""
    if objective is Objective.PINBALL:
        return np.asarray(np.maximum(-quantile * errors, (1 - quantile) * errors))
    return np.square(errors) if objective is Objective.SQUARED else np.abs(errors)


def _centred(values: Floats) -> Floats:
    """Take away how hard each row is and how good each algorithm is, which no neighbour adds to."""
    by_row = values - values.mean(axis=1, keepdims=True)
    return np.asarray(by_row - by_row.mean(axis=0), dtype=np.float32)
