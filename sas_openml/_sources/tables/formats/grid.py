"""Find the table in the rows of a text file or a sheet: below any title, without empty rows."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice, takewhile
from typing import Any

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
        """An index labels the rows, and is data only where it is asked for by name."""
        frame = self.frame
        absent = set(map(loosely, wanted)) - set(map(loosely, frame.columns))
        levels = [
            name for name in frame.index.names if name is not None and loosely(name) in absent
        ]
        return frame.reset_index(levels).reset_index(drop=True)


@dataclass(frozen=True)
class Header:
    names: list[str]
    """A name for each cell of a row, which may be empty."""
    line: Line
    notes: tuple[str, ...]

    def over(self, cells: pd.DataFrame, mark: Mark = ".") -> RawTable:
        names = [name or f"column {at}" for at, name in enumerate(self.names, 1)]
        unnamed = tuple(name for name, given in zip(names, self.names, strict=True) if not given)
        return RawTable(cells.set_axis(names, axis="columns"), self.notes, mark, unnamed, False)

    def chunks(self, lines: Iterable[Line], dtype: Any) -> Iterator[pd.DataFrame]:
        return in_chunks(self._same_width(lines), len(self.names), dtype)

    def _same_width(self, lines: Iterable[Line]) -> Iterator[Row]:
        width, named = len(self.names), span(self.names)
        for number, row in lines:
            if len(row) == width:
                yield row
            elif used := span(row):
                if len(row) < named or used > width:
                    raise InputError(
                        f"line {number} has {len(row)} cells, where the header has {named}. Remove "
                        "the line if it is no data row, and quote a cell that holds the separator."
                    )
                yield [*row, *[""] * width][:width]


def find_header(lines: Iterable[Line], keys: Sequence[str]) -> Header:
    """The header is the row that names one of `keys`."""
    head = list(islice((line for line in lines if span(line[1])), HEAD))
    if not head:
        raise InputError("it is empty.")
    check_size(columns=span(head[0][1]))
    rows = [list(map(_text, row)) for _, row in head]
    start = _header_row(rows, keys)
    number, names, below = head[start][0], rows[start], rows[start + 1 :]
    notes = [f"The header is on line {number}; the text above it was skipped."] if start else []
    is_one_short = all(len(row) == len(names) + 1 for row in below) and any(r[-1] for r in below)
    labels = {row[0] for row in below if row[0].isdigit() or not _NUMBER.fullmatch(row[0])}
    if is_one_short and len(labels) == len(below) > 2:  # as R writes tables
        names = ["", *names]
        notes.append("The header is one name short, so the first column was taken for row labels.")
    if sum(has_cell(names, [key]) for key in keys[:2]) < 2 and _is_data(names, below, keys):
        raise InputError(
            f"it seems to have no header: line {number} looks like the rows below it. "
            "Put a line of column names on top, with a letter in the target's name."
        )
    if (n_lines := _header_lines(rows, start)) > 1:
        raise InputError(
            f"its header has {_IN_WORDS[n_lines]} lines. Join them into one line that gives each "
            "column a name of its own, and delete the others."
        )
    if len(below) > 2 and _are_units(*below):
        raise InputError(f"line {head[start + 1][0]} seems to hold units, not data. Remove it.")
    if all(map(_NUMBER.fullmatch, keys)):
        notes.append(f"The numbers on line {number} were taken for the columns' names.")
    return Header(names, head[start], tuple(notes))


def _header_row(rows: list[list[str]], keys: Sequence[str]) -> int:
    """A title or a cell of data may name a key too, but in a row with fewer names."""
    sizes = [sum(map(bool, row)) for row in rows]
    first_full = next(at for at, size in enumerate(sizes) if size >= 0.8 * max(sizes))
    # Numbers can be names, but only on top: further down, any row may hold a 2 or a 2021.
    worded = list(filter(_is_word, keys))
    naming = [at for at, r in enumerate(rows) if has_cell(r, worded if at > first_full else keys)]

    def claim(at: int) -> tuple[int, bool, bool]:
        words = sum(map(_is_word, rows[at]))
        if at <= first_full and at in naming and words < sizes[at]:
            return span(rows[at]), True, False
        return words, at in naming, words == span(rows[at])

    return max(sorted([*naming, first_full]), key=claim)


def _header_lines(rows: list[list[str]], start: int) -> int:
    """Count a header's lines. In one of several, a name spans columns, and so repeats or lacks."""
    names = rows[start]
    below = [row for row in rows[start + 1 :] if len(row) == len(names)]
    deepest = max(_IN_WORDS) - 1
    data = below[min(deepest, len(below) // 2) :]
    numeric = [
        at
        for at in range(len(names))
        if 2 * sum(bool(_NUMBER.fullmatch(row[at])) for row in data) > len(data)
    ]
    if not any(not names[at] or names.count(names[at]) > 1 for at in numeric):
        return 1

    def names_numbers(row: list[str]) -> bool:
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
    n_above = len(list(takewhile(lambda row: span(row) == span(names), reversed(rows[:start]))))
    return min(n_above + 1 + n_below, max(_IN_WORDS))


def _is_data(names: list[str], below: list[list[str]], keys: Sequence[str]) -> bool:
    """Say whether a supposed header holds numbers and, cell by cell, fits the rows below it."""
    numerals, fits, recurs = [], 0, False
    for name, *cells in zip(names, *(row for row in below if len(row) >= len(names)), strict=False):
        numbers = [float(cell.replace(",", ".")) for cell in cells if _NUMBER.fullmatch(cell)]
        if _NUMBER.fullmatch(name):
            low, high = min(numbers, default=np.inf), max(numbers, default=np.inf)
            numerals.append(float(name.replace(",", ".")))
            fits += 2 * low - high <= numerals[-1] <= 2 * high - low
        elif _is_word(name) and loosely(name) not in GAP_WORDS:
            if len(numbers) > len(cells) / 2 or (name not in cells and has_cell([name], keys)):
                return False
            recurs = recurs or name in cells
    steps = set(np.diff(numerals).round(9))
    is_series = len(steps) == 1 and (steps == {1} or (len(numerals) > 2 and min(steps) > 0))
    are_years = 0 not in steps and all(number in range(1900, 2101) for number in numerals)
    return fits >= len(numerals) / 2 > 0 and (recurs or not (is_series or are_years))


def _are_units(first: list[str], *others: list[str]) -> bool:
    """Say whether a row has text above numbers, and no cell like one of those below it."""
    has_text = False
    for cell, *cells in zip(first, *(row for row in others if len(row) == len(first)), strict=True):
        if cell and (cell in cells or cell[0].isdigit() or _NUMBER.fullmatch(cell)):
            return False
        is_numeric = bool(cells) and all(map(_NUMBER.fullmatch, cells))
        has_text = has_text or (is_numeric and loosely(cell) not in ("", *GAP_WORDS))
    return has_text


def tidied(table: RawTable) -> RawTable:
    """Leave out empty rows, spare columns and a totals row."""
    frame, notes, empty = table.frame, table.notes, table.frame.index
    kept = ~frame.columns.isin(table.unnamed)
    for at in np.flatnonzero(~kept)[frame.loc[:, ~kept].notna().any()]:
        kept[at] = not _is_blank(frame.iloc[:, at]).all()
    frame = frame.loc[:, kept]
    for _, column in frame.items():
        if (empty := empty[_is_blank(column.iloc[empty])]).empty:
            break
    frame = frame.drop(empty) if len(empty) else frame
    if frame.empty:
        raise InputError("it has a header but no data rows.")
    first = next(column for _, column in frame.items() if not _is_blank(column.tail(1)).all())
    label = first.iloc[-1]
    if is_totals_label(label) and (first == label).sum() == 1:
        frame = frame.iloc[:-1]
        notes += (f"The last row was left out, because it is labelled {label!r}.",)
    return replace(table, frame=frame.reset_index(drop=True), notes=notes)


def is_totals_label(cell: object) -> bool:
    return isinstance(cell, str) and loosely(cell).rstrip(":") in _TOTALS


def in_chunks(rows: Iterator[Row], width: int, dtype: Any) -> Iterator[pd.DataFrame]:
    """Collect rows without holding every cell as a Python object at once."""
    while chunk := list(islice(rows, 1 + CHUNK_CELLS // width)):
        yield pd.DataFrame(chunk, dtype=object).astype(dtype)


def has_cell(row: Row, wanted: Sequence[str]) -> bool:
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
