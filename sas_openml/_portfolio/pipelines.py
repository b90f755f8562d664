"""A scikit-learn regressor as an amltk pipeline that takes numbers, categories and gaps."""

import inspect
import warnings
from abc import abstractmethod
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, is_classifier
from sklearn.compose import TransformedTargetRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

from sas_openml._core.arrays import Floats
from sas_openml._core.errors import InputError
from sas_openml._portfolio.learner import SCALE_TARGET, Learner, Model, Sample, refuse_unknown

_MOST_ONE_HOT_COLUMNS = 32


@dataclass(frozen=True)
class _Probabilities:
    classifier: Any

    def predict(self, X: Floats) -> Floats:
        return np.asarray(self.classifier.predict_proba(X))


class PipelineLearner(Learner):
    one_hot = True
    """Trees do as well on label codes."""
    is_classifier = False

    @property
    @abstractmethod
    def regressor(self) -> Callable[..., Any]:
        """Makes the unfitted regressor from keyword parameters."""

    @property
    def accepted(self) -> set[str]:
        return parameter_names(self.regressor)

    def adapted(self, sample: Sample) -> dict[str, Any]:
        """Settings that follow from the run or from the data, which no file can hold."""
        threads = sample.threads
        offered = {"random_state": sample.seed, "n_jobs": threads, "thread_count": threads}
        if "random_seed" in self.chosen:  # CatBoost's synonym, which it refuses beside ours
            del offered["random_state"]
        return {key: offered[key] for key in offered.keys() & self.accepted}

    def fit(self, sample: Sample) -> Model:
        params = self.defaults | self.adapted(sample) | self.chosen
        is_scaled = params.pop(SCALE_TARGET, True) and not self.is_classifier
        regressor = self.regressor(**params)
        if not hasattr(regressor, "__sklearn_tags__"):
            regressor = _Plain(regressor)
        model = _pipeline(regressor, sample, self.one_hot).build("sklearn")
        if is_scaled:
            # One set of defaults then suits any unit, and boosters keep small signals on huge
            # targets.
            scaler = StandardScaler()
            model = TransformedTargetRegressor(model, transformer=scaler, check_inverse=False)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            fitted: Model = model.fit(sample.X, sample.y)
        return _Probabilities(fitted) if self.is_classifier else fitted

    def check(self, label: str) -> None:
        refuse_unknown(label, self.chosen.keys() - {SCALE_TARGET}, self.accepted)
        try:
            model = self.unfitted()
            # scikit-learn has no public way to check values short of fitting.
            if hasattr(model, "_parameter_constraints"):
                model._validate_params()
        except (TypeError, ValueError) as error:
            raise InputError(f"the learner {label!r}: {error}") from None
        if self.is_classifier and not hasattr(model, "predict_proba"):
            raise InputError(
                f"the learner {label!r} has no predict_proba, and the loss is one for classes. "
                "Name a classifier that gives probabilities."
            )
        if not self.is_classifier and hasattr(model, "__sklearn_tags__") and is_classifier(model):
            raise InputError(
                f"the learner {label!r} is a classifier. Name a regressor, or pass --loss log_loss."
            )

    def unfitted(self) -> Any:
        params = self.defaults | self.chosen
        return self.regressor(**{key: params[key] for key in params.keys() - {SCALE_TARGET}})


class _Plain(BaseEstimator):
    """Lets an object with nothing but `fit` and `predict` stand in a pipeline."""

    def __init__(self, model: Any) -> None:
        self.model = model

    def __sklearn_clone__(self) -> "_Plain":
        return _Plain(deepcopy(self.model))

    def fit(self, X: Floats, y: Floats) -> Self:
        self.model.fit(X, y)
        self.is_fitted_ = True
        return self

    def predict(self, X: Floats) -> Floats:
        return np.asarray(self.model.predict(X))

    def predict_proba(self, X: Floats) -> Floats:
        return np.asarray(self.model.predict_proba(X))


def parameter_names(regressor: Any) -> set[str]:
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


def _pipeline(regressor: Any, sample: Sample, one_hot: bool) -> Any:
    from amltk import Fixed, Sequential, Split

    numbers: Any = Sequential(
        Fixed(FunctionTransformer(_bounded, kw_args={"limit": 1e100}), name="squarable"),
        SimpleImputer(strategy="median", add_indicator=True, keep_empty_features=True),
        StandardScaler(),
        Fixed(FunctionTransformer(_bounded, kw_args={"limit": 1e30}), name="within_float32"),
        name="numbers",
    )
    steps = [SimpleImputer(strategy="constant", fill_value=-1, keep_empty_features=True)]
    if one_hot:
        steps.append(
            OneHotEncoder(
                handle_unknown="ignore", max_categories=_MOST_ONE_HOT_COLUMNS, sparse_output=False
            )
        )
    labels = sample.categorical
    columns = {"numbers": sorted({*range(sample.X.shape[1])} - {*labels}), "labels": labels}
    return Sequential(
        Split(numbers, Sequential(*steps, name="labels"), config=columns, name="columns"),
        Fixed(regressor, name="model"),
        name="learner",
    )


def _bounded(X: Floats, limit: float) -> Floats:
    return np.clip(X, -limit, limit)
