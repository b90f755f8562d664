"""Find a method by entry-point name, by `asf:Name` or by import path."""

import inspect
import pkgutil
from functools import cache, partial
from importlib.metadata import EntryPoint, entry_points
from typing import Any

from sklearn.base import BaseEstimator

from sas_openml._config.entry import Entry
from sas_openml._config.spec import Spec
from sas_openml._core.errors import InputError, describe, did_you_mean
from sas_openml._core.kinds import Kind
from sas_openml.selectors._asf import asf_selector
from sas_openml.selectors._base import Method
from sas_openml.selectors._pricing import PricedSelector
from sas_openml.selectors._specs import create, make_spec, parameters_of

_GROUP = "sas_openml.selectors"
_MUST_DERIVE = "must be a subclass of sas_openml.selectors.Selector or Combiner"
_COMPUTED_BY_A_RUN = {
    "oracle": "it needs the test rows' costs",
    "single_best_all_rows": "it refits a learner",
}


def get_selector(name: str, /, **params: Any) -> Any:
    """Return an unfitted selector or combiner.

    Parameters
    ----------
    name : str
        A registered name, `asf:Name`, or an import path such as `package.module:Class`.
    **params
        Its parameters. Every method accepts `random_state`; one that draws nothing ignores it.
        Every selector accepts `price_weight`, and then comes inside a `PricedSelector`.
    """
    if name.startswith("asf:"):
        return asf_selector(name, **params)
    return create(_find(name), name, {}, **params)


def resolve_method(entry: Entry) -> Spec:
    """Describe the method that an experiment names, or raise `InputError`."""
    if not entry.name.startswith("asf:"):
        return make_spec(_find(entry.name), entry.name, entry.label, entry.params)
    build = partial(asf_selector, entry.name)
    params: dict[str, Any] = dict(entry.params)
    build(**params)
    modules = (asf_selector.__module__, "asf.selectors")
    return Spec(entry.name, entry.label, Kind.SELECTOR, build, modules, chosen=params)


def method_of(method: object, label: str) -> Spec:
    """Describe a user's own instance or class, which is left unchanged, or raise `InputError`."""
    if type(method) is PricedSelector:
        method._check_settings()
        extra = {"price_weight": method.price_weight, "random_state": method.random_state}
        return _described(method.selector, label, {k: v for k, v in extra.items() if v is not None})
    return _described(method, label, {})


def _described(method: object, label: str, extra: dict[str, Any]) -> Spec:
    cls = method if isinstance(method, type) else type(method)
    if not issubclass(cls, Method):
        raise InputError(f"Selector {label!r} {_MUST_DERIVE}.")
    path = f"{cls.__module__}:{cls.__qualname__}"
    name = next((name for name, entry in _registered().items() if entry.value == path), path)
    own = parameters_of(method, label) if isinstance(method, Method) else {}
    signature = inspect.signature(cls).parameters
    usual = {key: entry.default for key, entry in signature.items()} | {"random_state": None}
    given = {key: value for key, value in own.items() if not _same(value, usual.get(key, ...))}
    return make_spec(cls, name, label, given | extra)


def _same(value: object, default: object) -> bool:
    is_plain = type(value) is type(default) and isinstance(value, int | float | str)
    return value is default or (is_plain and value == default)


def available_selectors() -> tuple[dict[str, type[Method]], dict[str, str]]:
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


def _find(name: str) -> type[Method]:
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


def _load(path: str) -> type[Method]:
    try:
        found = pkgutil.resolve_name(path)
    except (Exception, SystemExit) as error:
        raise InputError(f"{path} cannot be imported ({describe(error)})") from error
    if not (isinstance(found, type) and issubclass(found, Method)):
        raise InputError(f"{path} {_MUST_DERIVE}")
    return found
