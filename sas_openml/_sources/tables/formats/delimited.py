"""CSV and its relatives."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from io import StringIO
from itertools import chain, islice
from typing import Any, TextIO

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
_BLOCK = 2**21


def read_delimited(
    file: TextIO, keys: Sequence[str], n_lines: int, quotes: bool | None
) -> Iterator[RawTable]:
    """pyarrow reads a plain block of lines. From the first that is not, `csv` reads on.

    Unless `quotes` is given, quotation marks enclose cells, but may not join what look like rows.
    """
    csv.field_size_limit(max(csv.field_size_limit(), 2 * _BLOCK))  # a prompt may be a whole book
    head = list(islice(file, HEAD))
    separator = _separator(head, keys, quotes)
    header = find_header(_lines(chain(head, _keeping(file, head)), separator, 1, quotes), keys)
    check_size(n_lines - len(head), len(header.names))
    if len(header.names) == 1 and not has_cell(header.names, keys):
        raise InputError(
            f"it has one column, {header.names[0][:60]!r}, and no {keys[0]!r}. The separator "
            "between columns must be a comma, a tab, a semicolon, a bar or spaces."
        )
    end = header.line[0] + "".join(header.line[1]).count("\n")
    block = "".join(head[end:])
    mark: Mark = "," if separator == ";" else "."
    size = max(_BLOCK, 2000 * len(header.names))  # a chunk costs time for each column
    while block := "".join((block, file.read(size), file.readline())):
        if (cells := _plain(block, separator, len(header.names), quotes)) is None:
            break
        yield header.over(cells, mark)
        block, end = "", end + block.count("\n")
    rest = _lines(chain(StringIO(block), file), separator, end + 1, quotes)
    for cells in header.chunks(rest, "str"):
        yield header.over(cells, mark)


def _keeping(file: TextIO, kept: list[str]) -> Iterator[str]:
    for line in file:
        kept.append(line)
        yield line


def _separator(head: list[str], keys: Sequence[str], quotes: bool | None) -> str:
    """The right one sets a key column apart and gives most rows one width."""

    def fit(separator: str) -> tuple[bool, int, int]:
        rows = []
        with suppress(csv.Error):
            rows = list(_reader(head, separator, quotes, strict=False))
        rows = [row for row in rows if len(row) > 1]
        width, count = Counter(map(len, rows)).most_common(1)[0] if rows else (0, 0)
        return any(has_cell(row, keys) for row in rows), count, width

    fits = {separator: fit(separator) for separator in _SEPARATORS}
    best = max(fits, key=fits.__getitem__)
    if fits[best][0]:
        return best
    first, *others = [line.strip() for line in head if line.strip()] or [""]
    if has_cell([first.strip('"')], keys):
        return best if _have_row_labels(others, best) else _NO_SEPARATOR
    return " " if fit(" ")[:2] > fits[best][:2] else best


def _have_row_labels(lines: list[str], separator: str) -> bool:
    """R and pandas may start each row with a label, for which the header has no name."""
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
