"""Answer a file of any length, some rows at a time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, pairwise
from pathlib import Path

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
from sas_openml._sources.tables.files import PARQUET, blaming, read_chunks
from sas_openml._sources.tables.formats.grid import RawTable
from sas_openml._sources.tables.ids import words_of
from sas_openml._sources.tables.packaged import locate
from sas_openml._sources.tables.totals import Totals

_BATCH_ROWS = 8192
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
    types = featurizer.types
    drift = Drift(featurizer, source.missing)

    def tables() -> Iterator[pd.DataFrame]:
        for typed, carried in read_new_rows(source, types, keep, drift.remarks):
            matrix = drift.encode(typed)
            for rows in np.split(np.arange(len(matrix)), range(0, len(matrix), _BATCH_ROWS)[1:]):
                table = answers(matrix[rows])
                names = unique_names([*table, *carried])[table.shape[1] :]
                ids = carried.iloc[rows].set_axis(names, axis="columns").set_axis(table.index)
                yield pd.concat([ids, table], axis="columns")
        if not drift.n_rows:
            yield answers(np.empty((0, len(featurizer.names))))
        if allow_odd:
            return
        if question := drift.question():
            raise InputError(f"{source.path}: {question}")
        if faults := drift.faults():
            fix = "If that is meant, pass --allow-odd-columns."
            raise InputError(f"{source.path}: {' '.join(faults)} {fix}")

    with replacing(to) as scratch:
        _write(tables(), scratch, to.suffix.lower())
    return drift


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
            # The file's own cells decide. Its form does so only if training's mark agrees.
            expected = chunk.mark if chunk.mark in trained_marks else None
            mark = mark or decimal_mark(frame.iloc[:, types.positions(frame)], expected)
            is_sheet = not chunk.has_types and (frame.dtypes == "object").all()
            kept = tuple(
                replace(
                    column.with_gaps(source.missing),
                    mark=mark,
                    order=source.date_order or column.order,
                    has_shares=column.has_shares and is_sheet,
                )
                for column in types.kept
            )
            reading = replace(types, kept=kept)
            if is_last:
                frame = totals.without_last(frame, reading, first_row)
            features = reading.apply(frame, first_row)
            totals.add(features, reading)
            yield features, frame.iloc[:, _carried(frame, types, keep)].apply(_of_one_type)
            first_row += len(frame)
    if notes is not None:
        notes += totals.notes


def _marking_the_last(chunks: Iterable[RawTable]) -> Iterator[tuple[RawTable, bool]]:
    for chunk, following in pairwise(chain(chunks, [None])):
        assert chunk is not None
        yield chunk, following is None


def _carried(frame: pd.DataFrame, types: ColumnTypes, keep: Sequence[str]) -> list[int]:
    """Training may have had no id, where the new rows have one."""
    known, features = set(map(loosely, types.ids)), types.positions(frame)
    ids = [at for at, name in enumerate(frame) if loosely(name) in known or "id" in words_of(name)]
    wanted = (find_column(list(frame), name, "kept") for name in keep)
    return list(dict.fromkeys([*(at for at in ids if at not in features), *wanted]))


def _of_one_type(column: pd.Series) -> pd.Series:
    is_mixed = column.dtype in ("object", "category")
    return (
        column.astype(object).map(spell, na_action="ignore").astype("str") if is_mixed else column
    )


def _write(tables: Iterator[pd.DataFrame], path: Path, suffix: str) -> None:
    if suffix in PARQUET:
        parts = (pyarrow.Table.from_pandas(table, preserve_index=False) for table in tables)
        with pyarrow.parquet.ParquetWriter(path, (first := next(parts)).schema) as writer:
            for part in chain([first], parts):
                writer.write_table(part.cast(first.schema))
        return
    with path.open("w", encoding="utf-8", newline="") as file:
        for at, table in enumerate(map(spreadsheet_safe, tables)):
            table.to_csv(file, sep=_SEPARATORS[suffix], index=False, header=not at)
