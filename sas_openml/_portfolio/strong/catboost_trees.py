"""CatBoost on the run's loss, stopped early."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from catboost import CatBoostRegressor

from sas_openml._core.arrays import Floats
from sas_openml._core.loss import Objective
from sas_openml._portfolio.learner import Sample
from sas_openml._portfolio.strong.boosting import PATIENCE, Boosted, Booster


@dataclass(frozen=True)
class _Trees:
    booster: Any
    categorical: list[int]
    rounds: int
    threads: int

    def predict(self, X: Floats) -> Floats:
        cells = _cells(X, self.categorical)
        return np.asarray(self.booster.predict(cells, thread_count=self.threads))


class CatBoost(Booster):
    def boost(self, sample: Sample, check: Sample | None, **settings: Any) -> Boosted:
        labels, is_small = sample.categorical, len(sample.y) < 2000
        booster = CatBoostRegressor(
            **_objective(sample, settings),
            iterations=settings["most_rounds"],
            learning_rate=settings["learning_rate"],
            depth=settings["depth"],
            l2_leaf_reg=settings["l2_leaf_reg"],
            border_count=64 if is_small else 128 if sample.X.shape[1] > 10 else 254,
            one_hot_max_size=16,
            max_ctr_complexity=1,
            bootstrap_type="No" if len(sample.y) < 20 else "MVS",
            random_seed=sample.seed,
            thread_count=sample.threads,
            allow_writing_files=False,
            verbose=False,
        )
        checks = None if check is None else (_cells(check.X, labels), check.y)
        booster.fit(
            _cells(sample.X, labels),
            sample.y,
            cat_features=labels,
            eval_set=checks,
            early_stopping_rounds=PATIENCE,
        )
        return _Trees(booster, labels, booster.tree_count_, sample.threads)


def _objective(sample: Sample, settings: dict[str, Any]) -> dict[str, Any]:
    if sample.loss.objective is Objective.SQUARED:
        return {"loss_function": "RMSE"}
    if sample.loss.objective is Objective.PINBALL:
        return {"loss_function": f"Quantile:alpha={sample.loss.quantile}"}
    # Absolute error, with its kink rounded over the pilot's usual error. A round moves by that
    # width at most, so it must be wide enough to cross the target's range in the rounds there are.
    reach = settings["learning_rate"] * settings["most_rounds"]
    width = min(1, max(2 * settings["misfit"], 3 / reach))
    return {
        "loss_function": f"Huber:delta={width:.6f}",
        "eval_metric": "MAE",
        "leaf_estimation_method": "Gradient",
        "leaf_estimation_iterations": 1,
    }


def _cells(X: Floats, categorical: list[int]) -> Any:
    """CatBoost takes no float as a label."""
    if not categorical:
        return X
    cells = X.astype(object)
    cells[:, categorical] = np.nan_to_num(X[:, categorical], nan=-1).astype(int)
    return cells
