"""The nearest rows' targets, by a distance that weighs each feature by its use to a forest."""

import math
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, Self

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor
from sklearn.neighbors import NearestNeighbors

from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.loss import Loss, Objective
from sas_openml._portfolio import prices
from sas_openml._portfolio.learner import Parts, Predictor, Refitted, Sample
from sas_openml._portfolio.strong.base import StrongLearner, around
from sas_openml._portfolio.strong.linear import NumericInputs

_TREES = 16
_FOREST_ROWS = 5000


@dataclass(frozen=True, eq=False)
class WeightedInputs:
    inputs: NumericInputs
    stretch: Floats

    @classmethod
    def learn(cls, sample: Sample, emphasis: float) -> Self:
        inputs = NumericInputs.learn(sample, 32)
        return cls._by_use(sample, inputs, _use(sample, inputs, _TREES), emphasis)

    @classmethod
    def learn_for_refit(cls, sample: Sample, parts: Parts, emphasis: float) -> list[Self]:
        """Return each inner fold's, from its share of the trees, and then those of all trees."""
        inputs = NumericInputs.learn(sample, 32)
        n_trees = math.ceil(_TREES / len(parts))
        uses = [_use(seen, inputs, n_trees) for seen, _ in sample.sides(parts)]
        uses.append(np.mean(uses, axis=0))
        return [cls._by_use(sample, inputs, use, emphasis) for use in uses]

    @classmethod
    def _by_use(cls, sample: Sample, inputs: NumericInputs, use: Floats, emphasis: float) -> Self:
        """For classes, rows come to lie about 1 apart. For numbers, the largest weight is 1."""
        points = inputs(sample.at_most(_FOREST_ROWS).X)
        stretch = use**emphasis / (points.std(axis=0) + 0.1)
        size = stretch.max()
        if sample.loss.is_for_classes:
            size = np.sqrt(2 * (points * stretch).var(axis=0).sum())
        return cls(inputs, stretch / (size or 1))

    def __call__(self, X: Floats) -> Floats:
        return self.inputs(X) * self.stretch

    @property
    def row_seconds(self) -> float:
        return self.inputs.row_seconds


def _use(sample: Sample, inputs: NumericInputs, n_trees: int) -> Floats:
    """Return each input's importance to a small forest. Classes need twice the trees."""
    few = sample.at_most(_FOREST_ROWS)
    has_classes = sample.loss.is_for_classes
    forest = ExtraTreesClassifier(2 * n_trees) if has_classes else ExtraTreesRegressor(n_trees)
    forest.set_params(min_samples_leaf=3, random_state=sample.seed).fit(inputs(few.X), few.y)
    return np.asarray(np.nan_to_num(forest.feature_importances_) + 1e-6)


@dataclass(frozen=True, eq=False)
class Vote:
    points: WeightedInputs
    index: NearestNeighbors
    y: Floats
    """Each row's target, or its share for each class."""
    loss: Loss
    count: int = 1
    sharpness: float = 0

    def predict(self, X: Floats) -> Floats:
        return self.among(*self.index.kneighbors(self.points(X), self.count))

    def among(self, distances: Floats, rows: Ints) -> Floats:
        distances, targets = distances[:, : self.count], self.y[rows[:, : self.count]]
        weights: Floats = (distances + 0.05 * distances[:, -1:] + 1e-3) ** -self.sharpness
        if self.loss.is_for_classes:
            votes = np.einsum("rk,rkc->rc", weights, targets)
            return np.asarray(votes / votes.sum(axis=1, keepdims=True))
        weights /= weights.sum(axis=1, keepdims=True)
        if self.loss.objective is not Objective.SQUARED:
            order = targets.argsort(axis=1, kind="stable")
            targets, weights = (np.take_along_axis(part, order, 1) for part in (targets, weights))
            weights = around(self.loss.quantile, weights)
        return np.asarray((weights * targets).sum(axis=1))

    @property
    def row_seconds(self) -> float:
        return self.points.row_seconds + prices.of_neighbours(self.index, self.count)


class Neighbours(StrongLearner, name="neighbours"):
    """The nearest rows, by a learned distance."""

    keeps_rows = True

    def fit_scaled(self, sample: Sample, **settings: Any) -> Predictor:
        points = WeightedInputs.learn(sample, settings["emphasis"])
        return self._best_vote(sample, points, settings["most_neighbours"])

    def refit_scaled(self, sample: Sample, parts: Parts, **settings: Any) -> Refitted:
        *own, pooled = WeightedInputs.learn_for_refit(sample, parts, settings["emphasis"])
        most = settings["most_neighbours"]
        sides = zip(sample.sides(parts), own, strict=True)
        inner = [self._best_vote(seen, points, most) for (seen, _), points in sides]
        return Refitted(inner, self._best_vote(sample, pooled, most))

    def _best_vote(self, sample: Sample, points: WeightedInputs, most_neighbours: int) -> Vote:
        def vote_of(rows: Sample) -> Vote:
            known, y = points(rows.X), rows.y
            if self.has_classes:
                y = 0.99 * np.eye(sample.n_classes)[y.astype(int)] + 0.01 / sample.n_classes
            else:  # left to rounding, ties would fall differently for a row alone and in a batch
                known += np.random.default_rng(rows.seed).normal(0, 1e-5, known.shape)
            return Vote(points, NearestNeighbors().fit(known), y, rows.loss)

        # Where all rows vote, each row's nearest is itself, or a copy, and is left out.
        skip = int(self.has_classes and sample.has_independent_rows)
        train, check = (sample, sample) if skip else sample.stopping_split()
        vote, check = vote_of(train), check.at_most(1000)
        most = min(most_neighbours, len(train.y) - skip)
        nearest = [part[:, skip:] for part in vote.index.kneighbors(points(check.X), most + skip)]
        if self.has_classes:
            grid = product(sorted({max(1, most >> halvings) for halvings in range(5)}), (1, 3, 6))
        else:
            grid = product(np.unique(np.geomspace(min(2, most), most, 6).round()), (0, 1, 2, 4))
        votes = (replace(vote, count=int(count), sharpness=power) for count, power in grid)
        best = min(votes, key=lambda one: check.misfit(one.among(*nearest)))
        return replace(vote_of(sample), count=best.count, sharpness=best.sharpness)
