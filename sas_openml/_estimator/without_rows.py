"""Make a model fit to be saved without its training rows, or refuse it."""

import io
import pickle
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from sas_openml._core.errors import InputError
from sas_openml._estimator.explanation import persona_sentences
from sas_openml._estimator.hashed_labels import HashedFeaturizer
from sas_openml._estimator.model import Model
from sas_openml._estimator.recipe import Recipe, portfolio_entries
from sas_openml._portfolio import resolve_learner

_ROUTERS_WITHOUT_ROWS = "kernel_ridge or ridge"
_MODELS_WITHOUT_ROWS = (
    "stacking or pairwise, and a portfolio such as "
    "strong_lightgbm,strong_catboost,tabular_network,splines"
)
_FEW_VALUES = 8
"""Any learner may hold a list of this length, such as its settings, however few its features."""


def without_rows(recipe: Recipe, model: Model) -> Model:
    """Return a model that gives the same answers, and holds no row and no row's text."""
    _refuse_kept_rows(recipe, model)
    if isinstance(model.featurizer, HashedFeaturizer):  # it was opened from such a folder
        return model
    featurizer = HashedFeaturizer.of(model.featurizer)
    explainer = model.explainer
    if explainer:  # a persona's sentence names its commonest labels
        explainer = replace(explainer, personas=persona_sentences(model.method, featurizer))
    return replace(model, featurizer=featurizer, explainer=explainer)


def _refuse_kept_rows(recipe: Recipe, model: Model) -> None:
    names = [] if model.is_router else list(_learners_with_rows(recipe, model))
    if model.method.keeps_rows:
        names.append(recipe.method_label)
    if names:
        instead = _ROUTERS_WITHOUT_ROWS if model.is_router else _MODELS_WITHOUT_ROWS
        raise InputError(
            f"training rows would remain in {', '.join(names)}. Save the model with its rows, or "
            f"use a method such as {instead}. "
            "A class of your own that holds no rows can say so with `keeps_rows = False`."
        )


def _learners_with_rows(recipe: Recipe, model: Model) -> Iterator[str]:
    entries = {entry.label: entry for entry in portfolio_entries(recipe.settings["portfolio"])}
    for index, learner in model.learners.items():
        label = model.algorithms[index]
        spec = resolve_learner(entries[label], model.task)
        keeps_rows = spec.build(**spec.chosen).keeps_rows
        if keeps_rows is None:  # a user's learner that does not say
            search = _SearchForRows(model)
            search.dump(learner)
            keeps_rows = search.has_room_for_rows
        if keeps_rows:
            yield label


class _SearchForRows(pickle.Pickler):
    """Finds out whether a learner holds more numbers than a linear model would.

    Pickling it is the way to visit all that a saved model would hold.
    """

    def __init__(self, model: Model) -> None:
        super().__init__(io.BytesIO())
        featurizer = model.featurizer
        # A linear model has a weight for each feature, for its gaps, and for each label.
        n_labels = sum(len(labels) for labels in featurizer.categories.values())
        n_weights = 2 * len(featurizer.names) + n_labels
        self._n_outputs = max(1, len(model.classes))
        self._longest = max(_FEW_VALUES, n_weights, self._n_outputs)
        self.has_room_for_rows = False

    def persistent_id(self, part: Any) -> None:
        if isinstance(part, np.ndarray) and part.ndim:
            is_table = part.ndim > 1 and len(part) > self._n_outputs
            self.has_room_for_rows |= is_table or max(part.shape) > self._longest
        elif isinstance(part, list | tuple | set | dict):  # text is a name or a setting
            n_values = sum(not isinstance(item, str) for item in part)
            self.has_room_for_rows |= n_values > self._longest
