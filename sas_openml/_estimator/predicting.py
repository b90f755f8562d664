"""Answer a file of any length, some rows at a time."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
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
from sas_openml._sources.tables.ids import words_of
from sas_openml._sources.tables.packaged import locate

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
    drift = Drift(featurizer)

    def tables() -> Iterator[pd.DataFrame]:
        for typed, carried in read_new_rows(source, featurizer.types, keep):
            matrix = drift.encode(typed)
            for rows in np.split(np.arange(len(matrix)), range(0, len(matrix), _BATCH_ROWS)[1:]):
                table = answers(matrix[rows])
                names = unique_names([*table, *carried])[table.shape[1] :]
                ids = carried.iloc[rows].set_axis(names, axis="columns").set_axis(table.index)
                yield pd.concat([ids, table], axis="columns")
        if not drift.n_rows:
            yield answers(np.empty((0, len(featurizer.names))))
        if not allow_odd and (faults := drift.faults()):
            fix = "If that is meant, pass --allow-odd-columns."
            raise InputError(f"{source.path}: {' '.join(faults)} {fix}")

    with replacing(to) as scratch:
        _write(tables(), scratch, to.suffix.lower())
    return drift


def read_new_rows(
    source: TableSource, types: ColumnTypes, keep: Sequence[str] = ()
) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
    """Yield the features of every row in order, and the columns that are carried along."""
    assert source.path is not None
    path, first_row, names = locate(source.path), 1, [column.name for column in types.kept]
    marks, mark = {column.mark for column in types.kept}, source.decimal
    with blaming(source.path):
        for chunk in read_chunks(path, names, source.sheet, source.encoding):
            frame = chunk.columns([*names, *types.ids, *keep]).rename(columns=str)
            named = replace(types, is_named=True)
            # The file's own cells decide. Its form does so only if training's mark agrees.
            expected = chunk.mark if chunk.mark in marks else None
            mark = mark or decimal_mark(frame.iloc[:, named.positions(frame)], expected)
            is_sheet = (frame.dtypes == "object").all()
            kept = tuple(
                replace(
                    column.with_gaps(source.missing),
                    mark=mark,
                    order=source.date_order or column.order,
                    has_shares=column.has_shares and is_sheet,
                )
                for column in types.kept
            )
            carried = frame.iloc[:, _carried(frame, named, keep)].apply(_of_one_type)
            yield replace(named, kept=kept).apply(frame, first_row), carried
            first_row += len(frame)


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
