"""Extra trees, whose votes are summed up as the loss asks: by their mean or by a quantile."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor

from sas_openml._core.arrays import Floats
from sas_openml._core.loss import Objective
from sas_openml._portfolio import prices
from sas_openml._portfolio.learner import Parts, Predictor, Refitted, Sample
from sas_openml._portfolio.strong.base import StrongLearner, around
from sas_openml._portfolio.strong.linear import MOST_ROWS, ClassifierOnBasis, NumericInputs

_PRIOR_ROWS = 10
_INNER_SHARE = 0.35


@dataclass(frozen=True, eq=False)
class OrderedLabels:
    """Replaces each label by its rows' mean target, so that one split can part the labels well."""

    means: dict[int, tuple[Floats, Floats]]

    @classmethod
    def learn(cls, sample: Sample) -> Self:
        means: dict[int, tuple[Floats, Floats]] = {}
        centred = sample.y - sample.y.mean()
        for at in sample.categorical:
            column = np.nan_to_num(sample.X[:, at], nan=-1)
            labels, which, counts = np.unique(column, return_inverse=True, return_counts=True)
            # A rare label's mean would hand the tree its own rows' targets.
            sums = np.bincount(which, centred) * (counts >= 5)
            means[at] = labels, sums / (counts + _PRIOR_ROWS)
        return cls(means)

    def __call__(self, X: Floats) -> Floats:
        ordered = X.astype(np.float32, order="C")
        for at, (labels, means) in self.means.items():
            column = np.nan_to_num(X[:, at], nan=-1)
            nearest = labels.searchsorted(column).clip(max=len(labels) - 1)
            ordered[:, at] = np.where(labels[nearest] == column, means[nearest], 0)
        return ordered


@dataclass(frozen=True, eq=False)
class _Forest:
    labels: OrderedLabels
    trees: list[Any]
    quantile: float | None

    def predict(self, X: Floats) -> Floats:
        ordered = self.labels(X)
        votes = np.array([tree.predict(ordered)[:, 0] for tree in self.trees])
        if self.quantile is None:
            return np.asarray(votes.mean(axis=0))
        weights = around(self.quantile, np.full(len(votes), 1 / len(votes)))
        return np.asarray(weights @ np.sort(votes, axis=0))

    @property
    def row_seconds(self) -> float:
        voting = 50 * prices.CELL * len(self.trees)
        return voting + prices.of_trees(self.trees)


class ExtraTrees(StrongLearner, name="extra_trees"):
    """Extremely randomised trees."""

    keeps_rows = True

    def fit_scaled(self, sample: Sample, **settings: Any) -> Predictor:
        options = {
            "n_estimators": settings["trees"],
            "min_samples_split": max(2, settings["split_rows"]),
            "max_features": float(settings["feature_share"]),
            "random_state": sample.seed,
        }
        if len(sample.y) > MOST_ROWS:
            options |= {"bootstrap": True, "max_samples": MOST_ROWS}
        if self.has_classes:  # on several threads, its votes would add up in any order
            inputs = NumericInputs.learn(sample, 32)
            forest = ExtraTreesClassifier(criterion="entropy", **options)
            return ClassifierOnBasis(inputs, forest.fit(inputs(sample.X), sample.y))
        labels = OrderedLabels.learn(sample)
        forest = ExtraTreesRegressor(n_jobs=sample.threads, **options)
        trees = [tree.tree_ for tree in forest.fit(labels(sample.X), sample.y)]
        quantile = None if sample.loss.objective is Objective.SQUARED else sample.loss.quantile
        return _Forest(labels, trees, quantile)

    def refit_scaled(self, sample: Sample, parts: Parts, **settings: Any) -> Refitted:
        """A part of the trees shows nearly as well where the forest errs."""
        fewer = settings | {"trees": math.ceil(_INNER_SHARE * settings["trees"])}
        inner = [self.fit_scaled(seen, **fewer) for seen, _ in sample.sides(parts)]
        return Refitted(inner, self.fit_scaled(sample, **settings))
