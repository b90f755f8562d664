"""A fitted method with the learners that it calls, answering encoded rows."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import FitFailedWarning

from sas_openml._config.spec import Spec
from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.errors import InputError, describe
from sas_openml._core.scenario import Rows
from sas_openml._core.seeds import derive_seed
from sas_openml._portfolio import Bag, Parts, Training
from sas_openml.selectors._base import Combiner, Method
from sas_openml.selectors._calls import answer, named_by_fit


@dataclass(frozen=True)
class Deployed:
    method: Method
    labels: list[str]
    bags: dict[int, Bag]
    """By position in `labels`. A learner that is never called is not kept."""
    classes: Any = None

    def columns(self, predictions: Floats) -> dict[str, NDArray[Any]]:
        """Return `prediction` and, for classes, the `probability_` of each."""
        if self.classes is None:
            return {"prediction": predictions}
        names = (f"probability_{label}" for label in self.classes)
        likeliest = self.classes[predictions.argmax(axis=1)]
        return {"prediction": likeliest, **dict(zip(names, predictions.T, strict=True))}

    def choices(self, X: Floats) -> Ints:
        if isinstance(self.method, Combiner):
            raise InputError(f"{type(self.method).__name__} blends learners, and chooses none.")
        choices: Ints = answer(self.method, self._rows(X))["choices"] if len(X) else np.arange(0)
        return choices

    def answers(self, X: Floats) -> tuple[Floats, Ints | None]:
        """Return the predictions, and a selector's choices."""
        predictions = np.zeros(len(X) if self.classes is None else (len(X), len(self.classes)))
        if not isinstance(self.method, Combiner):
            choices = self.choices(X)
            for index in np.unique(choices).tolist():
                predictions[choices == index] = self.bags[index].predict(X[choices == index])
            return predictions, choices
        if not len(X):
            return predictions, None
        columns = {index: bag.predict(X) for index, bag in self.bags.items()}
        unread = next(iter(columns.values()), predictions)
        matrix = np.stack([columns.get(index, unread) for index in range(len(self.labels))], axis=1)
        return answer(self.method, self._rows(X, matrix))["predictions"], None

    def _rows(self, X: Floats, predictions: Floats | None = None) -> Rows:
        unknown = np.zeros((len(X), len(self.labels)))
        return Rows(X, unknown, np.arange(len(X)), predictions=predictions)


def fit_portfolio(
    learners: list[Spec], training: Training, parts: Parts, seed: int
) -> tuple[dict[str, Bag], Floats]:
    """Return each learner's models and unseen predictions. One that fails is left out."""
    models: dict[str, Bag] = {}
    columns, failures = [], []
    for learner in learners:
        try:
            bag, unseen = training.bag(learner, parts, derive_seed(seed, learner.label))
        except Exception as error:
            failures.append(f"{learner.label} ({describe(error)})")
            continue
        models[learner.label] = bag
        columns.append(unseen)
    if not models:
        raise InputError(f"every learner failed: {'; '.join(failures)}")
    for failure in failures:
        warnings.warn(f"Left out of the portfolio: {failure}", FitFailedWarning, stacklevel=4)
    return models, np.stack(columns, axis=1)


def prices_for(method: Method, training: Training, bags: dict[str, Bag]) -> Floats | None:
    """Time the learners only for a method that asks for their prices."""
    if "prices" not in named_by_fit(type(method)):
        return None
    return np.array([training.row_seconds(bag) for bag in bags.values()])
