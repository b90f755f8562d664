"""What has become of earlier formats' fitted learners, and the networks that only they hold."""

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


_IN = "sas_openml._portfolio."
FORMAT_1 = {
    _IN + "training:Bag": _bag,
    _IN + "pipelines:_Probabilities": lambda state: _fitted_pipeline(state["classifier"], True),
    _IN + "strong.neighbours:_Vote": _number_vote,
    _IN + "classifiers.classical:_Vote": _class_vote,
}
FORMAT_2 = {
    _IN + "pipelines:FittedPipeline": lambda state: _fitted_pipeline(**state),
    _IN + "strong.boosting:_CatBoostTrees": _catboost_trees,
    _IN + "strong.network:_NumberNetwork": f"{__name__}:NumberNetwork",
    _IN + "strong.network:_ClassNetwork": f"{__name__}:ClassNetwork",
}
