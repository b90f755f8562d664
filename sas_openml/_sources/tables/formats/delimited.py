"""Read CSV and its relatives, whose separator is found from their first lines."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from io import StringIO
from itertools import chain, islice
from typing import Any, NamedTuple, TextIO

import pandas as pd
import pyarrow.csv

from sas_openml._core.errors import InputError
from sas_openml._sources.tables.cells import Mark
from sas_openml._sources.tables.formats.grid import HEAD, Line, RawTable, find_header, has_cell
from sas_openml._sources.tables.formats.quotes import joins_rows
from sas_openml._sources.tables.limits import check_size

_SEPARATORS = ",\t;|"
_NO_SEPARATOR = "\x1f"
"""No text holds this control character, so each line is one cell."""
_BLOCK = 2**21  # characters that are read at once


def read_delimited(
    file: TextIO, keys: Sequence[str], n_lines: int, quotes: bool | None
) -> Iterator[RawTable]:
    """Yield the rows as text. `keys` are column names, any of which marks the header.

    Unless `quotes` is given, quotation marks enclose cells, but may not join what look like rows.
    """
    csv.field_size_limit(max(csv.field_size_limit(), 2 * _BLOCK))  # a prompt may be a whole book
    head = list(islice(file, HEAD))
    separator = _separator(head, keys, quotes)
    # A cell of several lines makes the search read on, and `head` keeps those lines too.
    from_the_top = chain(head, _keeping(file, head))
    header = find_header(_lines(from_the_top, separator, 1, quotes), keys)
    check_size(n_lines - len(head), len(header.names))
    if len(header.names) == 1 and not has_cell(header.names, keys):
        raise InputError(
            f"it has one column, {header.names[0][:60]!r}, and no {keys[0]!r}. The separator "
            "between columns must be a comma, a tab, a semicolon, a bar or spaces."
        )
    header_number, header_cells = header.line
    n_done = header_number + "".join(header_cells).count("\n")
    mark: Mark = "," if separator == ";" else "."

    # pyarrow is quick, and reads blocks of lines for as long as they are plain.
    size = max(_BLOCK, 2000 * len(header.names))  # a chunk costs time for each column
    block = "".join((*head[n_done:], file.read(size), file.readline()))
    while block:
        cells = _plain(block, separator, len(header.names), quotes)
        if cells is None:
            break
        yield header.over(cells, mark)
        n_done += block.count("\n")
        block = file.read(size) + file.readline()

    # From the first block that is not, `csv` reads on, and can say which line is at fault.
    rest = _lines(chain(StringIO(block), file), separator, n_done + 1, quotes)
    for cells in header.chunks(rest, "str"):
        yield header.over(cells, mark)


def _keeping(file: TextIO, kept: list[str]) -> Iterator[str]:
    for line in file:
        kept.append(line)
        yield line


class _Fit(NamedTuple):
    """How well a separator suits the first lines. Of two, the greater is the better."""

    finds_key: bool
    n_rows: int
    """The number of rows that have the commonest width."""
    width: int


def _fit(separator: str, head: list[str], keys: Sequence[str], quotes: bool | None) -> _Fit:
    rows = []
    with suppress(csv.Error):
        rows = list(_reader(head, separator, quotes, strict=False))
    rows = [row for row in rows if len(row) > 1]
    if not rows:
        return _Fit(False, 0, 0)
    ((width, n_rows),) = Counter(map(len, rows)).most_common(1)
    return _Fit(any(has_cell(row, keys) for row in rows), n_rows, width)


def _separator(head: list[str], keys: Sequence[str], quotes: bool | None) -> str:
    """Return the separator that sets a key column apart, and gives most rows one width."""
    fits = {separator: _fit(separator, head, keys, quotes) for separator in _SEPARATORS}
    best = max(fits, key=lambda separator: fits[separator])
    if fits[best].finds_key:
        return best
    first, *others = [line.strip() for line in head if line.strip()] or [""]
    if has_cell([first.strip('"')], keys):  # the key is the only name
        return best if _have_row_labels(others, best) else _NO_SEPARATOR
    # Spaces come last, and win no tie, since any text has them.
    of_spaces = _fit(" ", head, keys, quotes)
    return " " if of_spaces.finds_key or of_spaces.n_rows > fits[best].n_rows else best


def _have_row_labels(lines: list[str], separator: str) -> bool:
    """Say whether each row starts with a label, as R and pandas write it without a name."""
    if len(lines) < 3 or not all(separator in line for line in lines):
        return False
    labels = [line.partition(separator)[0] for line in lines]
    counters = [[str(start + row) for row in range(len(lines))] for start in (0, 1)]
    return labels in counters or all(re.fullmatch(r'"[^"]*"', label) for label in labels)


def _plain(block: str, separator: str, width: int, quotes: bool | None) -> pd.DataFrame | None:
    """Return the cells as text, if each line is one row of `width` cells."""
    # pyarrow lets a quote stay open, and takes neither a quote nor a separator after a space.
    has_quotes = quotes is not False and '"' in block
    has_odd_quotes = has_quotes and (block.count('"') % 2 or ' "' in block)
    if has_odd_quotes or (separator == " " and "  " in block):
        return None
    text = dict.fromkeys(map(str, range(width)), pyarrow.large_string())
    with suppress(pyarrow.ArrowInvalid):
        table = pyarrow.csv.read_csv(
            pyarrow.py_buffer(block.encode()),
            pyarrow.csv.ReadOptions(use_threads=False, block_size=2**30, column_names=list(text)),
            pyarrow.csv.ParseOptions(delimiter=separator, quote_char='"' if has_quotes else False),
            pyarrow.csv.ConvertOptions(
                column_types=text, check_utf8=False, null_values=[""], strings_can_be_null=True
            ),
        )
        if not has_quotes or len(table) == block.strip("\n").count("\n") + 1:
            return table.to_pandas()
    return None


def _lines(text: Iterable[str], separator: str, first: int, quotes: bool | None) -> Iterator[Line]:
    """Yield each row with the number of the line on which it starts, counting from `first`."""
    tidy = (line.rstrip(" \n") + "\n" for line in text)
    reader = _reader(tidy, separator, quotes, strict=True)
    number = first
    try:
        for row in reader:
            last = first + reader.line_num - 1
            if last > number and quotes is None and joins_rows(row, separator):
                raise InputError(
                    f"a quotation mark on line {number} joins the lines up to {last} into one row, "
                    "though each looks like a row. If such marks are plain text here, pass "
                    "--no-quotes. If it is one row, pass --quotes."
                )
            yield number, row
            number = last + 1
    except csv.Error as error:
        raise InputError(
            f"line {number} cannot be read ({error}). Check its quotes or, if quotation marks are "
            "plain text here, pass --no-quotes."
        ) from None


def _reader(lines: Iterable[str], separator: str, quotes: bool | None, *, strict: bool) -> Any:
    return csv.reader(
        lines,
        delimiter=separator,
        quotechar=None if quotes is False else '"',
        skipinitialspace=True,
        strict=strict,
    )
