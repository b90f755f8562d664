"""The `xgboost` learner: what XGBoost is told. `strong.boosting` decides on its rounds."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np

from sas_openml._core.arrays import Floats
from sas_openml._core.loss import Objective
from sas_openml._portfolio import prices
from sas_openml._portfolio.sample import Sample
from sas_openml._portfolio.strong.booster import PATIENCE, Booster, Pace, rounded_pinball


@dataclass(frozen=True)
class _XgBoostTrees:
    booster: Any
    rounds: int

    def predict(self, X: Floats) -> Floats:
        return np.asarray(self.booster.inplace_predict(X, iteration_range=(0, self.rounds)))

    def cut(self, rounds: int) -> Self:
        return replace(self, rounds=min(rounds, self.booster.num_boosted_rounds()))

    @property
    def row_seconds(self) -> float:
        return prices.of_xgboost(self.booster)


class XgBoost(Booster):
    """XGBoost on the loss, stopped early (the `modern` extra)."""

    name = "xgboost"
    libraries = ("xgboost",)

    def boost(self, sample: Sample, check: Sample | None, pace: Pace) -> _XgBoostTrees:
        import xgboost

        parameters = {
            "learning_rate": pace.learning_rate,
            "max_depth": self.settings["depth"],
            "colsample_bynode": self.settings["feature_share"],
            "subsample": self.settings["row_share"],
            "seed": sample.seed,
            "nthread": sample.threads,
        }
        loss = sample.loss
        own_objective = None
        if self.has_classes:
            parameters |= {"objective": "multi:softprob", "num_class": sample.n_classes}
        elif loss.objective is not Objective.SQUARED:
            own_objective = partial(rounded_pinball, loss.quantile, sample.kink_share)
            parameters |= {
                "base_score": loss.best_constant(sample.y),
                "eval_metric": "quantile",
                "quantile_alpha": loss.quantile,
            }
        watched = []
        callbacks = []
        if check is not None:
            watched.append((_matrix(check), "check"))
            callbacks.append(xgboost.callback.EarlyStopping(rounds=PATIENCE))
        booster = xgboost.train(
            parameters,
            _matrix(sample),
            num_boost_round=pace.most_rounds,
            evals=watched,
            obj=own_objective,
            callbacks=callbacks,
            verbose_eval=False,
        )
        rounds = booster.num_boosted_rounds() if check is None else booster.best_iteration + 1
        return _XgBoostTrees(booster, rounds)


def _matrix(sample: Sample) -> Any:
    """Return the rows as XGBoost takes them, with "c" for a category and "q" for a quantity."""
    import xgboost

    columns = range(sample.X.shape[1])
    types = ["c" if column in sample.categorical else "q" for column in columns]
    return xgboost.DMatrix(sample.X, sample.y, feature_types=types, nthread=sample.threads)
