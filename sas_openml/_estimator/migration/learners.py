"""Where the fitted learners of format 1 are now. Classifiers then had classes of their own."""

from typing import Any

from sas_openml._core.loss import LOG_LOSS
from sas_openml._portfolio.pipelines import FittedPipeline
from sas_openml._portfolio.strong.neighbours import Vote, WeightedInputs
from sas_openml._portfolio.training import Bag


def _bag(state: dict[str, Any]) -> Bag:
    """A regressor's pipeline stood in it bare."""
    models = (FittedPipeline(m, False) if hasattr(m, "fit") else m for m in state["models"])
    return Bag(tuple(models), state["bounds"])


def _vote(state: dict[str, Any]) -> Vote:
    if "ballots" in state:
        return Vote(y=state.pop("ballots"), loss=LOG_LOSS, **state)
    return Vote(WeightedInputs(state.pop("inputs"), state.pop("stretch")), **state)


_MOVES: dict[str, Any] = {
    "learner:Constant": "training:Constant",
    "training:Bag": _bag,
    "pipelines:_Probabilities": lambda state: FittedPipeline(state["classifier"], True),
    "strong.base:_Rescaled": "strong.base:Rescaled",
    "strong.target:Scale": "strong.base:TargetScale",
    "strong.inputs:Inputs": "strong.linear:NumericInputs",
    "strong.ridge": "strong.linear",
    "strong.network:_Network": "strong.network:_NumberNetwork",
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
    "classifiers.network:_Weights": "strong.network:_ClassNetwork",
    "classifiers.classical:_OnBasis": "strong.linear:ClassifierOnBasis",
    "classifiers.classical:_Stretched": "strong.neighbours:WeightedInputs",
    "classifiers.classical:_Vote": _vote,
    "classifiers.classical:_Kernel": "strong.process:_Kernel",
}
FORMAT_1 = {
    f"sas_openml._portfolio.{old}": f"sas_openml._portfolio.{new}" if isinstance(new, str) else new
    for old, new in _MOVES.items()
}
