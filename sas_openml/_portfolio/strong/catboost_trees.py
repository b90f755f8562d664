"""The `strong_catboost` learner: what CatBoost is told. `boosting` decides on its rounds."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from sas_openml._core.arrays import Floats
from sas_openml._core.loss import Objective
from sas_openml._portfolio import prices
from sas_openml._portfolio.sample import Sample
from sas_openml._portfolio.strong.booster import FEW_ROWS, PATIENCE, Booster, Pace

_SMALL_TABLE = 2000
"""Fewer rows gain nothing by finer splits, and each border of a column costs time."""
_NARROW_TABLE = 10
"""With so few columns, fine splits are cheap, and are what is left to learn from."""
_TARGET_RANGE = 3
"""About how far a scaled target lies from its centre at most."""


@dataclass(frozen=True)
class CatBoostTrees:
    """A fitted CatBoost model, which answers by its first `rounds`."""

    booster: Any
    categorical: list[int]
    rounds: int
    threads: int
    has_classes: bool

    def predict(self, X: Floats) -> Floats:
        predict = self.booster.predict_proba if self.has_classes else self.booster.predict
        cells = _cells(X, self.categorical)
        return np.asarray(predict(cells, ntree_end=self.rounds, thread_count=self.threads))

    def cut(self, rounds: int) -> Self:
        return replace(self, rounds=min(rounds, self.booster.tree_count_))

    @property
    def row_seconds(self) -> float:
        return prices.of_catboost(self.booster)


class StrongCatBoost(Booster):
    """CatBoost on the loss, stopped early."""

    name = "strong_catboost"
    libraries = ("catboost",)

    def boost(self, sample: Sample, check: Sample | None, pace: Pace) -> CatBoostTrees:
        from catboost import CatBoostClassifier, CatBoostRegressor

        parameters = self._parameters(sample, pace, is_pilot=check is not None)
        if self.has_classes:
            # Its default for two classes takes ten steps for each leaf, and so far more time.
            booster = CatBoostClassifier(leaf_estimation_iterations=1, **parameters)
        else:
            booster = CatBoostRegressor(**_loss_parameters(sample, pace), **parameters)
        labels = sample.categorical
        watched = None if check is None else (_cells(check.X, labels), check.y)
        booster.fit(_cells(sample.X, labels), sample.y, cat_features=labels, eval_set=watched)
        rounds = booster.tree_count_ if check is None else booster.get_best_iteration() + 1
        return CatBoostTrees(booster, labels, rounds, sample.threads, self.has_classes)

    def _parameters(self, sample: Sample, pace: Pace, is_pilot: bool) -> dict[str, Any]:
        n_borders = self._n_borders(sample)
        if is_pilot and sample.n_rows < FEW_ROWS:
            n_borders = min(n_borders, 64)
        bootstrap = "Bernoulli" if self.has_classes else "MVS"
        return {
            "iterations": pace.most_rounds,
            "learning_rate": pace.learning_rate,
            "depth": self.settings["depth"],
            "l2_leaf_reg": self.settings["l2_leaf_reg"],
            "border_count": n_borders,
            # Its statistics of labels are slow, so only columns of many labels get them, singly.
            "one_hot_max_size": 16,
            "max_ctr_complexity": 1,
            # A draw from a handful of rows could be empty.
            "bootstrap_type": "No" if sample.n_rows < 20 else bootstrap,
            "random_seed": sample.seed,
            "thread_count": sample.threads,
            "early_stopping_rounds": PATIENCE,
            # A pilot keeps the rounds past its best one, since it may be cut at any.
            "use_best_model": False,
            "allow_writing_files": False,
            "verbose": False,
        }

    def _n_borders(self, sample: Sample) -> int:
        """Return at how many values a column may be split."""
        if sample.n_rows < _SMALL_TABLE:
            return 32 if self.has_classes else 64
        is_long_and_narrow = sample.n_rows >= FEW_ROWS and sample.X.shape[1] <= _NARROW_TABLE
        return 254 if is_long_and_narrow and not self.has_classes else 128


def _loss_parameters(sample: Sample, pace: Pace) -> dict[str, Any]:
    """Return the parameters by which CatBoost fits a loss for numbers."""
    if sample.loss.objective is Objective.SQUARED:
        return {"loss_function": "RMSE"}
    if sample.loss.objective is Objective.PINBALL:
        return {"loss_function": f"Quantile:alpha={sample.loss.quantile}"}
    # Absolute error, with its kink rounded over the pilot's usual error (Huber, 1964).
    assert pace.expected_misfit is not None, "a pilot of squared error comes first"
    usual_error = 2 * pace.expected_misfit
    # A round moves by that width at most, and the rounds there are must cross the target's range.
    least_width = _TARGET_RANGE / (pace.learning_rate * pace.most_rounds)
    width = min(1, max(usual_error, least_width))
    return {
        "loss_function": f"Huber:delta={width:.6f}",
        "eval_metric": "MAE",
        "leaf_estimation_method": "Gradient",
        "leaf_estimation_iterations": 1,
    }


def _cells(X: Floats, categorical: list[int]) -> Any:
    """Return the features with whole numbers for the labels, since CatBoost refuses floats."""
    if not categorical:
        return X
    cells = X.astype(object)
    cells[:, categorical] = np.nan_to_num(X[:, categorical], nan=-1).astype(int)
    return cells
