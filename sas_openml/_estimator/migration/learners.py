"""Where the fitted learners of earlier formats are now, and the networks that only they hold."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit, softmax

from sas_openml._core.arrays import Floats
from sas_openml._core.loss import LOG_LOSS
from sas_openml._portfolio.pipelines import FittedPipeline
from sas_openml._portfolio.strong.linear import Basis
from sas_openml._portfolio.strong.neighbours import Vote, WeightedInputs
from sas_openml._portfolio.training import Bag


@dataclass(frozen=True, eq=False)
class NumberNetwork:
    """Today's network takes its sines in single precision, so it would not answer the same."""

    views: Basis
    weights: list[Floats]

    def predict(self, X: Floats) -> Floats:
        gates, heights, frequencies, phases, from_waves, from_views, bias, *layers = self.weights
        viewed = self.views(X)
        waves = np.sin(viewed[:, None, : frequencies.shape[1]] * frequencies + phases) * heights
        hidden = waves.reshape(len(X), -1) @ from_waves + (viewed * gates) @ from_views + bias
        return _through(layers, hidden)[:, 0]


@dataclass(frozen=True, eq=False)
class ClassNetwork:
    inputs: Basis
    arrays: list[Floats]

    def predict(self, X: Floats) -> Floats:
        rates, phases, matrix, bias, *layers = self.arrays
        plain = self.inputs(X)
        waves = np.sin(plain[:, : len(rates), None] * rates + phases).reshape(len(X), -1)
        hidden = np.hstack([plain, waves / 2]) @ matrix + bias
        return np.asarray(softmax(_through(layers, hidden), axis=1))


def _through(layers: list[Floats], hidden: Floats) -> Floats:
    for matrix, offset in zip(layers[::2], layers[1::2], strict=True):
        hidden = (hidden * expit(hidden)) @ matrix + offset
    return hidden


def _bag(state: dict[str, Any]) -> Bag:
    """A regressor's pipeline stood in it bare."""
    models = (FittedPipeline(m, False) if hasattr(m, "fit") else m for m in state["models"])
    return Bag(tuple(models), state["bounds"])


def _vote(state: dict[str, Any]) -> Vote:
    if "ballots" in state:
        return Vote(y=state.pop("ballots"), loss=LOG_LOSS, **state)
    return Vote(WeightedInputs(state.pop("inputs"), state.pop("stretch")), **state)


# In format 1, classifiers had classes of their own.
_MOVES: dict[str, Any] = {
    "learner:Constant": "training:Constant",
    "training:Bag": _bag,
    "pipelines:_Probabilities": lambda state: FittedPipeline(state["classifier"], True),
    "strong.base:_Rescaled": "strong.base:Rescaled",
    "strong.target:Scale": "strong.base:TargetScale",
    "strong.inputs:Inputs": "strong.linear:NumericInputs",
    "strong.ridge": "strong.linear",
    "strong.neighbours:_Vote": _vote,
    "strong.lightgbm_trees:_Trees": "strong.boosting:_LightGbmTrees",
    "strong.catboost_trees:_Trees": "strong.boosting:_CatBoostTrees",
    "classifiers.training:ClassBag": "training:Bag",
    "classifiers.training:_Member": "calibration:Calibrated",
    "classifiers.calibration": "calibration",
    "classifiers.paper": "paper",
    "classifiers.base:_InChunks": "strong.base:Rescaled",
    "classifiers.lightgbm_trees:_Trees": "strong.boosting:_LightGbmTrees",
    "classifiers.catboost_trees:_Trees": "strong.boosting:_CatBoostTrees",
    "classifiers.classical:_OnBasis": "strong.linear:ClassifierOnBasis",
    "classifiers.classical:_Stretched": "strong.neighbours:WeightedInputs",
    "classifiers.classical:_Vote": _vote,
    "classifiers.classical:_Kernel": "strong.process:_Kernel",
}
FORMAT_1 = {
    f"sas_openml._portfolio.{old}": f"sas_openml._portfolio.{new}" if isinstance(new, str) else new
    for old, new in _MOVES.items()
} | {
    "sas_openml._portfolio.strong.network:_Network": f"{__name__}:NumberNetwork",
    "sas_openml._portfolio.classifiers.network:_Weights": f"{__name__}:ClassNetwork",
}
FORMAT_2 = {
    "sas_openml._portfolio.strong.network:_NumberNetwork": f"{__name__}:NumberNetwork",
    "sas_openml._portfolio.strong.network:_ClassNetwork": f"{__name__}:ClassNetwork",
}
