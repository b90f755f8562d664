"""Extra trees, whose votes are summed up as the loss asks: by their mean or by a quantile."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.ensemble import ExtraTreesRegressor

from sas_openml._core.arrays import Floats
from sas_openml._core.loss import Objective
from sas_openml._portfolio.learner import Model, Sample
from sas_openml._portfolio.strong.base import StrongLearner, around

_MOST_ROWS_A_TREE = 30_000
_PRIOR_ROWS = 10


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


class ExtraTrees(StrongLearner):
    def fit_scaled(self, sample: Sample, **settings: Any) -> Model:
        labels, is_large = OrderedLabels.learn(sample), len(sample.y) > _MOST_ROWS_A_TREE
        forest = ExtraTreesRegressor(
            settings["trees"],
            min_samples_split=max(2, settings["split_rows"]),
            max_features=float(settings["feature_share"]),
            bootstrap=is_large,
            max_samples=_MOST_ROWS_A_TREE if is_large else None,
            random_state=sample.seed,
            n_jobs=sample.threads,
        ).fit(labels(sample.X), sample.y)
        quantile = None if sample.loss.objective is Objective.SQUARED else sample.loss.quantile
        return _Forest(labels, [tree.tree_ for tree in forest.estimators_], quantile)
