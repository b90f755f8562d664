"""A built-in method's constructor annotations are the rules for its parameters."""

from collections.abc import Iterable
from functools import cache
from typing import Annotated, Any, Literal, get_args, get_origin, get_type_hints

import numpy as np
from pydantic import ConfigDict, Field, TypeAdapter, ValidationError
from sklearn.base import BaseEstimator

from sas_openml._core.errors import InputError, did_you_mean

Count = Annotated[int, Field(ge=1)]
Leaves = Annotated[int, Field(ge=2, le=2**17)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Weight = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Fraction = Annotated[float, Field(gt=0, le=1)]
Seed = Annotated[int, Field(ge=0)] | None
Device = Annotated[str, Field(pattern=r"^(auto|cpu|mps|cuda(:[0-9]+)?)$")]
_ANY_CLASS = ConfigDict(arbitrary_types_allowed=True)


def check_annotations(estimator: BaseEstimator) -> None:
    """Raise `InputError` for the first parameter that its annotation does not allow."""
    for name, (hint, adapter) in _rules(type(estimator).__init__).items():
        value = getattr(estimator, name)
        try:
            adapter.validate_python(_plain(value), strict=True)
        except ValidationError as error:
            problem = error.errors()[0]
            is_choice = problem["type"] == "literal_error"
            fix = did_you_mean(value, _choices(hint)) if is_choice else f"{problem['msg']}."
            raise InputError(
                f"{type(estimator).__name__} cannot take {name}={value!r}. {fix}"
            ) from None


def check_parameter_names(name: str, given: Iterable[str], known: Iterable[str]) -> None:
    options = list(known)
    for key in given:
        if key not in options:
            fix = did_you_mean(key, options) if options else "It takes none."
            raise InputError(f"Selector {name!r} has no parameter {key!r}. {fix}")


@cache
def _rules(constructor: Any) -> dict[str, tuple[Any, TypeAdapter[Any]]]:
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
    if get_origin(hint) is Literal:
        return list(get_args(hint))
    return [choice for part in get_args(hint) for choice in _choices(part)]


def _plain(value: object) -> object:
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else value
