"""A portfolio and a method, as one scikit-learn classifier."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets

from sas_openml._config.losses import LossLike
from sas_openml._core.arrays import Floats
from sas_openml._estimator.examples import Examples
from sas_openml._estimator.model import DEFAULT, SelectorModel
from sas_openml._sources.tables.classes import check_count
from sas_openml.selectors import Combiner, Selector


class SelectorClassifier(ClassifierMixin, SelectorModel):
    """`SelectorRegressor` for classes, with its parameters but `clip`.

    `loss` is "log_loss", "brier", "zero_one" or a `Loss` for classes.

    Attributes
    ----------
    classes_ : array of shape (classes,)
    """

    clip = False

    def __init__(
        self,
        selector: str | dict[str, Any] | Selector | Combiner = DEFAULT["selector"],
        portfolio: Sequence[Any] | None = None,
        *,
        loss: LossLike = "log_loss",
        protocol: str = DEFAULT["protocol"],
        inner_folds: int = DEFAULT["inner_folds"],
        learner_rows: float = DEFAULT["learner_rows"],
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.selector = selector
        self.portfolio = portfolio
        self.loss = loss
        self.protocol = protocol
        self.inner_folds = inner_folds
        self.learner_rows = learner_rows
        self.random_state = random_state

    @property
    def classes_(self) -> NDArray[Any]:
        return np.asarray(self._deployed.classes)

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Return each class's probability.

        Parameters
        ----------
        X : DataFrame or numeric array of shape (rows, features)

        Returns
        -------
        array of shape (rows, classes)
        """
        matrix = self._matrix(X)
        return self._deployed.answers(matrix)[0]

    def _examples(self, frame: pd.DataFrame, y: NDArray[Any], groups: Any) -> Examples:
        check_classification_targets(y)
        classes, codes = np.unique(y, return_inverse=True)
        check_count("y", classes.tolist())
        return replace(Examples.of(frame, codes.astype(np.float64), groups), classes=classes)
