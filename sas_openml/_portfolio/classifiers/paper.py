"""The classifiers that stand for the nine learners of the `paper` portfolio. All are untuned."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import LogisticRegression

from sas_openml._core.arrays import Floats
from sas_openml._portfolio import paper
from sas_openml._portfolio.learner import Sample


class _Classifier:
    is_classifier = True


class Lasso(_Classifier, paper.Lasso):
    path = "sklearn.linear_model:LogisticRegression"

    def adapted(self, sample: Sample) -> dict[str, Any]:
        return {"random_state": sample.seed}  # its `n_jobs` is deprecated


class Sgd(_Classifier, paper.Sgd):
    path = "sklearn.linear_model:SGDClassifier"


class Mlp(_Classifier, paper.Mlp):
    path = "sklearn.neural_network:MLPClassifier"

    def adapted(self, sample: Sample) -> dict[str, Any]:
        counts = np.bincount(sample.y.astype(int))  # it stops on a stratified tenth of the rows
        can_stop = counts.min() > 1 and len(sample.y) >= 10 * len(counts)
        return super().adapted(sample) | ({} if can_stop else {"early_stopping": False})


class CatBoost(_Classifier, paper.CatBoost):
    path = "catboost:CatBoostClassifier"


class RandomForest(_Classifier, paper.RandomForest):
    path = "sklearn.ensemble:RandomForestClassifier"


class AdaBoost(_Classifier, paper.AdaBoost):
    path = "sklearn.ensemble:AdaBoostClassifier"


class Ransac(_Classifier, paper.PaperLearner):
    path = f"{__name__}:RansacClassifier"


class GradientBoosting(_Classifier, paper.GradientBoosting):
    path = "sklearn.ensemble:GradientBoostingClassifier"


class LightGbm(_Classifier, paper.LightGbm):
    path = "lightgbm:LGBMClassifier"


class RansacClassifier(ClassifierMixin, BaseEstimator):
    """Logistic regression on the largest set of rows that one fitted on a sample gets right."""

    def __init__(
        self, max_trials: int = 10, min_samples: float = 0.2, random_state: int = 0
    ) -> None:
        self.max_trials, self.min_samples, self.random_state = max_trials, min_samples, random_state

    def fit(self, X: Floats, y: Any) -> "RansacClassifier":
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
