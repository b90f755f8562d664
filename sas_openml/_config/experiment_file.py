"""Read an experiment file into the keyword arguments of `Experiment`."""

import os
import re
from pathlib import Path
from typing import Any

from sas_openml._config.table_source import PACKAGED
from sas_openml._config.yaml_file import load_yaml
from sas_openml._core.errors import InputError

__all__ = ["load_yaml", "read_settings"]

_VERBATIM = ("params", "sweep", "slurm")
"""The keys inside these belong to other libraries, so their spelling is left alone."""
_TABLES = ("tables", "predictions", "costs", "log", "instances")
_PATHS = {*_TABLES, "aslib", "matrix", "tabarena", "module_folders", "out"}


def read_settings(path: Path) -> dict[str, Any]:
    """Return the settings, with every path made absolute from the file's own folder."""
    document = load_yaml(path)
    if not isinstance(document, dict):
        raise InputError(f"{path} must hold 'key: value' lines, such as 'tasks: [361234]'.")
    if _is_of_format_1(document):  # which had no choice of these
        document = {"loss": "absolute", "feature_costs": False} | document
    settings: dict[str, Any] = _tidy_keys(document, path)
    settings.pop("versions", None)  # a run's own copy records them
    folder = path.absolute().parent
    for key in settings.keys() & _PATHS:
        settings[key] = _anchored(settings[key], folder)
    return settings


def _is_of_format_1(document: dict[str, Any]) -> bool:
    """Say whether a run of format 1 wrote it. A run writes every key, and that had no presolve."""
    is_written_by_a_run = "versions" in document and "inner_folds" in document
    return is_written_by_a_run and "presolve" not in document


def _tidy_keys(value: Any, path: Path) -> Any:
    """Spell a key such as "Max-Rows" as "max_rows", at every depth."""
    if isinstance(value, list):
        return [_tidy_keys(item, path) for item in value]
    if not isinstance(value, dict):
        return value
    tidy = {}
    for written, item in value.items():
        lower_case = str(written).strip().lower()
        key = re.sub(r"[-\s]+", "_", lower_case)
        if key in tidy:
            raise InputError(f"{path}: the key {key!r} is given twice, once as {written!r}.")
        tidy[key] = item if key in _VERBATIM else _tidy_keys(item, path)
    return tidy


def _anchored(value: Any, folder: Path) -> Any:
    """Make a path, a table's path or a list of those start at `folder`."""
    if isinstance(value, list):
        return [_anchored(item, folder) for item in value]
    if isinstance(value, dict) and "path" in value:
        return value | {"path": _anchored(value["path"], folder)}
    if isinstance(value, str) and not value.startswith(PACKAGED):
        # Path.expanduser raises on a name such as ~draft.csv.
        return str(folder / os.path.expanduser(value))  # noqa: PTH111
    return value
