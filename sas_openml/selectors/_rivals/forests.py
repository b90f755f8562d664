"""Selectors built on scikit-learn's random forests."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.scenario import Rows
from sas_openml.selectors._base import FROM_SPACE, Selector, parameters
from sas_openml.selectors._chance import draw_seed
from sas_openml.selectors._checks import Count, Fraction, Seed
from sas_openml.selectors._performance import best_algorithms
from sas_openml.selectors._scaling import FeatureScaler, centred_costs, regret_unit, regrets

_LEAST_STAKE = 1e-3  # A forest refuses weights that are all 0, as they are if all algorithms tie.


@parameters()
class ForestMethod(Selector):
    """The parameters that the selectors built on a forest share."""

    n_estimators: Count = FROM_SPACE
    min_samples_leaf: Count = FROM_SPACE
    max_features: Fraction = FROM_SPACE
    random_state: Seed = None

    def _forest(self, kind: type) -> Any:
        return kind(
            n_estimators=self.n_estimators,
            min_samples_leaf=self.min_samples_leaf,
            max_features=float(self.max_features),  # The whole number 1 would mean one feature.
            random_state=draw_seed(self.random_state),
        )


@parameters("rf_regression")
class ForestSelector(ForestMethod):
    """The paper's baseline: a small forest predicts the cost vector, and the lowest wins."""

    def _fit(self, rows: Rows) -> None:
        self.scaler_ = FeatureScaler(rows.X)
        labels, self.score_unit_ = self._labels(rows.costs)
        if self.n_algorithms_ == 1:  # scikit-learn warns of a table of one column
            labels = labels[:, 0]
        self.forest_ = self._forest(RandomForestRegressor)
        self.forest_.fit(self.scaler_(rows.X), labels)

    def _labels(self, costs: Floats) -> tuple[Floats, float]:
        """Return what the forest learns to predict, and the cost that 1 stands for in that."""
        # Trees stop splitting at a fixed, tiny variance, so the costs must be free of units.
        above_lowest = costs - costs.min()
        unit = float(above_lowest.mean()) or 1.0
        return (above_lowest / unit).astype(np.float32), unit

    def predict_scores(self, X: ArrayLike) -> Floats:
        X = self._known_features(X)
        expected = self.forest_.predict(self.scaler_(X))
        return np.asarray(expected.reshape(len(X), -1))


@parameters("rf_tuned")
class TunedForestSelector(ForestSelector):
    """A larger, smoother forest on costs centred by row, so that splits serve the choice."""

    def _labels(self, costs: Floats) -> tuple[Floats, float]:
        return centred_costs(costs), regret_unit(costs)


@parameters("multiclass")
class MulticlassSelector(ForestMethod):
    """A forest classifies rows by their best algorithm; the lowest regret in its leaves wins.

    Taking the likeliest winner instead would favour an erratic algorithm that often wins narrowly.
    """

    def _fit(self, rows: Rows) -> None:
        self.scaler_ = FeatureScaler(rows.X)
        self.score_unit_ = regret_unit(rows.costs)
        features = self.scaler_(rows.X)
        row_regrets = regrets(rows.costs)

        # A row counts by what the single best would lose on it, and by how clear its winner is.
        single_best = row_regrets.mean(axis=0).argmin()
        two_lowest = np.sort(row_regrets, axis=1)[:, :2]
        winners_lead = two_lowest.sum(axis=1)  # as the lowest regret is 0
        stakes = row_regrets[:, single_best] + winners_lead + _LEAST_STAKE

        self.forest_ = self._forest(RandomForestClassifier)
        self.forest_.fit(features, best_algorithms(rows.costs), sample_weight=stakes)
        self.leaf_regrets_ = [
            _leaf_means(tree.apply(features), row_regrets) for tree in self.forest_
        ]

    def predict_scores(self, X: ArrayLike) -> Floats:
        X = self._known_features(X)
        features = self.scaler_(X)
        total = np.zeros((len(X), self.n_algorithms_))
        for tree, means in zip(self.forest_, self.leaf_regrets_, strict=True):
            total += means[tree.apply(features)]
        return total / len(self.forest_)


def _leaf_means(leaves: Ints, values: Floats) -> Floats:
    """Return, for each node of a tree, the mean `values` of the rows that end in it."""
    totals = np.column_stack([np.bincount(leaves, column) for column in values.T])
    counts = np.maximum(np.bincount(leaves), 1)  # No row ends in an inner node.
    return np.asarray((totals / counts[:, None]).astype(np.float32))
