"""Find the table in the rows of a text file or a sheet: below any title, without empty rows."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

import pandas as pd

from sas_openml._core.errors import InputError
from sas_openml._sources.names import loosely
from sas_openml._sources.tables.limits import check_size

HEAD = 100
"""The header is looked for in this many rows."""
_CHUNK_CELLS = 500_000
_TOTALS = {"total", "totals", "grand total", "sum", "summe", "gesamt", "average", "mean"}

Row = Sequence[Any]


@dataclass(frozen=True)
class RawTable:
    """A file's cells under their column names, not yet typed."""

    frame: pd.DataFrame
    notes: tuple[str, ...] = ()
    expect_point: bool = True
    """False where the file's form suggests decimal commas, so that 1.234 may be 1234."""


def filled(row: Row) -> int:
    return sum(map(_is_filled, row))


def _is_filled(cell: object) -> bool:
    return cell is not None and not (isinstance(cell, str) and not cell.strip())


def has_cell(row: Row, wanted: Sequence[str]) -> bool:
    return not set(map(loosely, wanted)).isdisjoint(map(loosely, row))


def from_rows(rows: Iterable[tuple[int, Row]], keys: Sequence[str], dtype: Any) -> RawTable:
    """Build a table from numbered lines. The header is the row that names `keys`."""
    lines = (line for line in rows if any(map(_is_filled, line[1])))
    head = list(islice(lines, HEAD))
    if not head:
        raise InputError("it is empty.")
    start = _find_header([row for _, row in head], keys)
    header = [str(cell).strip() if _is_filled(cell) else "" for cell in head[start][1]]
    check_size(columns=len(header))
    frame = in_chunks(_same_width(chain(head[start + 1 :], lines), header), len(header), dtype)
    notes = []
    if start:
        notes.append(f"The header is on line {head[start][0]}; the text above it was skipped.")

    for position in [position for position, name in enumerate(header) if not name]:
        if not any(map(_is_filled, frame[position])):
            del frame[position]
        elif position == 0 and _counts_rows(frame[position]):
            del frame[position]
            notes.append("The first column was dropped: it has no name and numbers the rows.")
    frame.columns = [header[position] or f"column {position + 1}" for position in frame]
    if label := _total_label(frame):
        frame = frame.iloc[:-1]
        notes.append(f"The last row was left out, because it is labelled {label!r}.")
    return RawTable(frame, tuple(notes))


def in_chunks(rows: Iterator[Row], width: int, dtype: Any) -> pd.DataFrame:
    """Collect rows without holding every cell as a Python object at once."""
    chunks, n_rows = [], 0
    while chunk := list(islice(rows, _CHUNK_CELLS // width)):
        n_rows += len(chunk)
        check_size(n_rows, width)
        frame = pd.DataFrame(chunk, dtype=object)
        chunks.append(frame.astype(dtype))
    if not chunks:
        raise InputError("it has a header but no data rows.")
    return pd.concat(chunks, ignore_index=True)


def _find_header(head: list[Row], keys: Sequence[str]) -> int:
    """A title or a cell of data may name the key column too, but in a row with fewer words."""
    sizes = list(map(filled, head))
    first_full = next(position for position, size in enumerate(sizes) if size >= 0.8 * max(sizes))
    naming = [position for position, row in enumerate(head) if has_cell(row, keys)]
    return max(
        [*naming, first_full],
        key=lambda at: (sum(map(_is_word, head[at])), at in naming, sizes[at]),
    )


def _is_word(cell: object) -> bool:
    return isinstance(cell, str) and any(map(str.isalpha, cell))


def _same_width(lines: Iterable[tuple[int, Row]], header: list[str]) -> Iterator[Row]:
    width = len(header)
    named = max(position for position, name in enumerate(header) if name) + 1
    for number, row in lines:
        if len(row) != width:
            if len(row) < named or filled(row[width:]):
                raise InputError(
                    f"line {number} has {len(row)} cells, where the header has {named}. Remove "
                    "the line if it is no data row, and quote any cell that holds the separator."
                )
            row = [*row, *[""] * width][:width]
        yield row


def _counts_rows(column: pd.Series) -> bool:
    """Recognise the row labels that pandas and R write."""
    text = column.astype("str")
    return bool(text.str.fullmatch(r"\d+").all() and text.is_unique)


def _total_label(frame: pd.DataFrame) -> str | None:
    """Return the first cell of the last row, if it marks that row alone as a total."""
    column = next((column for _, column in frame.items() if _is_filled(column.iloc[-1])), None)
    if column is None or loosely(last := column.iloc[-1]).rstrip(":") not in _TOTALS:
        return None
    return str(last) if (column == last).sum() == 1 else None
