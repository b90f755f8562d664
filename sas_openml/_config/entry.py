"""A learner or a method as an experiment lists it: a name, a mapping, a class or an object."""

import inspect
import itertools
import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, JsonValue, model_validator

from sas_openml._config.objects import as_json, class_of, import_path, is_object, record_of
from sas_openml._core.printing import Brief

__all__ = ["PORTFOLIOS", "Entry", "import_path", "spelled_out"]

MAX_SWEEP = 1000
"""A few lists multiply to millions of settings, which would hang before the first fit."""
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


class Entry(
    Brief,
    frozen=True,
    extra="forbid",
    coerce_numbers_to_str=True,
    use_attribute_docstrings=True,
):
    """One learner or method of an experiment."""

    name: str
    """A built-in, a plugin or an import path. From Python, also an object or a class."""
    label: Annotated[str, Field(min_length=1)]
    """What results show. By default the name."""
    params: Annotated[dict[str, JsonValue], BeforeValidator(as_json)] = {}
    """Its parameters."""
    latex: str | None = None
    """Its name in LaTeX tables, which is not escaped. The points of a sweep add their settings."""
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
        fields = _as_mapping(value)
        if "name" not in fields:
            return fields  # and validation says that it is missing
        name = fields["name"]
        if not is_object(name):
            return {"label": name} | fields
        record = record_of(name, fields.get("params") or {})
        return {"label": class_of(name).__name__} | fields | record


def _as_mapping(value: Any) -> dict[str, Any]:
    match value:
        case dict():
            return value
        case (str() as label, member) if is_object(member):
            return {"name": member, "label": label}
    if isinstance(value, str) or is_object(value):
        return {"name": value}
    raise ValueError(f"give a name, a mapping or an object with `fit`, not {value!r:.80}")


def spelled_out(members: Sequence[Any], presets: Mapping[str, Sequence[str]]) -> list[Any]:
    """Replace each preset and each sweep by its members, and tell objects of one class apart."""
    listed = [member.label if isinstance(member, Entry) else member for member in members]
    entries: list[Any] = []
    for member in members:
        name = member.name if isinstance(member, Entry) else member
        if isinstance(name, str) and name.lower() in presets:
            # A learner that is also named by itself, or in an earlier preset, counts once.
            taken = [*listed, *entries]
            entries += [learner for learner in presets[name.lower()] if learner not in taken]
        elif isinstance(member, dict) and "sweep" in member:
            entries += _swept(member)
        else:
            entries.append(member)
    return _told_apart(entries)


def _told_apart(entries: list[Any]) -> list[Any]:
    """Label the objects that share a class by their parameters, as in "SVR(C=2)"."""
    counts = Counter(type(entry) for entry in entries if is_object(entry))
    labelled = []
    for entry in entries:
        is_estimator = hasattr(entry, "get_params") and not inspect.isclass(entry)
        if is_estimator and counts[type(entry)] > 1:
            on_one_line = " ".join(repr(entry).split())
            labelled.append({"name": entry, "label": on_one_line})
        else:
            labelled.append(entry)
    return labelled


def _swept(member: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Yield an entry for each combination of the values in the member's `sweep`."""
    shared = dict(member)
    axes = as_json(shared.pop("sweep"))
    _check_sweep(axes)
    name = shared.get("name")
    params = shared.get("params") or {}
    label = shared.get("label")
    if not label:
        label = class_of(name).__name__ if is_object(name) else name
    for values in itertools.product(*axes.values()):
        setting = dict(zip(axes, values, strict=True))
        words = " ".join(f"{key}={value}" for key, value in setting.items())
        own = {"label": f"{label} {words}", "params": params | setting}
        yield {"variant_of": label} | shared | own


def _check_sweep(axes: Any) -> None:
    lists = list(axes.values()) if isinstance(axes, dict) else []
    if not lists or not all(isinstance(values, list) and values for values in lists):
        raise ValueError("'sweep' gives each parameter a list of values, such as {k: [3, 5]}")
    if math.prod(len(values) for values in lists) > MAX_SWEEP:
        raise ValueError(f"a sweep may have {MAX_SWEEP:,} settings at most")
