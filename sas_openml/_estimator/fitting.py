"""From training rows to a model, by the steps of a run on one fold that has no test rows.

First comes the fold's matrix of costs: a table's is filled by fitting the learners, and a log has
its own. Then `_trained` fits the method on it, in the same way for both.
"""

import warnings
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.exceptions import FitFailedWarning

from sas_openml._config.entry import Entry
from sas_openml._config.losses import resolve_loss
from sas_openml._core.dataset import Dataset, Split
from sas_openml._core.encoding import learn_categories
from sas_openml._core.errors import InputError
from sas_openml._core.kinds import Status
from sas_openml._core.loss import Loss
from sas_openml._core.matrix import FitRecord, Fold
from sas_openml._core.scores import SINGLE_BEST, SINGLE_BEST_ALL_ROWS
from sas_openml._core.seeds import derive_seed
from sas_openml._estimator.explanation import Explainer
from sas_openml._estimator.model import Model
from sas_openml._estimator.probes import made_up_rows
from sas_openml._estimator.recipe import (
    method_entry,
    portfolio_entries,
    protocol_settings,
    unfitted,
)
from sas_openml._estimator.training_rows import rows_id
from sas_openml._portfolio import TrainingProtocol, resolve_learner
from sas_openml._portfolio.fill import FillSettings, FoldData, encode_fold
from sas_openml._sources.logs.folds import fold_of, grouped
from sas_openml._sources.tables.column_kinds import Labels
from sas_openml._sources.tables.columns import column_types_of
from sas_openml._sources.tables.featurizer import Featurizer
from sas_openml.selectors._base import Method
from sas_openml.selectors._calls import train
from sas_openml.selectors._runtimes import rows_for, schedule_for


def fit_model(training: Dataset, params: Mapping[str, Any], seed: int, threads: int = 1) -> Model:
    """Fit a model on all rows. `params` are an estimator's arguments, or a recipe's settings."""
    entry = method_entry(params["selector"])
    method_seed = derive_seed(seed, "selector")
    method = unfitted(entry, method_seed)
    split = Split(repeat=0, fold=0, train=np.arange(len(training.features)), test=np.arange(0))

    if training.is_log:
        log = _prepared(training, method, entry)
        featurizer = Featurizer(column_types_of(log), log.features)
        fold = fold_of(log, split.fold, split.train, split.test, featurizer)
        return _trained(method, entry, method_seed, featurizer, fold, loss=None)

    # A table has no costs until the learners are fitted.
    task = training.task
    specs = [resolve_learner(one, task) for one in portfolio_entries(params["portfolio"])]
    loss = task.loss(resolve_loss(params["loss"]))
    settings = FillSettings(_protocol(params, training), loss, seed, params["clip"], threads)
    featurizer = Featurizer(column_types_of(training), training.features)
    data = FoldData(encode_fold(training, split, featurizer.encoding), settings)
    columns = data.fit_each(specs)
    fold = data.fill(columns).under(loss)
    _tell_of_failures(fold.learners)
    training_id = rows_id(training)
    model = _trained(method, entry, method_seed, featurizer, fold, loss)

    # Under the other protocols, no fit so far has seen all rows.
    if entry.name == SINGLE_BEST_ALL_ROWS and settings.protocol.name != "refit":
        best = [spec for spec in specs if spec.label in model.called]
        columns = FoldData(data.encoded, settings.on_all_rows()).fit_each(best)
        _tell_of_failures({label: column.record for label, column in columns.items()})
    bags: dict[str, Any] = {label: column.bag for label, column in columns.items()}
    return replace(
        model,
        learners={index: bags[model.algorithms[index]] for index in model.may_choose()},
        classes=training.classes,
        explainer=Explainer.learn(method, featurizer, fold.scenario.train),
        rows_id=training_id,
    )


def _trained(
    method: Method, entry: Entry, seed: int, featurizer: Featurizer, fold: Fold, loss: Loss | None
) -> Model:
    """Train the method and any schedule on the fold's costs. The model has no learners yet."""
    scenario = fold.scenario
    rows = scenario.train.for_training(loss, fold.mean_prices)
    train(method, rows_for(method, rows, scenario))

    # As in a run, the single best is one algorithm and nothing else.
    presolve = False if entry.name == SINGLE_BEST else entry.presolve
    runs = schedule_for(method, scenario, presolve, seed)
    schedule = tuple((scenario.algorithms[index], seconds) for index, seconds in runs)
    probes = made_up_rows(rows.X, featurizer.categorical)
    return Model(featurizer, method, scenario.algorithms, probes, schedule)


def _protocol(params: Mapping[str, Any], dataset: Dataset) -> TrainingProtocol:
    """Return the protocol that `params` ask for, with no more inner folds than the rows allow."""
    checked = protocol_settings(params)
    if len(dataset.target) < 2:
        raise InputError("1 sample is too few: learners are judged on rows they did not see.")
    if checked.protocol == "holdout":
        return TrainingProtocol(checked.protocol, checked.learner_rows)
    rows = dataset.rows
    groups = rows.row_ids if rows.groups is None else rows.groups
    n_folds = min(checked.inner_folds, len(np.unique(groups)))
    return TrainingProtocol(checked.protocol, max(n_folds, 2))


def _tell_of_failures(records: Mapping[str, FitRecord]) -> None:
    """Warn of each learner that failed and so is left out, or raise `InputError` if all did."""
    failures = [
        f"{label} ({record.error})"
        for label, record in records.items()
        if record.status is not Status.OK
    ]
    if len(failures) == len(records):
        raise InputError(f"every learner failed: {'; '.join(failures)}")
    for failure in failures:
        # The level is that of whoever called an estimator's `fit`.
        warnings.warn(f"Left out of the portfolio: {failure}", FitFailedWarning, stacklevel=4)


def _prepared(log: Dataset, method: Method, entry: Entry) -> Dataset:
    """Return the log with the groups and the columns that the method needs."""
    if method.is_combiner:
        raise InputError(f"{entry.label} blends predictions, and a log has none. Name a selector.")
    log, _ = grouped(log)  # as in a run, the method does not validate on a prompt's copies
    if method.uses_segments:
        return _with_segment_first(log, keeps_others=method.uses_features)
    return log


def _with_segment_first(log: Dataset, keeps_others: bool) -> Dataset:
    """Make the segment the first feature, so that new rows bring it along like any column."""
    name = log.segment_column
    if name is None:
        raise InputError("this method goes by a known kind of instance. Name it with --segment.")
    types = column_types_of(log)
    other_types = [column for column in types.kept if keeps_others and column.name != name]
    types = replace(types, names=(name, *types.names), kept=(Labels(name), *other_types))
    origin = log.origin.model_copy(update={"column_types": types.to_json()})

    other_names = [other for other in log.features if keeps_others and other != name]
    features = log.features[other_names]
    features.insert(0, name, pd.Categorical.from_codes(log.rows.segments, log.segments))

    # The featurizer numbers labels in its own order, and new rows will get those codes.
    labels = learn_categories(features)[name]
    codes = pd.Categorical(features[name], labels).codes
    return replace(log, origin=origin, features=features, rows=replace(log.rows, segments=codes))
