"""How the rows of one outer fold become an error matrix."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.errors import InputError
from sas_openml._core.splits import Splitter
from sas_openml._portfolio.catalogue import Learner
from sas_openml._portfolio.pipelines import fit_learner

Parts = list[tuple[Ints, Ints]]
"""For each model: the training rows it is fitted on, and those it predicts for the selectors."""


@dataclass(frozen=True)
class Protocol:
    name: Literal["crossfit", "holdout", "all_rows"]
    size: float = 0
    """Inner folds for `crossfit`. For `holdout`, the learners' rows, or their share if below 1."""

    def parts(self, splitter: Splitter, seed: int) -> Parts:
        n_rows = splitter.n_rows
        if self.name == "all_rows":
            return [(np.arange(n_rows), np.arange(0))]
        if self.name == "crossfit":
            return splitter.folds(int(self.size), seed)
        rows = round(self.size * n_rows if self.size < 1 else self.size)
        if not 2 <= rows <= n_rows - 2:
            raise InputError(
                f"learner_rows asks for {rows} of {n_rows} training rows, but learners and "
                "selectors need at least 2 each. Change learner_rows, or use more data."
            )
        return [splitter.cut(rows, seed)]


@dataclass(frozen=True)
class Predictions:
    train: Floats
    """For the parts' predicted rows, in ascending order of row."""
    test: Floats
    fit_seconds: float
    predict_seconds: float


@dataclass(frozen=True)
class Problem:
    """The training side of a fold. Test targets never get here."""

    X: Floats
    y: Floats
    categorical: list[int]
    clip: bool = True
    threads: int = 1

    def fit(self, learner: Learner, rows: Ints, seed: int) -> Any:
        return fit_learner(
            learner, self.X[rows], self.y[rows], self.categorical, seed, self.threads
        )

    def predict(self, model: Any, X: Floats) -> Floats:
        return predict_checked(model, X, (self.y.min(), self.y.max()) if self.clip else None)

    def validation_error(self, model: Any, rows: Ints) -> float:
        return float(np.abs(self.predict(model, self.X[rows]) - self.y[rows]).mean())

    def models(self, learner: Learner, parts: Parts, seed: int) -> Iterator[tuple[Any, Floats]]:
        """Yield each part's model, with its predictions for the rows that it did not see."""
        for number, (fitted, unseen) in enumerate(parts):
            model = self.fit(learner, fitted, seed + number)
            yield model, self.predict(model, self.X[unseen])

    def predictions(self, learner: Learner, parts: Parts, X_test: Floats, seed: int) -> Predictions:
        """Fill one column of the matrix. A test row gets the mean of all the parts' models."""
        train, test, predict_seconds = [], np.zeros(len(X_test)), 0.0
        start = time.perf_counter()
        for model, unseen_predictions in self.models(learner, parts, seed):
            train.append(unseen_predictions)
            before = time.perf_counter()
            test += self.predict(model, X_test)
            predict_seconds += time.perf_counter() - before
        fit_seconds = time.perf_counter() - start - predict_seconds
        return Predictions(
            in_row_order(parts, train), test / len(parts), fit_seconds, predict_seconds
        )


def selector_rows(parts: Parts) -> Ints:
    return np.sort(np.concatenate([unseen for _, unseen in parts]))


def in_row_order(parts: Parts, predictions: list[Floats]) -> Floats:
    """Line the parts' predictions up with `selector_rows`."""
    return np.concatenate(predictions)[np.concatenate([unseen for _, unseen in parts]).argsort()]


def predict_checked(model: Any, X: Floats, bounds: tuple[float, float] | None) -> Floats:
    if not len(X):
        return np.empty(0)
    predictions = np.asarray(model.predict(X), dtype=np.float64).reshape(len(X))
    if bad := int((~np.isfinite(predictions)).sum()):
        raise ValueError(f"predicted NaN or infinity for {bad} of {len(X)} rows")
    return predictions if bounds is None else predictions.clip(*bounds)
