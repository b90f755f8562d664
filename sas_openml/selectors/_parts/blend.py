"""The weighted mean of the learners that has the lowest loss."""

import numpy as np
from scipy.optimize import nnls

from sas_openml._core.arrays import Floats
from sas_openml._core.errors import InputError
from sas_openml._core.loss import Loss, Objective


def blend_weights(residuals: Floats, loss: Loss, rounds: int = 15, floor: float = 0.01) -> Floats:
    """Return non-negative weights that sum to 1, by iteratively reweighted least squares.

    `residuals` is the target less each prediction, of shape (rows, algorithms). A row's miss
    counts as at least `floor` times the best learner's mean miss.
    """
    sizes = np.abs(residuals).mean(axis=0)
    weights: Floats = np.eye(len(sizes))[sizes.argmin()]
    if sizes.min() == 0:
        return weights
    scaled = residuals / sizes.min()
    wanted = np.append(np.zeros(len(scaled)), 1.0)
    emphasis = np.ones(len(scaled))
    for _ in range(1 if loss.objective is Objective.SQUARED else rounds):
        # The last equation asks for a sum of 1; whatever it falls short is a common factor.
        system = np.vstack([scaled * np.sqrt(emphasis / len(scaled))[:, None], np.ones(len(sizes))])
        weights = nnls(system, wanted, maxiter=100 * len(sizes))[0]
        weights /= weights.sum()
        missed = scaled @ weights
        emphasis = 1 / np.maximum(np.abs(missed), floor)
        if loss.objective is Objective.PINBALL:
            emphasis *= np.where(missed > 0, loss.quantile, 1 - loss.quantile)
    return weights


def mixture_weights(chances: Floats, rounds: int = 100) -> Floats:
    """Return the weights of the lowest log loss, by expectation maximisation.

    `chances` is what each algorithm gave the true class, of shape (rows, algorithms).
    """
    chances, weights = chances + 1e-12, np.full(chances.shape[1], 1 / chances.shape[1])
    for _ in range(rounds):
        weights = weights * (chances / (chances @ weights)[:, None]).mean(axis=0)
    weights[weights < 0.01 * weights.max()] = 0  # not worth running
    shares: Floats = weights / weights.sum()
    return shares


def true_chances(target: Floats, probabilities: Floats) -> Floats:
    """Return what each algorithm gave each row's own class, in shape (rows, algorithms)."""
    chances: Floats = probabilities[np.arange(len(target)), :, target.astype(np.intp)]
    return chances


def blend(columns: Floats, weights: Floats) -> Floats:
    """Unlike a matrix product, this rounds alike in any batch."""
    blended: Floats = (columns * weights.reshape(-1, *[1] * (columns.ndim - 2))).sum(axis=1)
    return blended


def needed(method: object, values: Floats | None) -> Floats:
    """Return the target or the predictions, without which a combiner cannot be fitted."""
    if values is None:
        raise InputError(
            f"{type(method).__name__} blends predictions, so it needs "
            "fit(..., target=..., predictions=...). For costs alone, use a selector."
        )
    return values
