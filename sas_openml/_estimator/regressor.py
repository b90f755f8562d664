"""A portfolio and a selector, as one scikit-learn regressor."""

import warnings
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from ConfigSpace import ConfigurationSpace
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.exceptions import FitFailedWarning
from sklearn.utils import Tags, check_consistent_length, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from sas_openml._config.experiment import Experiment
from sas_openml._config.spaces import load_space, space_defaults
from sas_openml._config.spec import Spec
from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.errors import InputError, describe
from sas_openml._core.seeds import derive_seed
from sas_openml._core.splits import Splitter
from sas_openml._estimator.features import Features, as_frame
from sas_openml._estimator.members import learners_of, selector_of
from sas_openml._portfolio import Bag, Parts, Protocol, ProtocolName, Training, selector_rows
from sas_openml.selectors import Selector

_SPACE = "selector_regressor"
_DEFAULT = space_defaults(_SPACE)


class SelectorRegressor(RegressorMixin, BaseEstimator):
    """Fits a portfolio and a selector, then runs only the chosen learner on each new row.

    Parameters
    ----------
    selector : a selector's name, or a `Selector`, whose parameters a search can then set.
    portfolio : learners, each a name, an import path, an entry as in an experiment file, a
        regressor, or a pair of a label and a regressor. By default the nine built-in ones.
    protocol, inner_folds, learner_rows, clip : as in an experiment.
    random_state : seeds the splits, and every learner and selector without a seed of its own.

    Attributes
    ----------
    learners_ : the labels of the learners that could be fitted.
    selector_ : the fitted selector, whose algorithm indices point into `learners_`.
    notes_ : what was done to the columns, a sentence each.
    """

    def __init__(
        self,
        selector: str | Selector = _DEFAULT["selector"],
        portfolio: Sequence[Any] | None = None,
        *,
        protocol: str = _DEFAULT["protocol"],
        inner_folds: int = _DEFAULT["inner_folds"],
        learner_rows: float = _DEFAULT["learner_rows"],
        clip: bool = True,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.selector = selector
        self.portfolio = portfolio
        self.protocol = protocol
        self.inner_folds = inner_folds
        self.learner_rows = learner_rows
        self.clip = clip
        self.random_state = random_state

    @staticmethod
    def config_space() -> ConfigurationSpace:
        """The ranges to search, as for `amltk.Component(SelectorRegressor, space=...)`."""
        return load_space(_SPACE)

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Fit on a DataFrame or a numeric array. Rows of one group share an inner fold."""
        seed = int(check_random_state(self.random_state).randint(2**31 - 1))
        learners = learners_of(self.portfolio)
        selector = selector_of(self.selector, derive_seed(seed, "selector"))
        target = np.asarray(validate_data(self, y=y, y_numeric=True), dtype=np.float64)
        frame = self._frame(X, reset=True)
        check_consistent_length(frame, target, groups)
        codes = None if groups is None else pd.Series(groups).factorize()[0]
        splitter = Splitter(len(target), codes)
        parts = self._parts(splitter, seed)

        self._features = Features(frame)
        matrix, categorical = self._features(frame), self._features.categorical
        training = Training(matrix, target, categorical, splitter, clip=self.clip)
        self._models, predictions = _fit_portfolio(learners, training, parts, seed)
        self._selector_rows = rows = selector_rows(parts)
        costs = np.abs(predictions - target[rows, None])
        selector.fit(matrix[rows], costs, target=target[rows], predictions=predictions)
        selector.n_algorithms_ = len(self._models)  # lets `predict` check a plugin's scores
        self.selector_, self.learners_ = selector, list(self._models)
        self.notes_ = self._features.notes
        return self

    def predict(self, X: ArrayLike) -> Floats:
        matrix = self._matrix(X)
        return self._run_chosen(matrix, self.selector_.predict(matrix))

    def choose(self, X: ArrayLike) -> NDArray[np.str_]:
        """Return the label of the learner chosen for each row, without running any."""
        matrix = self._matrix(X)
        return np.array(self.learners_)[self.selector_.predict(matrix)]

    def explain(self, X: ArrayLike) -> pd.DataFrame:
        """Return each row's `learner`, its `prediction`, and the `neighbours` behind the choice.

        Neighbours are positions in the rows given to `fit`, nearest first. A selector that
        does not vote among neighbours has none.
        """
        matrix = self._matrix(X)
        choices = self.selector_.predict(matrix)
        neighbours = np.empty((len(matrix), 0), dtype=np.intp)
        if hasattr(self.selector_, "neighbours"):
            neighbours = self._selector_rows[self.selector_.neighbours(matrix)]
        return pd.DataFrame(
            {
                "learner": np.array(self.learners_)[choices],
                "prediction": self._run_chosen(matrix, choices),
                "neighbours": list(neighbours),
            },
            index=X.index if isinstance(X, pd.DataFrame) else None,
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "selector_")

    def _parts(self, splitter: Splitter, seed: int) -> Parts:
        checked = Experiment(
            protocol=self.protocol, inner_folds=self.inner_folds, learner_rows=self.learner_rows
        )
        n_rows, codes = splitter.n_rows, splitter.groups
        if n_rows < 2:
            raise InputError("1 sample is too few: learners are judged on rows they did not see.")
        n_blocks = n_rows if codes is None else len(np.unique(codes))
        folds = max(2, min(checked.inner_folds, n_blocks))
        size = folds if checked.protocol == "crossfit" else checked.learner_rows
        return Protocol(ProtocolName(checked.protocol), size).parts(splitter, seed)

    def _frame(self, X: ArrayLike, reset: bool) -> pd.DataFrame:
        frame = as_frame(X)
        validate_data(self, frame, reset=reset, skip_check_array=True)
        return frame

    def _matrix(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        return self._features(self._frame(X, reset=False))

    def _run_chosen(self, matrix: Floats, choices: Ints) -> Floats:
        predictions = np.empty(len(matrix))
        for index, bag in enumerate(self._models.values()):
            rows = choices == index
            predictions[rows] = bag.predict(matrix[rows])
        return predictions


def _fit_portfolio(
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
        warnings.warn(f"Left out of the portfolio: {failure}", FitFailedWarning, stacklevel=3)
    return models, np.column_stack(columns)
