"""LightGBM on the run's loss, stopped early."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import lightgbm
import numpy as np

from sas_openml._core.arrays import Floats
from sas_openml._core.loss import Objective
from sas_openml._portfolio.learner import Sample
from sas_openml._portfolio.strong.boosting import PATIENCE, Boosted, Booster


@dataclass(frozen=True)
class _Trees:
    booster: Any
    start: float
    rounds: int
    threads: int

    def predict(self, X: Floats) -> Floats:
        return np.asarray(self.booster.predict(X, num_threads=self.threads) + self.start)


class LightGbm(Booster):
    def boost(self, sample: Sample, check: Sample | None, **settings: Any) -> Boosted:
        start, size = sample.loss.best_constant(sample.y), len(sample.y)
        is_squared = sample.loss.objective is Objective.SQUARED
        limits = {"leaves": size // 40 + 4, "leaf_rows": max(1, size // 200)}
        for key in limits.keys() - self.chosen.keys():
            settings[key] = min(settings[key], limits[key])
        rounded = partial(_rounded_pinball, sample.loss.quantile, sample.kink_share)
        params = {
            "objective": "l2" if is_squared else rounded,
            "metric": "l2" if is_squared else "quantile",
            "alpha": sample.loss.quantile,
            "learning_rate": settings["learning_rate"],
            "num_leaves": max(2, settings["leaves"]),
            "min_data_in_leaf": settings["leaf_rows"],
            "feature_fraction_bynode": settings["feature_share"],
            "bagging_fraction": settings["row_share"] if size > 20 else 1,
            "bagging_freq": 1,
            "min_data_in_bin": 1,
            "min_data_per_group": 10,
            "feature_pre_filter": False,
            "seed": sample.seed % 2**31,
            "num_threads": sample.threads,
            "deterministic": True,
            "force_col_wise": True,
            "verbose": -1,
        }
        rows = lightgbm.Dataset(sample.X, sample.y - start, categorical_feature=sample.categorical)
        checks = [] if check is None else [rows.create_valid(check.X, check.y - start)]
        stop = [lightgbm.early_stopping(PATIENCE, verbose=False) for _ in checks]
        booster = lightgbm.train(params, rows, settings["most_rounds"], checks, callbacks=stop)
        booster.params = {}  # they hold our objective, which a fitted model has no use for
        return _Trees(booster, start, max(1, booster.current_iteration()), sample.threads)


def _rounded_pinball(
    quantile: float, kink_share: float, predictions: Floats, rows: Any
) -> tuple[Floats, Floats]:
    """The slope and a bound on the curvature, with the kink rounded less as the errors shrink.

    LightGBM's own objective splits on the errors' signs alone, and so learns smooth targets badly.
    """
    errors = predictions - rows.get_label()
    sizes = np.sort(np.abs(errors[:: -(-len(errors) // 1000)]))
    width = kink_share * sizes.clip(max=10 * sizes[len(sizes) * 9 // 10] + 1e-3).mean() + 1e-6
    weights = width / np.sqrt(errors**2 + width**2)
    return errors * weights + (1 - 2 * quantile) * width, weights
