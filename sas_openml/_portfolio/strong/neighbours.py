"""The nearest rows' targets, by a distance that weighs each feature by its use to a forest."""

from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from sklearn.neighbors import NearestNeighbors

from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.loss import Loss, Objective
from sas_openml._portfolio import prices
from sas_openml._portfolio.learner import Predictor, Refitted
from sas_openml._portfolio.protocols import Parts
from sas_openml._portfolio.sample import Sample
from sas_openml._portfolio.strong.base import StrongLearner
from sas_openml._portfolio.strong.quantiles import weights_around
from sas_openml._portfolio.strong.weighted_inputs import WeightedInputs

_CHECK_ROWS = 1000
"""This many are enough to choose among two dozen ways to vote."""
_SMOOTHING = 0.01
"""The share of a row's vote that is spread over all classes, so that none is ruled out."""
_JITTER = 1e-5
"""Breaks ties, which rounding would break differently for a row alone and in a batch."""


@dataclass(frozen=True, eq=False)
class Vote:
    """Answers a row by the targets of the `count` nearest training rows."""

    points: WeightedInputs
    index: NearestNeighbors
    y: Floats
    """Each row's target, or its share for each class."""
    loss: Loss
    count: int = 1
    sharpness: float = 0
    """A voter's weight is its distance to the minus this power."""

    def predict(self, X: Floats) -> Floats:
        distances, voters = self.index.kneighbors(self.points(X), self.count)
        return self.among(distances, voters)

    def among(self, distances: Floats, voters: Ints) -> Floats:
        """Answer rows whose nearest training rows are known, nearest first."""
        distances = distances[:, : self.count]
        targets = self.y[voters[:, : self.count]]
        # A twentieth of the farthest distance is added, or a row's twin would outvote all others.
        padded = distances + 0.05 * distances[:, -1:] + 1e-3
        weights: Floats = padded**-self.sharpness
        if self.loss.is_for_classes:
            votes = np.einsum("rk,rkc->rc", weights, targets)
            return np.asarray(votes / votes.sum(axis=1, keepdims=True))
        weights /= weights.sum(axis=1, keepdims=True)
        if self.loss.objective is not Objective.SQUARED:
            order = targets.argsort(axis=1, kind="stable")
            targets = np.take_along_axis(targets, order, axis=1)
            weights = np.take_along_axis(weights, order, axis=1)
            weights = weights_around(self.loss.quantile, weights)
        return np.asarray((weights * targets).sum(axis=1))

    @property
    def row_seconds(self) -> float:
        return self.points.row_seconds + prices.of_neighbours(self.index, self.count)


class Neighbours(StrongLearner):
    """The nearest rows, by a learned distance."""

    name = "neighbours"
    keeps_rows = True

    def fit_scaled(self, sample: Sample) -> Predictor:
        points = WeightedInputs.learn(sample, self.settings["emphasis"])
        return self._best_vote(sample, points)

    def refit_scaled(self, sample: Sample, parts: Parts) -> Refitted:
        by_fold, pooled = WeightedInputs.learn_for_refit(sample, parts, self.settings["emphasis"])
        inner = [
            self._best_vote(seen, points)
            for seen, points in zip(sample.seen_in(parts), by_fold, strict=True)
        ]
        return Refitted(inner, self._best_vote(sample, pooled))

    def _best_vote(self, sample: Sample, points: WeightedInputs) -> Vote:
        """Return the vote of all rows, with the count and the sharpness that do best on a check."""
        if self.has_classes and sample.has_independent_rows:
            # All rows vote, and each row's nearest, which is itself or a copy, is left out.
            train = check = sample
            n_skipped = 1
        else:
            train, check = sample.stopping_split()
            n_skipped = 0
        check = check.at_most(_CHECK_ROWS)
        vote = self._vote_of(train, points, sample)

        # One search for the most voters serves every trial.
        most_voters = min(self.settings["most_neighbours"], train.n_rows - n_skipped)
        distances, voters = vote.index.kneighbors(points(check.X), most_voters + n_skipped)
        distances = distances[:, n_skipped:]
        voters = voters[:, n_skipped:]
        trials = [
            replace(vote, count=count, sharpness=sharpness)
            for count, sharpness in self._grid(most_voters)
        ]
        best = min(trials, key=lambda trial: check.misfit(trial.among(distances, voters)))
        vote_of_all = self._vote_of(sample, points, sample)
        return replace(vote_of_all, count=best.count, sharpness=best.sharpness)

    def _vote_of(self, voters: Sample, points: WeightedInputs, whole: Sample) -> Vote:
        """Return the vote of some rows, over the classes of the `whole` that they are part of."""
        coordinates = points(voters.X)
        if self.has_classes:
            one_hot = np.eye(whole.n_classes)[voters.y.astype(int)]
            y = (1 - _SMOOTHING) * one_hot + _SMOOTHING / whole.n_classes
        else:
            y = voters.y
            coordinates += np.random.default_rng(voters.seed).normal(0, _JITTER, coordinates.shape)
        return Vote(points, NearestNeighbors().fit(coordinates), y, voters.loss)

    def _grid(self, most_voters: int) -> list[tuple[int, int]]:
        """Return the pairs of a count and a sharpness to try. Counts rise by a constant factor."""
        if self.has_classes:
            counts = {max(1, most_voters // 2**halvings) for halvings in range(5)}
            return list(product(sorted(counts), (1, 3, 6)))
        fewest_voters = min(2, most_voters)
        counts = {int(count) for count in np.geomspace(fewest_voters, most_voters, 6).round()}
        return list(product(sorted(counts), (0, 1, 2, 4)))
