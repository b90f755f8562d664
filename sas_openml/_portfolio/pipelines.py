"""A scikit-learn estimator, ours or a user's, behind steps for numbers, categories and gaps."""

import inspect
import re
import warnings
from abc import abstractmethod
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.compose import TransformedTargetRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.utils import get_tags

from sas_openml._core.arrays import Floats
from sas_openml._core.errors import InputError
from sas_openml._portfolio import prices
from sas_openml._portfolio.learner import OUR_KEYS, SCALE_TARGET, Learner, Predictor, Sample

_OBJECTIVE_PARAMETERS = {"criterion", "link", "loss", "loss_function", "objective", "strategy"}
_OBJECTIVES_IN_UNITS = re.compile("poisson|gamma|tweedie|mape|log$|constant", re.IGNORECASE)


@dataclass(frozen=True)
class FittedPipeline:
    pipeline: Any
    has_classes: bool
    threads: int = 1

    def predict(self, X: Floats) -> Floats:
        # CatBoost predicts on all cores, whatever it was fitted on.
        estimator = getattr(self.pipeline, "regressor_", self.pipeline)[-1]
        options = {"thread_count": self.threads} if _is_catboost(estimator) else {}
        if self.has_classes:
            return np.asarray(self.pipeline.predict_proba(X, **options))
        return np.reshape(self.pipeline.predict(X, **options), len(X))

    @property
    def row_seconds(self) -> float:
        preparing = prices.CELL * (400 + 25 * int(self.pipeline.n_features_in_))
        return preparing + prices.of_estimator(self.pipeline)


class PipelineLearner(Learner):
    one_hot = True
    """Trees do as well on label codes."""

    @property
    @abstractmethod
    def estimator(self) -> Any:
        """A class, or an object of which each model is a fresh clone."""

    @property
    def accepted(self) -> set[str]:
        if not inspect.isclass(self.estimator):
            return set(settings_of(self.estimator))
        # LightGBM takes any keyword, misspelt or not, so only the named ones count.
        takes_any = inspect.getfullargspec(self.estimator).varkw
        return {
            name
            for owner in (self.estimator.__mro__[:-1] if takes_any else [self.estimator])
            for name, parameter in inspect.signature(owner).parameters.items()
            if parameter.kind not in (parameter.VAR_KEYWORD, parameter.VAR_POSITIONAL)
        }

    def adapted(self, sample: Sample) -> dict[str, Any]:
        """Settings that follow from the run or from the data, which no file can hold."""
        threads = sample.threads
        offered = {"random_state": sample.seed, "n_jobs": threads, "thread_count": threads}
        if "random_seed" in self.chosen:  # CatBoost's synonym, which it refuses beside ours
            del offered["random_state"]
        if inspect.isclass(self.estimator):
            return {key: offered[key] for key in offered.keys() & self.accepted}
        own = settings_of(self.estimator)
        if _is_catboost(self.estimator):  # it lists only what was set
            own.setdefault("thread_count", None)
        unset = {key: key.rpartition("__")[2] for key in own if own[key] is None}
        nested = offered | {"n_jobs": 1, "thread_count": 1}  # or the threads would multiply
        return {key: offered.get(key, nested[end]) for key, end in unset.items() if end in nested}

    def unfitted(self, adapted: dict[str, Any]) -> Any:
        given = self.defaults | adapted | self.chosen
        params = {key: value for key, value in given.items() if key not in OUR_KEYS}
        if inspect.isclass(self.estimator):
            return self.estimator(**params)
        model = clone(self.estimator, safe=False)
        if hasattr(model, "set_params"):
            return model.set_params(**params)
        vars(model).update(params)
        return model

    def fit(self, sample: Sample) -> Predictor:
        model = _pipeline(self.unfitted(self.adapted(sample)), sample, self.one_hot)
        if self.chosen.get(SCALE_TARGET, True) and not self.has_classes:
            # One set of defaults then suits any unit, and small signals on huge targets survive.
            scaler = StandardScaler()
            model = TransformedTargetRegressor(model, transformer=scaler, check_inverse=False)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            warnings.filterwarnings("ignore", "'n_jobs' has no effect")
            return FittedPipeline(model.fit(sample.X, sample.y), self.has_classes, sample.threads)

    def check(self, label: str) -> None:
        super().check(label)
        try:
            model = self.unfitted({})
            # scikit-learn has no public way to check values short of fitting.
            if hasattr(model, "_parameter_constraints"):
                model._validate_params()
        except (TypeError, ValueError) as error:
            raise InputError(f"the learner {label!r}: {error}") from None
        if self.has_classes and not hasattr(model, "predict_proba"):
            raise InputError(
                f"the learner {label!r} has no predict_proba, and the target holds classes. "
                "Name a classifier that gives probabilities."
            )
        if not self.has_classes and hasattr(model, "__sklearn_tags__") and is_classifier(model):
            raise InputError(
                f"the learner {label!r} is a classifier. Name a regressor, or pass --loss log_loss."
            )


@dataclass(frozen=True)
class UsersLearner(PipelineLearner):
    prototype: Any

    @property
    def estimator(self) -> Any:
        return self.prototype

    @property
    def identity(self) -> str:
        # A class has many import paths, and a script's own has none.
        owner = self.prototype if inspect.isclass(self.prototype) else type(self.prototype)
        return owner.__name__

    @property
    def keeps_rows(self) -> bool | None:  # type: ignore[override]
        return getattr(self.prototype, "keeps_rows", None)

    def fit(self, sample: Sample) -> Predictor:
        if self.has_classes or SCALE_TARGET in self.chosen:
            return super().fit(sample)
        wish = getattr(self.prototype, SCALE_TARGET, None)
        if wish is None and not _needs_units(self.unfitted({})):
            try:
                return super().fit(sample)
            except ValueError:
                pass  # as when it takes the target's logarithm; any other fault comes again
        return replace(self, chosen=self.chosen | {SCALE_TARGET: bool(wish)}).fit(sample)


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


def settings_of(estimator: Any) -> dict[str, Any]:
    """An object's parameters, those of the estimators within it included."""
    return dict(estimator.get_params() if hasattr(estimator, "get_params") else vars(estimator))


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


def _is_catboost(estimator: Any) -> bool:
    return any(owner.__module__ == "catboost.core" for owner in type(estimator).__mro__)


def _pipeline(estimator: Any, sample: Sample, one_hot: bool) -> Any:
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
        steps.append(OneHotEncoder(handle_unknown="ignore", max_categories=32, sparse_output=False))
    labels = sample.categorical
    columns = {"numbers": sorted({*range(sample.X.shape[1])} - {*labels}), "labels": labels}
    return Sequential(
        Split(numbers, Sequential(*steps, name="labels"), config=columns, name="columns"),
        Fixed(
            estimator if hasattr(estimator, "__sklearn_tags__") else _Plain(estimator), name="model"
        ),
        name="learner",
    ).build("sklearn")


def _bounded(X: Floats, limit: float) -> Floats:
    return np.clip(X, -limit, limit)
