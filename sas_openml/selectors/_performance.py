"""The performance space, in which rows are close when the algorithms do alike on them."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.errors import InputError
from sas_openml._core.loss import ABSOLUTE
from sas_openml._core.scenario import Rows
from sas_openml.selectors._blending import true_chances
from sas_openml.selectors._checks import finite_array


def riip_mpre(
    errors: ArrayLike,
    target: ArrayLike | None = None,
    bounds: Sequence[float] | None = None,
    *,
    predictions: ArrayLike | None = None,
) -> Floats:
    """Return RIIP x MPRE for rows x algorithms absolute errors: from 0 to 1, higher is better.

    RIIP is the relative intra-instance performance, and MPRE the max-possible relative error
    (Beel et al., 2020). The value is `(1 - error / worst) * (row's lowest error / error)`.

    Parameters
    ----------
    errors : array of shape (rows, algorithms)
    target : array of shape (rows,), optional
        `worst` is its distance to the farther bound. Without it, `worst` is the largest error.
    bounds : (lower, upper), default the target's range
    predictions : array of shape (rows, algorithms), optional
        Measure `worst` from each prediction instead, as in the proposal.
    """
    errors = finite_array("errors", errors, (None, None))
    if errors.min() < 0:
        raise InputError("errors must not be negative. Pass absolute errors.")
    worst = _worst_errors(errors, target, bounds, predictions)
    lowest = errors.min(axis=1, keepdims=True)
    is_wrong = errors > 0
    # The papers leave 0 / 0 open. Here an exact learner has an MPRE of 0 and an RIIP of 1.
    mpre = np.divide(errors, np.maximum(worst, errors), out=np.zeros_like(errors), where=is_wrong)
    riip = np.divide(lowest, errors, out=np.ones_like(errors), where=is_wrong)
    return np.asarray((1 - mpre) * riip)


def _worst_errors(
    errors: Floats,
    target: ArrayLike | None,
    bounds: Sequence[float] | None,
    predictions: ArrayLike | None,
) -> Floats:
    """Return the largest error that was possible, in a shape that broadcasts with `errors`."""
    if target is None:
        if bounds is not None or predictions is not None:
            raise InputError("bounds and predictions need a target. Pass one, or leave them out.")
        return np.asarray(errors.max())
    target = finite_array("target", target, (len(errors),))
    check_bounds(bounds)
    lower, upper = (target.min(), target.max()) if bounds is None else bounds
    origin = target[:, None]
    if predictions is not None:
        origin = finite_array("predictions", predictions, errors.shape)
    return np.asarray(np.maximum(upper - origin, origin - lower))


def check_bounds(bounds: Sequence[float] | None) -> None:
    """Raise `InputError` unless they are two finite numbers in rising order, or None."""
    if bounds is not None and not (len(bounds) == 2 and -np.inf < bounds[0] < bounds[1] < np.inf):
        raise InputError(f"bounds must be (lower, upper) with lower < upper, not {bounds!r}.")


def relative_performance(
    costs: Floats,
    target: Floats | None,
    bounds: Sequence[float] | None = None,
    predictions: Floats | None = None,
) -> Floats:
    """Return RIIP x MPRE of any costs; negative ones are first shifted to start at zero."""
    errors = costs - min(costs.min(), 0.0)
    if target is None:
        return riip_mpre(errors).astype(np.float32)
    return riip_mpre(errors, target, bounds, predictions=predictions).astype(np.float32)


def cost_performance(rows: Rows) -> Floats:
    """Return RIIP x MPRE of the rows' costs. The target's range bounds only an absolute error."""
    target = rows.target if rows.loss == ABSOLUTE else None
    return relative_performance(rows.costs, target)


def class_performance(target: Floats, probabilities: Floats) -> Floats:
    """Return RIIP x MPRE, where the error is the probability that the true class lacks."""
    errors = (1 - true_chances(target, probabilities)).clip(0)
    return relative_performance(errors, np.zeros(len(errors)), (0, 1))


def best_algorithms(costs: Floats) -> Ints:
    """Return each row's best algorithm; among equals, the one that is best over all rows."""
    by_mean_cost = np.argsort(costs.mean(axis=0), kind="stable")
    return np.asarray(by_mean_cost[costs[:, by_mean_cost].argmin(axis=1)])
