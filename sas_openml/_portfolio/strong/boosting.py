"""LightGBM and CatBoost, which stop early and still learn from every row."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Protocol, Self

import numpy as np

from sas_openml._core.arrays import Floats
from sas_openml._core.loss import SQUARED, Loss, Objective
from sas_openml._portfolio import prices
from sas_openml._portfolio.learner import Parts, Predictor, Refitted, Sample
from sas_openml._portfolio.strong.base import StrongLearner

PATIENCE = 20
_MORE_ROWS = 1.2
_ROUNDS_GROWTH = 0.8
"""The best number of rounds grows with about this power of the rows."""
_CLEARLY = 0.97
_FEW_ROWS = 5000
"""Below this, scanning the bins takes most of the time, and a pilot does as well with few."""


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
        return found if found.ndim == 2 else np.column_stack([1 - found, found])

    def cut(self, rounds: int) -> Self:
        return replace(self, rounds=rounds)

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
        cells = _cells(X, self.categorical)
        return np.asarray(predict(cells, ntree_end=self.rounds, thread_count=self.threads))

    def cut(self, rounds: int) -> Self:
        return replace(self, rounds=min(rounds, self.booster.tree_count_))

    @property
    def row_seconds(self) -> float:
        return prices.of_catboost(self.booster)


class Trees(Predictor, Protocol):
    @property
    def rounds(self) -> int:
        """How many it has or, if it was watched on check rows, how many did best on those."""

    def cut(self, rounds: int) -> "Trees":
        """Return the model of its first rounds."""


@dataclass(frozen=True)
class _Pilot:
    """A fit with longer steps, which finds where to stop at a fraction of the real fit's cost."""

    trees: Trees
    loss: Loss
    misfit: float


class Booster(StrongLearner):
    @abstractmethod
    def boost(self, sample: Sample, check: Sample | None, **settings: Any) -> Trees:
        """Boost for `most_rounds`, or until the `check` rows have stopped gaining."""

    def fit_scaled(self, sample: Sample, **settings: Any) -> Predictor:
        pilot = self._first_pilot(*sample.renumbered_split(), settings)
        return self._after([pilot], _MORE_ROWS, sample, settings)

    def refit_scaled(self, sample: Sample, parts: Parts, **settings: Any) -> Refitted:
        """The inner folds' models are the pilots, each watched on its unseen rows."""
        first, *later = sample.sides(parts)
        pilots = [self._first_pilot(*first, settings)]
        known = settings | {"misfit": pilots[0].misfit}
        pilots += [self._pilot(seen, unseen, pilots[0].loss, known) for seen, unseen in later]
        # To stop where its own unseen rows do best would flatter a model, so the others say where.
        rounds = np.array([pilot.trees.rounds for pilot in pilots])
        of_others = (rounds.sum() - rounds) / len(later)
        inner = [pilot.trees.cut(round(n)) for pilot, n in zip(pilots, of_others, strict=True)]
        more_rows = len(sample.y) / np.mean([len(seen) for seen, _ in parts])
        return Refitted(inner, self._after(pilots, more_rows**_ROUNDS_GROWTH, sample, settings))

    def _haste(self, settings: dict[str, Any]) -> float:
        """Return how many times as long a pilot's steps are."""
        if self.has_classes:
            return 2.5
        return float(np.clip(0.3 / settings["learning_rate"], 1, 3))

    def _first_pilot(self, train: Sample, check: Sample, settings: dict[str, Any]) -> _Pilot:
        """With little noise, squared error can be the quicker way to a low absolute error."""
        if train.loss.objective is not Objective.ABSOLUTE:
            return self._pilot(train, check, train.loss, settings)
        squared = self._pilot(train, check, SQUARED, settings)
        own = self._pilot(train, check, train.loss, settings | {"misfit": squared.misfit})
        return squared if squared.misfit < _CLEARLY * own.misfit else own

    def _pilot(self, train: Sample, check: Sample, loss: Loss, settings: dict[str, Any]) -> _Pilot:
        haste = self._haste(settings)
        hasty = {
            "learning_rate": min(1, settings["learning_rate"] * haste),
            "most_rounds": max(1, round(settings["most_rounds"] / haste)),
        }
        trees = self.boost(replace(train, loss=loss), check, **settings | hasty)
        return _Pilot(trees, loss, check.misfit(trees.cut(trees.rounds).predict(check.X)))

    def _after(
        self, pilots: list[_Pilot], stretch: float, sample: Sample, settings: dict[str, Any]
    ) -> Trees:
        """Fit all rows, which bear `stretch` times as much boosting as the pilots' rows."""
        piloted = float(np.mean([one.trees.rounds for one in pilots]))
        rounds = stretch * self._haste(settings) * piloted
        found = {
            "most_rounds": min(settings["most_rounds"], round(rounds)),
            "misfit": np.mean([one.misfit for one in pilots]),
        }
        return self.boost(replace(sample, loss=pilots[0].loss), None, **settings | found)


class StrongLightGbm(Booster, name="strong_lightgbm"):
    """LightGBM on the loss, stopped early."""

    libraries = ("lightgbm",)

    def boost(self, sample: Sample, check: Sample | None, **settings: Any) -> _LightGbmTrees:
        import lightgbm

        size = len(sample.y)
        start = None
        if self.has_classes:
            limits = {"leaves": size // 100 + 4, "leaf_rows": size // 50}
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
            "max_bin": 63 if check and size < _FEW_ROWS else 255,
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
        gain = 1e-5 if self.has_classes else 0.0
        stop = [lightgbm.early_stopping(PATIENCE, verbose=False, min_delta=gain) for _ in checks]
        # A pilot keeps the rounds past its best one, since it may be cut at any.
        booster = lightgbm.train(
            params,
            rows,
            settings["most_rounds"],
            checks,
            callbacks=stop,
            keep_training_booster=bool(checks),
        )
        rounds = max(1, booster.best_iteration or booster.current_iteration())
        booster.free_dataset()
        booster.params = {}  # they hold our objective, which a fitted model has no use for
        return _LightGbmTrees(booster, rounds, sample.threads, start)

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

        labels = sample.categorical
        size = len(sample.y)
        if self.has_classes:
            kind = partial(CatBoostClassifier, leaf_estimation_iterations=1)
            bootstrap = "Bernoulli"
            borders = 32 if size < 2000 else 128
        else:
            kind = partial(CatBoostRegressor, **_catboost_loss(sample, settings))
            bootstrap = "MVS"
            is_long_and_narrow = size >= _FEW_ROWS and sample.X.shape[1] <= 10
            borders = 64 if size < 2000 else 254 if is_long_and_narrow else 128
        booster = kind(
            iterations=settings["most_rounds"],
            learning_rate=settings["learning_rate"],
            depth=settings["depth"],
            l2_leaf_reg=settings["l2_leaf_reg"],
            border_count=min(borders, 64) if check and size < _FEW_ROWS else borders,
            one_hot_max_size=16,
            max_ctr_complexity=1,
            bootstrap_type="No" if size < 20 else bootstrap,
            random_seed=sample.seed,
            thread_count=sample.threads,
            early_stopping_rounds=PATIENCE,
            use_best_model=False,
            allow_writing_files=False,
            verbose=False,
        )
        checks = None if check is None else (_cells(check.X, labels), check.y)
        booster.fit(_cells(sample.X, labels), sample.y, cat_features=labels, eval_set=checks)
        rounds = booster.tree_count_ if check is None else booster.get_best_iteration() + 1
        return _CatBoostTrees(booster, labels, rounds, sample.threads)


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
