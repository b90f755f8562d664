"""A table that brings its own learners' predictions, as one scenario."""

import re

import numpy as np
import pandas as pd

from sas_openml._config.experiment import Experiment
from sas_openml._config.table_source import TableSource
from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.encoding import encode, learn_categories
from sas_openml._core.errors import InputError
from sas_openml._core.scenario import Matrices, Rows, Scenario
from sas_openml._sources.tables.cells import as_text
from sas_openml._sources.tables.roles import Roles, opened
from sas_openml._sources.tables.rows import take, usable_rows

# Taken for a feature, a loosely named column would show the selectors a learner's answer.
_PREDICTION = re.compile(r"prediction[-_ .:]\s*(.*)", re.IGNORECASE | re.DOTALL)


def load_predictions(source: TableSource, name: str, experiment: Experiment) -> Matrices:
    with opened(source, source.target or "target", name) as table:
        rows = usable_rows(table.target, name, experiment, table.notes)
        train, test = _sides(table.take("split", "split"), rows)
        learners = _learners(table.unused)
        predictions = np.column_stack([_predictions(table, c, rows) for c in learners.values()])
        groups, times = table.groups(rows), table.times(rows)
        if groups is not None and np.isin(groups[test], groups[train]).any():
            raise InputError(f"its 'split' puts rows with the same {source.group!r} on both sides.")
        if times is not None and times[test].min() <= times[train].max():
            raise InputError(f"not all its test rows are later in {source.time!r} than the rest.")
        features = take(table.features(), rows)

    categories = learn_categories(features.iloc[train])
    X = encode(features, categories)
    both = Rows.from_predictions(X, table.target[rows], predictions, rows, groups, times)
    sides = both.take(train), both.take(test)
    scenario = Scenario(0, 0, tuple(learners), tuple(features), *sides, categories)
    return Matrices(name, table.origin("predictions", rows), (scenario,))


def _learners(columns: list[str]) -> dict[str, str]:
    """Return the column of each learner's predictions."""
    learners: dict[str, str] = {}
    for column in columns:
        if match := _PREDICTION.fullmatch(column.strip()):
            learner = match[1]
            if not learner or learner in learners:
                raise InputError(f"the column {column!r} needs a learner's name of its own.")
            learners[learner] = column
    if not learners:
        raise InputError(
            "it needs one 'prediction_<learner>' column for each learner, and has none."
        )
    return learners


def _sides(column: pd.Series, rows: Ints) -> tuple[Ints, Ints]:
    """Return the training and the test rows, as positions in `rows`."""
    labels = as_text(column.iloc[rows]).fillna("").str.lower()
    if (odd := ~labels.isin(["train", "test"])).any():
        raise InputError(
            f"the 'split' column must say train or test, but its data row {odd.idxmax() + 1} "
            f"has {labels[odd].iloc[0][:60]!r}."
        )
    for side in ("train", "test"):
        if not (labels == side).any():
            raise InputError(f"none of the {len(rows):,} rows in use has {side!r} as its 'split'.")
    is_train = (labels == "train").to_numpy()
    return np.flatnonzero(is_train), np.flatnonzero(~is_train)


def _predictions(table: Roles, column: str, rows: Ints) -> Floats:
    values = table.numbers(table.take(column, "prediction"), "column")[rows]
    if len(gaps := rows[~np.isfinite(values)]):
        raise InputError(
            f"the column {column!r} is empty or infinite in {len(gaps):,} rows, first in "
            f"data row {gaps[0] + 1}. Every learner needs a prediction for every row."
        )
    return values
