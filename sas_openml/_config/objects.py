"""Record a user's own learner or method, given as a class or an object, as plain data.

The object is what runs. Its record goes into the run folder, and says what it could not hold.
"""

import copy
import inspect
import json
from typing import Any

import numpy as np

from sas_openml._core.errors import describe


def is_object(value: object) -> bool:
    """Say whether this is a learner or a method itself, and not a name or a mapping."""
    return hasattr(value, "fit")


def class_of(member: Any) -> Any:
    """Return the class of an object, or the class itself."""
    return member if inspect.isclass(member) else type(member)


def import_path(value: Any) -> str:
    """Return `module:Name` for a class or a function. A path is returned as it is."""
    if isinstance(value, str):
        return value
    return f"{value.__module__}:{value.__qualname__}"


def as_json(value: Any) -> Any:
    """Replace tuples, ranges and NumPy's types by JSON's, however deeply they are nested."""
    if isinstance(value, dict):
        return {key: as_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [as_json(item) for item in value]
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    return value


def record_of(member: Any, given: dict[str, Any]) -> dict[str, Any]:
    """Return the fields of an `Entry` for an object or a class, with `given` parameters set.

    Only the parameters that differ from their defaults are recorded.
    """
    cls = class_of(member)
    try:
        member = _with_parameters(member, given)
        parameters = _parameters_of(member)
    except Exception as error:
        raise ValueError(
            f"the parameters of {cls.__name__} cannot be set or listed ({describe(error)}). "
            "Its __init__ must store each argument under its own name."
        ) from None

    # They are compared as text, since `==` gives no truth value for an array.
    signature = inspect.signature(cls).parameters
    defaults = {key: repr(parameter.default) for key, parameter in signature.items()}
    changed = {
        key: as_json(value) for key, value in parameters.items() if repr(value) != defaults.get(key)
    }
    recorded = {key: value for key, value in changed.items() if _survives_json(value)}

    lacks = []
    if cls.__module__ == "__main__" or "<locals>" in cls.__qualname__:
        lacks.append(f"the code of {cls.__name__}, which is in no importable module")
    for key in changed:
        if key not in recorded:
            lacks.append(f"the parameter {key!r}, which is an object")
    return {
        "name": import_path(cls),
        "params": recorded,
        "missing": " and ".join(lacks) or None,
        "instance": member,
    }


def _with_parameters(member: Any, given: dict[str, Any]) -> Any:
    """Return one that has these parameters. The user's own object is left unchanged."""
    if not given:
        return member
    if inspect.isclass(member):
        return member(**given)
    return copy.deepcopy(member).set_params(**given)


def _parameters_of(member: Any) -> dict[str, Any]:
    if inspect.isclass(member):
        return {}
    if hasattr(member, "get_params"):
        return dict(member.get_params(deep=False))
    return dict(vars(member))


def _survives_json(value: object) -> bool:
    try:
        text = json.dumps(value, allow_nan=False)
        return bool(json.loads(text) == value)
    except (TypeError, ValueError):
        return False
