"""Read an experiment file into the keyword arguments of `Experiment`."""

import os
import re
from pathlib import Path
from typing import Any

import yaml

from sas_openml._config.table_source import PACKAGED
from sas_openml._core.errors import InputError

_MAX_BYTES, _MAX_VALUES, _MAX_DEPTH = 1_000_000, 200_000, 50
_TOO_LARGE = "it has over 1 MB, 200,000 values or 50 levels of nesting, with its aliases expanded."
_VERBATIM = ("params", "sweep", "slurm")
_TABLES = ("tables", "predictions", "costs", "log", "instances")
_PATHS = {*_TABLES, "aslib", "matrix", "module_folders", "out"}
_NO_BREAK_SPACE = "\u00a0".encode()  # comes with text that is copied from a web page
_TAG = "tag:yaml.org,2002:"


class _Loader(yaml.SafeLoader):
    """Reads scalars as YAML 1.2 does: `1e-5` is a number, `010` is ten, `2:00:00` is text."""


_Loader.yaml_implicit_resolvers = {}
for _kind, _pattern in {
    "null": r"~|null|",
    "merge": r"<<",
    "bool": r"true|false",
    "int": r"[-+]?\d[\d_]*",
    "float": r"[-+]?(\d[\d_]*(\.\d*)?|\.\d+)(e[-+]?\d+)?|[-+]?\.inf|\.nan",
}.items():
    _Loader.add_implicit_resolver(_TAG + _kind, re.compile(rf"({_pattern})$", re.I | re.A), None)
_Loader.add_constructor(_TAG + "int", lambda _, node: int(node.value.replace("_", "")))


def load_yaml(path: Path, *, unique_keys: bool = True) -> Any:
    """Parse a YAML file of bounded size."""
    try:
        with path.open("rb") as file:
            data = file.read(_MAX_BYTES + 1)
        if len(data) > _MAX_BYTES or data.count(b",") + data.count(b"\n") > _MAX_VALUES:
            raise InputError(_TOO_LARGE)
        loader = _Loader(data.replace(_NO_BREAK_SPACE, b" "))
        if root := loader.get_single_node():
            _check(root, unique_keys)
        return root and loader.construct_document(root)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}.") from None
    except yaml.MarkedYAMLError as error:
        where = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        hint = " Indent with spaces, not tabs." if r"'\t'" in str(error.problem) else ""
        raise InputError(f"{path}{where}: not valid YAML: {error.problem}.{hint}") from None
    except yaml.YAMLError as error:
        raise InputError(f"{path} is not plain UTF-8 text: {str(error).splitlines()[0]}.") from None
    except RecursionError:
        raise InputError(f"{path}: {_TOO_LARGE}") from None
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None


def _check(root: yaml.Node, unique_keys: bool) -> None:
    """Walk the document with its aliases expanded, so that a bomb or a cycle meets a limit."""
    pending, n_values, n_characters = [(root, 0)], 0, 0
    while pending:
        node, depth = pending.pop()
        n_values, n_characters = n_values + 1, n_characters + len(node.value)
        if n_values > _MAX_VALUES or n_characters > _MAX_BYTES or depth > _MAX_DEPTH:
            raise InputError(_TOO_LARGE)
        if isinstance(node, yaml.SequenceNode):
            pending += ((item, depth + 1) for item in node.value)
        elif isinstance(node, yaml.MappingNode):
            pending += ((part, depth + 1) for pair in node.value for part in pair)
            seen = set()
            for key in (key for key, _ in node.value if isinstance(key, yaml.ScalarNode)):
                if unique_keys and key.value in seen:
                    raise InputError(
                        f"line {key.start_mark.line + 1} repeats the key {key.value!r}."
                    )
                seen.add(key.value)


def read_settings(path: Path) -> dict[str, Any]:
    """Return the settings, with every path made absolute from the file's own folder."""
    document = load_yaml(path)
    if not isinstance(document, dict):
        raise InputError(f"{path} must hold 'key: value' lines, such as 'tasks: [361234]'.")
    if {"versions", "inner_folds"} <= document.keys() and "presolve" not in document:
        # A run of format 1 wrote it, and had no choice of these.
        document = {"loss": "absolute", "feature_costs": False} | document
    return {
        key: _anchor(value, path.absolute().parent) if key in _PATHS else value
        for key, value in _tidy_keys(document, path).items()
        if key != "versions"  # a run's own copy records them
    }


def _tidy_keys(value: Any, path: Path) -> Any:
    if isinstance(value, list):
        return [_tidy_keys(item, path) for item in value]
    if not isinstance(value, dict):
        return value
    tidy = {}
    for written, item in value.items():
        key = re.sub(r"[-\s]+", "_", str(written).strip().lower())
        if key in tidy:
            raise InputError(f"{path}: the key {key!r} is given twice, once as {written!r}.")
        tidy[key] = item if key in _VERBATIM else _tidy_keys(item, path)
    return tidy


def _anchor(value: Any, folder: Path) -> Any:
    if isinstance(value, list):
        return [_anchor(item, folder) for item in value]
    if isinstance(value, dict) and "path" in value:
        return {**value, "path": _anchor(value["path"], folder)}
    if isinstance(value, str) and not value.startswith(PACKAGED):
        # Path.expanduser raises on a name such as ~draft.csv.
        return str(folder / os.path.expanduser(value))  # noqa: PTH111
    return value
