"""Write a matrix to a folder, and read it back. `docs/reference.md` describes the files.

`rows.parquet` has one row group for each fold, `labels.parquet` the label behind each code of a
category, and `matrix.json` the rest, with the hashes of both.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from sas_openml._core.dataset import Origin
from sas_openml._core.errors import InputError
from sas_openml._core.files import replacing, sha256
from sas_openml._core.loss import usual_loss
from sas_openml._core.matrix.description import (
    FILE,
    FoldEntry,
    MatrixJson,
    Provenance,
    damaged,
    read_description,
)
from sas_openml._core.matrix.fold import Fold, Refit, matrix_id
from sas_openml._core.scenario import Rows, Scenario

ROWS = "rows.parquet"
_LABELS = "labels.parquet"
_ONE_COLUMN = {
    "row_ids": "row_id",
    "target": "target",
    "groups": "group",
    "times": "time",
    "feature_seconds": "overhead",
    "presolved": "presolved",
    "segments": "segment",
}
"""The column of each field of `Rows` that has one value for a row."""
_PREFIXES = {
    "X": "feature_",
    "predictions": "prediction_",
    "costs": "cost_",
    "prices": "price_",
    "observed": "observed_",
}
"""The other fields have a column for each feature or algorithm, whose name follows a prefix."""
_LABEL_SCHEMA = pa.schema(
    {
        "repeat": pa.int64(),
        "fold": pa.int64(),
        "feature": pa.utf8(),
        "code": pa.int64(),
        "label": pa.utf8(),
    }
)

Columns = dict[str, Any]
Labels = dict[tuple[int, int, str], list[str]]
"""For a repeat, a fold and a feature, the label behind each code."""


def freeze(
    directory: Path, name: str, origin: Origin, folds: Sequence[Fold], provenance: Provenance
) -> None:
    """Write a matrix into `directory`. It may replace another matrix there, but nothing else."""
    _check_nothing_is_lost(directory)
    first = folds[0].scenario
    with (
        replacing(directory / FILE) as description,
        replacing(directory / ROWS) as rows,
        replacing(directory / _LABELS) as labels,
    ):
        _write_rows(folds, rows)
        _write_labels(folds, labels)
        about = MatrixJson(
            name=name,
            id=matrix_id(fold.id for fold in folds),
            origin=origin,
            provenance=provenance,
            measure=None if first.has_predictions else first.measure,
            cutoff=first.cutoff,
            penalty=first.penalty,
            classes=first.classes,
            features=first.feature_names,
            folds=[_entry(fold) for fold in folds],
            files={ROWS: sha256(rows), _LABELS: sha256(labels)},
        )
        description.write_text(about.text(), encoding="utf-8")


def thaw(directory: Path) -> tuple[MatrixJson, tuple[Fold, ...]]:
    """Read a matrix's description and folds. One that is damaged or edited raises `InputError`."""
    about = read_description(directory)
    for file in (ROWS, _LABELS):
        path = directory / file
        if not path.is_file() or sha256(path) != about.files.get(file):
            raise damaged(path)
    try:
        labels = _read_labels(directory / _LABELS)
        with pq.ParquetFile(directory / ROWS) as rows:
            folds = tuple(
                _fold(about, entry, rows.read_row_group(number), labels)
                for number, entry in enumerate(about.folds)
            )
        if folds and matrix_id(fold.id for fold in folds) == about.id:
            return about, folds
    except (ValueError, LookupError, TypeError, OSError):
        pass
    raise damaged(directory / ROWS)


def _check_nothing_is_lost(directory: Path) -> None:
    in_the_way = [file for file in (FILE, ROWS, _LABELS) if (directory / file).exists()]
    if not in_the_way:
        return
    try:
        read_description(directory)
    except InputError:
        raise InputError(
            f"{directory} holds another {in_the_way[0]}. Save the matrix elsewhere."
        ) from None


def _write_rows(folds: Sequence[Fold], path: Path) -> None:
    """Write one fold at a time. Their columns differ where a learner failed on some."""
    first_rows = [_table(fold, slice(1)) for fold in folds]
    schema = pa.unify_schemas([table.schema for table in first_rows])
    with pq.ParquetWriter(path, schema) as writer:
        for fold in folds:
            table = _stacked([schema.empty_table(), _table(fold, slice(None))])
            writer.write_table(table, row_group_size=len(table))


def _table(fold: Fold, rows: slice) -> pa.Table:
    """Return `rows` of the training side, and below them `rows` of the test side."""
    scenario = fold.scenario
    train = _columns(scenario, scenario.train, "train")
    test = _columns(scenario, scenario.test, "test")
    if fold.refit:
        test |= _by_class("refit", fold.refit.predictions)
    return _stacked([_to_arrow(train, rows), _to_arrow(test, rows)])


def _columns(scenario: Scenario, side: Rows, split: str) -> Columns:
    constants = {"repeat": scenario.repeat, "fold": scenario.fold, "split": split}
    columns = {column: np.full(len(side.X), value) for column, value in constants.items()}
    arrays = side.arrays()
    if scenario.has_predictions:  # any loss can make the costs from them
        del arrays["costs"]
    columns |= {column: arrays[field] for field, column in _ONE_COLUMN.items() if field in arrays}
    for field, prefix in _PREFIXES.items():
        if field in arrays:
            names = scenario.feature_names if field == "X" else scenario.algorithms
            for name, values in zip(names, arrays[field].swapaxes(0, 1), strict=True):
                columns |= _by_class(prefix + name, values)
    return columns


def _by_class(column: str, values: Any) -> Columns:
    """Return one column, or for probabilities a column for each class."""
    if values.ndim == 1:
        return {column: values}
    return {f"class{number}_{column}": of_class for number, of_class in enumerate(values.T)}


def _to_arrow(columns: Columns, rows: slice) -> pa.Table:
    # `from_pandas` writes NaN as null, which other programs read as a gap.
    arrays = {name: pa.array(values[rows], from_pandas=True) for name, values in columns.items()}
    return pa.table(arrays)


def _stacked(tables: list[pa.Table]) -> pa.Table:
    """Put tables below one another. A column that one of them lacks is null there."""
    return pa.concat_tables(tables, promote_options="default")


def _write_labels(folds: Sequence[Fold], path: Path) -> None:
    rows = []
    for fold in folds:
        scenario = fold.scenario
        for feature, labels in scenario.categories.items():
            place = {"repeat": scenario.repeat, "fold": scenario.fold, "feature": feature}
            rows += [place | {"code": code, "label": label} for code, label in enumerate(labels)]
    pq.write_table(pa.Table.from_pylist(rows, _LABEL_SCHEMA), path)


def _entry(fold: Fold) -> FoldEntry:
    return FoldEntry(
        repeat=fold.scenario.repeat,
        fold=fold.scenario.fold,
        algorithms=fold.scenario.algorithms,
        learners=fold.learners,
        categorical=tuple(fold.scenario.categories),
        refit=(fold.refit.learner, fold.refit.record) if fold.refit else None,
        encode_seconds=fold.encode_seconds,
    )


def _read_labels(path: Path) -> Labels:
    labels: Labels = {}
    for row in pq.ParquetFile(path).read().to_pylist():
        labels.setdefault((row["repeat"], row["fold"], row["feature"]), []).append(row["label"])
    return labels


def _fold(about: MatrixJson, entry: FoldEntry, table: pa.Table, labels: Labels) -> Fold:
    columns = {name: table[name].to_numpy() for name in table.column_names}
    arrays = _arrays(about, entry, columns)
    rows = Rows(**arrays) if about.measure else Rows.from_predictions(**arrays)
    train = np.flatnonzero(columns["split"] == "train")
    test = np.flatnonzero(columns["split"] == "test")
    scenario = Scenario(
        repeat=entry.repeat,
        fold=entry.fold,
        algorithms=entry.algorithms,
        feature_names=about.features,
        train=rows.take(train),
        test=rows.take(test),
        categories={
            name: labels.get((entry.repeat, entry.fold, name), []) for name in entry.categorical
        },
        measure=about.measure or usual_loss(arrays["predictions"]).measure,
        cutoff=about.cutoff,
        classes=about.classes,
        penalty=about.penalty,
    )
    refit = None
    if entry.refit:
        learner, record = entry.refit
        predictions = _joined_classes("refit", columns, len(about.classes))
        refit = Refit(learner, record, predictions[test])
    return Fold(scenario, entry.learners, refit, entry.encode_seconds)


def _arrays(about: MatrixJson, entry: FoldEntry, columns: Columns) -> dict[str, Any]:
    """Return those fields of `Rows` that the columns hold."""
    arrays = {field: columns[column] for field, column in _ONE_COLUMN.items() if column in columns}
    for field, prefix in _PREFIXES.items():
        names = about.features if field == "X" else entry.algorithms
        parts = [_joined_classes(prefix + name, columns, len(about.classes)) for name in names]
        if parts[0] is not None:
            arrays[field] = np.stack(parts, axis=1)
    return arrays


def _joined_classes(column: str, columns: Columns, n_classes: int) -> Any:
    """Undo `_by_class`. Return None if there is no such column."""
    if f"class0_{column}" not in columns:
        return columns.get(column)
    return np.column_stack([columns[f"class{number}_{column}"] for number in range(n_classes)])
