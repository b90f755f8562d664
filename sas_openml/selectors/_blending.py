"""Weighted means of the learners' predictions."""

from typing import Self

import numpy as np
from scipy.optimize import nnls

from sas_openml._core.arrays import Floats
from sas_openml._core.errors import InputError
from sas_openml._core.loss import Loss, Objective
from sas_openml.selectors._base import FROM_SPACE, Combiner, checked, parameters
from sas_openml.selectors._checks import Count


class AverageCombiner(Combiner):
    """The plain mean of the predictions."""

    keeps_rows = False

    @checked
    def fit(self, X: Floats, costs: Floats) -> Self:
        return self

    @checked
    def combine(self, X: Floats, predictions: Floats) -> Floats:
        return np.asarray(predictions.mean(axis=1))


@parameters("greedy_ensemble")
class GreedyEnsembleCombiner(Combiner):
    """Caruana's ensemble selection: keep adding the learner that lowers the training loss most."""

    keeps_rows = False

    size: Count = FROM_SPACE

    @checked
    def fit(
        self, X: Floats, costs: Floats, *, target: Floats, predictions: Floats, loss: Loss
    ) -> Self:
        target, columns = needed(self, target), needed(self, predictions).swapaxes(0, 1).copy()
        counts, total, lowest = np.zeros(len(columns)), np.zeros_like(columns[0]), np.inf
        for members in range(1, self.size + 1):
            means = [loss.costs(target, (total + one) / members).mean() for one in columns]
            best = np.argmin(means)
            counts[best] += 1
            total += columns[best]
            if means[best] < lowest:
                lowest, self.weights_ = means[best], counts / members
        self.called_ = self.weights_ > 0
        return self

    @checked
    def combine(self, X: Floats, predictions: Floats) -> Floats:
        return blend(predictions, self.weights_)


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
        mixed = chances @ weights
        weights = weights * ((1 / mixed) @ chances) / len(chances)
    weights[weights < 0.01 * weights.max()] = 0  # not worth running
    return np.asarray(weights / weights.sum())


def true_chances(target: Floats, probabilities: Floats) -> Floats:
    """Return what each algorithm gave each row's own class, in shape (rows, algorithms)."""
    return np.asarray(probabilities[np.arange(len(target)), :, target.astype(np.intp)])


def blend(columns: Floats, weights: Floats) -> Floats:
    """Unlike a matrix product, this rounds alike in any batch."""
    return np.asarray((columns * weights.reshape(-1, *[1] * (columns.ndim - 2))).sum(axis=1))


def needed(method: object, values: Floats | None) -> Floats:
    """Return the target or the predictions, without which a combiner cannot be fitted."""
    if values is None:
        raise InputError(
            f"{type(method).__name__} blends predictions, so it needs "
            "fit(..., target=..., predictions=...). For costs alone, use a selector."
        )
    return values
