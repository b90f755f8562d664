"""Describe a method as a `Spec`: how to build it, what it needs, and what decides its results.

A run plans with the description alone, and workers build the method from it. It is made alike for
a name in an experiment and for a class or an object of the user's.
"""

import inspect
import json
import re
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from sas_openml._config.entry import Entry
from sas_openml._config.fingerprint import value_hash
from sas_openml._config.spec import Need, Spec
from sas_openml._core.errors import InputError, describe
from sas_openml._core.kinds import Kind
from sas_openml.selectors._asf import AsfSelector
from sas_openml.selectors._base import Method
from sas_openml.selectors._checks import check_parameter_names
from sas_openml.selectors._plugins import wanted_inputs
from sas_openml.selectors._pricing import PricedSelector
from sas_openml.selectors._registry import (
    ASF_PREFIX,
    MUST_DERIVE,
    Params,
    create,
    find_class,
    get_selector,
    is_built_in,
    name_of,
    split_off_price,
)

_IMPORT_PATH = re.compile(r"(?P<module>[A-Za-z_][\w.]*):[\w.]+")
_NO_DEFAULT = object()


def resolve_method(entry: Entry) -> Spec:
    """Describe the method that an experiment names, or raise `InputError`."""
    if entry.name.startswith(ASF_PREFIX):
        return _asf_spec(entry)
    return _spec(find_class(entry.name), entry.name, entry.label, entry.params)


def method_of(method: object, label: str) -> Spec:
    """Describe a user's own instance or class, which is left unchanged, or raise `InputError`."""
    if isinstance(method, type) and issubclass(method, Method):
        return _spec(method, name_of(method), label, {})
    if not isinstance(method, Method):
        raise InputError(f"Selector {label!r} {MUST_DERIVE}.")
    named, further = method._as_in_an_experiment()
    cls = type(named)
    return _spec(cls, name_of(cls), label, _changed_parameters(named, label) | further)


def limited(spec: Spec, max_price: float) -> Spec:
    """Make a selector keep to a mean price, unless it has a `max_price` of its own."""
    return replace(
        spec,
        chosen={"max_price": max_price} | dict(spec.chosen),
        modules=(*spec.modules, PricedSelector.__module__),
        needs=spec.needs | {Need.PRICES},
        predict_params=(),  # The weight is fitted to the choices, so these now bear on the fit.
    )


def _asf_spec(entry: Entry) -> Spec:
    build = partial(get_selector, entry.name)
    params: Params = dict(entry.params)
    method = build(**params)  # raises for a bad name or parameter
    return Spec(
        name=entry.name,
        label=entry.label,
        kind=Kind.SELECTOR,
        build=build,
        modules=(AsfSelector.__module__, "asf.selectors"),
        chosen=params,
        needs=_needs(AsfSelector, method),
        seed_name=entry.name,
    )


def _spec(cls: type[Method], name: str, label: str, given: Params) -> Spec:
    """Check the `given` parameters by building the method, and describe it."""
    given = {key: _python_number(value) for key, value in given.items()}
    # Plain values go into the run's record as they are. Objects travel inside `build`.
    chosen = {key: deepcopy(value) for key, value in given.items() if _is_json(value)}
    objects = {key: value for key, value in given.items() if key not in chosen}
    try:
        identities = {key: _identity(value) for key, value in objects.items()}
        build = partial(create, cls, name, deepcopy(objects))
    except Exception as error:
        raise InputError(f"Selector {label!r} cannot be copied ({describe(error)}).") from error

    method = build(**chosen)
    try:
        method._check_settings()
    except InputError as error:
        raise InputError(f"selector {label!r}: {error}") from None

    own, of_price = split_off_price(chosen, inspect.signature(cls).parameters)
    unpriced = build(**own) if of_price else method
    params = _parameters_of(unpriced, label)
    return Spec(
        name=name,
        label=label,
        kind=Kind.COMBINER if cls.is_combiner else Kind.SELECTOR,
        build=build,
        modules=_modules(cls, method, given),
        defaults=_defaults(params, chosen) | identities,
        chosen=chosen,
        space=_space(cls, label, params),
        needs=_needs(cls, method),
        predict_params=tuple(method.predict_params),
        seed_name=_seed_name(cls),
    )


def _parameters_of(method: Method, label: str) -> Params:
    try:
        return dict(method.get_params(deep=False))
    except Exception as error:
        raise InputError(
            f"Selector {label!r} cannot list its parameters ({describe(error)}). "
            "Its __init__ must store each argument under its own name."
        ) from error


def _changed_parameters(method: Method, label: str) -> Params:
    """Return those of an instance's parameters that differ from its class's defaults."""
    signature = inspect.signature(type(method))
    defaults = {key: parameter.default for key, parameter in signature.parameters.items()}
    defaults["random_state"] = None  # Only then does the run choose the seed.
    return {
        key: value
        for key, value in _parameters_of(method, label).items()
        if not _is_same(value, defaults.get(key, _NO_DEFAULT))
    }


def _is_same(value: object, default: object) -> bool:
    """Compare only plain values by `==`, which for an array or an object may mean anything."""
    is_plain = type(value) is type(default) and isinstance(value, int | float | str)
    return value is default or (is_plain and value == default)


def _defaults(params: Params, chosen: Params) -> Params:
    """Return, as JSON, the parameters that the user left alone. The seed is the run's to set."""
    left = {key: value for key, value in params.items() if key not in (*chosen, "random_state")}
    text = json.dumps(left, default=_short_name, skipkeys=True)
    return dict(json.loads(text))


def _needs(cls: type[Method], method: Method) -> frozenset[Need]:
    """Return what `method` needs, which is a `cls` or a `PricedSelector` around one."""
    is_needed = {
        Need.TORCH: cls.uses_torch,
        Need.PREDICTIONS: cls.is_combiner,
        Need.SEGMENTS: method.uses_segments,
        Need.LOSS: "loss" in wanted_inputs(cls),
        Need.PRICES: "prices" in wanted_inputs(type(method)),
    }
    return frozenset(need for need, holds in is_needed.items() if holds)


def _seed_name(cls: type[Method]) -> str:
    """Return a built-in's name. A plugin goes by its class, as its entry point may come and go."""
    name = name_of(cls)
    return name if is_built_in(name) else cls.__name__


def _space(cls: Any, label: str, params: Params) -> Any:
    """Return the function that gives the class's config space, or None if it cannot be tuned."""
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


def _modules(cls: type[Method], method: Method, given: Params) -> tuple[str, ...]:
    """Return the modules whose code decides the method's results, each once."""
    modules = [*_modules_behind([cls, type(method), *given.values()]), *cls.libraries]
    if cls.uses_torch:
        modules.append("torch")
    return tuple(dict.fromkeys(modules))


def _modules_behind(value: Any) -> Iterator[str]:
    """Yield the modules behind classes, functions, objects and import paths, however nested."""
    if isinstance(value, type):
        for base in value.__mro__:
            if base not in BaseEstimator.__mro__ and base.__module__ != "builtins":
                yield base.__module__
    elif isinstance(value, str):
        path = _IMPORT_PATH.fullmatch(value)
        if path:
            yield path["module"]
    elif isinstance(value, dict):
        yield from _modules_behind(list(value.values()))
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _modules_behind(item)
    elif isinstance(value, partial):
        yield from _modules_behind([value.func, value.args, value.keywords])
    elif inspect.isroutine(value):
        yield getattr(value, "__module__", None) or "builtins"
    else:
        yield from _modules_behind(type(value))
        if isinstance(value, BaseEstimator):
            yield from _modules_behind(value.get_params(deep=False))


def _python_number(value: object) -> object:
    """Turn one of NumPy's numbers, such as a search may give, into one that JSON can hold."""
    return value.item() if isinstance(value, np.generic) else value


def _is_json(value: object) -> bool:
    try:
        json.dumps(value)
    except (TypeError, ValueError):
        return False
    return True


def _short_name(value: object) -> str:
    """Name what JSON cannot hold. Its repr might change between processes."""
    return getattr(value, "__qualname__", type(value).__qualname__)


def _identity(value: object) -> str:
    """Tell two objects of one class apart, so that neither gets the other's stored results."""
    return f"{_short_name(value)} #{value_hash(value)[:12]}"
