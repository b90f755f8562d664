"""Parquet, whose size in memory is worked out before it is read."""

from collections.abc import Iterator
from typing import IO, Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.parquet import ParquetFile

from sas_openml._sources.tables.formats.grid import RawTable
from sas_openml._sources.tables.limits import CELL_BYTES, CHUNK_CELLS, Allowance, check_size

_FEW_ROWS = 64  # bounds the memory that measuring a column of long texts takes


def read_parquet(file: IO[bytes], allowance: Allowance, *, whole: bool) -> Iterator[RawTable]:
    """Yield the `whole` table at once, or else some rows at a time."""
    stored = ParquetFile(file, pre_buffer=whole, buffer_size=2**16)
    width = stored.metadata.num_columns
    check_size(stored.metadata.num_rows, width)
    n_bytes = 0
    for size in _sizes(file, stored):
        n_bytes += size
        allowance.check(n_bytes)
    if whole:
        yield RawTable(stored.read().to_pandas())
        return
    for batch in stored.iter_batches(CHUNK_CELLS // width):
        yield RawTable(batch.to_pandas(types_mapper=_exact_integers))


def _exact_integers(kind: Any) -> Any:
    """Return a dtype for whole numbers that allows gaps. A float would round a long id."""
    if not pa.types.is_integer(kind):
        return None
    return pd.UInt64Dtype() if kind == pa.uint64() else pd.Int64Dtype()


def _sizes(file: IO[bytes], stored: Any) -> Iterator[int]:
    """Yield the bytes that the table will take, in parts, and first those that cost no reading."""
    texts = []
    for group in range(stored.num_row_groups):
        about = stored.metadata.row_group(group)
        for at in range(about.num_columns):
            column = about.column(at)
            width = max(CELL_BYTES, stored.schema.column(at).length)
            yield max(column.total_uncompressed_size, column.num_values * width)
            if column.physical_type == "BYTE_ARRAY":
                texts.append((group, at, column))

    # Two encodings store a repeated text once, so only reading shows its whole length.
    coded = ParquetFile(file, metadata=stored.metadata, read_dictionary={at for _, at, _ in texts})
    for group, at, column in texts:
        if "DELTA_BYTE_ARRAY" in column.encodings:
            batches = stored.iter_batches(_FEW_ROWS, [group], [column.path_in_schema])
            yield from (batch.nbytes for batch in batches)
        elif column.has_dictionary_page:
            (cells,) = coded.reader.read_row_group(group, [at], use_threads=False).columns
            yield from map(_text_bytes, cells.chunks)


def _text_bytes(cells: Any) -> int:
    """Add up the lengths of texts that are held as codes, also within lists and records."""
    if isinstance(cells, pa.DictionaryArray):
        lengths = pc.binary_length(cells.dictionary).take(cells.indices)
        return int(pc.sum(lengths).as_py() or 0)
    if isinstance(cells, pa.StructArray):
        return sum(map(_text_bytes, cells.flatten()))
    return _text_bytes(cells.values) if pa.types.is_nested(cells.type) else int(cells.nbytes)
