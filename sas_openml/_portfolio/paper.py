"""The nine learners of the `paper` portfolio. All are untuned and fit squared error."""

import pkgutil
from typing import Any, ClassVar

import numpy as np

from sas_openml._portfolio.learner import Sample
from sas_openml._portfolio.pipelines import PipelineLearner


class PaperLearner(PipelineLearner):
    path: ClassVar[str]
    """Not an import, so that a learner loads and depends on its own library alone."""

    @property
    def regressor(self) -> Any:
        return pkgutil.resolve_name(self.path)


class Lasso(PaperLearner):
    path = "sklearn.linear_model:Lasso"


class Sgd(PaperLearner):
    path = "sklearn.linear_model:SGDRegressor"


class Mlp(PaperLearner):
    path = "sklearn.neural_network:MLPRegressor"

    def adapted(self, sample: Sample) -> dict[str, Any]:
        can_spare_rows = len(sample.y) >= 100
        return super().adapted(sample) | ({} if can_spare_rows else {"early_stopping": False})


class CatBoost(PaperLearner):
    path = "catboost:CatBoostRegressor"
    one_hot = False

    def adapted(self, sample: Sample) -> dict[str, Any]:
        return super().adapted(sample) | {"allow_writing_files": False, "verbose": False}


class RandomForest(PaperLearner):
    path = "sklearn.ensemble:RandomForestRegressor"
    one_hot = False


class AdaBoost(PaperLearner):
    path = "sklearn.ensemble:AdaBoostRegressor"
    one_hot = False


class Ransac(PaperLearner):
    path = "sklearn.linear_model:RANSACRegressor"

    def adapted(self, sample: Sample) -> dict[str, Any]:
        settings, y = super().adapted(sample), sample.y
        # The usual threshold, the target's MAD, is 0 when over half the targets are equal.
        deviations = np.abs(y - np.median(y)) / y.std()
        settings["residual_threshold"] = float(np.median(deviations) or deviations.mean())
        if len(y) * self.defaults["min_samples"] < 2:
            settings["min_samples"] = min(2, len(y))
        return settings


class GradientBoosting(PaperLearner):
    path = "sklearn.ensemble:GradientBoostingRegressor"
    one_hot = False


class LightGbm(PaperLearner):
    path = "lightgbm:LGBMRegressor"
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
