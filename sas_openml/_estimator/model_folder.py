"""A model's folder: its recipe, its fitted state and perhaps its training rows."""

import json
import pickle
import warnings
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel
from sklearn.exceptions import InconsistentVersionWarning

from sas_openml._config.fingerprint import library_versions
from sas_openml._config.plugin_folders import importing_from
from sas_openml._core.dataset import Dataset
from sas_openml._core.errors import InputError, describe
from sas_openml._core.files import replacing_folder, sha256
from sas_openml._estimator.fitting import fit_model
from sas_openml._estimator.migration import Unpickler, migrate_settings, migrated_log
from sas_openml._estimator.model import Model
from sas_openml._estimator.probes import are_same_answers
from sas_openml._estimator.recipe import Recipe
from sas_openml._estimator.without_rows import without_rows
from sas_openml._sources.tables.columns import ColumnTypes
from sas_openml._store.dataset_file import dataset_from_parquet, dataset_to_parquet

FORMAT = 3
DESCRIPTION = "model.json"
_ROWS = "rows.parquet"
_FITTED = "fitted.pickle"
FILES = (DESCRIPTION, _ROWS, _FITTED)
_MODEL_LIBRARIES = {
    "scikit-learn": "sklearn",
    "catboost": "catboost",
    "lightgbm": "lightgbm",
    "torch": "torch",
}
"""Each with its package. Unlike NumPy, they may misread what another version of theirs pickled."""


class _ModelJson(BaseModel):
    """The contents of model.json."""

    format: int = FORMAT
    recipe: Recipe
    column_types: dict[str, Any]
    classes: list[Any] | None = None
    versions: dict[str, str]
    files: dict[str, str]
    """The SHA-256 of each."""


@dataclass(frozen=True)
class ModelFolder:
    """A model folder whose description has been read. Only `model` opens its pickle."""

    directory: Path
    about: _ModelJson

    @classmethod
    def open(cls, directory: Path) -> Self:
        """Read the description, and bring that of an earlier format up to date."""
        path = directory / DESCRIPTION
        if not path.is_file():
            raise InputError(f"{directory} is not a model folder: it has no {DESCRIPTION}.")
        try:
            content = json.loads(path.read_bytes())
            found = content["format"]
            if found <= FORMAT:
                ColumnTypes.from_json(content["column_types"])  # only to see that it is whole
                migrate_settings(content["recipe"]["settings"], found)
                return cls(directory, _ModelJson.model_validate(content))
        except (ValueError, LookupError, TypeError, RecursionError):
            raise InputError(f"{path} is damaged. Get a fresh copy, or fit again.") from None
        raise InputError(
            f"{directory} is a model of format {found}, and this release reads up to {FORMAT}. "
            "Upgrade sas-openml."
        )

    def model(self) -> Model:
        """Return the stored fit if it still works, and else a new one, with a warning."""
        with importing_from(self.about.recipe.plugin_folders):
            try:
                return self._stored()
            except Exception as error:
                fault = str(error) if isinstance(error, InputError) else describe(error)
            return self._refitted(fault)

    def training_rows(self) -> Dataset:
        """Return the table or the log that the model was fitted on."""
        about = self.about
        if _ROWS not in about.files:
            raise InputError("it was saved without its training rows")
        content = self._checked_file(_ROWS).read_bytes()
        # Up to format 2, these were in model.json alone.
        dataset = dataset_from_parquet(
            content,
            about.column_types,
            encoder=ColumnTypes.from_json(about.column_types).encoder,
            classes=tuple(about.classes or ()),
        )
        return migrated_log(dataset, about.recipe.settings)

    def _stored(self) -> Model:
        """Return the pickled model, or raise if it cannot be trusted to answer as it did."""
        with self._checked_file(_FITTED).open("rb") as file, warnings.catch_warnings():
            warnings.simplefilter("ignore", InconsistentVersionWarning)  # the probes decide
            unpickler = Unpickler(file, self.about.format)
            model, probed = unpickler.load_model()
        if probed is not None:
            if not are_same_answers(model.probe(), probed):
                raise InputError("it no longer answers its probe rows as it did")
            return model

        # Without stored answers, all that can be checked is that its libraries are the same.
        changed_packages = {_MODEL_LIBRARIES.get(name) for name in self._changed_libraries()}
        if unpickler.packages & changed_packages:
            raise InputError("it has no probe rows to check it by")
        model.probe()  # it must at least answer
        if self.about.recipe.plugin_folders:
            text = f"{self.directory} has no probe rows, so an edit of its plugins goes unseen."
            warnings.warn(text, stacklevel=4)  # the caller of `load`
        return model

    def _refitted(self, fault: str) -> Model:
        then = self.about.versions
        now = _versions()
        changed = self._changed_libraries()
        changes = "".join(f"; {name} was {then[name]} and is now {now[name]}" for name in changed)
        problem = f"the fit in {self.directory} cannot be used ({fault}{changes})"
        try:
            training = self.training_rows()
        except InputError as error:
            pins = " ".join(f"{name}=={then[name]}" for name in changed)
            fix = f"Install {pins}" if pins else "Restore its files and plugins"
            raise InputError(f"{problem}, and {error}. {fix}, or fit it from its table.") from None
        warnings.warn(
            f"Refitting from the stored rows, since {problem}. The answers may differ. "
            f"To keep the new fit: sas-openml fit {self.directory} --to NEW_FOLDER",
            stacklevel=4,  # the caller of `load`
        )
        recipe = self.about.recipe
        return fit_model(training, recipe.settings, recipe.seed)

    def _changed_libraries(self) -> list[str]:
        then = self.about.versions
        return [name for name, now in _versions().items() if name in then and then[name] != now]

    def _checked_file(self, name: str) -> Path:
        path = self.directory / name
        if not path.is_file() or sha256(path) != self.about.files.get(name):
            raise InputError(f"its {name} is missing or damaged")
        return path


def check_free(directory: Path) -> None:
    """Refuse a place where writing a model would destroy anything but an earlier model."""
    if directory.exists() and not directory.is_dir():
        raise InputError(f"{directory} is a file, and a model is a folder. Choose another name.")
    names = {path.name for path in directory.glob("*")} - {".DS_Store"}
    with suppress(InputError):  # files of these names are ours only if they make a model
        ModelFolder.open(directory)
        names -= set(FILES)
    if names:
        raise InputError(
            f"{directory} holds {min(names)!r}, which is no part of a model. "
            "Choose a new or an empty folder."
        )


def write_model(directory: Path, recipe: Recipe, model: Model, training: Dataset | None) -> None:
    """Write the folder whole or not at all. Without `training`, no row may remain in it."""
    check_free(directory)
    probed = model.probe()
    if training is None:
        model = without_rows(recipe, model)
    try:
        # A plugin that answers at random cannot be held to its answers.
        is_repeatable = are_same_answers(model.probe(), probed)
        fitted = pickle.dumps((model, probed if is_repeatable else None), protocol=5)
    except (pickle.PicklingError, TypeError, AttributeError) as error:
        raise InputError(f"the fitted model cannot be pickled ({error}).") from None
    with replacing_folder(directory) as scratch:
        (scratch / _FITTED).write_bytes(fitted)
        if training is not None:
            (scratch / _ROWS).write_bytes(dataset_to_parquet(training))
        about = _ModelJson(
            recipe=recipe.model_copy(update={"module_folders": recipe.plugin_folders}),
            column_types=model.featurizer.types.to_json(),
            classes=None if model.is_router else list(model.classes),
            versions=_versions(),
            files={path.name: sha256(path) for path in sorted(scratch.iterdir())},
        )
        (scratch / DESCRIPTION).write_text(about.model_dump_json(indent=1), encoding="utf-8")


def _versions() -> dict[str, str]:
    """Return the versions that a model may depend on. Python's last number bears on no pickle."""
    versions = dict(library_versions())
    del versions["openml"]
    versions["python"] = versions["python"].rpartition(".")[0]
    return versions
