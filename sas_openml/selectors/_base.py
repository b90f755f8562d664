"""The two contracts: a selector picks one algorithm per row, a combiner blends them all."""

from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.errors import InputError
from sas_openml.selectors._inputs import feature_matrix, finite_array
from sas_openml.selectors._settings import check_annotations


class Method(BaseEstimator):
    """What selectors and combiners share: checked settings and checked training data."""

    #: Parameters that act only when predicting, so that one fit serves all their values.
    predict_params: ClassVar[tuple[str, ...]] = ()
    #: torch and LightGBM can crash in one process, so a run keeps them apart.
    uses_torch: ClassVar[bool] = False

    def fit(
        self,
        X: ArrayLike,
        costs: ArrayLike,
        *,
        target: ArrayLike | None = None,
        predictions: ArrayLike | None = None,
    ) -> Self:
        """Learn from features (rows x features) and costs (rows x algorithms, lower is better).

        `target` (rows) and `predictions` (rows x algorithms) exist only in regression problems.
        """
        self._check_settings()
        features = feature_matrix(X)
        costs = finite_array("costs", costs, (len(features), None))
        if target is not None:
            target = finite_array("target", target, (len(features),))
        if predictions is not None:
            predictions = finite_array("predictions", predictions, costs.shape)
        self._fit(features, costs, target, predictions)
        self.n_features_in_: int = features.shape[1]
        self.n_algorithms_: int = costs.shape[1]
        self._columns = list(getattr(X, "columns", ()))
        return self

    def _check_settings(self) -> None:
        """Raise `InputError` for a bad parameter. Extend it for rules that span parameters."""
        check_annotations(self)

    def _fit(
        self, X: Floats, costs: Floats, target: Floats | None, predictions: Floats | None
    ) -> None:
        """Learn from checked arrays, leaving them unchanged. `X` may hold NaN and infinity."""
        raise NotImplementedError(f"{type(self).__name__} must define fit")

    def _checked_features(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        self._check_settings()
        features = feature_matrix(X)
        if features.shape[1] != self.n_features_in_:
            raise InputError(
                f"X has {features.shape[1]} features, but {type(self).__name__} was fitted on "
                f"{self.n_features_in_}. Pass the same columns as in fit."
            )
        for given, fitted in zip(getattr(X, "columns", ()), self._columns, strict=False):
            if given != fitted:
                raise InputError(
                    f"X has column {given!r} where fit had {fitted!r}. "
                    "Pass the same columns in the same order."
                )
        return features


class Selector(Method):
    """Chooses an algorithm for each row from its features alone.

    To write one, store the constructor's arguments and define `fit` and `predict_scores`.
    """

    def predict_scores(self, X: ArrayLike) -> Floats:
        """Return rows x algorithms scores; lower is better."""
        return self._scores(self._checked_features(X))

    def predict(self, X: ArrayLike) -> Ints:
        """Return one algorithm index per row: the lowest score, and the first among equals."""
        scores = np.asarray(self.predict_scores(X), dtype=np.float64)
        source = f"{type(self).__name__}.predict_scores"
        # A selector that defines its own `fit` need not record the number of algorithms.
        n_algorithms = getattr(self, "n_algorithms_", None)
        n_rows = np.shape(X)[0]
        if scores.ndim != 2 or scores.shape != (n_rows, n_algorithms or scores.shape[1] or 1):
            raise ValueError(
                f"{source} returned shape {scores.shape}. It must return {n_rows} rows, "
                "each with one score per algorithm."
            )
        if np.isnan(scores).any():
            raise ValueError(f"{source} returned NaN in {np.isnan(scores).any(axis=1).sum()} rows.")
        choices: Ints = scores.argmin(axis=1)
        return choices

    def _scores(self, X: Floats) -> Floats:
        raise NotImplementedError(f"{type(self).__name__} must define predict_scores")


class Combiner(Method):
    """Blends every learner's prediction, so it runs the whole portfolio on each test row.

    To write one, store the constructor's arguments and define `fit` and `combine`.
    """

    def combine(self, X: ArrayLike, predictions: ArrayLike) -> Floats:
        """Return one prediction per row from the learners' (rows x algorithms)."""
        features = self._checked_features(X)
        shape = (len(features), self.n_algorithms_)
        return self._combine(features, finite_array("predictions", predictions, shape))

    def _combine(self, X: Floats, predictions: Floats) -> Floats:
        raise NotImplementedError(f"{type(self).__name__} must define combine")
