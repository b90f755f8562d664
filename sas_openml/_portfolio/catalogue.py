"""Which learners exist, and what an experiment's entry means."""

import inspect
import pkgutil
from dataclasses import dataclass, replace
from typing import Any

from sas_openml._config.experiment import Entry
from sas_openml._config.spaces import space_defaults
from sas_openml._core.errors import InputError, describe, did_you_mean

BUILT_IN = {
    "lasso": "sklearn.linear_model.Lasso",
    "sgd": "sklearn.linear_model.SGDRegressor",
    "mlp": "sklearn.neural_network.MLPRegressor",
    "catboost": "catboost.CatBoostRegressor",
    "random_forest": "sklearn.ensemble.RandomForestRegressor",
    "adaboost": "sklearn.ensemble.AdaBoostRegressor",
    "ransac": "sklearn.linear_model.RANSACRegressor",
    "gradient_boosting": "sklearn.ensemble.GradientBoostingRegressor",
    "lightgbm": "lightgbm.LGBMRegressor",
}


@dataclass(frozen=True)
class Learner:
    name: str
    label: str
    defaults: dict[str, Any]
    chosen: dict[str, Any]
    """What the user or a search set. Unlike a default, it is never adapted to the data."""

    @property
    def is_built_in(self) -> bool:
        return self.name in BUILT_IN

    @property
    def params(self) -> dict[str, Any]:
        return self.defaults | self.chosen

    @property
    def regressor(self) -> Any:
        """The class. Imported on demand, so a process loads only the libraries it needs."""
        return pkgutil.resolve_name(BUILT_IN.get(self.name, self.name))

    def with_params(self, params: dict[str, Any]) -> "Learner":
        return replace(self, chosen=self.chosen | params)


def resolve_learner(entry: Entry) -> Learner:
    """Check the entry's name and parameters without fitting anything."""
    name = entry.name.lower() if entry.name.lower() in BUILT_IN else entry.name
    if name not in BUILT_IN and not {".", ":"} & set(name):
        raise InputError(
            f"unknown learner {name!r}. {did_you_mean(name, BUILT_IN)} "
            "Any other regressor goes by its import path, such as sklearn.svm.SVR."
        )
    defaults = space_defaults(name) if name in BUILT_IN else {}
    learner = Learner(name, entry.label, defaults, dict(entry.params))
    if learner.chosen or not learner.is_built_in:
        _check(learner)
    return learner


def _check(learner: Learner) -> None:
    from sklearn.base import is_classifier

    try:
        regressor = learner.regressor
    except Exception as error:
        raise InputError(
            f"cannot import the learner {learner.name!r} ({describe(error)}). "
            "Check the path, and that its package is installed."
        ) from None
    if not (
        inspect.isclass(regressor) and hasattr(regressor, "fit") and hasattr(regressor, "predict")
    ):
        raise InputError(f"the learner {learner.name!r} is not a class with fit and predict.")

    accepted = parameter_names(regressor)
    for key in learner.chosen:
        if key not in accepted:
            raise InputError(
                f"the learner {learner.label!r} has no parameter {key!r}. "
                + did_you_mean(key, sorted(accepted))
            )
    try:
        model: Any = regressor(**learner.params)
        # scikit-learn has no public way to check values short of fitting.
        if hasattr(model, "_parameter_constraints"):
            model._validate_params()
    except (TypeError, ValueError) as error:
        raise InputError(f"the learner {learner.label!r}: {error}") from None
    if hasattr(model, "__sklearn_tags__") and is_classifier(model):
        raise InputError(f"the learner {learner.name!r} is a classifier. Name a regressor.")


def parameter_names(regressor: type) -> set[str]:
    """The named parameters of a class. LightGBM takes any other too, misspelt or not."""
    owners = [regressor]
    if inspect.getfullargspec(regressor).varkw:
        owners = [owner for owner in regressor.__mro__ if owner is not object]
    return {
        name
        for owner in owners
        for name, parameter in inspect.signature(owner).parameters.items()
        if parameter.kind not in (parameter.VAR_KEYWORD, parameter.VAR_POSITIONAL)
    }
