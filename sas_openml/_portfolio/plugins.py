"""A user's regressor, given as a class or as an object, as a learner."""

import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from sklearn.base import BaseEstimator, clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.utils import get_tags

from sas_openml._portfolio.learner import SCALE_TARGET, Model, Sample
from sas_openml._portfolio.pipelines import PipelineLearner, parameter_names

_OBJECTIVE_PARAMETERS = {"criterion", "link", "loss", "loss_function", "objective", "strategy"}
_OBJECTIVES_IN_UNITS = re.compile("poisson|gamma|tweedie|mape|log$|constant", re.IGNORECASE)


@dataclass(frozen=True)
class UsersLearner(PipelineLearner):
    prototype: Any
    """A class, or an object of which each model is a fresh clone."""

    @property
    def regressor(self) -> Callable[..., Any]:
        return self.prototype if inspect.isclass(self.prototype) else self._cloned

    @property
    def accepted(self) -> set[str]:
        if inspect.isclass(self.prototype):
            return parameter_names(self.prototype)
        return set(settings_of(self.prototype))

    def adapted(self, sample: Sample) -> dict[str, Any]:
        if inspect.isclass(self.prototype):
            return super().adapted(sample)
        return {
            key: sample.seed
            for key, value in settings_of(self.prototype).items()
            if key.rpartition("__")[2] == "random_state" and value is None
        }

    def fit(self, sample: Sample) -> Model:
        if SCALE_TARGET in self.chosen:
            return super().fit(sample)
        wish = getattr(self.prototype, SCALE_TARGET, None)
        if wish is None and not _needs_units(self.unfitted()):
            try:
                return super().fit(sample)
            except ValueError:
                pass  # as when it takes the target's logarithm; any other fault comes again
        return replace(self, chosen=self.chosen | {SCALE_TARGET: bool(wish)}).fit(sample)

    def _cloned(self, **params: Any) -> Any:
        model = clone(self.prototype, safe=False)
        if hasattr(model, "set_params"):
            return model.set_params(**params)
        vars(model).update(params)
        return model


class UsersClassifier(UsersLearner):
    is_classifier = True

    def fit(self, sample: Sample) -> Model:
        return PipelineLearner.fit(self, sample)


def settings_of(regressor: Any) -> dict[str, Any]:
    """An object's parameters, those of the estimators within it included."""
    return dict(regressor.get_params() if hasattr(regressor, "get_params") else vars(regressor))


def _needs_units(regressor: Any) -> bool:
    """Whether it, or an estimator within it, says that a standardised target would be wrong."""
    return any(
        isinstance(value, TransformedTargetRegressor)
        or (isinstance(value, BaseEstimator) and get_tags(value).target_tags.positive_only)
        or (
            key.rpartition("__")[2] in _OBJECTIVE_PARAMETERS
            and isinstance(value, str)
            and _OBJECTIVES_IN_UNITS.search(value)
        )
        for key, value in [("", regressor), *settings_of(regressor).items()]
    )
