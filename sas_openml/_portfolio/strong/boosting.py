"""LightGBM and CatBoost, which stop early and still learn from every row."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from sas_openml._core.arrays import Floats
from sas_openml._core.loss import SQUARED, Loss, Objective
from sas_openml._portfolio import prices
from sas_openml._portfolio.learner import Predictor, Sample
from sas_openml._portfolio.strong.base import StrongLearner

PATIENCE = 40
_MORE_ROWS = 1.2
_CLEARLY = 0.97


@dataclass(frozen=True)
class _LightGbmTrees:
    booster: Any
    rounds: int
    threads: int
    start: float | None = None
    """What the trees' sum is added to. Classes have none."""

    def predict(self, X: Floats) -> Floats:
        found: Floats = self.booster.predict(X, num_threads=self.threads)
        if self.start is not None:
            return found + self.start
        return found if found.ndim == 2 else np.column_stack([1 - found, found])

    @property
    def row_seconds(self) -> float:
        return prices.of_lightgbm(self.booster)


@dataclass(frozen=True)
class _CatBoostTrees:
    booster: Any
    categorical: list[int]
    rounds: int
    threads: int

    def predict(self, X: Floats) -> Floats:
        predict = getattr(self.booster, "predict_proba", self.booster.predict)
        return np.asarray(predict(_cells(X, self.categorical), thread_count=self.threads))

    @property
    def row_seconds(self) -> float:
        return prices.of_catboost(self.booster)


class Booster(StrongLearner):
    @abstractmethod
    def boost(self, sample: Sample, check: Sample | None, **settings: Any) -> Any:
        """Boost for `most_rounds`, or until the `check` rows stop gaining."""

    def fit_scaled(self, sample: Sample, **settings: Any) -> Predictor:
        """A pilot with longer steps finds where to stop, at a fraction of the real fit's cost."""
        rate, most = settings["learning_rate"], settings["most_rounds"]
        haste = 2.5 if self.has_classes else max(1, min(3, 0.3 / rate))
        train, check = sample.renumbered_split()
        hasty = {"learning_rate": min(1, rate * haste), "most_rounds": max(1, round(most / haste))}

        def piloted(loss: Loss, **known: float) -> tuple[float, Loss, int]:
            pilot = self.boost(replace(train, loss=loss), check, **settings | hasty | known)
            return check.misfit(pilot.predict(check.X)), loss, pilot.rounds

        if sample.loss.objective is Objective.ABSOLUTE:
            # With little noise, squared error can be the quicker way to a low absolute error.
            squared = piloted(SQUARED)
            own = piloted(sample.loss, misfit=squared[0])
            misfit, loss, rounds = squared if squared[0] < _CLEARLY * own[0] else own
        else:
            misfit, loss, rounds = piloted(sample.loss)
        found = {"most_rounds": min(most, round(_MORE_ROWS * haste * rounds)), "misfit": misfit}
        model: Predictor = self.boost(replace(sample, loss=loss), None, **settings | found)
        return model


class StrongLightGbm(Booster, name="strong_lightgbm"):
    """LightGBM on the loss, stopped early."""

    libraries = ("lightgbm",)

    def boost(self, sample: Sample, check: Sample | None, **settings: Any) -> _LightGbmTrees:
        import lightgbm

        size, start, gain = len(sample.y), None, 0.0
        if self.has_classes:
            limits, gain = {"leaves": size // 100 + 4, "leaf_rows": size // 50}, 1e-5
        else:
            limits = {"leaves": size // 40 + 4, "leaf_rows": size // 200}
            start = sample.loss.best_constant(sample.y)
        for key in limits.keys() - self.chosen.keys():
            settings[key] = min(settings[key], max(1, limits[key]))
        params = self._objective(sample) | {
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
        shift = start or 0
        rows = lightgbm.Dataset(sample.X, sample.y - shift, categorical_feature=sample.categorical)
        checks = [] if check is None else [rows.create_valid(check.X, check.y - shift)]
        stop = [lightgbm.early_stopping(PATIENCE, verbose=False, min_delta=gain) for _ in checks]
        booster = lightgbm.train(params, rows, settings["most_rounds"], checks, callbacks=stop)
        booster.params = {}  # they hold our objective, which a fitted model has no use for
        return _LightGbmTrees(booster, max(1, booster.current_iteration()), sample.threads, start)

    def _objective(self, sample: Sample) -> dict[str, Any]:
        if self.has_classes and sample.n_classes > 2:
            return {"objective": "multiclass", "num_class": sample.n_classes, "lambda_l2": 1.0}
        if self.has_classes:
            return {"objective": "binary", "lambda_l2": 1.0}
        if sample.loss.objective is Objective.SQUARED:
            return {"objective": "l2"}
        rounded = partial(rounded_pinball, sample.loss.quantile, sample.kink_share)
        return {"objective": rounded, "metric": "quantile", "alpha": sample.loss.quantile}


def rounded_pinball(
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


class StrongCatBoost(Booster, name="strong_catboost"):
    """CatBoost on the loss, stopped early."""

    libraries = ("catboost",)

    def boost(self, sample: Sample, check: Sample | None, **settings: Any) -> _CatBoostTrees:
        from catboost import CatBoostClassifier, CatBoostRegressor

        labels, size = sample.categorical, len(sample.y)
        if self.has_classes:
            kind = partial(CatBoostClassifier, leaf_estimation_iterations=1)
            borders, bootstrap = 32 if size < 2000 else 128, "Bernoulli"
        else:
            kind, bootstrap = partial(CatBoostRegressor, **_catboost_loss(sample, settings)), "MVS"
            borders = 64 if size < 2000 else 128 if sample.X.shape[1] > 10 else 254
        booster = kind(
            iterations=settings["most_rounds"],
            learning_rate=settings["learning_rate"],
            depth=settings["depth"],
            l2_leaf_reg=settings["l2_leaf_reg"],
            border_count=borders,
            one_hot_max_size=16,
            max_ctr_complexity=1,
            bootstrap_type="No" if size < 20 else bootstrap,
            random_seed=sample.seed,
            thread_count=sample.threads,
            early_stopping_rounds=PATIENCE,
            allow_writing_files=False,
            verbose=False,
        )
        checks = None if check is None else (_cells(check.X, labels), check.y)
        booster.fit(_cells(sample.X, labels), sample.y, cat_features=labels, eval_set=checks)
        return _CatBoostTrees(booster, labels, booster.tree_count_, sample.threads)


def _catboost_loss(sample: Sample, settings: dict[str, Any]) -> dict[str, Any]:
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
