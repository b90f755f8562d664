"""Read a table of the predictions that a user's own learners made, with its own split."""

from dataclasses import replace

import numpy as np

from sas_openml._config.table_source import TableSource
from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.encoding import Encoding
from sas_openml._core.errors import InputError
from sas_openml._core.identical import identical_rows, note_shared, splittable
from sas_openml._core.kinds import SourceKind
from sas_openml._core.loss import usual_loss
from sas_openml._core.matrix import Fold, Matrix
from sas_openml._core.scenario import Rows, Scenario
from sas_openml._sources.given_splits import check_splits
from sas_openml._sources.matrices.probabilities import are_probabilities, as_probabilities
from sas_openml._sources.sampling import Sampling
from sas_openml._sources.tables.algorithm_columns import column_families, role_columns
from sas_openml._sources.tables.cells import as_text
from sas_openml._sources.tables.roles import Roles, opened
from sas_openml._sources.tables.rows import check_varies, take, usable_rows


def load_predictions(source: TableSource, name: str, sampling: Sampling) -> Matrix:
    """Return a matrix of one fold, which holds numbers or the probabilities of classes."""
    with opened(source, source.target or "target", name, has_classes=sampling.has_classes) as table:
        rows = usable_rows(table.target, name, sampling, table.notes)
        split = _read_split(table, rows)
        columns = role_columns(table, "prediction")
        learners = tuple(columns)
        predictions = _read_predictions(table, list(columns.values()), rows)
        if table.classes:
            check_varies(table.target[rows], table.target_name, table.classes)
            learners, predictions = as_probabilities(columns, predictions, table, rows)

        may_be_classes = not table.classes and sampling.has_classes is not False
        if not (may_be_classes and are_probabilities(learners, predictions)):
            scenario = _scenario(table, source, learners, predictions, rows, split)
            return Matrix(name, table.origin(SourceKind.PREDICTIONS, rows), (Fold(scenario),))
    # The predictions have shown that the target's numbers are classes, so it is read again.
    return load_predictions(source, name, replace(sampling, has_classes=True))


def _read_split(table: Roles, rows: Ints) -> tuple[Ints, Ints]:
    """Return the training and the test rows, as positions among the `rows` in use."""
    cells = table.take("split", "split").iloc[rows]
    labels = as_text(cells).fillna("").str.lower()
    is_odd = ~labels.isin(["train", "test"])
    if is_odd.any():
        raise InputError(
            f"the 'split' column must say train or test, but its data row {is_odd.idxmax() + 1} "
            f"has {labels[is_odd].iloc[0][:60]!r}."
        )
    train = np.flatnonzero(labels == "train")
    test = np.flatnonzero(labels == "test")
    if not len(train) or not len(test):
        absent = "test" if len(train) else "train"
        raise InputError(f"none of the {len(rows):,} rows in use has {absent!r} as its 'split'.")
    return train, test


def _read_predictions(table: Roles, columns: list[str], rows: Ints) -> Floats:
    """Return rows x columns, which may have no gap."""
    by_column = []
    for column in columns:
        cells = table.take(column, "algorithm's")
        by_column.append(table.numbers(cells, "column")[rows])
    for column, numbers in zip(columns, by_column, strict=True):
        gaps = rows[~np.isfinite(numbers)]
        if len(gaps):
            raise InputError(
                f"the column {column!r} is empty or infinite in {len(gaps):,} rows, first in "
                f"data row {gaps[0] + 1}. Every algorithm needs a number for every row."
            )
    return np.column_stack(by_column)


def _scenario(
    table: Roles,
    source: TableSource,
    learners: tuple[str, ...],
    predictions: Floats,
    rows: Ints,
    split: tuple[Ints, Ints],
) -> Scenario:
    """Return the predictions with their features, which are all the columns that are left."""
    target = table.target[rows]
    groups = table.groups(rows)
    times = table.times(rows)
    # A column that each learner has, such as its error, is known only once that has run.
    families = column_families(table.unused, learners)
    table.leave_out(
        [name for family in families.values() for name in family],
        "belongs to one learner, so is no feature. If it is known beforehand, rename it",
    )
    features = take(table.features(), rows)

    check_splits([split], groups, times, source)
    twins = identical_rows(features, target)
    note_shared(twins, [split], table.notes)
    if groups is None:
        groups = splittable(twins, features, target)

    train, test = split
    encoding = Encoding(features.iloc[train], source.encoder)
    X = np.empty((len(rows), len(encoding.names)))
    X[train] = encoding(features.iloc[train], are_training=True)
    X[test] = encoding(features.iloc[test])
    both = Rows.from_predictions(X, target, predictions, rows, groups, times)
    return Scenario(
        repeat=0,
        fold=0,
        algorithms=learners,
        feature_names=tuple(encoding.names),
        train=both.take(train),
        test=both.take(test),
        categories=encoding.categories,
        measure=usual_loss(predictions).measure,
        classes=table.classes,
    )
