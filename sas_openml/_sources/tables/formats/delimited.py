"""CSV and its relatives."""

import csv
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from io import StringIO
from itertools import chain, islice
from typing import TextIO

import pandas as pd
import pyarrow.csv

from sas_openml._core.errors import InputError
from sas_openml._sources.tables.cells import Mark
from sas_openml._sources.tables.formats.grid import HEAD, Line, RawTable, find_header, has_cell
from sas_openml._sources.tables.limits import check_size

_SEPARATORS = ",\t;|"
_BLOCK = 2**21


def read_delimited(file: TextIO, keys: Sequence[str], n_lines: int) -> Iterator[RawTable]:
    """pyarrow reads a plain block of lines. From the first that is not, `csv` reads on."""
    csv.field_size_limit(max(csv.field_size_limit(), 2 * _BLOCK))  # a prompt may be a whole book
    head = list(islice(file, HEAD))
    separator = _separator(head, keys)
    header = find_header(_lines(chain(head, _keeping(file, head)), separator, 1), keys)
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
        if (cells := _plain(block, separator, len(header.names))) is None:
            break
        yield header.over(cells, mark)
        block, end = "", end + block.count("\n")
    for cells in header.chunks(_lines(chain(StringIO(block), file), separator, end + 1), "str"):
        yield header.over(cells, mark)


def _keeping(file: TextIO, kept: list[str]) -> Iterator[str]:
    for line in file:
        kept.append(line)
        yield line


def _separator(head: list[str], keys: Sequence[str]) -> str:
    """The right one sets a key column apart and gives most rows one width."""

    def fit(separator: str) -> tuple[bool, int, int]:
        rows = []
        with suppress(csv.Error):
            rows = list(csv.reader(head, delimiter=separator, skipinitialspace=True))
        rows = [row for row in rows if len(row) > 1]
        width, count = Counter(map(len, rows)).most_common(1)[0] if rows else (0, 0)
        return any(has_cell(row, keys) for row in rows), count, width

    fits = {separator: fit(separator) for separator in _SEPARATORS}
    best = max(fits, key=fits.__getitem__)
    is_named = fits[best][0] or has_cell([line.strip('"\n') for line in head[:1]], keys)
    return " " if not is_named and fit(" ")[:2] > fits[best][:2] else best


def _plain(block: str, separator: str, width: int) -> pd.DataFrame | None:
    """Return the cells as text, if each line is one row of `width` cells."""
    # pyarrow lets a quote stay open, and takes neither a quote nor a separator after a space.
    has_odd_quotes = '"' in block and (block.count('"') % 2 or ' "' in block)
    if has_odd_quotes or (separator == " " and "  " in block):
        return None
    text = dict.fromkeys(map(str, range(width)), pyarrow.large_string())
    with suppress(pyarrow.ArrowInvalid):
        table = pyarrow.csv.read_csv(
            pyarrow.py_buffer(block.encode()),
            pyarrow.csv.ReadOptions(use_threads=False, block_size=2**30, column_names=list(text)),
            pyarrow.csv.ParseOptions(delimiter=separator),
            pyarrow.csv.ConvertOptions(
                column_types=text, check_utf8=False, null_values=[""], strings_can_be_null=True
            ),
        )
        if '"' not in block or len(table) == block.strip("\n").count("\n") + 1:
            return table.to_pandas()
    return None


def _lines(text: Iterable[str], separator: str, first: int) -> Iterator[Line]:
    tidy = (line.rstrip(" \n") + "\n" for line in text)
    reader = csv.reader(tidy, delimiter=separator, skipinitialspace=True, strict=True)
    number = first
    try:
        for row in reader:
            yield number, row
            number = first + reader.line_num
    except csv.Error as error:
        raise InputError(f"line {number} cannot be read ({error}). Check its quotes.") from None
