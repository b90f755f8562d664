"""A portfolio and a method, as one scikit-learn estimator."""

import warnings
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from ConfigSpace import ConfigurationSpace
from joblib import effective_n_jobs
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags, check_array, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import validate_data

from sas_openml._config.losses import LossLike, resolve_loss
from sas_openml._config.spaces import load_space
from sas_openml._core.arrays import Floats
from sas_openml._core.dataset import Dataset
from sas_openml._core.errors import InputError
from sas_openml._estimator.fitting import fit_model
from sas_openml._estimator.model import Model
from sas_openml._estimator.model_folder import ModelFolder, write_model
from sas_openml._estimator.recipe import DEFAULT, SPACE, Recipe
from sas_openml._estimator.training_rows import dataset_of, rows_id
from sas_openml._sources.tables.classes import check_classes
from sas_openml.selectors import Combiner, Selector


@dataclass(eq=False, repr=False)
class SelectorModel(BaseEstimator):
    """Fits a portfolio and a method. On new rows it runs only the learners that the method calls.

    Parameters
    ----------
    selector : str, dict, Selector or Combiner, default "stacking"
        Any method but the oracle: a name, an entry as in an experiment file, or an object, whose
        parameters a search can then set.
    portfolio : str or sequence, default "strong"
        Presets and learners: names, import paths, entries, estimators, or pairs of a label and an
        estimator.
    loss, protocol, inner_folds, learner_rows, clip
        As in an experiment. `inner_folds` is 3 by default, and 5 under crossfit.
    n_jobs : int, default 1
        The threads of each learner. -1 is all cores.
    random_state : int or RandomState, optional
        Seeds the splits, and every learner and method without a seed of its own.

    Attributes
    ----------
    learners_ : list of str
        The labels of the learners that could be fitted.
    called_ : list of str
        Those of them that the method may call. The others are not kept.
    selector_ : Selector or Combiner
        The fitted method, whose algorithm indices point into `learners_`.
    notes_ : tuple of str
        What was done to the columns, a sentence each.
    """

    selector: str | dict[str, Any] | Selector | Combiner = DEFAULT["selector"]
    portfolio: Sequence[Any] | None = None
    _: KW_ONLY
    loss: LossLike = "absolute"
    protocol: str = DEFAULT["protocol"]
    inner_folds: int | None = None
    learner_rows: float = DEFAULT["learner_rows"]
    n_jobs: int | None = 1
    random_state: int | np.random.RandomState | None = None

    @staticmethod
    def config_space() -> ConfigurationSpace:
        """Return the ranges to search, as for `amltk.Component(SelectorRegressor, space=...)`."""
        return load_space(SPACE)

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Fit the learners, and then the method on their errors.

        `X` is a DataFrame or a numeric array. Rows of one group stay on one side of every split,
        and without `groups`, identical rows do.
        """
        seed = int(check_random_state(self.random_state).randint(2**31 - 1))
        target = validate_data(self, y=y, y_numeric=not is_classifier(self))
        frame = _as_frame(X)
        validate_data(self, frame, skip_check_array=True)
        if resolve_loss(self.loss).is_for_classes != is_classifier(self):
            raise InputError(f"loss={self.loss!r} is not for a {type(self).__name__}.")
        dataset = self._dataset(frame, target, groups)
        threads = effective_n_jobs(self.n_jobs)
        model = fit_model(dataset, self._params(), seed, threads)
        return self._hold(model, seed)

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Return a prediction for each row.

        Columns are matched by name, with a warning for each that differs from the training rows'.
        """
        predictions, _ = self._model.answers(self._matrix(X))
        columns = self._model.task.columns(predictions)
        return np.asarray(columns["prediction"])

    def choose(self, X: ArrayLike) -> NDArray[np.str_]:
        """Return the label of each row's learner, in shape (rows,), without running any.

        For `stacking` or a mix, it is the learner with the most weight.
        """
        return self._model.chosen_names(self._matrix(X))

    def explain(self, X: ArrayLike) -> pd.DataFrame:
        """Return a row for each row of `X`, which says what it got and why.

        It has `prediction` and, for each learner, the loss `expected_<label>`. A selector adds
        `learner`, the `runner_up`, their `margin`, the `persona`, three `similar_rows` in words,
        and all `neighbours` as positions in the rows given to `fit`, nearest first. A mix or
        `stacking` adds the `learners` that ran, any `persona`, and each `weight_<label>` before
        the correction.
        """
        table = self._model.table(self._matrix(X), explained=True)
        return table.set_axis(X.index) if isinstance(X, pd.DataFrame) else table

    def save(self, directory: str | Path, X: Any = None, y: Any = None, groups: Any = None) -> None:
        """Write a model folder, as `sas-openml fit` does.

        Given the arguments of `fit`, it keeps the rows, for a refit if a later library breaks the
        model. Without them, it refuses a learner or a method that holds training rows.
        """
        model = self._model
        dataset = None
        if X is not None:
            dataset = self._dataset(_as_frame(X), np.ravel(y), groups)
            if rows_id(dataset) != model.rows_id:
                raise InputError("X, y and groups are not those that this model was fitted on.")
        recipe = Recipe.of(self._fitted_params, self._seed)
        write_model(Path(directory), recipe, model, dataset)

    @classmethod
    def load(cls, directory: str | Path) -> Self:
        """Open a model folder. If its fit no longer works, fit it again, with a warning.

        A model is code, and runs when it is opened. Open only one whose source you trust.
        """
        folder = ModelFolder.open(Path(directory))
        recipe = folder.about.recipe
        estimator = cls()
        if recipe.is_router:
            raise InputError(f"{directory} holds a router. Open it with Router.load.")
        if bool(folder.about.classes) != is_classifier(estimator):
            other = "SelectorClassifier" if folder.about.classes else "SelectorRegressor"
            raise InputError(f"{directory} holds a {other}. Open it with {other}.load.")
        model = folder.model()
        names = estimator.get_params().keys() & recipe.settings.keys()
        estimator.set_params(**{name: recipe.settings[name] for name in names})

        # scikit-learn takes `n_features_in_` and `feature_names_in_` from a row that it is shown.
        types = model.featurizer.types
        row = pd.DataFrame([range(len(types.names))], columns=types.names)
        validate_data(estimator, row if types.is_named else row.values, skip_check_array=True)
        return estimator._hold(model, recipe.seed)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _dataset(self, frame: pd.DataFrame, y: NDArray[Any], groups: Any) -> Dataset:
        return dataset_of(frame, np.asarray(y, dtype=np.float64), groups)

    def _params(self) -> dict[str, Any]:
        """Return what `fit_model` reads. A classifier has no `clip` of its own."""
        return {"clip": False, **self.get_params(deep=False)}

    def _hold(self, model: Model, seed: int) -> Self:
        self._fitted = model
        self._seed = seed
        self._fitted_params = self._params()  # `set_params` may change them before `save`
        self.selector_ = model.method
        self.notes_ = model.featurizer.types.notes
        self.learners_ = list(model.algorithms)
        self.called_ = model.called
        return self

    @property
    def _model(self) -> Model:
        if not hasattr(self, "_fitted"):  # `check_is_fitted` is slow beside a single row
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")
        return self._fitted

    def _matrix(self, X: ArrayLike) -> Floats:
        """Encode new rows, and warn of how they differ from the training rows."""
        frame = _as_frame(X)
        featurizer = self._model.featurizer
        goes_by_position = not featurizer.types.is_named or frame.columns.dtype.kind in "iu"
        if goes_by_position:
            validate_data(self, frame, reset=False, skip_check_array=True)
        matrix, notes = featurizer.transform(frame)
        for note in notes:
            warnings.warn(note, stacklevel=3)
        return matrix


@dataclass(eq=False, repr=False, kw_only=True)
class SelectorRegressor(RegressorMixin, SelectorModel):
    __doc__ = SelectorModel.__doc__

    clip: bool = True


@dataclass(eq=False, repr=False, kw_only=True)
class SelectorClassifier(ClassifierMixin, SelectorModel):
    """`SelectorRegressor` for classes, without `clip`. `loss` may be "brier" or "zero_one" too."""

    loss: LossLike = "log_loss"

    @property
    def classes_(self) -> NDArray[Any]:
        """The labels, in the order of the columns of `predict_proba`."""
        return np.array(self._model.classes)

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Return each class's probability, in shape (rows, classes)."""
        probabilities, _ = self._model.answers(self._matrix(X))
        return probabilities

    def _dataset(self, frame: pd.DataFrame, y: NDArray[Any], groups: Any) -> Dataset:
        check_classification_targets(y)
        classes, codes = np.unique(y, return_inverse=True)
        check_classes("y", classes.tolist())
        return dataset_of(frame, codes.astype(np.float64), groups, classes.tolist())


def _as_frame(X: Any) -> pd.DataFrame:
    if isinstance(X, pd.DataFrame):
        return X
    return pd.DataFrame(check_array(X, dtype=np.float64, ensure_all_finite="allow-nan"))
