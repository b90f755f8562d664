"""Read an experiment file into the keyword arguments of `Experiment`."""

import os
import re
from pathlib import Path
from typing import Any

import yaml

from sas_openml._config.table_source import PACKAGED
from sas_openml._core.errors import InputError

MAX_BYTES = 1_000_000
MAX_VALUES = 200_000
MAX_DEPTH = 50
_VERBATIM = ("params", "sweep", "slurm")
_PATHS = {"tables", "predictions", "costs", "aslib", "matrix", "module_folders", "out"}
_NO_BREAK_SPACE = "\u00a0".encode()  # comes with text that is copied from a web page


class _Loader(yaml.SafeLoader):
    """Reads scalars as YAML 1.2 does: `1e-5` is a number, `010` is ten, `2:00:00` is text."""


_TAG = "tag:yaml.org,2002:"
_Loader.yaml_implicit_resolvers = {
    first: [
        (tag, pattern)
        for tag, pattern in resolvers
        if tag.removeprefix(_TAG) not in ("bool", "int", "float", "timestamp", "value")
    ]
    for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
}
for _kind, _pattern in {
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
            data = file.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise InputError(f"it is larger than the limit of {MAX_BYTES:,} bytes.")
        if data.count(b",") + data.count(b"\n") > MAX_VALUES:  # parsing them all would take long
            raise InputError(f"it has over {MAX_VALUES:,} values or lines.")
        loader = _Loader(data.replace(_NO_BREAK_SPACE, b" "))
        root = loader.get_single_node()
        if root is None:
            return None
        _check(root, unique_keys)
        return loader.construct_document(root)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}.") from None
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        where = f", line {mark.line + 1}" if mark else ""
        hint = " Indent with spaces, not tabs." if r"'\t'" in str(error.problem) else ""
        raise InputError(f"{path}{where}: not valid YAML: {error.problem}.{hint}") from None
    except yaml.YAMLError as error:
        reason = str(error).splitlines()[0]
        raise InputError(f"{path} is not plain UTF-8 text: {reason}.") from None
    except RecursionError:
        raise InputError(f"{path}: it is nested too deeply.") from None
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None


def _check(root: yaml.Node, unique_keys: bool) -> None:
    """Walk the document with its aliases expanded, so that a bomb or a cycle meets the limit."""
    pending, n_values, n_characters = [(root, 0)], 0, 0
    while pending:
        node, depth = pending.pop()
        children = node.value if isinstance(node, yaml.SequenceNode) else []
        if isinstance(node, yaml.MappingNode):
            children = [part for pair in node.value for part in pair]
            seen = set()
            for key, _ in node.value:
                if unique_keys and isinstance(key, yaml.ScalarNode):
                    if key.value in seen:
                        line = key.start_mark.line + 1
                        raise InputError(f"line {line} repeats the key {key.value!r}.")
                    seen.add(key.value)
        n_values += len(children)
        n_characters += len(node.value) if isinstance(node, yaml.ScalarNode) else 0
        for unit, found, limit in (
            ("values", n_values, MAX_VALUES),
            ("characters", n_characters, MAX_BYTES),
            ("levels of nesting", depth, MAX_DEPTH),
        ):
            if found > limit:
                raise InputError(f"with its aliases expanded it has over {limit:,} {unit}.")
        pending += ((child, depth + 1) for child in children)


def read_settings(path: Path) -> dict[str, Any]:
    """Return the settings, with every path made absolute from the file's own folder."""
    document = load_yaml(path)
    if not isinstance(document, dict):
        raise InputError(f"{path} must hold 'key: value' lines, such as 'tasks: [361234]'.")
    settings: dict[str, Any] = _tidy_keys(document, path)
    settings.pop("versions", None)
    for key in settings.keys() & _PATHS:
        settings[key] = _anchor(settings[key], path.absolute().parent)
    return settings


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
