"""Find a method by name or import path, and describe it as a `Spec`, alike for plugins."""

import inspect
import json
import pkgutil
import re
from collections.abc import Callable, Container, Iterator
from copy import deepcopy
from dataclasses import replace
from functools import cache, partial
from importlib.metadata import entry_points
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from sas_openml._config.entry import Entry
from sas_openml._config.fingerprint import value_hash
from sas_openml._config.spec import Need, Spec
from sas_openml._core.errors import InputError, describe, did_you_mean
from sas_openml._core.kinds import Kind
from sas_openml.selectors._asf import asf_selector
from sas_openml.selectors._base import Combiner, Method
from sas_openml.selectors._calls import named_by_fit
from sas_openml.selectors._checks import check_parameter_names
from sas_openml.selectors._pricing import PricedSelector

_GROUP = "sas_openml.selectors"
_OURS = "sas_openml."
_MUST_DERIVE = "must be a subclass of sas_openml.selectors.Selector or Combiner"
_COMPUTED_BY_A_RUN = {
    "oracle": "it needs the test rows' costs",
    "single_best_all_rows": "it refits a learner",
}
_PRICING = ("price_weight", "max_price")
Params = dict[str, Any]
_IMPORT_PATH = re.compile(r"([A-Za-z_][\w.]*):[\w.]+")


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
    if name.startswith("asf:"):
        return _priced(partial(asf_selector, name), (), **params)
    return create(_find(name), name, {}, **params)


def resolve_method(entry: Entry) -> Spec:
    """Describe the method that an experiment names, or raise `InputError`."""
    if not entry.name.startswith("asf:"):
        return make_spec(_find(entry.name), entry.name, entry.label, entry.params)
    build = partial(_priced, partial(asf_selector, entry.name), ())
    params: dict[str, Any] = dict(entry.params)
    build(**params)
    modules = (asf_selector.__module__, "asf.selectors")
    return Spec(
        entry.name, entry.label, Kind.SELECTOR, build, modules, chosen=params, seed_name=entry.name
    )


def method_of(method: object, label: str) -> Spec:
    """Describe a user's own instance or class, which is left unchanged, or raise `InputError`."""
    extra: Params = {}
    if type(method) is PricedSelector:
        method._check_settings()
        extra = {key: getattr(method, key) for key in (*_PRICING, "random_state")}
        method, extra = method.selector, {k: v for k, v in extra.items() if v is not None}
    cls = method if isinstance(method, type) else type(method)
    if not issubclass(cls, Method):
        raise InputError(f"Selector {label!r} {_MUST_DERIVE}.")
    path = f"{cls.__module__}:{cls.__qualname__}"
    name = next((name for name, known in _registered().items() if known == path), path)
    own = parameters_of(method, label) if isinstance(method, Method) else {}
    signature = inspect.signature(cls).parameters
    usual = {key: entry.default for key, entry in signature.items()} | {"random_state": None}
    given = {key: value for key, value in own.items() if not _same(value, usual.get(key, ...))}
    return make_spec(cls, name, label, given | extra)


def limited(spec: Spec, max_price: float) -> Spec:
    """Make a selector keep to a mean price, unless it has a `max_price` of its own."""
    chosen = {"max_price": max_price} | dict(spec.chosen)
    modules = (*spec.modules, PricedSelector.__module__)
    needs = spec.needs | {Need.PRICES}
    return replace(spec, chosen=chosen, modules=modules, needs=needs, predict_params=())


def _same(value: object, default: object) -> bool:
    is_plain = type(value) is type(default) and isinstance(value, int | float | str)
    return value is default or (is_plain and value == default)


def available_selectors() -> tuple[dict[str, type[Method]], dict[str, str]]:
    """Return the registered classes by name, and for each broken plugin what is wrong with it."""
    working, broken = {}, {}
    for name, path in _registered().items():
        try:
            working[name] = _load(path)
        except InputError as error:
            broken[name] = str(error)
    return working, broken


@cache
def _registered() -> dict[str, str]:
    """Built-ins come first and keep their names: a plugin must not pass for `sas` in a table."""
    entries = sorted(entry_points(group=_GROUP), key=lambda e: not e.value.startswith(_OURS))
    by_name: dict[str, str] = {}
    for entry in entries:
        if entry.name not in _COMPUTED_BY_A_RUN:
            by_name.setdefault(entry.name, entry.value)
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
        return _load(registered.get(name, name))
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


def create(cls: type[Method], name: str, objects: Params, /, **params: Any) -> Any:
    """Return an unfitted `cls`. `objects` are the parameters that JSON cannot hold."""
    signature = inspect.signature(cls).parameters
    if any(key in params and key not in signature for key in _PRICING):
        return _priced(partial(create, cls, name, objects), signature, **params)
    if "random_state" not in signature:
        params.pop("random_state", None)
    if not any(entry.kind is entry.VAR_KEYWORD for entry in signature.values()):
        check_parameter_names(name, params, signature)
    try:
        return cls(**(params | deepcopy(objects)))
    except Exception as error:
        raise InputError(f"Selector {name!r} cannot be created: {describe(error)}") from error


def _priced(build: Callable[..., Any], own: Container[str], /, **params: Any) -> Any:
    pricing = {key: params.pop(key) for key in _PRICING if key in params and key not in own}
    method, seed = build(**params), params.get("random_state")
    return PricedSelector(method, **pricing, random_state=seed) if pricing else method


def parameters_of(method: Method, label: str) -> Params:
    try:
        return dict(method.get_params(deep=False))
    except Exception as error:
        raise InputError(
            f"Selector {label!r} cannot list its parameters ({describe(error)}). "
            "Its __init__ must store each argument under its own name."
        ) from error


def make_spec(cls: type[Method], name: str, label: str, given: Params) -> Spec:
    """Check `given` by building one, and describe it."""
    given = {k: v.item() if isinstance(v, np.generic) else v for k, v in given.items()}
    objects = {key: value for key, value in given.items() if not _is_json(value)}
    chosen = {key: deepcopy(value) for key, value in given.items() if key not in objects}
    try:
        described = {key: _identity(value) for key, value in objects.items()}
        build = partial(create, cls, name, deepcopy(objects))
    except Exception as error:
        raise InputError(f"Selector {label!r} cannot be copied ({describe(error)}).") from error
    method = build(**chosen)
    try:
        method._check_settings()
    except InputError as error:
        raise InputError(f"selector {label!r}: {error}") from None
    is_priced = isinstance(method, PricedSelector)
    params = parameters_of(method.selector if is_priced else method, label)
    others = {k: v for k, v in params.items() if k not in chosen and k != "random_state"}
    is_combiner = issubclass(cls, Combiner)
    needs = {
        Need.TORCH: cls.uses_torch,
        Need.PREDICTIONS: is_combiner,
        Need.SEGMENTS: getattr(cls, "uses_segments", False),
        Need.LOSS: "loss" in named_by_fit(cls),
        Need.PRICES: "prices" in named_by_fit(type(method)),
    }
    return Spec(
        name=name,
        label=label,
        kind=Kind.COMBINER if is_combiner else Kind.SELECTOR,
        build=build,
        modules=tuple(dict.fromkeys(_modules([cls, type(method), *given.values()]))),
        defaults=json.loads(json.dumps(others, default=_name, skipkeys=True)) | described,
        chosen=chosen,
        space=_space(cls, label, params),
        needs=frozenset(need for need, holds in needs.items() if holds),
        predict_params=tuple(method.predict_params),
        seed_name=_seed_name(cls),
    )


def _seed_name(cls: type) -> str:
    """A plugin goes by its class alone, as its module and its entry point may come and go."""
    path = f"{cls.__module__}:{cls.__qualname__}"
    built_ins = {known: name for name, known in _registered().items() if known.startswith(_OURS)}
    return built_ins.get(path, cls.__name__)


def _space(cls: Any, label: str, params: Params) -> Any:
    owner = next((base for base in cls.__mro__ if "config_space" in vars(base)), None)
    if owner is None:
        return None
    try:
        names = list(cls.config_space().keys())
    except Exception as error:
        raise InputError(
            f"Selector {label!r}: config_space must be a classmethod that returns a "
            f"ConfigurationSpace ({describe(error)})."
        ) from error
    if owner is not cls and not set(names) <= set(params):
        return None  # A subclass with other parameters than its parent's space.
    check_parameter_names(f"{label}.config_space()", names, params)
    return cls.config_space


def _modules(value: Any) -> Iterator[str]:
    """Yield the modules behind classes, functions, objects and import paths, however nested."""
    if isinstance(value, type):
        bases = (base for base in value.__mro__ if base not in BaseEstimator.__mro__)
        yield from (base.__module__ for base in bases if base.__module__ != "builtins")
    elif isinstance(value, str):
        yield from (path[1] for path in [_IMPORT_PATH.fullmatch(value)] if path)
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _modules(item)
    elif isinstance(value, partial):
        yield from _modules([value.func, value.args, value.keywords])
    elif inspect.isroutine(value):
        yield getattr(value, "__module__", None) or "builtins"
    else:
        yield from _modules(type(value))
        if isinstance(value, BaseEstimator):
            yield from _modules(value.get_params(deep=False))


def _is_json(value: object) -> bool:
    try:
        json.dumps(value)
    except (TypeError, ValueError):
        return False
    return True


def _name(value: object) -> str:
    """Name what JSON cannot hold. Its repr might change between processes."""
    return getattr(value, "__qualname__", type(value).__qualname__)


def _identity(value: object) -> str:
    """Tell two objects of one class apart, so that neither gets the other's stored results."""
    return f"{_name(value)} #{value_hash(value)[:12]}"
