"""The `strong_lightgbm` learner: what LightGBM is told. `boosting` decides on its rounds."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np

from sas_openml._core.arrays import Floats
from sas_openml._core.loss import Objective
from sas_openml._portfolio import prices
from sas_openml._portfolio.sample import Sample
from sas_openml._portfolio.strong.booster import (
    FEW_ROWS,
    PATIENCE,
    Booster,
    Pace,
    rounded_pinball,
)

_LEAST_GAIN_FOR_CLASSES = 1e-5
"""Where classes can be told apart exactly, the log loss would go on falling for ever."""


@dataclass(frozen=True)
class _LightGbmTrees:
    booster: Any
    rounds: int
    threads: int
    start: float | None = None
    """What the trees' sum is added to. Classes have none."""

    def predict(self, X: Floats) -> Floats:
        found: Floats = self.booster.predict(X, num_iteration=self.rounds, num_threads=self.threads)
        if self.start is not None:
            return found + self.start
        if found.ndim == 1:  # of two classes, it gives the second's probability
            return np.column_stack([1 - found, found])
        return found

    def cut(self, rounds: int) -> Self:
        return replace(self, rounds=rounds)

    @property
    def row_seconds(self) -> float:
        return prices.of_lightgbm(self.booster)


class StrongLightGbm(Booster):
    """LightGBM on the loss, stopped early."""

    name = "strong_lightgbm"
    libraries = ("lightgbm",)

    def boost(self, sample: Sample, check: Sample | None, pace: Pace) -> _LightGbmTrees:
        import lightgbm

        # LightGBM starts an objective of ours from 0, so the best constant is taken out first.
        start = None if self.has_classes else sample.loss.best_constant(sample.y)
        shift = start or 0
        train = lightgbm.Dataset(sample.X, sample.y - shift, categorical_feature=sample.categorical)
        is_pilot = check is not None
        watched = []
        callbacks: list[Any] = []
        if check is not None:
            watched.append(train.create_valid(check.X, check.y - shift))
            least_gain = _LEAST_GAIN_FOR_CLASSES if self.has_classes else 0.0
            callbacks.append(lightgbm.early_stopping(PATIENCE, verbose=False, min_delta=least_gain))
        booster = lightgbm.train(
            self._objective(sample) | self._parameters(sample, pace, is_pilot),
            train,
            num_boost_round=pace.most_rounds,
            valid_sets=watched,
            callbacks=callbacks,
            # A pilot keeps the rounds past its best one, since it may be cut at any.
            keep_training_booster=is_pilot,
        )
        rounds = max(1, booster.best_iteration or booster.current_iteration())
        booster.free_dataset()
        booster.params = {}  # they hold our objective, which a fitted model has no use for
        return _LightGbmTrees(booster, rounds, sample.threads, start)

    def _objective(self, sample: Sample) -> dict[str, Any]:
        # Without the penalty, a leaf of one class would take a huge step.
        if self.has_classes and sample.n_classes > 2:
            return {"objective": "multiclass", "num_class": sample.n_classes, "lambda_l2": 1.0}
        if self.has_classes:
            return {"objective": "binary", "lambda_l2": 1.0}
        if sample.loss.objective is Objective.SQUARED:
            return {"objective": "l2"}
        rounded = partial(rounded_pinball, sample.loss.quantile, sample.kink_share)
        return {"objective": rounded, "metric": "quantile", "alpha": sample.loss.quantile}

    def _parameters(self, sample: Sample, pace: Pace, is_pilot: bool) -> dict[str, Any]:
        n_rows = sample.n_rows
        # Few rows call for small trees and small leaves. A class tells less than a number does,
        # so its leaves need more rows.
        if self.has_classes:
            leaves = self._default_at_most("leaves", n_rows // 100 + 4)
            leaf_rows = self._default_at_most("leaf_rows", n_rows // 50)
        else:
            leaves = self._default_at_most("leaves", n_rows // 40 + 4)
            leaf_rows = self._default_at_most("leaf_rows", n_rows // 200)
        return {
            "learning_rate": pace.learning_rate,
            "num_leaves": max(2, leaves),
            "min_data_in_leaf": leaf_rows,
            "feature_fraction_bynode": self.settings["feature_share"],
            # A draw from a handful of rows could be empty.
            "bagging_fraction": self.settings["row_share"] if n_rows > 20 else 1,
            "bagging_freq": 1,
            "max_bin": 63 if is_pilot and n_rows < FEW_ROWS else 255,
            # By default it merges rare values and labels, and drops columns that it cannot split.
            # That would leave little of a small table.
            "min_data_in_bin": 1,
            "min_data_per_group": 10,
            "feature_pre_filter": False,
            "seed": sample.seed % 2**31,
            "num_threads": sample.threads,
            "deterministic": True,
            "force_col_wise": True,  # or it would choose the layout by timing both
            "verbose": -1,
        }

    def _default_at_most(self, key: str, limit: int) -> int:
        """Return a setting as it was chosen, or else its default, held to `limit`."""
        value: int = self.settings[key]
        return value if key in self.chosen else min(value, max(1, limit))
