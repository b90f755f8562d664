"""One random forest that predicts every algorithm's cost."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from ConfigSpace import ConfigurationSpace
from sklearn.ensemble import RandomForestRegressor

from sas_openml._config.spaces import load_space, space_defaults
from sas_openml._core.arrays import Floats
from sas_openml.selectors._base import Selector, checked
from sas_openml.selectors._parts.scaling import FeatureScaler, centred_costs, regret_unit
from sas_openml.selectors._parts.settings import Count, Fraction, Seed

_PAPER = space_defaults("rf_regression")
_TUNED = space_defaults("rf_tuned")


@dataclass(kw_only=True, eq=False, repr=False)
class ForestSelector(Selector):
    """The paper's baseline: a small forest predicts the cost vector, and the lowest wins."""

    n_estimators: Count = _PAPER["n_estimators"]
    min_samples_leaf: Count = _PAPER["min_samples_leaf"]
    max_features: Fraction = _PAPER["max_features"]
    random_state: Seed = None

    @classmethod
    def config_space(cls) -> ConfigurationSpace:
        return load_space("rf_regression")

    @checked
    def fit(self, X: Floats, costs: Floats) -> Self:
        self.scaler_ = FeatureScaler(X)
        labels, self.score_unit_ = self._labels(costs)
        self.forest_ = RandomForestRegressor(
            n_estimators=self.n_estimators,
            min_samples_leaf=self.min_samples_leaf,
            max_features=float(self.max_features),
            random_state=np.random.default_rng(self.random_state).integers(2**31),
        ).fit(self.scaler_(X), labels if labels.shape[1] > 1 else labels[:, 0])
        return self

    def _labels(self, costs: Floats) -> tuple[Floats, float]:
        # Trees stop splitting at a fixed, tiny variance, so the costs must be free of units.
        above_lowest = costs - costs.min()
        unit = float(above_lowest.mean()) or 1.0
        return (above_lowest / unit).astype(np.float32), unit

    @checked
    def predict_scores(self, X: Floats) -> Floats:
        scores: Floats = self.forest_.predict(self.scaler_(X)).reshape(len(X), -1)
        return scores


@dataclass(kw_only=True, eq=False, repr=False)
class TunedForestSelector(ForestSelector):
    """A larger, smoother forest on costs centred by row, so that splits serve the choice."""

    n_estimators: Count = _TUNED["n_estimators"]
    min_samples_leaf: Count = _TUNED["min_samples_leaf"]
    max_features: Fraction = _TUNED["max_features"]
    random_state: Seed = None

    @classmethod
    def config_space(cls) -> ConfigurationSpace:
        return load_space("rf_tuned")

    def _labels(self, costs: Floats) -> tuple[Floats, float]:
        return centred_costs(costs), regret_unit(costs)
