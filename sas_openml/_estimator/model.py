"""A portfolio and a method, as one scikit-learn estimator."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from ConfigSpace import ConfigurationSpace
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import validate_data

from sas_openml._config.experiment import Experiment
from sas_openml._config.losses import LossLike, resolve_loss
from sas_openml._config.plugin_folders import importing_from
from sas_openml._config.spaces import load_space, space_defaults
from sas_openml._core.arrays import Floats
from sas_openml._core.errors import InputError
from sas_openml._core.scenario import Rows
from sas_openml._core.scores import SINGLE_BEST_ALL_ROWS
from sas_openml._core.seeds import derive_seed
from sas_openml._core.splits import Splitter
from sas_openml._estimator.deployed import Deployed, fit_portfolio, prices_for
from sas_openml._estimator.examples import Examples, as_frame
from sas_openml._estimator.explanation import Explainer
from sas_openml._estimator.features import Features
from sas_openml._estimator.folder import ModelFolder, write_model
from sas_openml._estimator.members import (
    learner_spec,
    method_entry,
    portfolio_entries,
    unfitted_method,
)
from sas_openml._estimator.recipe import PROTOCOL_KEYS, Recipe
from sas_openml._portfolio import Parts, Protocol, ProtocolName, selector_rows, training_of
from sas_openml.selectors import Combiner, Selector
from sas_openml.selectors._calls import fit_method

_SPACE = "selector_regressor"
DEFAULT = space_defaults(_SPACE)


class SelectorModel(BaseEstimator):
    """Fits a portfolio and a method. On new rows it runs only the learners that the method calls.

    Parameters
    ----------
    selector : str, dict, Selector or Combiner
        Any method but the oracle: a name, an entry as in an experiment file, or an object, whose
        parameters a search can then set.
    portfolio : str or sequence, default "paper"
        Presets and learners: names, import paths, entries, estimators, or pairs of a label and an
        estimator.
    loss, protocol, inner_folds, learner_rows, clip
        As in an experiment.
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

    def __init__(
        self,
        selector: str | dict[str, Any] | Selector | Combiner = DEFAULT["selector"],
        portfolio: Sequence[Any] | None = None,
        *,
        loss: LossLike = "absolute",
        protocol: str = DEFAULT["protocol"],
        inner_folds: int = DEFAULT["inner_folds"],
        learner_rows: float = DEFAULT["learner_rows"],
        clip: bool = True,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.selector = selector
        self.portfolio = portfolio
        self.loss = loss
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
        """Fit the learners, and then the method on their errors.

        Parameters
        ----------
        X : DataFrame or numeric array of shape (rows, features)
        y : array of shape (rows,)
        groups : array of shape (rows,), optional
            Rows of one group share an inner fold. Without groups, identical rows do.
        """
        seed = int(check_random_state(self.random_state).randint(2**31 - 1))
        target = validate_data(self, y=y, y_numeric=not is_classifier(self))
        validate_data(self, frame := as_frame(X), skip_check_array=True)
        return self._fit(self._examples(frame, target, groups), seed)

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Predict, with a warning for each column that differs from the training rows'.

        Parameters
        ----------
        X : DataFrame or numeric array of shape (rows, features)
            Named columns are matched by name, and others may stand among them.

        Returns
        -------
        array of shape (rows,)
        """
        matrix = self._matrix(X)
        return self._deployed.columns(self._deployed.answers(matrix)[0])["prediction"]

    def choose(self, X: ArrayLike) -> NDArray[np.str_]:
        """Return the label of each row's learner, in shape (rows,), without running any."""
        matrix = self._matrix(X)
        return np.array(self.learners_)[self._deployed.choices(matrix)]

    def explain(self, X: ArrayLike) -> pd.DataFrame:
        """Say for each row of `X` what it got and why.

        Returns
        -------
        DataFrame with a row for each row of `X`
            `prediction` and, for each learner, the loss `expected_<label>`. A selector adds
            `learner`, the `runner_up`, their `margin`, the `persona`, three `similar_rows` in
            words, and all `neighbours` as positions in the rows given to `fit`, nearest first.
        """
        matrix = self._matrix(X)
        table = self._explainer(matrix)
        return table.set_axis(X.index) if isinstance(X, pd.DataFrame) else table

    def save(
        self,
        directory: str | Path,
        X: ArrayLike | None = None,
        y: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> None:
        """Write a model folder, as `sas-openml fit` does.

        Parameters
        ----------
        directory : path
        X, y, groups : optional
            What `fit` was given. With them, the folder opens under other library versions too.
        """
        self._check_fitted()
        examples = None
        if X is not None:
            examples = self._examples(as_frame(X), np.ravel(np.asarray(y)), groups)
            if examples.id != self._examples_id:
                raise InputError("X, y and groups are not those that this model was fitted on.")
        self._save(Path(directory), examples, [])

    @classmethod
    def load(cls, directory: str | Path) -> Self:
        """Open a model folder. Under other library versions, fit it again, with a warning.

        A model is code, and runs when it is opened. Open only one whose source you trust.
        """
        folder = ModelFolder.open(Path(directory))
        with importing_from(folder.recipe.plugin_folders):
            if folder.recipe.has_classes != is_classifier(cls()):
                other = "SelectorClassifier" if folder.recipe.has_classes else "SelectorRegressor"
                raise InputError(f"{directory} holds a {other}. Open it with {other}.load.")
            if not (reason := folder.staleness()):
                model: Self = folder.fitted()
                return model
            try:
                examples = folder.examples()
            except InputError as error:
                raise InputError(
                    f"{directory} must be fitted again, since {reason}, but {error}. "
                    "Fit it from its table, or install the versions in its model.json."
                ) from None
            warnings.warn(
                f"Refitting {directory} from its recipe, since {reason}. Its answers may differ "
                f"a little. To keep the new fit: sas-openml fit {directory} --to NEW_FOLDER",
                stacklevel=2,
            )
            return cls._following(folder.recipe, examples)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "selector_")

    def _examples(self, frame: pd.DataFrame, y: NDArray[Any], groups: Any) -> Examples:
        return Examples.of(frame, np.asarray(y, dtype=np.float64), groups)

    @classmethod
    def _following(cls, recipe: Recipe, examples: Examples) -> Self:
        model, types = cls(), examples.types
        model.set_params(**{k: v for k, v in recipe.settings.items() if k in model.get_params()})
        header = pd.DataFrame([range(len(types.names))], columns=types.names)
        validate_data(model, header if types.is_named else header.values, skip_check_array=True)
        return model._fit(examples, recipe.seed)

    def _fit(self, examples: Examples, seed: int) -> Self:
        entries, entry = portfolio_entries(self.portfolio), method_entry(self.selector)
        classes = examples.classes
        learners = {one.label: learner_spec(one, is_classifier(self)) for one in entries}
        method, loss = (
            unfitted_method(entry, derive_seed(seed, "selector")),
            resolve_loss(self.loss),
        )
        if loss.is_for_classes != is_classifier(self):
            other = "SelectorClassifier" if loss.is_for_classes else "SelectorRegressor"
            raise InputError(f"the {loss.name} is a loss for a {other}.")
        strata = None if classes is None else examples.target.astype(int)
        splitter = Splitter(len(examples.target), examples.groups, examples.times, strata)
        parts, features = self._parts(splitter, seed), Features(examples.types, examples.features)

        X, y = features.encode(examples.features), examples.target
        given = X, y, features.categorical, splitter, loss, self.clip
        training = training_of(*given, n_classes=0 if classes is None else len(classes))
        bags, predictions = fit_portfolio(list(learners.values()), training, parts, seed)
        rows = selector_rows(parts)
        train = Rows.from_predictions(X[rows], y[rows], predictions, examples.row_ids[rows])
        train = train.under(loss)
        fit_method(method, train, loss, prices_for(method, training, bags))

        is_called = np.broadcast_to(getattr(method, "called_", True), len(bags))
        labels = list(bags)
        kept = {int(index): bags[labels[index]] for index in np.flatnonzero(is_called)}
        if entry.name == SINGLE_BEST_ALL_ROWS:
            whole = Protocol(ProtocolName.ALL_ROWS).parts(splitter, seed)
            kept = {at: training.bag(learners[labels[at]], whole, seed)[0] for at in kept}
        self._features, self._deployed = features, Deployed(method, labels, kept, classes)
        self._explainer = Explainer(self._deployed, features, train)
        self._seed, self._examples_id = seed, examples.id
        self._fitted_params = self.get_params(deep=False)
        self.selector_, self.notes_ = method, examples.types.notes
        self.learners_, self.called_ = labels, [labels[index] for index in kept]
        return self

    def _save(self, directory: Path, examples: Examples | None, folders: list[Path]) -> None:
        recipe = Recipe.of({"clip": self.clip} | self._fitted_params, self._seed, folders)
        write_model(directory, recipe, self, self._features.types, self._deployed.classes, examples)

    def _parts(self, splitter: Splitter, seed: int) -> Parts:
        checked = Experiment(**{key: getattr(self, key) for key in PROTOCOL_KEYS})
        n_rows, codes = splitter.n_rows, splitter.groups
        if n_rows < 2:
            raise InputError("1 sample is too few: learners are judged on rows they did not see.")
        n_blocks = n_rows if codes is None else len(np.unique(codes))
        folds = max(2, min(checked.inner_folds, n_blocks))
        size = folds if checked.protocol == "crossfit" else checked.learner_rows
        return Protocol(ProtocolName(checked.protocol), size).parts(splitter, seed)

    def _check_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():  # `check_is_fitted` is slow beside a single row
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")

    def _matrix(self, X: ArrayLike) -> Floats:
        self._check_fitted()
        frame = as_frame(X)
        if not self._features.types.is_named or frame.columns.dtype.kind in "iu":
            validate_data(self, frame, reset=False, skip_check_array=True)
        matrix, notes = self._features(frame)
        for note in notes:
            warnings.warn(note, stacklevel=3)
        return matrix
