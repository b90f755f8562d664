"""Find a method by entry-point name, by `asf:Name` or by import path."""

import inspect
import pkgutil
from collections.abc import Iterable
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import Any

from sklearn.base import BaseEstimator

from sas_openml._core.errors import InputError, describe, did_you_mean
from sas_openml.selectors._base import Method

_GROUP = "sas_openml.selectors"
_COMPUTED_BY_A_RUN = {
    "oracle": "it needs the test rows' costs",
    "single_best_all_rows": "it refits a learner",
}


def get_selector(name: str, /, **params: Any) -> Any:
    """Return an unfitted selector or combiner.

    `name` is a registered name, `asf:Name`, or an import path such as `package.module:Class`.
    Every method accepts `random_state`; one that draws nothing at random ignores it.
    """
    if name.startswith("asf:"):
        from sas_openml.selectors._asf import AsfSelector

        seed = params.pop("random_state", None)
        adapter = AsfSelector(name.removeprefix("asf:"), params, random_state=seed)
        check_settings(adapter)
        return adapter
    method = _find(name)
    signature = inspect.signature(method).parameters
    if "random_state" not in signature:
        params.pop("random_state", None)
    if not any(entry.kind is entry.VAR_KEYWORD for entry in signature.values()):
        check_parameter_names(name, params, signature)
    try:
        return method(**params)
    except Exception as error:
        raise InputError(f"Selector {name!r} cannot be created: {describe(error)}") from error


def available_selectors() -> tuple[dict[str, type], dict[str, str]]:
    """Return the registered classes by name, and for each broken plugin what is wrong with it."""
    working, broken = {}, {}
    for name, entry in _registered().items():
        try:
            working[name] = _load(entry.value)
        except InputError as error:
            broken[name] = str(error)
    return working, broken


def check_settings(estimator: BaseEstimator) -> None:
    """Raise `InputError` for an invalid parameter value, without fitting."""
    if isinstance(estimator, Method):
        estimator._check_settings()


def check_parameter_names(name: str, given: Iterable[str], known: Iterable[str]) -> None:
    options = list(known)
    for key in given:
        if key not in options:
            fix = did_you_mean(key, options) if options else "It takes none."
            raise InputError(f"Selector {name!r} has no parameter {key!r}. {fix}")


@cache
def _registered() -> dict[str, EntryPoint]:
    # Built-ins come first and keep their names: a plugin must not pass for `sas` in a table.
    entries = sorted(
        entry_points(group=_GROUP), key=lambda entry: not entry.value.startswith("sas_openml.")
    )
    by_name: dict[str, EntryPoint] = {}
    for entry in entries:
        if entry.name not in _COMPUTED_BY_A_RUN:
            by_name.setdefault(entry.name, entry)
    return by_name


def _find(name: str) -> type:
    if name in _COMPUTED_BY_A_RUN:
        raise InputError(
            f"{name!r} is not an estimator, because {_COMPUTED_BY_A_RUN[name]}. "
            "Name it among an experiment's selectors, and the run computes it."
        )
    registered = _registered()
    if name not in registered and "." not in name and ":" not in name:
        fix = did_you_mean(name, [*registered, *_COMPUTED_BY_A_RUN])
        raise InputError(f"Unknown selector {name!r}. {fix}")
    try:
        return _load(registered[name].value if name in registered else name)
    except InputError as error:
        raise InputError(f"Selector {name!r} is unusable: {error}") from error


def _load(path: str) -> type:
    try:
        found = pkgutil.resolve_name(path)
    except (Exception, SystemExit) as error:
        raise InputError(f"{path} cannot be imported ({describe(error)})") from error
    if not (isinstance(found, type) and issubclass(found, Method)):
        raise InputError(f"{path} must be a subclass of sas_openml.selectors.Selector or Combiner")
    return found
