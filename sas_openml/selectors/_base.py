"""The two contracts: a selector picks one algorithm for each row, and a combiner blends several.

A method declares what it needs and what it can do in class attributes. Each has a default here,
so a caller reads it from any method, built in or not.

A built-in method names its inputs in `fit_inputs`, and learns from checked `Rows` in `_fit`.
A plugin replaces `fit` itself, and `_plugins.py` adapts that.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar, Self, TypeVar, dataclass_transform, get_type_hints

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError

from sas_openml._config.spaces import load_space, space_defaults
from sas_openml._core.arrays import Floats, Ints, Mask
from sas_openml._core.errors import InputError
from sas_openml._core.loss import Loss
from sas_openml._core.scenario import Rows
from sas_openml.selectors._checks import (
    FIELD_OF_INPUT,
    check_annotations,
    feature_matrix,
    finite_array,
    training_rows,
)
from sas_openml.selectors._explanation import Explanation

M = TypeVar("M", bound="Method")
Run = Callable[[Mask], Floats]
"""Runs the learners on the cells of a mask of rows x algorithms, and returns all predictions."""
FROM_SPACE: Any = object()
"""Stands for a parameter's default, which `parameters` reads from the config space."""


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
    uses_features, uses_segments : bool
        Whether it pays for a row's features, and whether `predict_scores` takes `segments` too.
    for_runtimes : bool
        Under ASlib's rules, it learns from censored runtimes and runs a pre-solving schedule.
    called_ : boolean array of shape (algorithms,)
        The algorithms that it may ever need. The default, True, stands for all.
    inputs_used_ : sequence of str, optional
        Which of "target" and "predictions" it read, if fewer than its `fit` asks for.
    personas_ : sequence of Persona
        The kinds of row that it found, if it looks for any.
    """

    is_combiner: ClassVar[bool] = False
    fit_inputs: ClassVar[tuple[str, ...]] = ()
    """The keywords of `fit` that `_fit` learns from. "predictions" brings "loss" with it."""
    predict_params: ClassVar[tuple[str, ...]] = ()
    uses_torch: ClassVar[bool] = False
    libraries: ClassVar[tuple[str, ...]] = ()
    """What else decides a built-in's numbers, besides torch, NumPy, SciPy and scikit-learn."""
    keeps_rows: ClassVar[bool] = True
    uses_features: ClassVar[bool] = True
    uses_segments: ClassVar[bool] = False
    for_runtimes: ClassVar[bool] = False
    curve_budgets: ClassVar[tuple[float, ...]] = ()
    """The values of its parameter `budget` at which a run fits it again for its price curve."""

    n_features_in_: int
    n_algorithms_: int = 0  # unknown until a run or a checked `fit` records it
    called_: Mask | bool = True
    inputs_used_: Sequence[str] | None = None
    personas_: Sequence[Any] = ()
    _columns: Sequence[Any] = ()
    _classes: tuple[int, ...] = ()

    def fit(
        self,
        X: ArrayLike,
        costs: ArrayLike,
        *,
        target: ArrayLike | None = None,
        predictions: ArrayLike | None = None,
        loss: Loss | None = None,
        prices: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        time: ArrayLike | None = None,
        observed: ArrayLike | None = None,
        segments: ArrayLike | None = None,
        row_prices: ArrayLike | None = None,
    ) -> Self:
        """Learn from training rows. A run passes a plugin each keyword that its `fit` names.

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
            Each algorithm's mean price for a row: money for a log, and else CPU seconds.
        groups, time : arrays of shape (rows,) or None
            New rows will be of other groups, or later. A method's own validation should be too.
        observed : boolean array of shape (rows, algorithms) or None
            The costs that were measured, if not all. The others are estimates.
        segments : array of shape (rows,) or None
            A code for each row's known kind, or -1. It is meant for baselines.
        row_prices : array of shape (rows, algorithms) or None
            The money that each call cost.
        """
        inputs = {
            "target": target,
            "predictions": predictions,
            "loss": loss,
            "prices": prices,
            "groups": groups,
            "time": time,
            "observed": observed,
            "segments": segments,
            "row_prices": row_prices,
        }
        rows = self._begin_fit(X, costs, inputs)
        undeclared = inputs.keys() - self._shown_inputs()
        hidden: dict[str, Any] = {FIELD_OF_INPUT[name]: None for name in undeclared}
        self._fit(replace(rows, **hidden))
        return self

    def explain(self, X: ArrayLike) -> Explanation:
        """Return the reasons for its answers on one or more rows. By default it gives none."""
        return Explanation()

    def diagnostics(self, X: Any) -> dict[str, Any] | None:
        """Return, as JSON, what the report draws of its training. By default there is nothing."""
        return None

    def may_call(self) -> Mask:
        """Return for each algorithm whether any row may need it."""
        return np.broadcast_to(np.asarray(self.called_, bool), self.n_algorithms_)

    def without_price(self) -> "Method":
        """Return the fitted method that judges quality alone. Most methods are that themselves."""
        return self

    def _as_in_an_experiment(self) -> tuple["Method", dict[str, Any]]:
        """Return the method that an experiment would name for this one, and further parameters."""
        return self, {}

    @classmethod
    def _shown_inputs(cls) -> set[str]:
        """Return the keywords that a run passes, keys its results by, and shows to `_fit`."""
        shown = set(cls.fit_inputs)
        if "predictions" in shown:  # Only the loss says how the costs follow from them.
            shown.add("loss")
        return shown

    def _fit(self, rows: Rows) -> None:
        """Learn from rows that have been checked, and that hold only the `_shown_inputs`."""
        raise NotImplementedError(f"{type(self).__name__} must define fit")

    def _check_settings(self) -> None:
        """Raise `InputError` for a bad parameter. Extend it for rules that span parameters."""
        check_annotations(self)

    def _begin_fit(self, X: ArrayLike, costs: ArrayLike, inputs: Mapping[str, Any]) -> Rows:
        """Check the settings and the arguments of `fit`, and record what new rows must be like."""
        self._check_settings()
        rows = training_rows(X, costs, inputs)
        self.n_features_in_ = rows.X.shape[1]
        self.n_algorithms_ = rows.costs.shape[1]
        self._columns = _column_names(X)
        self._classes = () if rows.predictions is None else rows.predictions.shape[2:]
        return rows

    def _known_features(self, X: ArrayLike) -> Floats:
        """Return new rows as floats, or raise `InputError` if `fit` saw other columns."""
        name = type(self).__name__
        if "n_features_in_" not in vars(self):
            raise NotFittedError(f"{name} is not fitted. Call fit first.")
        if self.predict_params:  # These may have changed since the fit.
            self._check_settings()
        features = feature_matrix(X)
        if features.shape[1] != self.n_features_in_:
            raise InputError(
                f"X has {features.shape[1]} features, but {name} was fitted on "
                f"{self.n_features_in_}. Pass the same columns as in fit."
            )
        for given, fitted in zip(_column_names(X), self._columns, strict=False):
            if given != fitted:
                raise InputError(
                    f"X has column {given!r} where fit had {fitted!r}. "
                    "Pass the same columns in the same order."
                )
        return features

    def _known_predictions(self, predictions: ArrayLike, n_rows: int) -> Floats:
        """Return the learners' predictions for new rows, or raise `InputError` for a bad shape."""
        classes = self._classes or np.shape(predictions)[2:]
        return finite_array("predictions", predictions, (n_rows, self.n_algorithms_, *classes))


class Selector(Method):
    """Chooses an algorithm for each row from its features alone.

    To write one, store the constructor's arguments and define `fit` and `predict_scores`.

    Attributes
    ----------
    score_unit_ : float, optional
        The cost that a difference of 1 between two scores stands for: 1 if scores are expected
        costs. A price weight needs it, and without it estimates it on training rows.
    """

    score_unit_: float | None = None

    def predict_scores(self, X: ArrayLike) -> Floats:
        """Return rows x algorithms scores for rows x features `X`. Lower is better."""
        raise NotImplementedError(f"{type(self).__name__} must define predict_scores")

    def predict(self, X: ArrayLike) -> Ints:
        """Return the index of each row's lowest score, and the first among equals."""
        return np.asarray(self._valid_scores(X).argmin(axis=1))

    def _valid_scores(self, X: ArrayLike, segments: Ints | None = None) -> Floats:
        """Return `predict_scores`, or raise `ValueError` if they name no choice for some row."""
        told = {"segments": segments} if self.uses_segments else {}
        scores = np.asarray(self.predict_scores(X, **told), dtype=np.float64)
        source = f"{type(self).__name__}.predict_scores"
        n_rows = np.shape(X)[0]
        is_table = scores.ndim == 2 and len(scores) == n_rows and scores.shape[1] > 0
        if not is_table or self.n_algorithms_ not in (0, scores.shape[1]):
            raise ValueError(
                f"{source} returned shape {scores.shape}. It must return {n_rows} rows, "
                "each with one score per algorithm."
            )
        is_nan = np.isnan(scores)
        if is_nan.any():
            raise ValueError(f"{source} returned NaN in {is_nan.any(axis=1).sum()} rows.")
        return scores


class Combiner(Method):
    """Blends the learners' predictions, so it runs several learners on each test row.

    To write one, store the constructor's arguments and define `fit` and `combine`. It pays for
    all learners, unless `fit` sets `called_` to those whose predictions it needs.
    """

    is_combiner = True

    def combine(self, X: ArrayLike, predictions: ArrayLike) -> Floats:
        """Blend rows x algorithms (x classes) `predictions` into shape rows (x classes)."""
        raise NotImplementedError(f"{type(self).__name__} must define combine")

    def call_and_combine(self, X: Floats, run: Run) -> Floats:
        """Answer as `combine` does. Define this to call other learners for each row.

        `run` takes a mask of shape (rows, algorithms), and returns `predictions` in which only the
        cells asked for so far mean anything. Those are the ones that it pays for.
        """
        predictions = run(np.asarray(self.called_, bool))
        return self.combine(X, predictions)


@dataclass_transform(kw_only_default=True, eq_default=False)
def parameters(space: str | None = None) -> Callable[[type[M]], type[M]]:
    """Make a built-in's fields its parameters, with the defaults and ranges of a config space."""

    def declare(cls: Any) -> Any:
        if space:
            cls.config_space = staticmethod(partial(load_space, space))
            hints = get_type_hints(cls, include_extras=True)
            for name, default in space_defaults(space).items():
                # An inherited field takes a new default only if this class annotates it too.
                cls.__annotations__[name] = hints[name]
                setattr(cls, name, default)
        return dataclass(kw_only=True, eq=False, repr=False)(cls)

    return declare


def _column_names(X: ArrayLike) -> list[Any]:
    """Return a data frame's column names. An array has none."""
    return list(getattr(X, "columns", ()))
