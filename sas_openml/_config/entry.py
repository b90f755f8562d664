"""A learner or a method as an experiment lists it: a name, a mapping, a class or an object."""

import copy
import inspect
import itertools
import json
import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, BeforeValidator, Field, JsonValue, model_validator

from sas_openml._core.errors import describe

MAX_SWEEP = 1000
PORTFOLIOS: dict[str, tuple[str, ...]] = {
    "paper": (
        "lasso",
        "sgd",
        "mlp",
        "catboost",
        "random_forest",
        "adaboost",
        "ransac",
        "gradient_boosting",
        "lightgbm",
    ),
    "strong": (
        "strong_lightgbm",
        "strong_catboost",
        "tabular_network",
        "extra_trees",
        "neighbours",
        "gaussian_process",
        "splines",
    ),
}
PORTFOLIOS["modern"] = (*PORTFOLIOS["strong"], "realmlp", "tabm", "xgboost")


def _as_json(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _as_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [_as_json(item) for item in value]
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else value


class Entry(
    BaseModel,
    frozen=True,
    extra="forbid",
    coerce_numbers_to_str=True,
    use_attribute_docstrings=True,
):
    name: str
    """A built-in, a plugin or an import path. From Python, also an object or a class."""
    label: Annotated[str, Field(min_length=1)]
    """What results show. By default the name."""
    params: Annotated[dict[str, JsonValue], BeforeValidator(_as_json)] = {}
    """Its parameters."""
    latex: str | None = None
    """Its name in LaTeX tables, which is not escaped."""
    variant_of: str | None = None
    """The label of the method that it is an ablation of."""
    scale_target: bool | None = None
    """For a learner: whether it gets a standardised target."""
    price: Annotated[float, Field(gt=0, allow_inf_nan=False)] | None = None
    """For a learner: its CPU seconds for one row. By default estimated from its fitted size."""
    presolve: bool | None = None
    """For a selector: overrides the experiment's key of this name."""
    missing: str | None = None
    """What this record lacks of the object that it was made from."""
    instance: Annotated[Any, Field(exclude=True)] = None
    """The user's own object or class. It is what runs, and `name` and `params` only record it."""

    @model_validator(mode="before")
    @classmethod
    def _from_shorthand(cls, value: Any) -> Any:
        value = _as_mapping(value)
        if _is_object(value.get("name")):
            return value | _recorded(value)
        return {"label": value["name"], **value} if "name" in value else value


def spelled_out(members: Sequence[Any], presets: Mapping[str, Sequence[str]]) -> list[Any]:
    """Replace each preset and each sweep by its members, and tell objects of one class apart."""
    entries: list[Any] = []
    labels = [member.label if isinstance(member, Entry) else member for member in members]
    for member in members:
        name = member.name if isinstance(member, Entry) else member
        if isinstance(name, str) and name.lower() in presets:
            entries += [one for one in presets[name.lower()] if one not in (*labels, *entries)]
        elif isinstance(member, dict) and "sweep" in member:
            entries += _swept(member)
        else:
            entries.append(member)
    classes = Counter(type(entry) for entry in entries if _is_object(entry))
    return [
        {"name": entry, "label": " ".join(repr(entry).split())}
        if classes[type(entry)] > 1 and hasattr(entry, "get_params") and not inspect.isclass(entry)
        else entry
        for entry in entries
    ]


def import_path(value: Any) -> str:
    return value if isinstance(value, str) else f"{value.__module__}:{value.__qualname__}"


def _is_object(value: object) -> bool:
    return hasattr(value, "fit")


def _as_mapping(value: Any) -> dict[str, Any]:
    match value:
        case dict():
            return value
        case (str() as label, member) if _is_object(member):
            return {"name": member, "label": label}
        case _ if isinstance(value, str) or _is_object(value):
            return {"name": value}
    raise ValueError(f"give a name, a mapping or an object with `fit`, not {value!r:.80}")


def _swept(member: dict[str, Any]) -> Iterator[dict[str, Any]]:
    base, axes = dict(member), _as_json(member["sweep"])
    del base["sweep"]
    if not (
        isinstance(axes, dict) and axes and all(isinstance(v, list) and v for v in axes.values())
    ):
        raise ValueError("'sweep' gives each parameter a list of values, such as {k: [3, 5]}")
    if math.prod(map(len, axes.values())) > MAX_SWEEP:
        raise ValueError(f"a sweep may have {MAX_SWEEP:,} settings at most")
    name, params = base.get("name"), base.get("params") or {}
    label = base.get("label") or (_class_of(name).__name__ if _is_object(name) else name)
    for values in itertools.product(*axes.values()):
        setting = dict(zip(axes, values, strict=True))
        words = " ".join(f"{key}={value}" for key, value in setting.items())
        own = {"label": f"{label} {words}", "params": params | setting, "latex": None}
        yield {"variant_of": label} | base | own


def _class_of(member: Any) -> Any:
    return member if inspect.isclass(member) else type(member)


def _recorded(entry: dict[str, Any]) -> dict[str, Any]:
    """Describe an object by its import path and the parameters that differ from the defaults."""
    member, given, cls = entry["name"], entry.get("params") or {}, _class_of(entry["name"])
    try:
        if given and member is cls:
            member = cls(**given)
        elif given:
            member = copy.deepcopy(member).set_params(**given)
        own = {} if member is cls else _parameters(member)
    except Exception as error:
        raise ValueError(
            f"the parameters of {cls.__name__} cannot be set or listed ({describe(error)}). "
            "Its __init__ must store each argument under its own name."
        ) from None
    defaults = {key: repr(p.default) for key, p in inspect.signature(cls).parameters.items()}
    changed = {key: _as_json(v) for key, v in own.items() if repr(v) != defaults.get(key)}
    params = {key: value for key, value in changed.items() if _is_json(value)}
    lacks = [f"the parameter {key!r}, which is an object" for key in changed if key not in params]
    if cls.__module__ == "__main__" or "<locals>" in cls.__qualname__:
        lacks.insert(0, f"the code of {cls.__name__}, which is in no importable module")
    return {
        "name": import_path(cls),
        "label": entry.get("label", cls.__name__),
        "params": params,
        "missing": " and ".join(lacks) or None,
        "instance": member,
    }


def _parameters(member: Any) -> dict[str, Any]:
    return dict(member.get_params(deep=False) if hasattr(member, "get_params") else vars(member))


def _is_json(value: object) -> bool:
    try:
        return bool(json.loads(json.dumps(value, allow_nan=False)) == value)
    except (TypeError, ValueError):
        return False
