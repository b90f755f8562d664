"""Read a file of new rows as the table that a model was fitted on was read."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from sas_openml._config.table_source import TableSource
from sas_openml._sources.names import find_column, loosely
from sas_openml._sources.tables.columns import ColumnTypes, unique_names
from sas_openml._sources.tables.files import blaming, read_chunks
from sas_openml._sources.tables.packaged import locate
from sas_openml._sources.tables.roles import with_index_columns


def read_new_rows(source: TableSource, types: ColumnTypes) -> Iterator[pd.DataFrame]:
    """Yield the features of every row in order, some at a time. No row depends on another.

    The source's `decimal` and `date_order` replace the learnt ones, and its `missing` adds to them.
    """
    assert source.path is not None
    kept = tuple(
        replace(
            column,
            mark=source.decimal or column.mark,
            order=source.date_order or column.order,
            missing=(*column.missing, *source.missing),
        )
        for column in types.kept
    )
    types, names = replace(types, kept=kept, is_named=True), [column.name for column in kept]
    path, first_row = locate(source.path), 1
    with blaming(source.path):
        for chunk in read_chunks(path, names, source.sheet, source.encoding):
            frame = with_index_columns(chunk.frame, list(map(loosely, names)))
            found = unique_names(frame.columns)
            for name in sorted(set(names) - set(found)):
                found[find_column(found, name, "feature")] = name
            yield types.apply(frame.set_axis(found, axis="columns"), first_row)
            first_row += len(frame)
