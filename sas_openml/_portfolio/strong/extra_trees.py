"""Extra trees (Geurts et al., 2006), whose votes are summed up by their mean or by a quantile."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor

from sas_openml._core.arrays import Floats
from sas_openml._core.loss import Objective
from sas_openml._portfolio import prices
from sas_openml._portfolio.learner import Predictor, Refitted
from sas_openml._portfolio.protocols import Parts
from sas_openml._portfolio.sample import Sample
from sas_openml._portfolio.strong.base import StrongLearner
from sas_openml._portfolio.strong.inputs import NumericInputs
from sas_openml._portfolio.strong.logistic import ClassifierOnBasis
from sas_openml._portfolio.strong.quantiles import weights_around

_MOST_ROWS = 30_000
"""Each tree draws no more, since its time and its size grow with its rows."""
_FEWEST_LABEL_ROWS = 5
"""A rarer label's mean would hand the tree its own rows' targets."""
_PRIOR_ROWS = 10
"""A label's mean is shrunk as if so many more rows had the overall mean."""
_INNER_SHARE = 0.35
"""This share of the trees shows nearly as well where the forest errs."""


@dataclass(frozen=True, eq=False)
class OrderedLabels:
    """Replaces each label by its rows' mean target, so that one split can part the labels well."""

    means: dict[int, tuple[Floats, Floats]]
    """For each categorical column: its sorted labels, and their means of the centred target."""

    @classmethod
    def learn(cls, sample: Sample) -> Self:
        means: dict[int, tuple[Floats, Floats]] = {}
        centred = sample.y - sample.y.mean()
        for position in sample.categorical:
            column = _gaps_as_label(sample.X[:, position])
            labels, codes, counts = np.unique(column, return_inverse=True, return_counts=True)
            is_common = counts >= _FEWEST_LABEL_ROWS
            sums = np.bincount(codes, centred) * is_common
            means[position] = (labels, sums / (counts + _PRIOR_ROWS))
        return cls(means)

    def __call__(self, X: Floats) -> Floats:
        # A bare tree takes only this type and layout.
        ordered = X.astype(np.float32, order="C")
        for position, (labels, means) in self.means.items():
            column = _gaps_as_label(X[:, position])
            codes = labels.searchsorted(column).clip(max=len(labels) - 1)
            is_known = labels[codes] == column
            ordered[:, position] = np.where(is_known, means[codes], 0)
        return ordered


def _gaps_as_label(column: Floats) -> Floats:
    return np.nan_to_num(column, nan=-1)


@dataclass(frozen=True, eq=False)
class _Forest:
    labels: OrderedLabels
    trees: list[Any]
    """scikit-learn's bare `tree_` objects, which answer without checking their input."""
    quantile: float | None
    """The quantile of the trees' votes that answers, or None for their mean."""

    def predict(self, X: Floats) -> Floats:
        ordered = self.labels(X)
        votes = np.array([tree.predict(ordered)[:, 0] for tree in self.trees])
        if self.quantile is None:
            return np.asarray(votes.mean(axis=0))
        equal_weights = np.full(len(votes), 1 / len(votes))
        weights = weights_around(self.quantile, equal_weights)
        return np.asarray(weights @ np.sort(votes, axis=0))

    @property
    def row_seconds(self) -> float:
        voting = 50 * prices.CELL * len(self.trees)
        return voting + prices.of_trees(self.trees)


class ExtraTrees(StrongLearner):
    """Extremely randomised trees."""

    name = "extra_trees"
    keeps_rows = True

    def fit_scaled(self, sample: Sample) -> Predictor:
        return self._forest(sample, self.settings["trees"])

    def refit_scaled(self, sample: Sample, parts: Parts) -> Refitted:
        n_inner_trees = math.ceil(_INNER_SHARE * self.settings["trees"])
        inner = [self._forest(seen, n_inner_trees) for seen in sample.seen_in(parts)]
        return Refitted(inner, self.fit_scaled(sample))

    def _forest(self, sample: Sample, n_trees: int) -> Predictor:
        options = {
            "n_estimators": n_trees,
            "min_samples_split": max(2, self.settings["split_rows"]),
            "max_features": float(self.settings["feature_share"]),  # a whole 1 means one feature
            "random_state": sample.seed,
        }
        if sample.n_rows > _MOST_ROWS:
            options |= {"bootstrap": True, "max_samples": _MOST_ROWS}
        if self.has_classes:
            inputs = NumericInputs.learn(sample)
            # It keeps to one thread, since on several its votes would add up in any order.
            classifier = ExtraTreesClassifier(criterion="entropy", **options)
            classifier.fit(inputs(sample.X), sample.y)
            return ClassifierOnBasis(inputs, classifier)
        labels = OrderedLabels.learn(sample)
        regressor = ExtraTreesRegressor(n_jobs=sample.threads, **options)
        regressor.fit(labels(sample.X), sample.y)
        trees = [tree.tree_ for tree in regressor.estimators_]
        quantile = None if sample.loss.objective is Objective.SQUARED else sample.loss.quantile
        return _Forest(labels, trees, quantile)
