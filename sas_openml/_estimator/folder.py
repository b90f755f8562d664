"""A model's folder: its recipe, its fitted state and perhaps its training rows."""

import json
import pickle
import warnings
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
from sas_openml._estimator.fitting import fit_model
from sas_openml._estimator.migration import Unpickler, migrate_settings, migrated_log
from sas_openml._estimator.model import Model
from sas_openml._estimator.recipe import Recipe
from sas_openml._estimator.routers import RouterModel, fit_router
from sas_openml._estimator.rows import read_log, read_rows, write_rows
from sas_openml._estimator.without_rows import without_rows
from sas_openml._sources import Log
from sas_openml._sources.log_file import log_to_parquet
from sas_openml._sources.tables.columns import ColumnTypes

FORMAT = 3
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
            log = read_log(self._whole(_ROWS), self.about.column_types)
            return migrated_log(log, self.about.recipe.settings)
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
    if dataset is None:
        model = without_rows(recipe, model)
    try:
        # A plugin that answers at random cannot be held to its answers.
        fitted = pickle.dumps((model, probed if _repeats(model, probed) else None), protocol=5)
    except (pickle.PicklingError, TypeError, AttributeError) as error:
        raise InputError(f"the fitted model cannot be pickled ({error}).") from None
    with replacing_folder(directory) as scratch:
        (scratch / _FITTED).write_bytes(fitted)
        if isinstance(dataset, Log):
            (scratch / _ROWS).write_bytes(log_to_parquet(dataset))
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


def _versions() -> dict[str, str]:
    versions = {name: found for name, found in library_versions().items() if name != "openml"}
    return versions | {"python": versions["python"].rpartition(".")[0]}
