"""Make a model fit to be saved without its training rows, or refuse it.

No text of a training row may remain. Labels are such texts, as a system prompt or an address can
be one, so they are replaced by hashes that still recognise them in new rows.
"""

import hashlib
import io
import pickle
from collections.abc import Iterator
from copy import copy
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd

from sas_openml._core.arrays import Floats
from sas_openml._core.errors import InputError
from sas_openml._core.seeds import digest
from sas_openml._estimator.explanation import described, unpriced
from sas_openml._estimator.model import Model
from sas_openml._estimator.recipe import Recipe, portfolio_entries
from sas_openml._estimator.routers import RouterModel
from sas_openml._portfolio import Bag, resolve_learner
from sas_openml._sources.tables.featurizer import Featurizer, loose_label
from sas_openml._sources.tables.kinds import AnyColumn, Labels


class HashedCodes:
    """Finds the code of a training label without holding the label."""

    def __init__(self, labels: list[str], respellings: tuple[tuple[str, str], ...]) -> None:
        # Salted, so that one address has other hashes in other models, and in no ready-made table.
        self._salt = digest(labels).encode()
        self.hashes = [self._hash(label) for label in labels]
        self._exact = {hashed: code for code, hashed in enumerate(self.hashes)}
        for spelling, label in respellings:
            if self._hash(label) in self._exact:
                self._exact[self._hash(spelling)] = self._exact[self._hash(label)]
        loose = pd.Series([self._loose_hash(label) for label in labels])
        self._loose = {hashed: code for code, hashed in loose.drop_duplicates(keep=False).items()}

    def __getitem__(self, label: str) -> int:
        """As in any model, a value that is one label but for case or spacing is that label."""
        code = self._exact.get(self._hash(label))
        return self._loose[self._loose_hash(label)] if code is None else code

    def hash_of(self, label: str) -> str | None:
        """Return what stands for the label, or None if training never had it."""
        try:
            return self.hashes[self[label]]
        except KeyError:
            return None

    def _loose_hash(self, label: str) -> str:
        loose: Any = loose_label(label)
        # A number goes by its value, since 1.50 is 1.5.
        return self._hash(loose if isinstance(loose, str) else f"\0{loose.as_integer_ratio()}")

    def _hash(self, text: str) -> str:
        content = text.encode(errors="surrogatepass")
        return "#" + hashlib.blake2b(content, digest_size=10, key=self._salt).hexdigest()


class HashedFeaturizer(Featurizer):
    """Gives the numbers that another featurizer gives, and has hashes for its categories."""

    codes: dict[str, Any]

    @classmethod
    def of(cls, plain: Featurizer) -> Self:
        self = cls.__new__(cls)
        vars(self).update(vars(plain))
        respellings = {c.name: c.respellings for c in plain.types.kept if isinstance(c, Labels)}
        self.codes = {
            name: HashedCodes(labels, respellings.get(name, ()))
            for name, labels in plain.categories.items()
        }
        self.categories = {name: codes.hashes for name, codes in self.codes.items()}
        self.encoding = copy(plain.encoding)
        self.encoding.categories = self.categories
        columns = tuple(map(_without_cells, plain.types.kept))
        self.types = replace(plain.types, kept=columns, notes=())  # notes quote cells
        return self

    def encode(self, typed: pd.DataFrame, are_training: bool = False) -> Floats:
        hashed = typed.copy(deep=False)
        for name, codes in self.codes.items():
            hashed[name] = typed[name].map(codes.hash_of, na_action="ignore").astype("category")
        return super().encode(hashed, are_training)


def _without_cells(column: AnyColumn) -> AnyColumn:
    if isinstance(column, Labels):
        return replace(column, remark=None, respellings=())
    return replace(column, remark=None)


def without_rows(recipe: Recipe, model: Model | RouterModel) -> Model | RouterModel:
    """Return a model that gives the same answers, and holds no row and no row's text."""
    _refuse_kept_rows(recipe, model)
    if isinstance(model.router.featurizer, HashedFeaturizer):
        return model
    featurizer = HashedFeaturizer.of(model.router.featurizer)
    router = replace(model.router, featurizer=featurizer)
    if isinstance(model, RouterModel):
        return replace(model, router=router)
    # A persona's description names its commonest labels.
    explainer = replace(model.explainer, personas=described(model.explainer.selector, featurizer))
    return replace(model, router=router, explainer=explainer)


def _refuse_kept_rows(recipe: Recipe, model: Model | RouterModel) -> None:
    names, instead = list[str](), "kernel_ridge or ridge"
    if isinstance(model, Model):
        names += _learners_with_rows(recipe, model)
        instead = (
            "stacking or pairwise, and a portfolio such as "
            "strong_lightgbm,strong_catboost,tabular_network,splines"
        )
    if unpriced(model.router.method).keeps_rows:
        names.append(recipe.settings["selector"]["label"])
    if names:
        raise InputError(
            f"training rows would remain in {', '.join(names)}. Save the model with its rows, or "
            f"use a method such as {instead}. "
            "A class of your own that holds no rows can say so with `keeps_rows = False`."
        )


def _learners_with_rows(recipe: Recipe, model: Model) -> Iterator[str]:
    entries = {entry.label: entry for entry in portfolio_entries(recipe.settings["portfolio"])}
    for label, bag in zip(model.called, model.bags.values(), strict=True):
        spec = resolve_learner(entries[label], model.task)
        declared = spec.build(**spec.chosen).keeps_rows
        if declared or (declared is None and _has_room_for_rows(bag, model)):
            yield label


def _has_room_for_rows(bag: Bag, model: Model) -> bool:
    """Whether a user's learner holds more than a linear model would."""
    featurizer, found = model.router.featurizer, []
    inputs = 2 * len(featurizer.names) + sum(map(len, featurizer.categories.values()))
    most = max(8, inputs, len(model.classes))

    class Search(pickle.Pickler):
        def persistent_id(self, part: Any) -> None:
            if isinstance(part, np.ndarray) and part.ndim:
                is_table = part.ndim > 1 and len(part) > max(1, len(model.classes))
                found.append(is_table or max(part.shape) > most)
            elif isinstance(part, list | tuple | set | dict):  # text is a name or a setting
                found.append(sum(not isinstance(item, str) for item in part) > most)

    Search(io.BytesIO()).dump(bag)
    return any(found)
