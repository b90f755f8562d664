"""Where the fitted learners of earlier formats are now, and the networks that only they hold."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit, softmax

from sas_openml._core.arrays import Floats
from sas_openml._core.loss import LOG_LOSS
from sas_openml._portfolio.bag import Bag
from sas_openml._portfolio.pipelines import FittedPipeline
from sas_openml._portfolio.strong.catboost_trees import CatBoostTrees
from sas_openml._portfolio.strong.inputs import Basis
from sas_openml._portfolio.strong.neighbours import Vote
from sas_openml._portfolio.strong.weighted_inputs import WeightedInputs
from sas_openml._portfolio.users_models import is_catboost


@dataclass(frozen=True, eq=False)
class NumberNetwork:
    """The `tabular_network` for numbers of formats 1 and 2.

    Today's takes its sines in single precision, so it would not answer the same.
    """

    views: Basis
    weights: list[Floats]

    def predict(self, X: Floats) -> Floats:
        gates, heights, frequencies, phases, from_waves, from_views, bias, *layers = self.weights
        viewed = self.views(X)
        waved = viewed[:, None, : frequencies.shape[1]]
        waves = np.sin(waved * frequencies + phases) * heights
        sums = waves.reshape(len(X), -1) @ from_waves + (viewed * gates) @ from_views + bias
        return _outputs(layers, sums)[:, 0]


@dataclass(frozen=True, eq=False)
class ClassNetwork:
    """The `tabular_network` for classes of formats 1 and 2."""

    inputs: Basis
    arrays: list[Floats]

    def predict(self, X: Floats) -> Floats:
        frequencies, phases, matrix, bias, *layers = self.arrays
        plain = self.inputs(X)
        waved = plain[:, : len(frequencies), None]
        waves = np.sin(waved * frequencies + phases).reshape(len(X), -1)
        sums = np.hstack([plain, waves / 2]) @ matrix + bias
        return np.asarray(softmax(_outputs(layers, sums), axis=1))


def _outputs(layers: list[Floats], sums: Floats) -> Floats:
    """Pass the first layer's sums through the other layers, each a matrix and an offset."""
    for matrix, offset in zip(layers[::2], layers[1::2], strict=True):
        activations = sums * expit(sums)
        sums = activations @ matrix + offset
    return sums


def _fitted_pipeline(pipeline: Any, has_classes: bool, threads: int = 1) -> FittedPipeline:
    """Formats 1 and 2 did not record whether a pipeline ends in CatBoost."""
    steps = getattr(pipeline, "regressor_", pipeline)  # a scaled target puts a wrapper around them
    thread_count = threads if is_catboost(type(steps[-1])) else None
    return FittedPipeline(pipeline, has_classes, thread_count)


def _catboost_trees(state: dict[str, Any]) -> CatBoostTrees:
    """Formats 1 and 2 did not record whether the trees answer classes."""
    return CatBoostTrees(**state, has_classes=hasattr(state["booster"], "predict_proba"))


def _bag(state: dict[str, Any]) -> Bag:
    """In format 1, a regressor's pipeline stood in it bare."""
    models = tuple(
        _fitted_pipeline(model, has_classes=False) if hasattr(model, "fit") else model
        for model in state["models"]
    )
    return Bag(models, state["bounds"])


def _class_vote(state: dict[str, Any]) -> Vote:
    ballots = state.pop("ballots")
    return Vote(y=ballots, loss=LOG_LOSS, **state)


def _number_vote(state: dict[str, Any]) -> Vote:
    points = WeightedInputs(state.pop("inputs"), state.pop("stretch"))
    return Vote(points, **state)


def _in_portfolio(table: dict[str, Any]) -> dict[str, Any]:
    """Put the package's name before each name of a table."""
    package = "sas_openml._portfolio"
    return {
        f"{package}.{old}": f"{package}.{new}" if isinstance(new, str) else new
        for old, new in table.items()
    }


# In format 1, classifiers had classes of their own. The new names here are those of format 2.
FORMAT_1 = _in_portfolio(
    {
        "training:Bag": _bag,
        "pipelines:_Probabilities": lambda state: _fitted_pipeline(state["classifier"], True),
        "strong.base:_Rescaled": "strong.base:Rescaled",
        "strong.target:Scale": "strong.base:TargetScale",
        "strong.inputs:Inputs": "strong.linear:NumericInputs",
        "strong.ridge": "strong.linear",
        "strong.neighbours:_Vote": _number_vote,
        "strong.network:_Network": "strong.network:_NumberNetwork",
        "strong.lightgbm_trees:_Trees": "strong.boosting:_LightGbmTrees",
        "strong.catboost_trees:_Trees": "strong.boosting:_CatBoostTrees",
        "classifiers.training:ClassBag": "training:Bag",
        "classifiers.training:_Member": "calibration:Calibrated",
        "classifiers.calibration": "calibration",
        "classifiers.paper": "paper",
        "classifiers.base:_InChunks": "strong.base:Rescaled",
        "classifiers.network:_Weights": "strong.network:_ClassNetwork",
        "classifiers.lightgbm_trees:_Trees": "strong.boosting:_LightGbmTrees",
        "classifiers.catboost_trees:_Trees": "strong.boosting:_CatBoostTrees",
        "classifiers.classical:_OnBasis": "strong.linear:ClassifierOnBasis",
        "classifiers.classical:_Stretched": "strong.neighbours:WeightedInputs",
        "classifiers.classical:_Vote": _class_vote,
        "classifiers.classical:_Kernel": "strong.process:_Kernel",
    }
)
FORMAT_2 = {
    "sas_openml._portfolio.pipelines:FittedPipeline": lambda state: _fitted_pipeline(**state),
    "sas_openml._portfolio.strong.boosting:_CatBoostTrees": _catboost_trees,
    "sas_openml._portfolio.strong.network:_NumberNetwork": f"{__name__}:NumberNetwork",
    "sas_openml._portfolio.strong.network:_ClassNetwork": f"{__name__}:ClassNetwork",
}
MOVED = _in_portfolio(
    {
        "training:Bag": "bag:Bag",
        "training:Constant": "learner:Constant",
        "modern:_FittedRealMlp": "modern.realmlp:_FittedRealMlp",
        "modern:_FittedTabM": "modern.tabm_network:_FittedTabM",
        "modern:_XgBoostTrees": "modern.xgboost_trees:_XgBoostTrees",
        "strong.base:Rescaled": "strong.scaling:Rescaled",
        "strong.base:TargetScale": "strong.scaling:TargetScale",
        "strong.boosting:_LightGbmTrees": "strong.lightgbm_trees:_LightGbmTrees",
        "strong.linear": "strong.inputs",
        "strong.linear:ClassifierOnBasis": "strong.logistic:ClassifierOnBasis",
        "strong.neighbours:WeightedInputs": "strong.weighted_inputs:WeightedInputs",
        "strong.network": "strong.tabular_network",
        "strong.process": "strong.gaussian_process",
        "strong.process:_LogInputs": "strong.kernel_search:_LogInputs",
        "strong.trees": "strong.extra_trees",
    }
)
