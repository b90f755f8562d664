"""Checks on the parameters and the arrays that callers hand to a method.

A built-in's parameters are checked against their annotations, for which the types here give ranges.
"""

import pkgutil
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from typing import Annotated, Any, Literal, cast, get_args, get_origin, get_type_hints

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pydantic import ConfigDict, Field, TypeAdapter, ValidationError
from sklearn.base import BaseEstimator
from sklearn.utils import check_array

from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.errors import InputError, describe, did_you_mean
from sas_openml._core.loss import ABSOLUTE, LOG_LOSS
from sas_openml._core.scenario import Rows

Count = Annotated[int, Field(ge=1)]
Size = Annotated[int, Field(ge=0)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Weight = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Fraction = Annotated[float, Field(gt=0, le=1)]
Seed = Annotated[int, Field(ge=0)] | None
Device = Annotated[str, Field(pattern=r"^(auto|cpu|mps|cuda(:[0-9]+)?)$")]
Function = Callable[..., Any]
Step = Annotated[str, Field(pattern=r"^[\w.]+:[\w.]+$")] | Function
"""A function of the user's, or its import path."""

FIELD_OF_INPUT = {
    "target": "target",
    "predictions": "predictions",
    "loss": "loss",
    "prices": "mean_prices",
    "groups": "groups",
    "time": "times",
    "observed": "observed",
    "segments": "segments",
    "row_prices": "prices",
}
"""For each keyword of `fit`, the field of `Rows` that holds it."""

_ANY_CLASS = ConfigDict(arbitrary_types_allowed=True)
_AXES = ("rows", "algorithms", "classes")


def check_annotations(estimator: BaseEstimator) -> None:
    """Raise `InputError` for the first parameter that its annotation does not allow."""
    for name, (hint, validator) in _rules(type(estimator).__init__).items():
        value = getattr(estimator, name)
        try:
            validator.validate_python(_plain(value), strict=True)
        except ValidationError as error:
            problem = error.errors()[0]
            is_choice = problem["type"] == "literal_error"
            fix = did_you_mean(value, _choices(hint)) if is_choice else f"{problem['msg']}."
            raise InputError(
                f"{type(estimator).__name__} cannot take {name}={value!r}. {fix}"
            ) from None


def check_parameter_names(name: str, given: Iterable[str], known: Iterable[str]) -> None:
    """Raise `InputError` for the first given parameter that the method `name` does not know."""
    options = list(known)
    for key in given:
        if key not in options:
            fix = did_you_mean(key, options) if options else "It takes none."
            raise InputError(f"Selector {name!r} has no parameter {key!r}. {fix}")


def own_step(name: str, value: Step) -> Function | None:
    """Return the function that the parameter `name` gives, or None if it names a built-in one."""
    if isinstance(value, str) and ":" not in value:
        return None
    try:
        found = pkgutil.resolve_name(value) if isinstance(value, str) else value
        if isinstance(found, type):
            found = found()
    except Exception as error:
        raise InputError(f"{name}={value!r} cannot be loaded ({describe(error)}).") from error
    if not callable(found):
        raise InputError(f"{name}={value!r} must be a function, or an object that can be called.")
    return cast(Function, found)


@cache
def _rules(constructor: Any) -> dict[str, tuple[Any, TypeAdapter[Any]]]:
    """Return each parameter's annotation, and a validator for it."""
    # Other people's annotations were not written to be enforced.
    if not getattr(constructor, "__module__", "").startswith("sas_openml."):
        return {}
    hints = get_type_hints(constructor, include_extras=True)
    return {
        name: (hint, TypeAdapter(hint, config=_ANY_CLASS))
        for name, hint in hints.items()
        if name != "return"
    }


def _choices(hint: Any) -> list[str]:
    """Return the values of every `Literal` in an annotation."""
    if get_origin(hint) is Literal:
        return list(get_args(hint))
    return [choice for part in get_args(hint) for choice in _choices(part)]


def _plain(value: object) -> object:
    """Turn NumPy's numbers and arrays into Python's, which are all that strict validation takes."""
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    return value


def training_rows(X: ArrayLike, costs: ArrayLike, inputs: Mapping[str, Any]) -> Rows:
    """Return the arguments of `fit` as `Rows`, or raise `InputError` if they do not agree."""
    features = feature_matrix(X)
    n_rows = len(features)
    costs = finite_array("costs", costs, (n_rows, None))
    given = {name: value for name, value in inputs.items() if value is not None}
    classes = np.shape(given.get("predictions", ()))[2:3]
    shapes = {
        "target": (n_rows,),
        "predictions": (*costs.shape, *classes),
        "row_prices": costs.shape,
    }

    fields: dict[str, Any] = {"loss": LOG_LOSS if classes else ABSOLUTE}
    for name, value in given.items():
        if name in shapes:
            value = finite_array(name, value, shapes[name])
        elif name in ("groups", "time"):
            value = _row_codes(name, value, n_rows)
        elif name in ("observed", "segments"):
            value = np.asarray(value)
        fields[FIELD_OF_INPUT[name]] = value
    return Rows(features, costs, row_ids=np.arange(n_rows), **fields)


def feature_matrix(X: ArrayLike) -> Floats:
    """Return `X` as rows x features floats, without copying a float array. Gaps are allowed."""
    if type(X) is np.ndarray and X.ndim == 2 and X.size and X.dtype in (np.float64, np.float32):
        return X  # `check_array` takes longer than sas_fast needs for a row.
    try:
        features: Floats = check_array(X, dtype=[np.float64, np.float32], ensure_all_finite=False)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"X must be a numeric matrix of rows x features, with categories encoded as numbers "
            f"({describe(error)})"
        ) from error
    return features


def finite_array(name: str, values: ArrayLike, shape: tuple[int | None, ...]) -> Floats:
    """Return finite float64 values of the given shape, where None is any size above zero."""
    try:
        array = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must hold numbers only ({describe(error)})") from error
    if not _has_shape(array, shape):
        axes = zip(shape, _AXES, strict=False)
        expected = " x ".join(axis if size is None else f"{size} {axis}" for size, axis in axes)
        raise InputError(f"{name} has shape {array.shape}, but must be {expected}.")
    is_bad = ~np.isfinite(array)
    if is_bad.any():
        raise InputError(
            f"{name} holds {is_bad.sum()} NaN or infinite values, the first in row "
            f"{np.argwhere(is_bad)[0, 0]}. Drop those rows or fill in finite values."
        )
    return array


def _has_shape(array: Floats, shape: tuple[int | None, ...]) -> bool:
    if array.ndim != len(shape) or array.size == 0:
        return False
    return all(wanted in (None, size) for size, wanted in zip(array.shape, shape, strict=True))


def _row_codes(name: str, values: ArrayLike, n_rows: int) -> Ints:
    """Number the distinct groups or times from 0, in their own order."""
    if np.shape(values) != (n_rows,) or pd.isna(np.asarray(values)).any():
        raise InputError(f"{name} must hold one value for each of the {n_rows} rows, and no gap.")
    codes, _ = pd.factorize(np.asarray(values), sort=True)
    return np.asarray(codes)
