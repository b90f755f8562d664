"""The learners of the `paper` portfolio. All are untuned, and fit squared error or log loss."""

import pkgutil
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import LogisticRegression

from sas_openml._core.arrays import Floats
from sas_openml._portfolio.learner import Predictor, last_to_gain
from sas_openml._portfolio.pipelines import PipelineLearner
from sas_openml._portfolio.sample import Sample

_FEWEST_ROWS_TO_STOP = 100
"""`mlp` stops on a tenth of its rows, and fewer than ten would stop it by chance."""


class PaperLearner(PipelineLearner):
    """A library's estimator, which is named by its path so that it is imported only when used."""

    regressor: ClassVar[str]
    classifier: ClassVar[str]

    @property
    def estimator_class(self) -> Any:
        return pkgutil.resolve_name(self.classifier if self.has_classes else self.regressor)


class Lasso(PaperLearner):
    """A linear model with an L1 penalty."""

    name = "lasso"
    libraries = ("amltk", "sklearn.linear_model")
    regressor = "sklearn.linear_model:Lasso"
    classifier = "sklearn.linear_model:LogisticRegression"


class Sgd(PaperLearner):
    """A linear model, by stochastic gradients."""

    name = "sgd"
    libraries = ("amltk", "sklearn.linear_model")
    regressor = "sklearn.linear_model:SGDRegressor"
    classifier = "sklearn.linear_model:SGDClassifier"


class Mlp(PaperLearner):
    """A network with one hidden layer."""

    name = "mlp"
    libraries = ("amltk", "sklearn.neural_network")
    regressor = "sklearn.neural_network:MLPRegressor"
    classifier = "sklearn.neural_network:MLPClassifier"

    def adapted(self, sample: Sample) -> dict[str, Any]:
        adapted = super().adapted(sample)
        if not self._can_stop_early(sample):
            adapted["early_stopping"] = False
        return adapted

    def fit(self, sample: Sample) -> Predictor:
        """Fit it. scikit-learn stops on random rows, so with groups or time we count the epochs."""
        estimator = self.unfitted(self.adapted(sample))
        if sample.has_independent_rows or not estimator.early_stopping:
            return super().fit(sample)
        train, check = sample.renumbered_split()

        def misfit_after(epochs: int) -> float:
            model = self._fit_for(epochs, train)
            return check.misfit(model.predict(check.X))

        # The epochs double up to the limit, so all trials together cost at most two full fits.
        epochs = {max(1, estimator.max_iter // 2**halvings) for halvings in range(6)}
        best_epochs = last_to_gain(sorted(epochs), misfit_after)
        return self._fit_for(best_epochs, sample)

    def _fit_for(self, epochs: int, sample: Sample) -> Predictor:
        fixed = {"early_stopping": False, "max_iter": epochs}
        return replace(self, chosen=self.chosen | fixed).fit(sample)

    def _can_stop_early(self, sample: Sample) -> bool:
        if sample.n_rows < _FEWEST_ROWS_TO_STOP:
            return False
        if not self.has_classes:
            return True
        # Its tenth is stratified, which takes two rows of each class and room for all classes.
        counts = np.bincount(sample.y.astype(int))
        return bool(counts.min() > 1 and sample.n_rows >= 10 * len(counts))


class CatBoost(PaperLearner):
    """CatBoost, for a fixed number of rounds."""

    name = "catboost"
    libraries = ("amltk", "catboost")
    regressor = "catboost:CatBoostRegressor"
    classifier = "catboost:CatBoostClassifier"
    one_hot = False
    predicts_on_all_cores = True

    def adapted(self, sample: Sample) -> dict[str, Any]:
        return super().adapted(sample) | {"allow_writing_files": False, "verbose": False}


class RandomForest(PaperLearner):
    """A random forest."""

    name = "random_forest"
    libraries = ("amltk", "sklearn.ensemble")
    regressor = "sklearn.ensemble:RandomForestRegressor"
    classifier = "sklearn.ensemble:RandomForestClassifier"
    one_hot = False
    keeps_rows = True


class AdaBoost(PaperLearner):
    """AdaBoost on shallow trees."""

    name = "adaboost"
    libraries = ("amltk", "sklearn.ensemble")
    regressor = "sklearn.ensemble:AdaBoostRegressor"
    classifier = "sklearn.ensemble:AdaBoostClassifier"
    one_hot = False


class Ransac(PaperLearner):
    """A linear model that ignores outliers."""

    name = "ransac"
    libraries = ("amltk", "sklearn.linear_model")
    regressor = "sklearn.linear_model:RANSACRegressor"
    classifier = f"{__name__}:RansacClassifier"

    def adapted(self, sample: Sample) -> dict[str, Any]:
        adapted = super().adapted(sample)
        if self.has_classes:
            return adapted
        # The usual threshold, the target's median deviation, is 0 when over half of it is equal.
        y = sample.y
        deviations = np.abs(y - np.median(y)) / y.std()
        adapted["residual_threshold"] = float(np.median(deviations) or deviations.mean())
        n_drawn = sample.n_rows * self.defaults["min_samples"]
        if n_drawn < 2:  # a line takes two points
            adapted["min_samples"] = min(2, sample.n_rows)
        return adapted


class RansacClassifier(ClassifierMixin, BaseEstimator):
    """Logistic regression on the largest set of rows that one fitted on a sample gets right.

    This is RANSAC (Fischler and Bolles, 1981), which scikit-learn has for numbers only.
    """

    def __init__(self, max_trials: int = 10, min_samples: float = 0.2, random_state: int = 0):
        self.max_trials = max_trials
        self.min_samples = min_samples
        self.random_state = random_state

    def fit(self, X: Floats, y: Any) -> Self:
        rng = np.random.default_rng(self.random_state)
        # Every fit gets the first row of each class, so that its model knows them all.
        _, first_rows = np.unique(y, return_index=True)
        is_first = np.isin(np.arange(len(y)), first_rows)
        is_inlier = np.zeros(len(y), bool)
        for _ in range(self.max_trials):
            is_drawn = is_first | (rng.random(len(y)) < self.min_samples)
            trial = LogisticRegression().fit(X[is_drawn], y[is_drawn])
            is_right = trial.predict(X) == y
            if is_right.sum() > is_inlier.sum():
                is_inlier = is_right
        is_kept = is_inlier | is_first
        self.model_ = LogisticRegression().fit(X[is_kept], y[is_kept])
        return self

    def predict_proba(self, X: Floats) -> Floats:
        return np.asarray(self.model_.predict_proba(X))


class GradientBoosting(PaperLearner):
    """Boosted shallow trees."""

    name = "gradient_boosting"
    libraries = ("amltk", "sklearn.ensemble")
    regressor = "sklearn.ensemble:GradientBoostingRegressor"
    classifier = "sklearn.ensemble:GradientBoostingClassifier"
    one_hot = False


class LightGbm(PaperLearner):
    """LightGBM, for a fixed number of rounds."""

    name = "lightgbm"
    libraries = ("amltk", "lightgbm")
    regressor = "lightgbm:LGBMRegressor"
    classifier = "lightgbm:LGBMClassifier"
    one_hot = False

    def adapted(self, sample: Sample) -> dict[str, Any]:
        # On a few dozen rows the default leaf size allows no split at all.
        small_enough = max(1, sample.n_rows // 8)
        return super().adapted(sample) | {
            "min_child_samples": min(self.defaults["min_child_samples"], small_enough),
            "subsample_freq": 1,  # without it, `subsample` does nothing
            "deterministic": True,
            "force_col_wise": True,  # or it would choose the layout by timing both
            "verbose": -1,
        }
