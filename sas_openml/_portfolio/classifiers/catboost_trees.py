"""CatBoost for classes, stopped early."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from catboost import CatBoostClassifier

from sas_openml._core.arrays import Floats
from sas_openml._portfolio.classifiers.base import ClassBooster
from sas_openml._portfolio.learner import Sample
from sas_openml._portfolio.strong.boosting import PATIENCE
from sas_openml._portfolio.strong.catboost_trees import _cells


@dataclass(frozen=True)
class _Trees:
    booster: Any
    categorical: list[int]
    rounds: int
    threads: int

    def predict(self, X: Floats) -> Floats:
        cells = _cells(X, self.categorical)
        return np.asarray(self.booster.predict_proba(cells, thread_count=self.threads))


class CatBoost(ClassBooster):
    def boost(self, sample: Sample, check: Sample | None, **settings: Any) -> _Trees:
        labels = sample.categorical
        booster = CatBoostClassifier(
            iterations=settings["most_rounds"],
            learning_rate=settings["learning_rate"],
            depth=settings["depth"],
            l2_leaf_reg=settings["l2_leaf_reg"],
            leaf_estimation_iterations=1,
            border_count=32 if len(sample.y) < 2000 else 128,
            one_hot_max_size=16,
            max_ctr_complexity=1,
            bootstrap_type="No" if len(sample.y) < 20 else "Bernoulli",
            random_seed=sample.seed,
            thread_count=sample.threads,
            allow_writing_files=False,
            verbose=False,
        ).fit(
            _cells(sample.X, labels),
            sample.y,
            cat_features=labels,
            eval_set=None if check is None else (_cells(check.X, labels), check.y),
            early_stopping_rounds=PATIENCE,
        )
        return _Trees(booster, labels, booster.tree_count_, sample.threads)
