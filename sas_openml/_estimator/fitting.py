"""From a dataset to a model, by the steps of a run on one fold without test rows."""

import warnings
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.exceptions import FitFailedWarning

from sas_openml._config.losses import resolve_loss
from sas_openml._config.spec import Spec
from sas_openml._core.arrays import Floats
from sas_openml._core.dataset import Dataset, Split
from sas_openml._core.errors import InputError
from sas_openml._core.matrix import Fold
from sas_openml._core.scores import SINGLE_BEST_ALL_ROWS
from sas_openml._core.seeds import derive_seed
from sas_openml._estimator.explanation import Explainer
from sas_openml._estimator.model import Model, Router
from sas_openml._estimator.recipe import (
    method_entry,
    portfolio_entries,
    protocol_settings,
    unfitted,
)
from sas_openml._estimator.rows import rows_id
from sas_openml._portfolio import Bag, TrainingProtocol, resolve_learner
from sas_openml._portfolio.fill import FillSettings, FittedLearner, FoldData, fill
from sas_openml._sources.tables.columns import ColumnTypes
from sas_openml._sources.tables.featurizer import Featurizer
from sas_openml.selectors._calls import TrainingData, train

_PROBES = 32


def fit_model(dataset: Dataset, params: Mapping[str, Any], seed: int, threads: int = 1) -> Model:
    """`params` are an estimator's arguments, or a recipe's settings."""
    entry, task = method_entry(params["selector"]), dataset.task
    method = unfitted(entry, derive_seed(seed, "selector"))
    learners = [resolve_learner(one, task) for one in portfolio_entries(params["portfolio"])]
    loss = task.loss(resolve_loss(params["loss"]))
    settings = FillSettings(_protocol(params, dataset), loss, seed, params["clip"], threads)

    fold, bags = _fill(dataset, learners, settings)
    scenario = fold.scenario.under(loss)
    labels, rows = scenario.algorithms, scenario.train
    prices = np.array([fold.learners[label].row_seconds for label in labels])
    rows_hash = rows_id(dataset)
    train(method, TrainingData.of(rows, loss, prices))

    types = dataset.origin.column_types
    featurizer = Featurizer(ColumnTypes.from_json(types) if types else None, dataset.features)
    router = Router(featurizer, method, labels)
    called = router.may_call()
    if entry.name == SINGLE_BEST_ALL_ROWS and settings.protocol.name != "refit":
        best = [learner for learner in learners if learner.label == labels[called[0]]]
        bags = _fill(dataset, best, replace(settings, protocol=TrainingProtocol("all_rows")))[1]
    return Model(
        router,
        {index: bags[labels[index]] for index in called},
        dataset.classes,
        Explainer.learn(method, featurizer, rows),
        made_up_rows(rows.X, featurizer.categorical),
        rows_hash,
    )


def made_up_rows(X: Floats, categorical: list[int]) -> Floats:
    """Draw each column by itself, from between its quantiles, so that no row is a real one."""
    random, rows = np.random.default_rng(0), np.full((_PROBES, X.shape[1]), np.nan)
    for position, column in enumerate(X.T):
        if len(known := column[~np.isnan(column)]):
            knots = np.quantile(known, np.linspace(0.02, 0.98, 5))
            values = np.interp(random.uniform(0, 4, _PROBES), range(5), knots)
            is_known = random.random(_PROBES) < len(known) / len(column)
            rows[is_known, position] = values[is_known]
    rows[:, categorical] = rows[:, categorical].round()
    return rows


def _protocol(params: Mapping[str, Any], dataset: Dataset) -> TrainingProtocol:
    checked = protocol_settings(params)
    if len(dataset.target) < 2:
        raise InputError("1 sample is too few: learners are judged on rows they did not see.")
    n_groups = len(np.unique(dataset.row_ids if dataset.groups is None else dataset.groups))
    folds = max(2, min(checked.inner_folds, n_groups))
    size = checked.learner_rows if checked.protocol == "holdout" else folds
    return TrainingProtocol(checked.protocol, size)


def _fill(
    dataset: Dataset, learners: list[Spec], settings: FillSettings
) -> tuple[Fold, dict[str, Bag]]:
    """Return the fold of all rows, and its fitted learners. One that fails is left out."""
    bags: dict[str, Any] = {}

    def fit(data: FoldData, learner: Spec) -> FittedLearner:
        fitted = data.fit(learner)
        bags[learner.label] = fitted.bag
        return fitted

    if dataset.features.columns.empty:  # no column was of use
        dataset = replace(dataset, features=dataset.features.assign(constant=0.0))
    split = Split(0, 0, np.arange(len(dataset.target)), np.arange(0))
    (fold,) = fill(replace(dataset, splits=(split,)), learners, settings, fit).folds
    failures = [f"{key} ({one.error})" for key, one in fold.learners.items() if key not in bags]
    if not bags:
        raise InputError(f"every learner failed: {'; '.join(failures)}")
    for failure in failures:
        warnings.warn(f"Left out of the portfolio: {failure}", FitFailedWarning, stacklevel=4)
    return fold, bags
