"""The nearest rows' targets, by a distance that weighs each feature by its use to a forest."""

from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.neighbors import NearestNeighbors

from sas_openml._core.arrays import Floats
from sas_openml._core.loss import Loss, Objective
from sas_openml._portfolio.learner import Model, Sample
from sas_openml._portfolio.strong.base import StrongLearner, around
from sas_openml._portfolio.strong.inputs import Inputs


@dataclass(frozen=True, eq=False)
class _Vote:
    inputs: Inputs
    stretch: Floats
    index: NearestNeighbors
    y: Floats
    loss: Loss
    count: int = 1
    sharpness: float = 0

    def predict(self, X: Floats) -> Floats:
        return self.among(*self.index.kneighbors(self.inputs(X) * self.stretch, self.count))

    def among(self, distances: Floats, rows: Any) -> Floats:
        distances, targets = distances[:, : self.count], self.y[rows[:, : self.count]]
        weights: Floats = (distances + 0.05 * distances[:, -1:] + 1e-3) ** -self.sharpness
        weights /= weights.sum(axis=1, keepdims=True)
        if self.loss.objective is not Objective.SQUARED:
            order = targets.argsort(axis=1, kind="stable")
            targets, weights = (np.take_along_axis(part, order, 1) for part in (targets, weights))
            weights = around(self.loss.quantile, weights)
        return np.asarray((weights * targets).sum(axis=1))


class Neighbours(StrongLearner):
    def fit_scaled(self, sample: Sample, **settings: Any) -> Model:
        inputs, few = Inputs.learn(sample, 32), sample.at_most(5000)
        forest = ExtraTreesRegressor(16, min_samples_leaf=3, random_state=sample.seed)
        use = forest.fit(inputs(few.X), few.y).feature_importances_ + 1e-6
        stretch = use ** settings["emphasis"] / (inputs(few.X).std(axis=0) + 0.1)
        stretch /= stretch.max()

        def vote_of(rows: Sample) -> _Vote:
            points = inputs(rows.X) * stretch
            # Left to rounding, ties would fall differently for a row alone and in a batch.
            points += np.random.default_rng(rows.seed).normal(0, 1e-5, points.shape)
            return _Vote(inputs, stretch, NearestNeighbors().fit(points), rows.y, rows.loss)

        train, check = sample.stopping_split()
        vote, check = vote_of(train), check.at_most(1000)
        most = min(settings["most_neighbours"], len(train.y))
        nearest = vote.index.kneighbors(inputs(check.X) * stretch, most)
        counts = np.unique(np.geomspace(min(2, most), most, 6).round().astype(int))
        votes = [replace(vote, count=int(k), sharpness=s) for k, s in product(counts, (0, 1, 2, 4))]
        best = min(votes, key=lambda one: check.misfit(one.among(*nearest)))
        return replace(vote_of(sample), count=best.count, sharpness=best.sharpness)
