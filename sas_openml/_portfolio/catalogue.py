"""Which learners exist, and what an experiment's entry means."""

import inspect
import math
import pkgutil
from collections.abc import Callable
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from numbers import Real
from typing import Any

import numpy as np

from sas_openml._config.entry import Entry
from sas_openml._config.fingerprint import value_hash
from sas_openml._config.spaces import has_space, load_space, space_defaults
from sas_openml._config.spec import Need, Spec
from sas_openml._core.errors import InputError, describe, did_you_mean
from sas_openml._core.kinds import Kind
from sas_openml._core.task import Classification, Task
from sas_openml._portfolio import modern, paper, strong  # noqa: F401
from sas_openml._portfolio.learner import BUILT_IN, SCALE_TARGET, STATED_PRICE, Learner
from sas_openml._portfolio.pipelines import UsersLearner, settings_of

for _module in pkgutil.iter_modules(strong.__path__, f"{strong.__name__}."):
    import_module(_module.name)  # which adds its learners to `BUILT_IN`
LEARNERS = {name: learner.__doc__ or "" for name, learner in BUILT_IN.items()}


def resolve_learner(entry: Entry, task: Task) -> Spec:
    """Check the entry's name and parameters without fitting anything."""
    chosen: dict[str, Any] = dict(entry.params) if entry.instance is None else {}
    if entry.scale_target is not None:
        chosen[SCALE_TARGET] = entry.scale_target
    if entry.price is not None:
        chosen[STATED_PRICE] = entry.price
    is_built_in = entry.name.lower() in BUILT_IN
    spec = (_built_in(entry, task) if is_built_in else _users(entry, task)).with_params(chosen)
    if chosen or not is_built_in:  # a check imports the learner's library
        spec.build(**chosen).check(spec.label)
    return spec


def _built_in(entry: Entry, task: Task) -> Spec:
    name, has_classes = entry.name.lower(), isinstance(task, Classification)
    space = own if has_classes and has_space(own := f"{name}_classifier") else name
    learner, defaults = BUILT_IN[name], space_defaults(space)
    for library in (library for library in learner.libraries if find_spec(library) is None):
        raise InputError(f"the learner {name!r} needs {library}: run `pip install '.[modern]'`.")
    needs = {
        Need.LOSS: learner.follows_loss and not has_classes,
        Need.TORCH: "torch" in learner.libraries,
    }
    return Spec(
        name,
        entry.label,
        Kind.LEARNER,
        build=partial(_build, partial(learner, task, defaults)),
        modules=(learner.__module__, *learner.libraries),
        defaults=defaults,
        space=partial(load_space, space),
        needs=frozenset(need for need in needs if needs[need]),
    )


def _users(entry: Entry, task: Task) -> Spec:
    """Describe a user's model: a class, or an object to clone and, if it has no seed, seed."""
    model = _imported(entry.name) if entry.instance is None else entry.instance
    if not (hasattr(model, "fit") and hasattr(model, "predict")):
        raise InputError(f"the learner {entry.name!r} is not a class with fit and predict.")
    modules = {UsersLearner.__module__, "amltk", model.__module__}
    settings = {} if inspect.isclass(model) else settings_of(model)
    if (wish := getattr(model, SCALE_TARGET, None)) is not None:
        settings[SCALE_TARGET] = wish
    price = getattr(model, "price", None)
    if isinstance(price, Real):
        if not 0 < float(price) < math.inf:
            raise InputError(
                f"the learner {entry.label!r} has the price {price}. "
                "Give its CPU seconds for one row, which must be above 0."
            )
        settings[STATED_PRICE] = float(price)
    defaults = _as_json(settings, modules)
    return Spec(
        entry.name if entry.instance is None else entry.name.replace(":", "."),
        entry.label,
        Kind.LEARNER,
        build=partial(_build, partial(UsersLearner, task, {}, prototype=model)),
        modules=tuple(sorted(modules)),
        defaults=defaults,
        space=getattr(model, "config_space", None),
    )


def _imported(name: str) -> Any:
    if not {".", ":"} & set(name):
        raise InputError(
            f"unknown learner {name!r}. {did_you_mean(name, BUILT_IN)} "
            "Any other goes by its import path, such as sklearn.svm.SVR."
        )
    try:
        return pkgutil.resolve_name(name)
    except Exception as error:
        raise InputError(
            f"cannot import the learner {name!r} ({describe(error)}). "
            "Check the path, and that its package is installed."
        ) from None


def _build(learner: Callable[..., Learner], /, **chosen: Any) -> Learner:
    return learner(chosen)


def _as_json(value: Any, modules: set[str]) -> Any:
    """Describe a parameter so that two differ if they do, and add its code to `modules`."""
    match value:
        case np.generic() | np.ndarray():
            return _as_json(value.tolist(), modules)
        case float() if not math.isfinite(value):
            return str(value)
        case None | bool() | int() | float() | str():
            return value
        case list() | tuple():
            return [_as_json(item, modules) for item in value]
        case dict():
            return {str(key): _as_json(item, modules) for key, item in value.items()}
    owner = value if hasattr(value, "__qualname__") else type(value)
    modules.add(module := getattr(owner, "__module__", None) or "builtins")
    path = f"{module}.{owner.__qualname__}"
    if owner is not value and hasattr(value, "get_params"):
        return {path: _as_json(value.get_params(deep=False), modules)}
    return f"{path} {value_hash(value)[:12]}"
