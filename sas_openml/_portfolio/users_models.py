"""The adapter that makes a learner of a user's class or object with `fit` and `predict`.

A built-in learner declares what it does. A user's model need not derive from anything, so this
module looks at what it has. It may state `scale_target`, `price`, `keeps_rows` and `config_space`.
"""

import inspect
import math
import pkgutil
import re
from dataclasses import dataclass, replace
from functools import partial
from numbers import Real
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.compose import TransformedTargetRegressor
from sklearn.utils import get_tags

from sas_openml._config.entry import Entry
from sas_openml._config.fingerprint import value_hash
from sas_openml._config.spec import Spec
from sas_openml._core.errors import InputError, describe
from sas_openml._core.kinds import Kind
from sas_openml._core.task import Task
from sas_openml._portfolio.learner import SCALE_TARGET, STATED_PRICE, Learner, Predictor
from sas_openml._portfolio.pipelines import PipelineLearner, follows_scikit_learn
from sas_openml._portfolio.sample import Sample

_OBJECTIVE_PARAMETERS = {"criterion", "link", "loss", "loss_function", "objective", "strategy"}
"""What scikit-learn and the boosting libraries call the parameter that says what is fitted."""
_OBJECTIVES_IN_UNITS = re.compile("poisson|gamma|tweedie|mape|log$|constant", re.IGNORECASE)
"""Values of such a parameter that need a positive target, or that go with a number in its unit."""


def users_spec(entry: Entry, task: Task) -> Spec:
    """Describe the class or the object that an entry holds, or names by its import path."""
    if entry.instance is None:
        model = _imported(entry.name)
        name = entry.name
    else:
        model = entry.instance
        name = entry.name.replace(":", ".")
    if not (hasattr(model, "fit") and hasattr(model, "predict")):
        raise InputError(f"the learner {entry.name!r} is not a class with fit and predict.")

    is_class = inspect.isclass(model)
    parameters = {} if is_class else _parameters_of(model)
    modules = {__name__, "amltk", model.__module__}
    defaults = _as_json(parameters | _stated_by(model, entry.label), modules)
    return Spec(
        name,
        entry.label,
        Kind.LEARNER,
        build=partial(_build, UsersClass if is_class else UsersObject, task, model),
        modules=tuple(sorted(modules)),
        defaults=defaults,
        space=getattr(model, "config_space", None),
    )


@dataclass(frozen=True)
class UsersClass(PipelineLearner):
    """A user's class, of which each model is a new instance."""

    given: Any
    """The class, or for a `UsersObject` the object."""

    @property
    def estimator_class(self) -> Any:
        return self.given

    @property
    def identity(self) -> str:
        # A class has many import paths, and a script's own has none.
        return str(self.estimator_class.__name__)

    @property
    def keeps_rows(self) -> bool | None:  # type: ignore[override]
        return getattr(self.given, "keeps_rows", None)

    @property
    def predicts_on_all_cores(self) -> bool:
        return is_catboost(self.estimator_class)

    def fit(self, sample: Sample) -> Predictor:
        """Fit a standardised target, unless the entry or the model shows that this is wrong."""
        if self.has_classes or SCALE_TARGET in self.chosen:
            return super().fit(sample)
        stated = getattr(self.given, SCALE_TARGET, None)
        if stated is None and not _needs_units(self.unfitted({})):
            try:
                return super().fit(sample)
            except ValueError:
                pass  # as when it takes the target's logarithm; any other fault comes again
        decided = replace(self, chosen=self.chosen | {SCALE_TARGET: bool(stated)})
        return decided.fit(sample)

    def check(self, label: str) -> None:
        super().check(label)
        estimator = self.unfitted({})
        if self.has_classes and not hasattr(estimator, "predict_proba"):
            raise InputError(
                f"the learner {label!r} has no predict_proba, and the target holds classes. "
                "Name a classifier that gives probabilities."
            )
        if not self.has_classes and follows_scikit_learn(estimator) and is_classifier(estimator):
            raise InputError(
                f"the learner {label!r} is a classifier. Name a regressor, or pass --loss log_loss."
            )


class UsersObject(UsersClass):
    """A user's object, of which each model is a fresh clone."""

    @property
    def estimator_class(self) -> Any:
        return type(self.given)

    @property
    def accepted(self) -> set[str]:
        return set(_parameters_of(self.given))

    def adapted(self, sample: Sample) -> dict[str, Any]:
        """Return a seed and threads wherever the object, or an estimator within it, has none."""
        parameters = _parameters_of(self.given)
        if is_catboost(self.estimator_class):  # it lists only what was set
            parameters.setdefault("thread_count", None)
        for_itself = self.seed_and_threads(sample)
        # An estimator within it gets one thread, or the threads would multiply.
        for_nested = for_itself | {"n_jobs": 1, "thread_count": 1}
        adapted = {}
        for key, value in parameters.items():
            name = _own_name(key)
            offered = for_itself if name == key else for_nested
            if value is None and name in offered:
                adapted[key] = offered[name]
        return adapted

    def estimator_with(self, parameters: dict[str, Any]) -> Any:
        estimator = clone(self.given, safe=False)
        if hasattr(estimator, "set_params"):
            return estimator.set_params(**parameters)
        vars(estimator).update(parameters)
        return estimator


def is_catboost(estimator_class: type) -> bool:
    """Say whether a class is or derives from one of CatBoost's, without importing that."""
    return any(base.__module__ == "catboost.core" for base in estimator_class.__mro__)


def _build(adapter: type[UsersClass], task: Task, model: Any, /, **chosen: Any) -> Learner:
    return adapter(task, defaults={}, chosen=chosen, given=model)


def _imported(path: str) -> Any:
    try:
        return pkgutil.resolve_name(path)
    except Exception as error:
        raise InputError(
            f"cannot import the learner {path!r} ({describe(error)}). "
            "Check the path, and that its package is installed."
        ) from None


def _stated_by(model: Any, label: str) -> dict[str, Any]:
    """Return what a model's attributes say about its target and its price."""
    stated = {}
    scale_target = getattr(model, SCALE_TARGET, None)
    if scale_target is not None:
        stated[SCALE_TARGET] = scale_target
    price = getattr(model, "price", None)
    if isinstance(price, Real):
        if not 0 < float(price) < math.inf:
            raise InputError(
                f"the learner {label!r} has the price {price}. "
                "Give its CPU seconds for one row, which must be above 0."
            )
        stated[STATED_PRICE] = float(price)
    return stated


def _parameters_of(estimator: Any) -> dict[str, Any]:
    """Return an object's parameters, with those of an estimator within it as `outer__inner`."""
    if hasattr(estimator, "get_params"):
        return dict(estimator.get_params())
    return dict(vars(estimator))


def _own_name(key: str) -> str:
    """Return a parameter's name without those of the estimators around it."""
    return key.rpartition("__")[2]


def _needs_units(regressor: Any) -> bool:
    """Say whether it, or an estimator within it, shows a standardised target to be wrong."""
    parts = {"": regressor} | _parameters_of(regressor)
    for key, value in parts.items():
        if isinstance(value, TransformedTargetRegressor):
            return True
        if isinstance(value, BaseEstimator) and get_tags(value).target_tags.positive_only:
            return True
        is_objective = _own_name(key) in _OBJECTIVE_PARAMETERS and isinstance(value, str)
        if is_objective and _OBJECTIVES_IN_UNITS.search(value):
            return True
    return False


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
    is_class_or_function = hasattr(value, "__qualname__")
    definition = value if is_class_or_function else type(value)
    module = getattr(definition, "__module__", None) or "builtins"
    modules.add(module)
    path = f"{module}.{definition.__qualname__}"
    if not is_class_or_function and hasattr(value, "get_params"):
        return {path: _as_json(value.get_params(deep=False), modules)}
    return f"{path} {value_hash(value)[:12]}"
