"""Which learners exist, and what an experiment's entry means."""

import inspect
import math
import pkgutil
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from sas_openml._config.entry import Entry
from sas_openml._config.spaces import has_space, load_space, space_defaults
from sas_openml._config.spec import Need, Spec
from sas_openml._config.values import value_hash
from sas_openml._core.errors import InputError, describe, did_you_mean
from sas_openml._core.kinds import Kind
from sas_openml._portfolio.learner import SCALE_TARGET, Learner
from sas_openml._portfolio.plugins import UsersClassifier, UsersLearner, settings_of


@dataclass(frozen=True)
class _BuiltIn:
    path: str
    """Its class within this package. Nothing is imported before it is built."""
    summary: str
    libraries: tuple[str, ...] = ()
    """What it loads by name or late."""
    needs: frozenset[Need] = frozenset()

    def for_classes(self) -> "_BuiltIn":
        """Its namesake in `classifiers`, which fits log loss whatever the run's loss is."""
        module, _, name = self.path.removeprefix("strong.").partition(":")
        module = "classical" if module in ("trees", "neighbours", "process", "splines") else module
        return replace(self, path=f"classifiers.{module}:{name}", needs=self.needs - {Need.LOSS})


def _paper(name: str, library: str, summary: str) -> _BuiltIn:
    return _BuiltIn(f"paper:{name}", summary, ("amltk", library))


def _strong(path: str, summary: str, *libraries: str) -> _BuiltIn:
    needs = {Need.LOSS, Need.TORCH} if "torch" in libraries else {Need.LOSS}
    return _BuiltIn(f"strong.{path}", summary, libraries, frozenset(needs))


_BUILT_IN = {
    "lasso": _paper("Lasso", "sklearn.linear_model", "A linear model with an L1 penalty."),
    "sgd": _paper("Sgd", "sklearn.linear_model", "A linear model, by stochastic gradients."),
    "mlp": _paper("Mlp", "sklearn.neural_network", "A network with one hidden layer."),
    "catboost": _paper("CatBoost", "catboost", "CatBoost, for a fixed number of rounds."),
    "random_forest": _paper("RandomForest", "sklearn.ensemble", "A random forest."),
    "adaboost": _paper("AdaBoost", "sklearn.ensemble", "AdaBoost on shallow trees."),
    "ransac": _paper("Ransac", "sklearn.linear_model", "A linear model that ignores outliers."),
    "gradient_boosting": _paper("GradientBoosting", "sklearn.ensemble", "Boosted shallow trees."),
    "lightgbm": _paper("LightGbm", "lightgbm", "LightGBM, for a fixed number of rounds."),
    "strong_lightgbm": _strong("lightgbm_trees:LightGbm", "LightGBM on the loss, stopped early."),
    "strong_catboost": _strong("catboost_trees:CatBoost", "CatBoost on the loss, stopped early."),
    "tabular_network": _strong("network:TabularNetwork", "A network on periodic inputs.", "torch"),
    "extra_trees": _strong("trees:ExtraTrees", "Extremely randomised trees."),
    "neighbours": _strong("neighbours:Neighbours", "The nearest rows, by a learned distance."),
    "gaussian_process": _strong("process:GaussianProcess", "A sparse Gaussian process."),
    "splines": _strong("splines:Splines", "An additive model of linear splines."),
}
LEARNERS = {name: learner.summary for name, learner in _BUILT_IN.items()}


def resolve_learner(entry: Entry, has_classes: bool = False) -> Spec:
    """Check the entry's name and parameters without fitting anything."""
    chosen: dict[str, Any] = dict(entry.params)
    if (scale_target := getattr(entry, SCALE_TARGET, None)) is not None:
        chosen[SCALE_TARGET] = scale_target
    if (name := entry.name.lower()) in _BUILT_IN:
        spec = _built_in(name, entry.label, has_classes).with_params(chosen)
        return _checked(spec) if chosen else spec
    if not {".", ":"} & set(entry.name):
        raise InputError(
            f"unknown learner {entry.name!r}. {did_you_mean(entry.name, _BUILT_IN)} "
            "Any other regressor goes by its import path, such as sklearn.svm.SVR."
        )
    try:
        regressor = pkgutil.resolve_name(entry.name)
    except Exception as error:
        raise InputError(
            f"cannot import the learner {entry.name!r} ({describe(error)}). "
            "Check the path, and that its package is installed."
        ) from None
    return _checked(_users(regressor, entry.name, entry.label, has_classes).with_params(chosen))


def learner_of(regressor: Any, label: str, has_classes: bool = False) -> Spec:
    """Describe a user's model: a class, or an object to clone and, if it has no seed, seed."""
    owner = regressor if inspect.isclass(regressor) else type(regressor)
    return _checked(_users(regressor, _path(owner), label, has_classes))


def _built_in(name: str, label: str, has_classes: bool) -> Spec:
    learner = _BUILT_IN[name].for_classes() if has_classes else _BUILT_IN[name]
    space = own if has_classes and has_space(own := f"{name}_classifier") else name
    defaults = space_defaults(space)
    path = f"{__package__}.{learner.path}"
    return Spec(
        name,
        label,
        Kind.LEARNER,
        build=partial(_build, path, defaults),
        modules=(path.partition(":")[0], *learner.libraries),
        defaults=defaults,
        space=partial(load_space, space),
        needs=learner.needs,
    )


def _build(path: str, defaults: dict[str, Any], /, **chosen: Any) -> Learner:
    learner: Learner = pkgutil.resolve_name(path)(defaults, chosen)
    return learner


def _users(regressor: Any, name: str, label: str, has_classes: bool) -> Spec:
    if not (hasattr(regressor, "fit") and hasattr(regressor, "predict")):
        raise InputError(f"the learner {name!r} is not a class with fit and predict.")
    modules = {UsersLearner.__module__, "amltk", regressor.__module__}
    settings = {} if inspect.isclass(regressor) else settings_of(regressor)
    if (wish := getattr(regressor, SCALE_TARGET, None)) is not None:
        settings[SCALE_TARGET] = wish
    defaults = _as_json(settings, modules)
    return Spec(
        name,
        label,
        Kind.LEARNER,
        build=partial(_build_users, regressor, has_classes),
        modules=tuple(sorted(modules)),
        defaults=defaults,
        space=getattr(regressor, "config_space", None),
    )


def _build_users(regressor: Any, has_classes: bool, /, **chosen: Any) -> Learner:
    return (UsersClassifier if has_classes else UsersLearner)({}, chosen, regressor)


def _checked(spec: Spec) -> Spec:
    spec.build(**spec.chosen).check(spec.label)
    return spec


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
    modules.add(getattr(owner, "__module__", None) or "builtins")
    if owner is not value and hasattr(value, "get_params"):
        return {_path(owner): _as_json(value.get_params(deep=False), modules)}
    return f"{_path(owner)} {value_hash(value)[:12]}"


def _path(owner: Any) -> str:
    return f"{getattr(owner, '__module__', None)}.{owner.__qualname__}"
