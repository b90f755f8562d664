"""Find a method by its name or import path, and build it with the user's parameters.

Built-in methods and plugins are registered alike, as entry points.
"""

import inspect
import pkgutil
from collections.abc import Callable, Container
from copy import deepcopy
from functools import cache, partial
from importlib.metadata import entry_points
from typing import Any

from sas_openml._core.errors import InputError, describe, did_you_mean
from sas_openml.selectors._asf import asf_selector
from sas_openml.selectors._base import Method
from sas_openml.selectors._checks import check_parameter_names
from sas_openml.selectors._plugins import takes_any_keyword
from sas_openml.selectors._pricing import PricedSelector

Params = dict[str, Any]

ASF_PREFIX = "asf:"
PRICE_PARAMETERS = ("price_weight", "max_price")
MUST_DERIVE = "must be a subclass of sas_openml.selectors.Selector or Combiner"
_PACKAGE = "sas_openml.selectors"  # also the name of the group of entry points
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
        Every selector accepts `price_weight` and `max_price`, and then comes inside a
        `PricedSelector`.
    """
    if name.startswith(ASF_PREFIX):
        return _with_price(partial(asf_selector, name), params)
    return create(find_class(name), name, {}, **params)


def available_selectors() -> tuple[dict[str, type[Method]], dict[str, str]]:
    """Return the registered classes by name, and for each broken plugin what is wrong with it."""
    working = {}
    broken = {}
    for name, path in _registered().items():
        try:
            working[name] = _load(path)
        except InputError as error:
            broken[name] = str(error)
    return working, broken


def find_class(name: str) -> type[Method]:
    """Return the class for a registered name or an import path, or raise `InputError`."""
    if name in _COMPUTED_BY_A_RUN:
        raise InputError(
            f"{name!r} is not an estimator, because {_COMPUTED_BY_A_RUN[name]}. "
            "Name it among an experiment's selectors, and the run computes it."
        )
    registered = _registered()
    is_import_path = "." in name or ":" in name
    if name not in registered and not is_import_path:
        fix = did_you_mean(name, [*registered, *_COMPUTED_BY_A_RUN])
        raise InputError(f"Unknown selector {name!r}. {fix}")
    path = registered.get(name, name)
    # A stored model's recipe may name the private module that held a built-in in its day.
    if _public_path(path) in registered.values():
        path = _public_path(path)
    try:
        return _load(path)
    except InputError as error:
        raise InputError(f"Selector {name!r} is unusable: {error}") from error


def name_of(cls: type[Method]) -> str:
    """Return the name under which a class is registered, or else its import path."""
    path = f"{cls.__module__}:{cls.__qualname__}"
    wanted = _public_path(path)
    return next((name for name, known in _registered().items() if known == wanted), path)


def is_built_in(name: str) -> bool:
    """Return whether a name is that of one of our own methods."""
    return _is_ours(_registered().get(name, ""))


def create(cls: type[Method], name: str, objects: Params, /, **params: Any) -> Any:
    """Return an unfitted `cls`. `objects` are the parameters that JSON cannot hold."""
    accepted = inspect.signature(cls).parameters

    def build(**own: Any) -> Method:
        if "random_state" not in accepted:
            own.pop("random_state", None)
        if not takes_any_keyword(cls):
            check_parameter_names(name, own, accepted)
        try:
            return cls(**(own | deepcopy(objects)))
        except Exception as error:
            raise InputError(f"Selector {name!r} cannot be created: {describe(error)}") from error

    return _with_price(build, params, accepted)


def split_off_price(params: Params, accepted: Container[str] = ()) -> tuple[Params, Params]:
    """Return the method's own parameters, and those for a `PricedSelector` around it.

    A class that has `accepted` a price's parameter gets it itself.
    """
    of_price = {
        key: params[key] for key in PRICE_PARAMETERS if key in params and key not in accepted
    }
    own = {key: value for key, value in params.items() if key not in of_price}
    return own, of_price


def _with_price(build: Callable[..., Any], params: Params, accepted: Container[str] = ()) -> Any:
    """Build a method, and put it inside a `PricedSelector` if the parameters ask for that."""
    own, of_price = split_off_price(params, accepted)
    method = build(**own)
    if not of_price:
        return method
    return PricedSelector(method, **of_price, random_state=params.get("random_state"))


@cache
def _registered() -> dict[str, str]:
    """Return the import path behind each name."""
    entries = entry_points(group=_PACKAGE)
    # Built-ins come first and keep their names: a plugin must not pass for `sas` in a table.
    ours_first = sorted(entries, key=lambda entry: not _is_ours(entry.value))
    paths: dict[str, str] = {}
    for entry in ours_first:
        if entry.name not in _COMPUTED_BY_A_RUN:
            paths.setdefault(entry.name, _public_path(entry.value))
    return paths


def _is_ours(path: str) -> bool:
    return path.startswith((f"{_PACKAGE}.", f"{_PACKAGE}:"))


def _public_path(path: str) -> str:
    """Return a built-in's path by its public name, which stays when its class moves."""
    _, _, class_name = path.partition(":")
    return f"{_PACKAGE}:{class_name}" if _is_ours(path) else path


def _load(path: str) -> type[Method]:
    try:
        found = pkgutil.resolve_name(path)
    except (Exception, SystemExit) as error:
        raise InputError(f"{path} cannot be imported ({describe(error)})") from error
    if not (isinstance(found, type) and issubclass(found, Method)):
        raise InputError(f"{path} {MUST_DERIVE}")
    return found
