"""LightGBM for classes, stopped early."""

from dataclasses import dataclass
from typing import Any

import lightgbm
import numpy as np

from sas_openml._core.arrays import Floats
from sas_openml._portfolio.classifiers.base import ClassBooster, count_classes
from sas_openml._portfolio.learner import Sample
from sas_openml._portfolio.strong.boosting import PATIENCE


@dataclass(frozen=True)
class _Trees:
    booster: Any
    rounds: int
    threads: int

    def predict(self, X: Floats) -> Floats:
        found = self.booster.predict(X, num_threads=self.threads)
        return np.asarray(found if found.ndim == 2 else np.column_stack([1 - found, found]))


class LightGbm(ClassBooster):
    def boost(self, sample: Sample, check: Sample | None, **settings: Any) -> _Trees:
        size, classes = len(sample.y), count_classes(sample)
        limits = {"leaves": size // 100 + 4, "leaf_rows": max(1, size // 50)}
        for key in limits.keys() - self.chosen.keys():
            settings[key] = min(settings[key], limits[key])
        params = {
            "objective": "binary" if classes == 2 else "multiclass",
            "num_class": 1 if classes == 2 else classes,
            "learning_rate": settings["learning_rate"],
            "num_leaves": max(2, settings["leaves"]),
            "min_data_in_leaf": settings["leaf_rows"],
            "feature_fraction_bynode": settings["feature_share"],
            "bagging_fraction": settings["row_share"] if size > 20 else 1,
            "bagging_freq": 1,
            "lambda_l2": 1.0,
            "min_data_in_bin": 1,
            "min_data_per_group": 10,
            "feature_pre_filter": False,
            "seed": sample.seed % 2**31,
            "num_threads": sample.threads,
            "deterministic": True,
            "force_col_wise": True,
            "verbose": -1,
        }
        rows = lightgbm.Dataset(sample.X, sample.y, categorical_feature=sample.categorical)
        checks = [] if check is None else [rows.create_valid(check.X, check.y)]
        stop = [lightgbm.early_stopping(PATIENCE, verbose=False, min_delta=1e-5) for _ in checks]
        booster = lightgbm.train(params, rows, settings["most_rounds"], checks, callbacks=stop)
        return _Trees(booster, max(1, booster.current_iteration()), sample.threads)
