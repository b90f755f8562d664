"""The weighted mean of the learners' predictions, and the weights that make it best."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import nnls

from sas_openml._core.arrays import Floats
from sas_openml._core.errors import InputError
from sas_openml._core.loss import Loss, Objective
from sas_openml._core.scenario import Rows

_NEGLIGIBLE_SHARE = 0.01  # of the largest weight: such a learner is not worth running


class Answers(NamedTuple):
    """What a combiner learns from: the right answers, the learners' answers, and their loss."""

    target: Floats
    predictions: Floats
    loss: Loss


def answers_of(rows: Rows, combiner: object = None) -> Answers:
    """Return those parts of `rows`, or raise `InputError` that names the `combiner`."""
    if rows.target is None or rows.predictions is None or rows.loss is None:
        raise InputError(
            f"{type(combiner).__name__} blends predictions, so it needs "
            "fit(..., target=..., predictions=...). For costs alone, use a selector."
        )
    return Answers(rows.target, rows.predictions, rows.loss)


def blend(columns: Floats, weights: Floats) -> Floats:
    """Return the weighted sum over the algorithms of rows x algorithms (x classes) `columns`.

    Unlike a matrix product, this rounds alike in any batch.
    """
    if columns.ndim == 3:
        weights = weights[:, None]
    return np.asarray((columns * weights).sum(axis=1))


def best_weights(target: Floats, predictions: Floats, loss: Loss, rounds: int = 15) -> Floats:
    """Return the weights of the best blend, of numbers or of probabilities."""
    if loss.is_for_classes:
        return mixture_weights(true_chances(target, predictions))
    return blend_weights(target[:, None] - predictions, loss, rounds)


def blend_weights(residuals: Floats, loss: Loss, rounds: int = 15, floor: float = 0.01) -> Floats:
    """Return non-negative weights that sum to 1, by iteratively reweighted least squares.

    `residuals` is the target less each prediction, of shape (rows, algorithms). A row's miss
    counts as at least `floor` times the best learner's mean miss.
    """
    n_rows, n_algorithms = residuals.shape
    mean_misses = np.abs(residuals).mean(axis=0)
    weights: Floats = np.eye(n_algorithms)[mean_misses.argmin()]
    if mean_misses.min() == 0:
        return weights
    if loss.objective is Objective.SQUARED:
        rounds = 1
    scaled = residuals / mean_misses.min()
    # Each row asks for a miss of 0, and a last equation asks for weights that sum to 1.
    wanted = np.append(np.zeros(n_rows), 1.0)
    emphasis = np.ones(n_rows)
    for _ in range(rounds):
        row_factors = np.sqrt(emphasis / n_rows)
        system = np.vstack([scaled * row_factors[:, None], np.ones(n_algorithms)])
        weights, _ = nnls(system, wanted, maxiter=100 * n_algorithms)
        weights /= weights.sum()  # Whatever the sum falls short is a common factor.
        # A squared miss that is divided by its own size is an absolute one.
        missed = scaled @ weights
        emphasis = 1 / np.maximum(np.abs(missed), floor)
        if loss.objective is Objective.PINBALL:
            emphasis *= np.where(missed > 0, loss.quantile, 1 - loss.quantile)
    return weights


def mixture_weights(chances: Floats, rounds: int = 100) -> Floats:
    """Return the weights of the lowest log loss, by expectation maximisation.

    `chances` is what each algorithm gave the true class, of shape (rows, algorithms).
    """
    n_rows, n_algorithms = chances.shape
    chances = chances + 1e-12  # All algorithms may have given the true class no chance.
    weights = np.full(n_algorithms, 1 / n_algorithms)
    for _ in range(rounds):
        # Each weight becomes the algorithm's mean share in the mixed chance of the true class.
        mixed = chances @ weights
        weights = weights * ((1 / mixed) @ chances) / n_rows
    weights[weights < _NEGLIGIBLE_SHARE * weights.max()] = 0
    return np.asarray(weights / weights.sum())


def true_chances(target: Floats, probabilities: Floats) -> Floats:
    """Return what each algorithm gave each row's own class, in shape (rows, algorithms)."""
    return np.asarray(probabilities[np.arange(len(target)), :, target.astype(np.intp)])
