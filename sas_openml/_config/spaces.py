"""The ranges and defaults written in `configspaces/`."""

from collections.abc import Mapping
from importlib.resources import as_file, files
from typing import Any

import numpy as np
from ConfigSpace import ConfigurationSpace

_FOLDER = files("sas_openml._configspaces")


def has_space(name: str) -> bool:
    """Say whether a built-in of this name has a file. An import path never has one."""
    return name.isidentifier() and (_FOLDER / f"{name}.yaml").is_file()


def load_space(name: str) -> ConfigurationSpace:
    """Return the ranges in which a search may set a built-in's parameters."""
    with as_file(_FOLDER / f"{name}.yaml") as path:
        return ConfigurationSpace.from_yaml(path)


def space_defaults(name: str) -> dict[str, Any]:
    """Return every parameter's default, conditional ones included."""
    space = load_space(name)
    return plain({key: parameter.default_value for key, parameter in space.items()})


def plain(configuration: Mapping[str, Any]) -> dict[str, Any]:
    """Replace the NumPy scalars that ConfigSpace returns, which JSON cannot hold."""
    return {
        str(key): value.item() if isinstance(value, np.generic) else value
        for key, value in configuration.items()
    }
