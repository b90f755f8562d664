"""Turn the short ways of writing a setting into the one form that `Experiment` validates."""

from typing import Any

import numpy as np


def as_list(value: Any) -> Any:
    """Read a single value as a list of one, and None as an empty list."""
    if value is None:
        return []
    if isinstance(value, list | tuple | range | np.ndarray):
        return list(value)
    return [value]


def as_names(value: Any) -> Any:
    """Read "a, b" as a list of two names, and anything but text as `as_list` does."""
    if not isinstance(value, str):
        return as_list(value)
    names = [name.strip() for name in value.split(",")]
    return [name for name in names if name]


def as_texts(value: Any) -> Any:
    """Read names as text, since YAML gives a status such as true or 200 another type."""
    return [str(name) for name in as_names(value)]


def as_roles(value: Any) -> Any:
    """Read "instance=id,algorithm=model" as a mapping from each role to its column."""
    if not isinstance(value, str):
        return value or {}
    roles = {}
    for pair in as_names(value):
        role, equals_sign, column = pair.partition("=")
        if not equals_sign:
            raise ValueError("write role=name, as in instance=prompt_id,algorithm=model")
        roles[role.strip().lower()] = column.strip()
    return roles


def in_lower_case(value: Any) -> Any:
    """Let a keyword such as "refit" be written in any case."""
    return value.lower() if isinstance(value, str) else value
