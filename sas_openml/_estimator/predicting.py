"""Answer a file of any length, some rows at a time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.parquet

from sas_openml._config.table_source import TableSource
from sas_openml._core.arrays import Floats
from sas_openml._core.errors import InputError
from sas_openml._core.files import replacing
from sas_openml._core.text import spreadsheet_safe
from sas_openml._sources.names import find_column, loosely
from sas_openml._sources.tables.cells import decimal_mark, spell
from sas_openml._sources.tables.columns import ColumnTypes, unique_names
from sas_openml._sources.tables.featurizer import Drift, Featurizer
from sas_openml._sources.tables.formats.grid import RawTable
from sas_openml._sources.tables.ids import words_of
from sas_openml._sources.tables.opening import PARQUET, blaming, read_chunks
from sas_openml._sources.tables.packaged import locate
from sas_openml._sources.tables.totals import Totals

_BATCH_ROWS = 8192
"""A model answers this many rows at once, which bounds the memory that its learners take."""
_SEPARATORS = {".csv": ",", ".txt": ",", "": ",", ".tsv": "\t", ".tab": "\t"}


def write_predictions(
    featurizer: Featurizer,
    answers: Callable[[Floats], pd.DataFrame],
    source: TableSource,
    to: Path,
    *,
    keep: Sequence[str] = (),
    allow_odd: bool = False,
) -> Drift:
    """Write a row for each of the source's, with its ids, and return how those rows differed."""
    if to.suffix.lower() not in (*_SEPARATORS, *PARQUET):
        raise InputError(f"{to} cannot be written. End its name in .csv, .tsv or .parquet.")
    drift = Drift(featurizer, source.missing)
    chunks = read_new_rows(source, featurizer.types, keep, drift.remarks)
    with replacing(to) as scratch:
        tables = _answered(chunks, drift, answers, len(featurizer.names))
        if to.suffix.lower() in PARQUET:
            _write_parquet(tables, scratch)
        else:
            _write_text(tables, scratch, _SEPARATORS[to.suffix.lower()])
        if not allow_odd:  # only all rows together can show this, and then no file is left
            _refuse_odd_columns(drift, source)
    return drift


def _answered(
    chunks: Iterable[tuple[pd.DataFrame, pd.DataFrame]],
    drift: Drift,
    answers: Callable[[Floats], pd.DataFrame],
    n_features: int,
) -> Iterator[pd.DataFrame]:
    """Yield the carried columns and the answers side by side, a batch at a time."""
    for features, carried in chunks:
        X = drift.encode(features)
        for start in range(0, max(len(X), 1), _BATCH_ROWS):
            batch = slice(start, start + _BATCH_ROWS)
            table = answers(X[batch])
            # A carried column that is called "prediction" too gives way.
            names = unique_names([*table, *carried])[table.shape[1] :]
            ids = carried.iloc[batch].set_axis(names, axis="columns").set_axis(table.index)
            yield pd.concat([ids, table], axis="columns")
    if not drift.n_rows:  # a file without rows still gets a header
        yield answers(np.empty((0, n_features)))


def _refuse_odd_columns(drift: Drift, source: TableSource) -> None:
    question = drift.question()
    if question:
        raise InputError(f"{source.path}: {question}")
    faults = drift.faults()
    if faults:
        fix = "If that is meant, pass --allow-odd-columns."
        raise InputError(f"{source.path}: {' '.join(faults)} {fix}")


def read_new_rows(
    source: TableSource,
    types: ColumnTypes,
    keep: Sequence[str] = (),
    notes: list[str] | None = None,
) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
    """Yield the features of every row in order, and the columns that are carried along.

    Rows at the end that sum up the others are left out, and `notes` says so.
    """
    assert source.path is not None
    path = locate(source.path)
    types = replace(types, is_named=True)
    names = [column.name for column in types.kept]
    trained_marks = {column.mark for column in types.kept}
    mark = source.decimal
    totals = Totals()
    first_row = 1
    with blaming(source.path):
        chunks = read_chunks(path, names, source.sheet, source.encoding, source.quotes)
        for chunk, is_last in _marking_the_last(chunks):
            frame = chunk.columns([*names, *types.ids, *keep]).rename(columns=str)
            if not mark:
                # The file's own cells decide. Its form does so only if training's mark agrees.
                expected = chunk.mark if chunk.mark in trained_marks else None
                mark = decimal_mark(frame.iloc[:, types.positions(frame)], expected)
            is_sheet = not chunk.has_types and (frame.dtypes == "object").all()
            reading = _as_in_this_file(types, source, mark, is_sheet)
            if is_last:
                frame = totals.without_last(frame, reading, first_row)
            features = reading.apply(frame, first_row)
            totals.add(features, reading)
            carried = frame.iloc[:, _carried(frame, types, keep)]
            yield features, carried.apply(_of_one_type)
            first_row += len(frame)
    if notes is not None:
        notes += totals.notes


def _as_in_this_file(
    types: ColumnTypes, source: TableSource, mark: Any, is_sheet: bool
) -> ColumnTypes:
    """Return training's types with the new file's codes for gaps, decimal mark and date order."""
    columns = []
    for column in types.kept:
        own = replace(
            column.with_gaps(source.missing),
            mark=mark,
            order=source.date_order or column.order,
            has_shares=column.has_shares and is_sheet,
        )
        columns.append(own)
    return replace(types, kept=tuple(columns))


def _marking_the_last(chunks: Iterable[RawTable]) -> Iterator[tuple[RawTable, bool]]:
    for chunk, following in pairwise(chain(chunks, [None])):
        assert chunk is not None
        yield chunk, following is None


def _carried(frame: pd.DataFrame, types: ColumnTypes, keep: Sequence[str]) -> list[int]:
    """Return the positions of the columns that go into the output: any ids, and those to keep."""
    trained_ids = {loosely(name) for name in types.ids}
    features = types.positions(frame)
    ids = []
    for position, name in enumerate(frame):
        # Training may have had no id, where the new rows have one.
        is_id = loosely(name) in trained_ids or "id" in words_of(name)
        if is_id and position not in features:
            ids.append(position)
    wanted = [find_column(list(frame), name, "kept") for name in keep]
    return list(dict.fromkeys(ids + wanted))


def _of_one_type(column: pd.Series) -> pd.Series:
    """Spell a column of mixed cells as text, since Parquet needs one type in all chunks."""
    if column.dtype not in ("object", "category"):
        return column
    return column.astype(object).map(spell, na_action="ignore").astype("str")


def _write_parquet(tables: Iterator[pd.DataFrame], path: Path) -> None:
    parts = (pyarrow.Table.from_pandas(table, preserve_index=False) for table in tables)
    first = next(parts)
    with pyarrow.parquet.ParquetWriter(path, first.schema) as writer:
        writer.write_table(first)
        for part in parts:
            writer.write_table(part.cast(first.schema))


def _write_text(tables: Iterator[pd.DataFrame], path: Path, separator: str) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        for number, table in enumerate(tables):
            spreadsheet_safe(table).to_csv(file, sep=separator, index=False, header=number == 0)
