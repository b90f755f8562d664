"""The nearest rows' targets, by a distance that weighs each feature by its use to a forest."""

from dataclasses import dataclass, replace
from itertools import product
from typing import Any, Self

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor
from sklearn.neighbors import NearestNeighbors

from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.loss import Loss, Objective
from sas_openml._portfolio import prices
from sas_openml._portfolio.learner import Predictor, Sample
from sas_openml._portfolio.strong.base import StrongLearner, around
from sas_openml._portfolio.strong.linear import NumericInputs


@dataclass(frozen=True, eq=False)
class WeightedInputs:
    inputs: NumericInputs
    stretch: Floats

    @classmethod
    def learn(cls, sample: Sample, emphasis: float) -> Self:
        """For classes, rows come to lie about 1 apart. For numbers, the largest weight is 1."""
        inputs, few = NumericInputs.learn(sample, 32), sample.at_most(5000)
        points, has_classes = inputs(few.X), sample.loss.is_for_classes
        forest = ExtraTreesClassifier(32) if has_classes else ExtraTreesRegressor(16)
        forest.set_params(min_samples_leaf=3, random_state=sample.seed).fit(points, few.y)
        use = np.nan_to_num(forest.feature_importances_) + 1e-6
        stretch = use**emphasis / (points.std(axis=0) + 0.1)
        size = np.sqrt(2 * (points * stretch).var(axis=0).sum()) if has_classes else stretch.max()
        return cls(inputs, stretch / (size or 1))

    def __call__(self, X: Floats) -> Floats:
        return self.inputs(X) * self.stretch

    @property
    def row_seconds(self) -> float:
        return self.inputs.row_seconds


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
        most = min(settings["most_neighbours"], len(train.y) - skip)
        nearest = [part[:, skip:] for part in vote.index.kneighbors(points(check.X), most + skip)]
        if self.has_classes:
            grid = product(sorted({max(1, most >> halvings) for halvings in range(5)}), (1, 3, 6))
        else:
            grid = product(np.unique(np.geomspace(min(2, most), most, 6).round()), (0, 1, 2, 4))
        votes = (replace(vote, count=int(count), sharpness=power) for count, power in grid)
        best = min(votes, key=lambda one: check.misfit(one.among(*nearest)))
        return replace(vote_of(sample), count=best.count, sharpness=best.sharpness)
