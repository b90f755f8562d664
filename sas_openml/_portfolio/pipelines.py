"""A scikit-learn estimator, ours or a user's, behind steps for numbers, categories and gaps."""

import inspect
import warnings
from abc import abstractmethod
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.compose import TransformedTargetRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

from sas_openml._core.arrays import Floats
from sas_openml._core.errors import InputError
from sas_openml._portfolio import prices
from sas_openml._portfolio.learner import SCALE_TARGET, Learner, Predictor, without_our_keys
from sas_openml._portfolio.sample import Sample

_MOST_LABELS = 32
"""Rarer labels share one column, so that a column of ids cannot make the table huge."""


@dataclass(frozen=True)
class FittedPipeline:
    """A fitted pipeline, as a `Predictor`."""

    pipeline: Any
    has_classes: bool
    thread_count: int | None = None
    """What its `predict` is told, if that would otherwise use all cores."""

    def predict(self, X: Floats) -> Floats:
        options = {"thread_count": self.thread_count} if self.thread_count else {}
        if self.has_classes:
            return np.asarray(self.pipeline.predict_proba(X, **options))
        return np.reshape(self.pipeline.predict(X, **options), len(X))

    @property
    def row_seconds(self) -> float:
        n_features = int(self.pipeline.n_features_in_)
        preparing = prices.CELL * (400 + 25 * n_features)
        return preparing + prices.of_estimator(self.pipeline)


class PipelineLearner(Learner):
    """A learner that is an estimator class. A subclass names it, and may adapt its parameters."""

    one_hot: ClassVar[bool] = True
    """Whether each label gets a column. Trees do as well on the labels' codes."""

    @property
    @abstractmethod
    def estimator_class(self) -> Any:
        """The class of which each model is an instance."""

    @property
    def predicts_on_all_cores(self) -> bool:
        """Whether its `predict` needs a `thread_count` of its own, as CatBoost's does."""
        return False

    @property
    def accepted(self) -> set[str]:
        owners = [self.estimator_class]
        # LightGBM takes any keyword, misspelt or not, so only those count that some base names.
        if inspect.getfullargspec(self.estimator_class).varkw:
            owners = self.estimator_class.__mro__[:-1]  # all but `object`
        return {
            name
            for owner in owners
            for name, parameter in inspect.signature(owner).parameters.items()
            if parameter.kind not in (parameter.VAR_KEYWORD, parameter.VAR_POSITIONAL)
        }

    def adapted(self, sample: Sample) -> dict[str, Any]:
        """Return the parameters that follow from the run or the data, which no file can hold."""
        accepted = self.accepted
        offered = self.seed_and_threads(sample)
        return {key: value for key, value in offered.items() if key in accepted}

    def seed_and_threads(self, sample: Sample) -> dict[str, Any]:
        """Return the seed and the threads, under each name that a library has for them."""
        offered = {"n_jobs": sample.threads, "thread_count": sample.threads}
        if "random_seed" not in self.chosen:  # CatBoost's synonym, which it refuses beside ours
            offered["random_state"] = sample.seed
        return offered

    def unfitted(self, adapted: dict[str, Any]) -> Any:
        """Return a new estimator. What was chosen overrides the `adapted` and the defaults."""
        parameters = without_our_keys(self.defaults | adapted | self.chosen)
        return self.estimator_with(parameters)

    def estimator_with(self, parameters: dict[str, Any]) -> Any:
        return self.estimator_class(**parameters)

    def fit(self, sample: Sample) -> Predictor:
        estimator = self.unfitted(self.adapted(sample))
        pipeline = _behind_preprocessing(estimator, sample, self.one_hot)
        if self.chosen.get(SCALE_TARGET, True) and not self.has_classes:
            # One set of defaults then suits any unit, and small signals on huge targets survive.
            scaler = StandardScaler()
            pipeline = TransformedTargetRegressor(pipeline, transformer=scaler, check_inverse=False)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            # Logistic regression says this of the `n_jobs` that we set, and not the user.
            warnings.filterwarnings("ignore", "'n_jobs' has no effect")
            pipeline.fit(sample.X, sample.y)
        thread_count = sample.threads if self.predicts_on_all_cores else None
        return FittedPipeline(pipeline, self.has_classes, thread_count)

    def check(self, label: str) -> None:
        super().check(label)
        try:
            estimator = self.unfitted({})
            # scikit-learn has no public way to check values short of fitting.
            if hasattr(estimator, "_parameter_constraints"):
                estimator._validate_params()
        except (TypeError, ValueError) as error:
            raise InputError(f"the learner {label!r}: {error}") from None


def follows_scikit_learn(estimator: Any) -> bool:
    """Say whether an object has the tags that scikit-learn asks of an estimator."""
    return hasattr(estimator, "__sklearn_tags__")


def _behind_preprocessing(estimator: Any, sample: Sample, one_hot: bool) -> Any:
    """Return a pipeline that fills gaps, scales numbers, encodes labels and calls the estimator."""
    from amltk import Fixed, Sequential, Split

    # The first bound lets the scaler square a value, and the second lets float32 hold the result.
    for_numbers: Any = Sequential(
        Fixed(FunctionTransformer(_bounded, kw_args={"limit": 1e100}), name="squarable"),
        SimpleImputer(strategy="median", add_indicator=True, keep_empty_features=True),
        StandardScaler(),
        Fixed(FunctionTransformer(_bounded, kw_args={"limit": 1e30}), name="within_float32"),
        name="numbers",
    )
    label_steps = [SimpleImputer(strategy="constant", fill_value=-1, keep_empty_features=True)]
    if one_hot:
        label_steps.append(
            OneHotEncoder(handle_unknown="ignore", max_categories=_MOST_LABELS, sparse_output=False)
        )
    for_labels: Any = Sequential(*label_steps, name="labels")

    n_columns = sample.X.shape[1]
    numeric = sorted(set(range(n_columns)) - set(sample.categorical))
    columns = {"numbers": numeric, "labels": sample.categorical}
    if not follows_scikit_learn(estimator):
        estimator = _Plain(estimator)
    steps: Any = Sequential(
        Split(for_numbers, for_labels, config=columns, name="columns"),
        Fixed(estimator, name="model"),
        name="learner",
    )
    return steps.build("sklearn")


def _bounded(X: Floats, limit: float) -> Floats:
    return np.clip(X, -limit, limit)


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
