"""A model's folder: its recipe, its fitted state and perhaps its training rows."""

import io
import json
import pickle
import warnings
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from pydantic import BaseModel
from sklearn.exceptions import InconsistentVersionWarning

from sas_openml._config.fingerprint import library_versions
from sas_openml._config.plugin_folders import importing_from
from sas_openml._core.arrays import Floats
from sas_openml._core.dataset import Dataset
from sas_openml._core.errors import InputError, describe
from sas_openml._core.files import replacing_folder, sha256
from sas_openml._estimator.explanation import unpriced
from sas_openml._estimator.fitting import fit_model
from sas_openml._estimator.migration import Unpickler, migrate_settings
from sas_openml._estimator.model import Model
from sas_openml._estimator.recipe import Recipe, portfolio_entries
from sas_openml._estimator.routers import RouterModel, fit_router
from sas_openml._estimator.rows import read_log, read_rows, write_log, write_rows
from sas_openml._portfolio import Bag, resolve_learner
from sas_openml._sources import Log
from sas_openml._sources.tables.columns import ColumnTypes

FORMAT = 2
DESCRIPTION, _ROWS, _FITTED = "model.json", "rows.parquet", "fitted.pickle"
FILES = (DESCRIPTION, _ROWS, _FITTED)
_MODEL_LIBRARIES = {"scikit-learn": "sklearn"} | {n: n for n in ("catboost", "lightgbm", "torch")}
"""By their packages. Unlike NumPy, they may misread what another version of theirs pickled."""


class _ModelJson(BaseModel):
    format: int = FORMAT
    recipe: Recipe
    column_types: dict[str, Any]
    classes: list[Any] | None = None
    versions: dict[str, str]
    files: dict[str, str]
    """The SHA-256 of each."""


@dataclass(frozen=True)
class ModelFolder:
    directory: Path
    about: _ModelJson

    @classmethod
    def open(cls, directory: Path) -> Self:
        path = directory / DESCRIPTION
        if not path.is_file():
            raise InputError(f"{directory} is not a model folder: it has no {DESCRIPTION}.")
        try:
            content = json.loads(path.read_bytes())
            if (found := content["format"]) <= FORMAT:
                ColumnTypes.from_json(content["column_types"])
                migrate_settings(content["recipe"]["settings"], found)
                return cls(directory, _ModelJson.model_validate(content))
        except (ValueError, LookupError, TypeError, RecursionError):
            raise InputError(f"{path} is damaged. Get a fresh copy, or fit again.") from None
        raise InputError(
            f"{directory} is a model of format {found}, and this release reads up to {FORMAT}. "
            "Upgrade sas-openml."
        )

    def model(self) -> Model | RouterModel:
        """Return the stored fit if it still works, and else a new one, with a warning."""
        with importing_from(self.about.recipe.plugin_folders):
            return self._stored_or_new()

    def _stored_or_new(self) -> Model | RouterModel:
        try:
            return self._stored()
        except Exception as error:
            fault = str(error) if isinstance(error, InputError) else describe(error)
        then, now, changed = self.about.versions, _versions(), self._changed()
        changes = "".join(f"; {name} was {then[name]} and is now {now[name]}" for name in changed)
        problem = f"the fit in {self.directory} cannot be used ({fault}{changes})"
        try:
            dataset = self.dataset()
        except InputError as error:
            pins = " ".join(f"{name}=={then[name]}" for name in changed)
            fix = f"Install {pins}" if pins else "Restore its files and plugins"
            raise InputError(f"{problem}, and {error}. {fix}, or fit it from its table.") from None
        warnings.warn(
            f"Refitting from the stored rows, since {problem}. The answers may differ. "
            f"To keep the new fit: sas-openml fit {self.directory} --to NEW_FOLDER",
            stacklevel=4,
        )
        return fit_recipe(self.about.recipe, dataset)

    def dataset(self) -> Dataset | Log:
        if _ROWS not in self.about.files:
            raise InputError("it was saved without its training rows")
        if self.about.recipe.is_router:
            return read_log(self._whole(_ROWS), self.about.column_types)
        return read_rows(self._whole(_ROWS), self.about.column_types, self.about.classes or ())

    def _stored(self) -> Model | RouterModel:
        with self._whole(_FITTED).open("rb") as file, warnings.catch_warnings():
            warnings.simplefilter("ignore", InconsistentVersionWarning)
            unpickler = Unpickler(file, self.about.format)
            model, probed = unpickler.load_model()
        if probed is None:
            if unpickler.packages & set(map(_MODEL_LIBRARIES.get, self._changed())):
                raise InputError("it has no probe rows to check it by")
            model.probe()  # it must at least answer
            if self.about.recipe.plugin_folders:
                text = f"{self.directory} has no probe rows, so an edit of its plugins goes unseen."
                warnings.warn(text, stacklevel=5)
        elif not _repeats(model, probed):
            raise InputError("it no longer answers its probe rows as it did")
        return model

    def _changed(self) -> list[str]:
        then = self.about.versions
        return [name for name, now in _versions().items() if then.get(name, now) != now]

    def _whole(self, name: str) -> Path:
        path = self.directory / name
        if not path.is_file() or sha256(path) != self.about.files.get(name):
            raise InputError(f"its {name} is missing or damaged")
        return path


def fit_recipe(recipe: Recipe, dataset: Dataset | Log) -> Model | RouterModel:
    if isinstance(dataset, Log):
        return fit_router(dataset, recipe.settings, recipe.seed)
    return fit_model(dataset, recipe.settings, recipe.seed)


def check_free(directory: Path) -> None:
    """Refuse a place where writing a model would destroy anything but an earlier model."""
    if directory.exists() and not directory.is_dir():
        raise InputError(f"{directory} is a file, and a model is a folder. Choose another name.")
    names = {path.name for path in directory.glob("*")} - {".DS_Store"}
    with suppress(InputError):
        ModelFolder.open(directory)
        names -= set(FILES)
    if names:
        raise InputError(
            f"{directory} holds {min(names)!r}, which is no part of a model. "
            "Choose a new or an empty folder."
        )


def write_model(
    directory: Path, recipe: Recipe, model: Model | RouterModel, dataset: Dataset | Log | None
) -> None:
    check_free(directory)
    probed = model.probe()
    try:
        # A plugin that answers at random cannot be held to its answers.
        fitted = pickle.dumps((model, probed if _repeats(model, probed) else None), protocol=5)
    except (pickle.PicklingError, TypeError, AttributeError) as error:
        raise InputError(f"the fitted model cannot be pickled ({error}).") from None
    if dataset is None:
        _check_no_rows(recipe, model)
    with replacing_folder(directory) as scratch:
        (scratch / _FITTED).write_bytes(fitted)
        if isinstance(dataset, Log):
            write_log(dataset, scratch / _ROWS)
        elif dataset is not None:
            write_rows(dataset, scratch / _ROWS)
        about = _ModelJson(
            recipe=recipe.model_copy(update={"module_folders": recipe.plugin_folders}),
            column_types=model.router.featurizer.types.to_json(),
            classes=list(model.classes) if isinstance(model, Model) else None,
            versions=_versions(),
            files={path.name: sha256(path) for path in sorted(scratch.iterdir())},
        )
        (scratch / DESCRIPTION).write_text(about.model_dump_json(indent=1), encoding="utf-8")


def _repeats(model: Model | RouterModel, probed: Floats) -> bool:
    """Whether it still gives these answers, up to another processor's rounding."""
    return bool(np.allclose(model.probe(), probed, rtol=1e-12, atol=1e-4 * np.ptp(probed)))


def _check_no_rows(recipe: Recipe, model: Model | RouterModel) -> None:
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


def _versions() -> dict[str, str]:
    versions = {name: found for name, found in library_versions().items() if name != "openml"}
    return versions | {"python": versions["python"].rpartition(".")[0]}
