"""Parse a YAML file as people write it, and refuse one that is too large to be meant."""

import re
from pathlib import Path
from typing import Any

import yaml

from sas_openml._core.errors import InputError

_MAX_BYTES = 1_000_000
_MAX_VALUES = 200_000
_MAX_DEPTH = 50
_TOO_LARGE = "it has over 1 MB, 200,000 values or 50 levels of nesting, with its aliases expanded."
_NO_BREAK_SPACE = "\u00a0".encode()  # comes with text that is copied from a web page
_TAG = "tag:yaml.org,2002:"
_SCALARS = {
    "null": r"~|null|",
    "merge": r"<<",
    "bool": r"true|false",
    "int": r"[-+]?\d[\d_]*",
    "float": r"[-+]?(\d[\d_]*(\.\d*)?|\.\d+)(e[-+]?\d+)?|[-+]?\.inf|\.nan",
}


class _Loader(yaml.SafeLoader):
    """Reads scalars as YAML 1.2 does: `1e-5` is a number, `010` is ten, `2:00:00` is text."""


def _decimal(_: yaml.SafeLoader, node: yaml.ScalarNode) -> int:
    return int(node.value.replace("_", ""))


_Loader.yaml_implicit_resolvers = {}
for _kind, _pattern in _SCALARS.items():
    _whole_scalar = re.compile(rf"({_pattern})$", re.IGNORECASE | re.ASCII)
    _Loader.add_implicit_resolver(_TAG + _kind, _whole_scalar, None)
_Loader.add_constructor(_TAG + "int", _decimal)


def load_yaml(path: Path, *, unique_keys: bool = True) -> Any:
    """Return the file's document, or raise an `InputError` that names the file and the fault."""
    try:
        return _parsed(path, unique_keys)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}.") from None
    except yaml.MarkedYAMLError as error:
        where = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        # PyYAML has no class of its own for a tab, and only quotes the character.
        hint = " Indent with spaces, not tabs." if r"'\t'" in str(error.problem) else ""
        raise InputError(f"{path}{where}: not valid YAML: {error.problem}.{hint}") from None
    except yaml.YAMLError as error:
        reason = str(error).splitlines()[0]
        raise InputError(f"{path} is not plain UTF-8 text: {reason}.") from None
    except RecursionError:
        raise InputError(f"{path}: {_TOO_LARGE}") from None
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None


def _parsed(path: Path, unique_keys: bool) -> Any:
    with path.open("rb") as file:
        content = file.read(_MAX_BYTES + 1)
    # Counting separators takes no time, whereas parsing that many values takes seconds.
    n_separators = content.count(b",") + content.count(b"\n")
    if len(content) > _MAX_BYTES or n_separators > _MAX_VALUES:
        raise InputError(_TOO_LARGE)
    loader = _Loader(content.replace(_NO_BREAK_SPACE, b" "))
    root = loader.get_single_node()
    if root is None:
        return None
    _check(root, unique_keys)
    return loader.construct_document(root)


def _check(root: yaml.Node, unique_keys: bool) -> None:
    """Walk the document with its aliases expanded, so that a bomb or a cycle meets a limit."""
    pending = [(root, 0)]
    n_values = 0
    n_characters = 0
    while pending:
        node, depth = pending.pop()
        n_values += 1
        n_characters += len(node.value)
        if n_values > _MAX_VALUES or n_characters > _MAX_BYTES or depth > _MAX_DEPTH:
            raise InputError(_TOO_LARGE)
        if isinstance(node, yaml.SequenceNode):
            pending += [(item, depth + 1) for item in node.value]
        elif isinstance(node, yaml.MappingNode):
            for key, value in node.value:
                pending += [(key, depth + 1), (value, depth + 1)]
            if unique_keys:
                _refuse_repeated_keys(node)


def _refuse_repeated_keys(mapping: yaml.MappingNode) -> None:
    """PyYAML would keep the last one, and say nothing."""
    seen = set()
    for key, _ in mapping.value:
        if not isinstance(key, yaml.ScalarNode):
            continue
        if key.value in seen:
            raise InputError(f"line {key.start_mark.line + 1} repeats the key {key.value!r}.")
        seen.add(key.value)
