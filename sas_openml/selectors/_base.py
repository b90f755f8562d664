"""The two contracts: a selector picks one algorithm per row, a combiner blends them all."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial, wraps
from typing import Any, ClassVar, Concatenate, Self, TypeVar, dataclass_transform, get_type_hints

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError

from sas_openml._config.spaces import load_space, space_defaults
from sas_openml._core.arrays import Floats, Ints, Mask
from sas_openml._core.errors import InputError
from sas_openml._core.loss import ABSOLUTE, LOG_LOSS
from sas_openml.selectors._checks import check_annotations, feature_matrix, finite_array, row_codes

M = TypeVar("M", bound="Method")
R = TypeVar("R")
Run = Callable[[Mask], Floats]
FROM_SPACE: Any = object()
BY_ROW = ("target", "predictions", "groups", "time", "observed", "segments", "row_prices")
OPTIONAL_INPUTS = (*BY_ROW, "loss", "prices")


class Method(BaseEstimator):
    """What selectors and combiners share. A classmethod `config_space` makes one tunable.

    Attributes
    ----------
    predict_params : tuple of str
        Parameters that act only when predicting, so that one fit serves all their values.
    uses_torch : bool
        torch and LightGBM can crash in one process, so a run keeps them apart.
    keeps_rows : bool
        Whether a fitted one holds training rows, or a value for each. `fit --no-rows` refuses it.
    """

    predict_params: ClassVar[tuple[str, ...]] = ()
    uses_torch: ClassVar[bool] = False
    keeps_rows: ClassVar[bool] = True

    n_features_in_: int
    n_algorithms_: int

    def fit(self, X: ArrayLike, costs: ArrayLike, *args: Any, **kwargs: Any) -> Self:
        """Learn from training rows. A run passes each keyword below that the signature names.

        Parameters
        ----------
        X : array of shape (rows, features)
            Unscaled. Categories are label codes and gaps are NaN.
        costs : array of shape (rows, algorithms)
            Lower is better.
        target : array of shape (rows,) or None
            None where only the costs are known. A class is its position among the classes.
        predictions : array of shape (rows, algorithms) or (rows, algorithms, classes), or None
        loss : Loss, default absolute error
            What turned `target` and `predictions` into `costs`.
        prices : array of shape (algorithms,) or None
            Each algorithm's mean price for a training row, where that is known.
        groups, time : arrays of shape (rows,) or None
            New rows will be of other groups, or later. A method's own validation should be too.
        observed : boolean array of shape (rows, algorithms) or None
            The costs that were measured, if not all. The others are estimates.
        segments : array of shape (rows,) or None
            A code for each row's known kind, or -1. It is meant for baselines.
        row_prices : array of shape (rows, algorithms) or None
        """
        raise NotImplementedError(f"{type(self).__name__} must define fit")

    def _check_settings(self) -> None:
        """Raise `InputError` for a bad parameter. Extend it for rules that span parameters."""
        check_annotations(self)


class Selector(Method):
    """Chooses an algorithm for each row from its features alone.

    To write one, store the constructor's arguments and define `fit` and `predict_scores`.

    Attributes
    ----------
    score_unit_ : float, optional
        The cost that a difference of 1 between two scores stands for: 1 if scores are expected
        costs. A price weight needs it, and without it estimates it on training rows.
    for_runtimes : bool
        Under ASlib's rules, it learns from censored runtimes and runs a pre-solving schedule.
    uses_features, uses_segments : bool
        Whether it pays for a row's features, and whether `predict_scores` takes `segments` too.
    """

    for_runtimes: ClassVar[bool] = False
    uses_features = True
    uses_segments = False

    def predict_scores(self, X: ArrayLike) -> Floats:
        """Return rows x algorithms scores for rows x features `X`. Lower is better."""
        raise NotImplementedError(f"{type(self).__name__} must define predict_scores")

    def predict(self, X: ArrayLike) -> Ints:
        """Return the index of each row's lowest score, and the first among equals."""
        return np.asarray(self._valid_scores(X).argmin(axis=1))

    def _valid_scores(self, X: ArrayLike, segments: Ints | None = None) -> Floats:
        told = {"segments": segments} if self.uses_segments else {}
        scores = np.asarray(self.predict_scores(X, **told), dtype=np.float64)
        source = f"{type(self).__name__}.predict_scores"
        # A `fit` without `checked` need not record the number of algorithms.
        n_algorithms = getattr(self, "n_algorithms_", None)
        n_rows = np.shape(X)[0]
        if scores.ndim != 2 or scores.shape != (n_rows, n_algorithms or scores.shape[1] or 1):
            raise ValueError(
                f"{source} returned shape {scores.shape}. It must return {n_rows} rows, "
                "each with one score per algorithm."
            )
        if np.isnan(scores).any():
            raise ValueError(f"{source} returned NaN in {np.isnan(scores).any(axis=1).sum()} rows.")
        return scores


class Combiner(Method):
    """Blends the learners' predictions, so it runs several learners on each test row.

    To write one, store the constructor's arguments and define `fit` and `combine`.

    Attributes
    ----------
    called_ : boolean array of shape (algorithms,), optional
        The learners whose predictions it needs. Without this, it pays for all.
    """

    def combine(self, X: ArrayLike, predictions: ArrayLike) -> Floats:
        """Blend rows x algorithms (x classes) `predictions` into shape rows (x classes)."""
        raise NotImplementedError(f"{type(self).__name__} must define combine")

    def call_and_combine(self, X: Floats, run: Run) -> Floats:
        """Answer as `combine` does. Define this to call other learners for each row.

        `run` takes a mask of shape (rows, algorithms), and returns `predictions` in which only the
        cells asked for so far mean anything. Those are the ones that it pays for.
        """
        return self.combine(X, run(np.asarray(getattr(self, "called_", True), bool)))


@dataclass_transform(kw_only_default=True, eq_default=False)
def parameters(space: str | None = None) -> Callable[[type[M]], type[M]]:
    """Make a built-in's fields its parameters, with the defaults and ranges of a config space."""

    def declare(cls: Any) -> Any:
        if space:
            cls.config_space = staticmethod(partial(load_space, space))
            hints = get_type_hints(cls, include_extras=True)
            for name, default in space_defaults(space).items():
                cls.__annotations__[name] = hints[name]
                setattr(cls, name, default)
        return dataclass(kw_only=True, eq=False, repr=False)(cls)

    return declare


def checked(function: Callable[Concatenate[M, ...], R]) -> Callable[Concatenate[M, ...], R]:
    """Decorate a method so that it gets float arrays that fit together, or raises `InputError`.

    On `fit`, it records `n_features_in_` and `n_algorithms_`, and hands on those keywords that
    `fit` names. On any other method whose first argument is `X`, it demands the columns that `fit`
    saw.
    """
    named = inspect.signature(function).parameters

    def fit(self: M, X: ArrayLike, costs: Any, **given: Any) -> R:
        self._check_settings()
        if unknown := given.keys() - OPTIONAL_INPUTS:
            raise TypeError(f"fit got an unexpected keyword argument {min(unknown)!r}")
        features = feature_matrix(X)
        costs = finite_array("costs", costs, (len(features), None))
        self._classes = np.shape(given.get("predictions", ()))[2:3]
        shapes = {"target": costs.shape[:1], "predictions": (*costs.shape, *self._classes)}
        given = {name: value for name, value in given.items() if value is not None}
        given |= {k: finite_array(k, given[k], shapes[k]) for k in shapes if k in given}
        given |= {k: row_codes(k, given[k], len(costs)) for k in ("groups", "time") if k in given}
        given.setdefault("loss", LOG_LOSS if self._classes else ABSOLUTE)
        result = function(
            self, features, costs, **{k: given.get(k) for k in OPTIONAL_INPUTS if k in named}
        )
        self.n_features_in_, self.n_algorithms_ = features.shape[1], costs.shape[1]
        self._columns = list(getattr(X, "columns", ()))
        return result

    def combine(self: M, X: ArrayLike, predictions: ArrayLike) -> R:
        features = _known_features(self, X)
        classes = getattr(self, "_classes", None) or np.shape(predictions)[2:]
        shape = (len(features), self.n_algorithms_, *classes)
        return function(self, features, finite_array("predictions", predictions, shape))

    def answer(self: M, X: ArrayLike, *args: Any, **kwargs: Any) -> R:
        return function(self, _known_features(self, X), *args, **kwargs)

    wrappers: dict[str, Callable[..., R]] = {"fit": fit, "combine": combine}
    return wraps(function)(wrappers.get(function.__name__, answer))


def _known_features(method: Method, X: ArrayLike) -> Floats:
    name = type(method).__name__
    if not hasattr(method, "n_features_in_"):
        raise NotFittedError(f"{name} is not fitted. Call a `checked` fit first.")
    if method.predict_params:  # These may have changed since the fit.
        method._check_settings()
    features = feature_matrix(X)
    if features.shape[1] != method.n_features_in_:
        raise InputError(
            f"X has {features.shape[1]} features, but {name} was fitted on "
            f"{method.n_features_in_}. Pass the same columns as in fit."
        )
    columns = zip(getattr(X, "columns", ()), getattr(method, "_columns", ()), strict=False)
    for given, fitted in columns:
        if given != fitted:
            raise InputError(
                f"X has column {given!r} where fit had {fitted!r}. "
                "Pass the same columns in the same order."
            )
    return features
