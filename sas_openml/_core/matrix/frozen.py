"""A matrix's folder. `docs/reference.md` describes the files."""

from collections.abc import Iterator, Sequence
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

ROWS, _LABELS = "rows.parquet", "labels.parquet"
_ONE_COLUMN = {
    "row_ids": "row_id",
    "target": "target",
    "groups": "group",
    "times": "time",
    "feature_seconds": "overhead",
    "presolved": "presolved",
    "segments": "segment",
}
_PREFIXES = {
    "X": "feature_",
    "predictions": "prediction_",
    "costs": "cost_",
    "prices": "price_",
    "observed": "observed_",
}
_LABEL_SCHEMA = pa.schema(
    dict(repeat=pa.int64(), fold=pa.int64(), feature=pa.utf8(), code=pa.int64(), label=pa.utf8())  # noqa: C408
)


def freeze(
    directory: Path, name: str, origin: Origin, folds: Sequence[Fold], provenance: Provenance
) -> None:
    for file in (file for file in (FILE, ROWS, _LABELS) if (directory / file).exists()):
        try:
            read_description(directory)
        except InputError:
            raise InputError(
                f"{directory} holds another {file}. Save the matrix elsewhere."
            ) from None
    first = folds[0].scenario
    with (
        replacing(directory / FILE) as description,
        replacing(directory / ROWS) as rows,
        replacing(directory / _LABELS) as labels,
    ):
        _write_rows(folds, rows)
        pq.write_table(pa.Table.from_pylist(list(_labels(folds)), _LABEL_SCHEMA), labels)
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
            folds=list(map(_entry, folds)),
            files={ROWS: sha256(rows), _LABELS: sha256(labels)},
        )
        description.write_text(about.text(), encoding="utf-8")


def thaw(directory: Path) -> tuple[MatrixJson, tuple[Fold, ...]]:
    about = read_description(directory)
    for file in (ROWS, _LABELS):
        if not (directory / file).is_file() or sha256(directory / file) != about.files.get(file):
            raise damaged(directory / file)
    try:
        labels: dict[tuple[int, int, str], list[str]] = {}
        for row in pq.ParquetFile(directory / _LABELS).read().to_pylist():
            labels.setdefault((row["repeat"], row["fold"], row["feature"]), []).append(row["label"])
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


def _write_rows(folds: Sequence[Fold], path: Path) -> None:
    """One fold is in memory at a time, and is one row group."""
    schema = pa.unify_schemas([_table(fold, slice(1)).schema for fold in folds])
    with pq.ParquetWriter(path, schema) as writer:
        for fold in folds:
            table = _table(fold, slice(None))
            table = pa.concat_tables([schema.empty_table(), table], promote_options="default")
            writer.write_table(table, row_group_size=len(table))


def _table(fold: Fold, rows: slice) -> pa.Table:
    scenario, sides = fold.scenario, []
    for split, side in (("train", scenario.train), ("test", scenario.test)):
        constants = {"repeat": scenario.repeat, "fold": scenario.fold, "split": split}
        columns = {name: np.full(len(side.X), value) for name, value in constants.items()}
        columns |= {column: getattr(side, name) for name, column in _ONE_COLUMN.items()}
        for name, prefix in _PREFIXES.items():
            array = getattr(side, name)
            if array is not None and not (name == "costs" and scenario.has_predictions):
                names = scenario.feature_names if name == "X" else scenario.algorithms
                for algorithm, values in zip(names, array.swapaxes(0, 1), strict=True):
                    columns |= _flat(prefix + algorithm, values)
        if fold.refit and split == "test":
            columns |= _flat("refit", fold.refit.predictions)
        present = {name: column for name, column in columns.items() if column is not None}
        sides.append(pa.table({n: pa.array(c[rows], from_pandas=True) for n, c in present.items()}))
    return pa.concat_tables(sides, promote_options="default")


def _flat(column: str, values: Any) -> dict[str, Any]:
    """Probabilities get a column for each class."""
    if values.ndim == 1:
        return {column: values}
    return {f"class{number}_{column}": one for number, one in enumerate(values.T)}


def _labels(folds: Sequence[Fold]) -> Iterator[dict[str, Any]]:
    for scenario in (fold.scenario for fold in folds):
        for feature, labels in scenario.categories.items():
            place = {"repeat": scenario.repeat, "fold": scenario.fold, "feature": feature}
            yield from (place | {"code": code, "label": label} for code, label in enumerate(labels))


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


def _fold(
    about: MatrixJson, entry: FoldEntry, table: pa.Table, labels: dict[Any, list[str]]
) -> Fold:
    columns = {name: table[name].to_numpy() for name in table.column_names}
    arrays: dict[str, Any] = {
        k: columns[column] for k, column in _ONE_COLUMN.items() if column in columns
    }

    def whole(column: str) -> Any:
        if f"class0_{column}" not in columns:
            return columns.get(column)
        return np.column_stack([columns[f"class{n}_{column}"] for n in range(len(about.classes))])

    for name, prefix in _PREFIXES.items():
        parts = [
            whole(prefix + one) for one in (about.features if name == "X" else entry.algorithms)
        ]
        if parts[0] is not None:
            arrays[name] = np.stack(parts, axis=1)
    rows = Rows(**arrays) if about.measure else Rows.from_predictions(**arrays)
    train, test = (np.flatnonzero(columns["split"] == split) for split in ("train", "test"))
    scenario = Scenario(
        entry.repeat,
        entry.fold,
        entry.algorithms,
        about.features,
        rows.take(train),
        rows.take(test),
        {name: labels.get((entry.repeat, entry.fold, name), []) for name in entry.categorical},
        about.measure or usual_loss(arrays["predictions"]).measure,
        about.cutoff,
        about.classes,
        about.penalty,
    )
    refit = Refit(*entry.refit, whole("refit")[test]) if entry.refit else None
    return Fold(scenario, entry.learners, refit, entry.encode_seconds)
