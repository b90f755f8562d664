"""CSV and its relatives."""

import csv
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

from sas_openml._core.errors import InputError
from sas_openml._sources.tables.grid import HEAD, RawTable, from_rows, has_cell
from sas_openml._sources.tables.limits import MAX_ROWS, check_size

_SEPARATORS = ",\t;|"


def read_delimited(path: Path, keys: Sequence[str], encoding: str) -> RawTable:
    _check_lines(path)
    with path.open(encoding=encoding) as file:
        head = list(islice(file, HEAD))
        separator = max(_SEPARATORS, key=lambda sign: _fit(head, sign, keys))
        table = from_rows(_rows(chain(head, file), separator), keys, "str")
    return replace(table, expect_point=separator != ";")


def _check_lines(path: Path) -> None:
    """Counting line ends refuses an endless file long before parsing it would."""
    if path.stat().st_size > MAX_ROWS:
        lines = 0
        with path.open("rb") as file:
            while block := file.read(2**22):
                lines += block.count(b"\n")
                check_size(rows=lines - 1)


def _fit(head: list[str], separator: str, keys: Sequence[str]) -> tuple[bool, int, int]:
    """The right separator sets the key column apart and gives most rows one width."""
    try:
        rows = list(csv.reader(head, delimiter=separator, skipinitialspace=True))
    except csv.Error:
        return False, -1, 0
    rows = [row for row in rows if len(row) > 1]
    width, count = Counter(map(len, rows)).most_common(1)[0] if rows else (0, 0)
    return any(has_cell(row, keys) for row in rows), count, width


def _rows(lines: Iterable[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    tidy = (line.rstrip(" \n") + "\n" for line in lines)
    reader = csv.reader(tidy, delimiter=separator, skipinitialspace=True, strict=True)
    number = 1
    try:
        for row in reader:
            yield number, row
            number = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"line {number} cannot be read ({error}). Check its quotes.") from None
