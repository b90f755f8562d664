"""Find the table in the rows of a text file or a sheet: below any title, without empty rows."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice, takewhile
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sas_openml._core.errors import InputError
from sas_openml._sources.names import loosely
from sas_openml._sources.tables.cells import GAP_WORDS, Mark
from sas_openml._sources.tables.limits import CHUNK_CELLS, check_size

HEAD = 100
"""The header is looked for in this many rows."""
_TOTALS = {"total", "totals", "grand total", "sum", "summe", "gesamt", "average", "mean"}
_IN_WORDS = {2: "two", 3: "three", 4: "four", 5: "five"}
_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)(e[-+]?\d+)?", re.I)

Row = Sequence[Any]
Line = tuple[int, Row]
"""A row with its number in the file."""


@dataclass(frozen=True)
class RawTable:
    """A file's cells under their column names, not yet typed."""

    frame: pd.DataFrame
    notes: tuple[str, ...] = ()
    mark: Mark = "."
    """The decimal mark that the file's form suggests: with semicolons, 1.234 may be 1234."""
    unnamed: tuple[str, ...] = ()
    """What the columns that had no name are now called."""
    has_types: bool = True
    """Whether the format tells a gap from any text."""
    has_weights: bool = False
    """Whether the file gives some rows more weight than others."""

    def columns(self, wanted: Sequence[str]) -> pd.DataFrame:
        """Return the frame without its index, of which only the `wanted` levels become columns."""
        frame = self.frame
        absent = set(map(loosely, wanted)) - set(map(loosely, frame.columns))
        levels = [
            name for name in frame.index.names if name is not None and loosely(name) in absent
        ]
        return frame.reset_index(levels).reset_index(drop=True)


@dataclass(frozen=True)
class Header:
    """The row of a file that names its columns."""

    names: list[str]
    """A name for each cell of a row, which may be empty."""
    line: Line
    notes: tuple[str, ...]

    def over(self, cells: pd.DataFrame, mark: Mark = ".") -> RawTable:
        """Return rows under these names. A column without one is called by its position."""
        names = [name or f"column {at}" for at, name in enumerate(self.names, 1)]
        unnamed = tuple(name for name, given in zip(names, self.names, strict=True) if not given)
        frame = cells.set_axis(names, axis="columns")
        return RawTable(frame, self.notes, mark, unnamed, has_types=False)

    def chunks(self, lines: Iterable[Line], dtype: Any) -> Iterator[pd.DataFrame]:
        """Yield the rows below the header, some at a time."""
        return in_chunks(self._same_width(lines), len(self.names), dtype)

    def _same_width(self, lines: Iterable[Line]) -> Iterator[Row]:
        """Pad or cut the empty cells that end a row. Refuse a row that lacks or adds any other."""
        width = len(self.names)
        n_named = span(self.names)
        for number, row in lines:
            if len(row) == width:
                yield row
                continue
            n_used = span(row)
            if not n_used:
                continue
            if len(row) < n_named or n_used > width:
                raise InputError(
                    f"line {number} has {len(row)} cells, where the header has {n_named}. Remove "
                    "the line if it is no data row, and quote a cell that holds the separator."
                )
            yield [*row, *[""] * width][:width]


def find_header(lines: Iterable[Line], keys: Sequence[str]) -> Header:
    """Return the row that names one of `keys`, or else the first full one.

    Refuse a table that has no header, a header of several lines, or a line of units below it.
    """
    filled = ((number, row) for number, row in lines if span(row))
    head = list(islice(filled, HEAD))
    if not head:
        raise InputError("it is empty.")
    numbers = [number for number, _ in head]
    _, first_row = head[0]
    check_size(columns=span(first_row))
    rows = [list(map(_text, row)) for _, row in head]

    start = _header_row(rows, keys)
    number = numbers[start]
    names = rows[start]
    below = rows[start + 1 :]
    notes = [f"The header is on line {number}; the text above it was skipped."] if start else []
    if _lacks_name_for_row_labels(names, below):
        names = ["", *names]
        notes.append("The header is one name short, so the first column was taken for row labels.")

    has_two_keys = sum(has_cell(names, [key]) for key in keys[:2]) == 2
    if not has_two_keys and _is_data(names, below, keys):
        raise InputError(
            f"it seems to have no header: line {number} looks like the rows below it. "
            "Put a line of column names on top, with a letter in the target's name."
        )
    n_lines = _header_lines(rows, start)
    if n_lines > 1:
        raise InputError(
            f"its header has {_IN_WORDS[n_lines]} lines. Join them into one line that gives each "
            "column a name of its own, and delete the others."
        )
    if len(below) > 2 and _are_units(*below):
        raise InputError(f"line {numbers[start + 1]} seems to hold units, not data. Remove it.")
    if all(map(_NUMBER.fullmatch, keys)):
        notes.append(f"The numbers on line {number} were taken for the columns' names.")
    return Header(names, head[start], tuple(notes))


def _lacks_name_for_row_labels(names: list[str], below: list[list[str]]) -> bool:
    """Say whether each row starts with a label of its own that has no name, as R writes tables."""
    are_longer = all(len(row) == len(names) + 1 for row in below)
    if not are_longer or not any(row[-1] for row in below):
        return False
    labels = {row[0] for row in below if row[0].isdigit() or not _NUMBER.fullmatch(row[0])}
    return len(labels) == len(below) > 2


class _Claim(NamedTuple):
    """How much a row looks like the header. Of two, the greater is the better."""

    n_names: int
    has_key: bool
    is_all_words: bool


def _header_row(rows: list[list[str]], keys: Sequence[str]) -> int:
    """Return the header's position. A title or a cell may name a key too, but among fewer names."""
    sizes = [sum(map(bool, row)) for row in rows]
    first_full = next(at for at, size in enumerate(sizes) if size >= 0.8 * max(sizes))
    # Numbers can be names, but only on top: further down, any row may hold a 2 or a 2021.
    worded_keys = [key for key in keys if _is_word(key)]
    with_key = [
        at for at, row in enumerate(rows) if has_cell(row, worded_keys if at > first_full else keys)
    ]

    def claim(at: int) -> _Claim:
        n_words = sum(map(_is_word, rows[at]))
        has_numbers_as_names = at <= first_full and at in with_key and n_words < sizes[at]
        if has_numbers_as_names:
            return _Claim(span(rows[at]), has_key=True, is_all_words=False)
        return _Claim(n_words, has_key=at in with_key, is_all_words=n_words == span(rows[at]))

    return max(sorted([*with_key, first_full]), key=claim)


def _header_lines(rows: list[list[str]], start: int) -> int:
    """Count a header's lines. In one of several, a name spans columns, and so repeats or lacks."""
    names = rows[start]
    below = [row for row in rows[start + 1 :] if len(row) == len(names)]
    deepest = max(_IN_WORDS) - 1
    # These rows are too far down to belong to the header.
    data = below[min(deepest, len(below) // 2) :]
    numeric = [
        at
        for at in range(len(names))
        if 2 * sum(bool(_NUMBER.fullmatch(row[at])) for row in data) > len(data)
    ]
    if not any(not names[at] or names.count(names[at]) > 1 for at in numeric):
        return 1

    def names_numbers(row: list[str]) -> bool:
        """Say whether a row has names, and no data, in the numeric columns."""
        # A word such as `timeout` may stand for a number, but then it does so further down too.
        is_data = any(
            _NUMBER.fullmatch(row[at])
            or loosely(row[at]) in GAP_WORDS
            or (row[at] and any(row[at] == other[at] for other in data))
            for at in numeric
        )
        return not is_data and any(_is_word(row[at]) for at in numeric)

    n_below = len(list(takewhile(names_numbers, below[:deepest])))
    if not n_below:
        return 1
    above = reversed(rows[:start])
    n_above = len(list(takewhile(lambda row: span(row) == span(names), above)))
    return min(n_above + 1 + n_below, max(_IN_WORDS))


def _is_data(names: list[str], below: list[list[str]], keys: Sequence[str]) -> bool:
    """Say whether a supposed header holds numbers and, cell by cell, fits the rows below it."""
    numeric_names = []
    n_fitting = 0
    has_recurring_word = False
    whole_rows = [row for row in below if len(row) >= len(names)]
    for name, *cells in zip(names, *whole_rows, strict=False):
        numbers = [_as_float(cell) for cell in cells if _NUMBER.fullmatch(cell)]
        if _NUMBER.fullmatch(name):
            value = _as_float(name)
            numeric_names.append(value)
            # It fits if it lies no further from the column's range than that is wide.
            low = min(numbers, default=np.inf)
            high = max(numbers, default=np.inf)
            n_fitting += 2 * low - high <= value <= 2 * high - low
        elif _is_word(name) and loosely(name) not in GAP_WORDS:
            is_above_numbers = len(numbers) > len(cells) / 2
            if is_above_numbers or (name not in cells and has_cell([name], keys)):
                return False
            has_recurring_word = has_recurring_word or name in cells
    if not numeric_names or n_fitting < len(numeric_names) / 2:
        return False

    # Numbers are names after all if they go up in even steps, or are years.
    steps = set(np.diff(numeric_names).round(9))
    is_series = len(steps) == 1 and (steps == {1} or (len(numeric_names) > 2 and min(steps) > 0))
    are_years = 0 not in steps and all(value in range(1900, 2101) for value in numeric_names)
    return has_recurring_word or not (is_series or are_years)


def _as_float(numeral: str) -> float:
    return float(numeral.replace(",", "."))


def _are_units(first: list[str], *others: list[str]) -> bool:
    """Say whether a row has text above numbers, and no cell like one of those below it."""
    has_text = False
    whole_rows = [row for row in others if len(row) == len(first)]
    for cell, *cells in zip(first, *whole_rows, strict=True):
        if cell and (cell in cells or cell[0].isdigit() or _NUMBER.fullmatch(cell)):
            return False
        is_numeric = bool(cells) and all(map(_NUMBER.fullmatch, cells))
        has_text = has_text or (is_numeric and loosely(cell) not in ("", *GAP_WORDS))
    return has_text


def tidied(table: RawTable) -> RawTable:
    """Leave out empty rows, spare columns and a totals row."""
    frame = _without_spare_columns(table.frame, table.unnamed)
    frame = _without_empty_rows(frame)
    if frame.empty:
        raise InputError("it has a header but no data rows.")

    # The last row's label is its first cell that is filled.
    notes = table.notes
    labels = next(column for _, column in frame.items() if not _is_blank(column.tail(1)).all())
    label = labels.iloc[-1]
    if is_totals_label(label) and (labels == label).sum() == 1:
        frame = frame.iloc[:-1]
        notes += (f"The last row was left out, because it is labelled {label!r}.",)
    return replace(table, frame=frame.reset_index(drop=True), notes=notes)


def _without_spare_columns(frame: pd.DataFrame, unnamed: tuple[str, ...]) -> pd.DataFrame:
    """Leave out the columns that have neither a name nor any text."""
    is_kept = ~frame.columns.isin(unnamed)
    has_cells = frame.loc[:, ~is_kept].notna().any()  # which spares most a look at their text
    for position in np.flatnonzero(~is_kept)[has_cells]:
        is_kept[position] = not _is_blank(frame.iloc[:, position]).all()
    return frame.loc[:, is_kept]


def _without_empty_rows(frame: pd.DataFrame) -> pd.DataFrame:
    # Each column is looked at only in the rows that are empty so far, and mostly one is enough.
    empty = frame.index
    for _, column in frame.items():
        empty = empty[_is_blank(column.iloc[empty])]
        if empty.empty:
            return frame
    return frame.drop(empty)


def is_totals_label(cell: object) -> bool:
    return isinstance(cell, str) and loosely(cell).rstrip(":") in _TOTALS


def in_chunks(rows: Iterator[Row], width: int, dtype: Any) -> Iterator[pd.DataFrame]:
    """Collect rows without holding every cell as a Python object at once."""
    while chunk := list(islice(rows, 1 + CHUNK_CELLS // width)):
        yield pd.DataFrame(chunk, dtype=object).astype(dtype)


def has_cell(row: Row, wanted: Sequence[str]) -> bool:
    """Say whether a row has one of these names, whatever its letter case and spacing."""
    return not set(map(loosely, wanted)).isdisjoint(map(loosely, row))


def span(row: Row) -> int:
    """Return the length of a row without the empty cells that end it."""
    return next((at for at in range(len(row), 0, -1) if _text(row[at - 1])), 0)


def _text(cell: object) -> str:
    return "" if cell is None else str(cell).strip()


def _is_word(cell: str) -> bool:
    return any(map(str.isalpha, cell)) and not _NUMBER.fullmatch(cell)


def _is_blank(column: pd.Series) -> pd.Series:
    return column.astype("str").fillna("").str.strip() == ""
