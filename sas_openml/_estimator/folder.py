"""A model's folder: its recipe, its training rows and its fitted state."""

import hashlib
import json
import pickle
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from pydantic import BaseModel

from sas_openml._config.versions import library_versions
from sas_openml._core.errors import InputError
from sas_openml._core.files import replacing_folder
from sas_openml._estimator.examples import Examples
from sas_openml._estimator.migration import Unpickler
from sas_openml._estimator.recipe import Recipe
from sas_openml._sources.tables.columns import ColumnTypes

FORMAT = 1
DESCRIPTION, _ROWS, _FITTED = "model.json", "rows.parquet", "fitted.pickle"


class _Description(BaseModel):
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
    about: _Description

    @classmethod
    def open(cls, directory: Path) -> Self:
        path = directory / DESCRIPTION
        if not path.is_file():
            raise InputError(f"{directory} is not a model folder: it has no {DESCRIPTION}.")
        try:
            content = json.loads(path.read_bytes())
            if (found := content["format"]) <= FORMAT:
                ColumnTypes.from_json(content["column_types"])
                return cls(directory, _Description.model_validate(content))
        except (ValueError, LookupError, TypeError, RecursionError):
            raise InputError(f"{path} is damaged. Get a fresh copy, or fit again.") from None
        raise InputError(
            f"{directory} is a model of format {found}, and this release reads up to {FORMAT}. "
            "Upgrade sas-openml."
        )

    @property
    def recipe(self) -> Recipe:
        return self.about.recipe

    def staleness(self) -> str:
        """Say why the fitted state cannot be trusted here, or nothing if it can."""
        about = self.about
        if changes := ", ".join(_changes(about.versions)):
            return changes
        return "" if self._is_whole(_FITTED) else f"its {_FITTED} is missing or damaged"

    def fitted(self) -> Any:
        with (self.directory / _FITTED).open("rb") as file:
            return Unpickler(file, self.about.format).load()

    def examples(self) -> Examples:
        if _ROWS not in self.about.files:
            raise InputError("it was saved without its training rows")
        if not self._is_whole(_ROWS):
            raise InputError(f"its {_ROWS} is missing or damaged")
        rows = Examples.read(self.directory / _ROWS, ColumnTypes.from_json(self.about.column_types))
        return replace(rows, classes=np.array(self.about.classes)) if self.about.classes else rows

    def _is_whole(self, name: str) -> bool:
        path = self.directory / name
        return path.is_file() and _sha256(path) == self.about.files.get(name)


def check_free(directory: Path) -> None:
    """Refuse a place where writing a model would destroy anything but an earlier model."""
    if directory.exists() and not directory.is_dir():
        raise InputError(f"{directory} is a file, and a model is a folder. Choose another name.")
    names = {path.name for path in directory.glob("*")} - {".DS_Store"}
    if others := names - ({DESCRIPTION, _ROWS, _FITTED} if _is_model(directory) else set()):
        raise InputError(
            f"{directory} holds {min(others)!r}, which is no part of a model. "
            "Choose a new or an empty folder."
        )


def write_model(
    directory: Path,
    recipe: Recipe,
    fitted: Any,
    types: ColumnTypes,
    classes: Any,
    examples: Examples | None,
) -> None:
    check_free(directory)
    with replacing_folder(directory) as scratch:
        with (scratch / _FITTED).open("wb") as file:
            try:
                pickle.dump(fitted, file, protocol=5)
            except (pickle.PicklingError, TypeError, AttributeError) as error:
                raise InputError(f"the fitted model cannot be pickled ({error}).") from None
        if examples is not None:
            examples.write(scratch / _ROWS)
        about = _Description(
            recipe=recipe,
            column_types=types.to_json(),
            classes=None if classes is None else classes.tolist(),
            versions=_versions(),
            files={path.name: _sha256(path) for path in sorted(scratch.iterdir())},
        )
        (scratch / DESCRIPTION).write_text(about.model_dump_json(indent=1), encoding="utf-8")


def _is_model(directory: Path) -> bool:
    try:
        return bool(ModelFolder.open(directory))
    except InputError:
        return False


def _versions() -> dict[str, str]:
    versions = {name: found for name, found in library_versions().items() if name != "openml"}
    return versions | {"python": versions["python"].rpartition(".")[0]}


def _changes(then: dict[str, str]) -> Iterator[str]:
    for name, now in _versions().items():
        if then.get(name, now) != now:
            yield f"{name} was {then[name]} and is now {now}"


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
