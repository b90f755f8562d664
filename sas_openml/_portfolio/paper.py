"""The learners of the `paper` portfolio. All are untuned, and fit squared error or log loss."""

import pkgutil
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import LogisticRegression, RANSACRegressor

from sas_openml._core.arrays import Floats
from sas_openml._portfolio.learner import Predictor, Sample, last_to_gain
from sas_openml._portfolio.pipelines import PipelineLearner


class PaperLearner(PipelineLearner):
    estimators: ClassVar[tuple[str, str]]
    """Its regressor and its classifier, in the last of its `libraries`."""

    @property
    def estimator(self) -> Any:
        return pkgutil.resolve_name(f"{self.libraries[-1]}:{self.estimators[self.has_classes]}")


class Lasso(PaperLearner, name="lasso"):
    """A linear model with an L1 penalty."""

    libraries = "amltk", "sklearn.linear_model"
    estimators = "Lasso", "LogisticRegression"


class Sgd(PaperLearner, name="sgd"):
    """A linear model, by stochastic gradients."""

    libraries = "amltk", "sklearn.linear_model"
    estimators = "SGDRegressor", "SGDClassifier"


class Mlp(PaperLearner, name="mlp"):
    """A network with one hidden layer."""

    libraries = "amltk", "sklearn.neural_network"
    estimators = "MLPRegressor", "MLPClassifier"

    def adapted(self, sample: Sample) -> dict[str, Any]:
        can_stop = len(sample.y) >= 100
        if self.has_classes:  # it stops on a stratified tenth of the rows
            counts = np.bincount(sample.y.astype(int))
            can_stop &= counts.min() > 1 and len(sample.y) >= 10 * len(counts)
        return super().adapted(sample) | ({} if can_stop else {"early_stopping": False})

    def fit(self, sample: Sample) -> Predictor:
        """scikit-learn stops on random rows, so with groups or time we count the epochs."""
        model = self.unfitted(self.adapted(sample))
        if sample.has_independent_rows or not model.early_stopping:
            return super().fit(sample)

        def fitted(rows: Sample, epochs: float) -> Predictor:
            fixed = {"early_stopping": False, "max_iter": epochs}
            return replace(self, chosen=self.chosen | fixed).fit(rows)

        train, check = sample.renumbered_split()
        options = sorted({max(1, model.max_iter >> halvings) for halvings in range(6)})
        best = last_to_gain(options, lambda n: check.misfit(fitted(train, n).predict(check.X)))
        return fitted(sample, best)


class CatBoost(PaperLearner, name="catboost"):
    """CatBoost, for a fixed number of rounds."""

    libraries = "amltk", "catboost"
    estimators = "CatBoostRegressor", "CatBoostClassifier"
    one_hot = False

    def adapted(self, sample: Sample) -> dict[str, Any]:
        return super().adapted(sample) | {"allow_writing_files": False, "verbose": False}


class RandomForest(PaperLearner, name="random_forest"):
    """A random forest."""

    libraries = "amltk", "sklearn.ensemble"
    estimators = "RandomForestRegressor", "RandomForestClassifier"
    one_hot = False
    keeps_rows = True


class AdaBoost(PaperLearner, name="adaboost"):
    """AdaBoost on shallow trees."""

    libraries = "amltk", "sklearn.ensemble"
    estimators = "AdaBoostRegressor", "AdaBoostClassifier"
    one_hot = False


class Ransac(PipelineLearner, name="ransac"):
    """A linear model that ignores outliers."""

    libraries = "amltk", "sklearn.linear_model"

    @property
    def estimator(self) -> Any:
        return RansacClassifier if self.has_classes else RANSACRegressor

    def adapted(self, sample: Sample) -> dict[str, Any]:
        settings, y = super().adapted(sample), sample.y
        if self.has_classes:
            return settings
        # The usual threshold, the target's MAD, is 0 when over half the targets are equal.
        deviations = np.abs(y - np.median(y)) / y.std()
        settings["residual_threshold"] = float(np.median(deviations) or deviations.mean())
        if len(y) * self.defaults["min_samples"] < 2:
            settings["min_samples"] = min(2, len(y))
        return settings


class RansacClassifier(ClassifierMixin, BaseEstimator):
    """Logistic regression on the largest set of rows that one fitted on a sample gets right."""

    def __init__(self, max_trials: int = 10, min_samples: float = 0.2, random_state: int = 0):
        self.max_trials, self.min_samples, self.random_state = max_trials, min_samples, random_state

    def fit(self, X: Floats, y: Any) -> Self:
        random, inliers = np.random.default_rng(self.random_state), np.zeros(len(y), bool)
        one_of_each = np.isin(np.arange(len(y)), np.unique(y, return_index=True)[1])
        for _ in range(self.max_trials):
            drawn = one_of_each | (random.random(len(y)) < self.min_samples)
            right = LogisticRegression().fit(X[drawn], y[drawn]).predict(X) == y
            inliers = max(inliers, right, key=np.sum)
        self.model_ = LogisticRegression().fit(X[inliers | one_of_each], y[inliers | one_of_each])
        return self

    def predict_proba(self, X: Floats) -> Floats:
        return np.asarray(self.model_.predict_proba(X))


class GradientBoosting(PaperLearner, name="gradient_boosting"):
    """Boosted shallow trees."""

    libraries = "amltk", "sklearn.ensemble"
    estimators = "GradientBoostingRegressor", "GradientBoostingClassifier"
    one_hot = False


class LightGbm(PaperLearner, name="lightgbm"):
    """LightGBM, for a fixed number of rounds."""

    libraries = "amltk", "lightgbm"
    estimators = "LGBMRegressor", "LGBMClassifier"
    one_hot = False

    def adapted(self, sample: Sample) -> dict[str, Any]:
        # On a few dozen rows the default leaf size allows no split at all.
        leaf = min(self.defaults["min_child_samples"], max(1, len(sample.y) // 8))
        return super().adapted(sample) | {
            "min_child_samples": leaf,
            "subsample_freq": 1,  # without it, `subsample` does nothing
            "deterministic": True,
            "force_col_wise": True,
            "verbose": -1,
        }
