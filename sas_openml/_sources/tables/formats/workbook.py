"""Excel workbooks."""

import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from itertools import chain, islice
from typing import IO, Any
from zipfile import ZipFile

from sas_openml._core.errors import InputError, did_you_mean
from sas_openml._sources.names import loosely
from sas_openml._sources.tables.formats.grid import (
    HEAD,
    Line,
    RawTable,
    find_header,
    has_cell,
    span,
)
from sas_openml._sources.tables.limits import CELL_BYTES, MAX_WORKBOOK_BYTES, Allowance

_LAST_ROW = 2**20


def read_workbook(
    file: IO[bytes], keys: Sequence[str], sheet: str | None, allowance: Allowance
) -> Iterator[RawTable]:
    import openpyxl

    unpacked = sum(member.file_size for member in ZipFile(file).infolist())
    if unpacked > MAX_WORKBOOK_BYTES:
        raise InputError(
            f"it unpacks to more than the limit of {MAX_WORKBOOK_BYTES:,} bytes for a workbook. "
            "Save its sheet as CSV."
        )
    allowance.check(unpacked)
    with (
        warnings.catch_warnings(action="ignore", category=UserWarning),  # styles it does not keep
        closing(openpyxl.load_workbook(file, read_only=True, data_only=True)) as book,
    ):
        lines = _within(allowance, _lines(_choose(book.worksheets, keys, sheet)))
        head = list(islice(lines, HEAD))
        width = max((len(row) for _, row in head), default=0)
        padded = ((at, [*row, *[None] * (width - len(row))]) for at, row in chain(head, lines))
        head = list(islice(padded, HEAD))
        header = find_header(head, keys)
        below = (line for line in chain(head, padded) if line[0] > header.line[0])
        yield from map(header.over, header.chunks(below, object))


def _within(allowance: Allowance, lines: Iterable[Line]) -> Iterator[Line]:
    """A workbook stores a repeated text once and an empty cell not at all, so count the cells."""
    n_bytes = width = 0
    for number, row in lines:
        width = max(width, len(row))
        n_bytes += width * CELL_BYTES + sum(len(cell) for cell in row if type(cell) is str)
        allowance.check(n_bytes)
        yield number, row


def _choose(sheets: list[Any], keys: Sequence[str], wanted: str | None) -> Any:
    if wanted is not None:
        found = [sheet for sheet in sheets if loosely(sheet.title) == loosely(wanted)]
        if not found:
            titles = [sheet.title for sheet in sheets]
            raise InputError(f"it has no sheet {wanted!r}. {did_you_mean(wanted, titles)}")
        return found[0]
    found = [s for s in sheets if any(has_cell(row, keys) for _, row in islice(_lines(s), HEAD))]
    if len(found) > 1:
        raise InputError(
            f"the sheets {', '.join(repr(sheet.title) for sheet in found)} all have a column "
            f"{keys[0]!r}. Name one with 'sheet' (--sheet)."
        )
    return (found or sheets)[0]


def _lines(sheet: Any) -> Iterator[Line]:
    """Yield each row up to its last value: formatting alone may reach the sheet's far corner."""
    sheet.reset_dimensions()  # many programs write a wrong size
    for number, cells in enumerate(sheet.rows, 1):
        if number > _LAST_ROW:  # each row that a damaged file skips would be gone through
            raise InputError(f"it has a row past the limit of {_LAST_ROW:,} for a sheet.")
        if filled := {at: _shown(cell) for at, cell in enumerate(cells) if cell.value is not None}:
            row = list(map(filled.get, range(max(filled) + 1)))
            if end := span(row):
                yield number, row[:end]


def _shown(cell: Any) -> Any:
    """A cell that shows 20% is read as a CSV file of the sheet would be."""
    is_percent = cell.data_type == "n" and re.search(r"[0#?] ?%", cell.number_format)
    return f"{100 * cell.value:.15g}%" if is_percent else cell.value
