"""Read one sheet of an Excel workbook."""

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

_LAST_ROW = 2**20  # Excel's own limit


def read_workbook(
    file: IO[bytes], keys: Sequence[str], sheet: str | None, allowance: Allowance
) -> Iterator[RawTable]:
    """Yield the rows of the given sheet, or else of the one that has a column of `keys`."""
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
        chosen = _choose(book.worksheets, keys, sheet)
        lines = _padded(_within(allowance, _lines(chosen)))
        head = list(islice(lines, HEAD))
        header = find_header(head, keys)
        header_number, _ = header.line
        below = ((number, row) for number, row in chain(head, lines) if number > header_number)
        for cells in header.chunks(below, object):
            yield header.over(cells)


def _padded(lines: Iterator[Line]) -> Iterator[Line]:
    """Make each row as long as the longest of the first ones."""
    head = list(islice(lines, HEAD))
    width = max((len(row) for _, row in head), default=0)
    for number, row in chain(head, lines):
        yield number, [*row, *[None] * (width - len(row))]


def _within(allowance: Allowance, lines: Iterable[Line]) -> Iterator[Line]:
    """Pass the rows on while they fit. The file stores a text once, and no empty cell."""
    n_bytes = 0
    width = 0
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
    found = [sheet for sheet in sheets if _has_key(sheet, keys)]
    if len(found) > 1:
        raise InputError(
            f"the sheets {', '.join(repr(sheet.title) for sheet in found)} all have a column "
            f"{keys[0]!r}. Name one with 'sheet' (--sheet)."
        )
    return (found or sheets)[0]


def _has_key(sheet: Any, keys: Sequence[str]) -> bool:
    return any(has_cell(row, keys) for _, row in islice(_lines(sheet), HEAD))


def _lines(sheet: Any) -> Iterator[Line]:
    """Yield each row up to its last value: formatting alone may reach the sheet's far corner."""
    sheet.reset_dimensions()  # many programs write a wrong size
    for number, cells in enumerate(sheet.rows, 1):
        if number > _LAST_ROW:  # each row that a damaged file skips would be gone through
            raise InputError(f"it has a row past the limit of {_LAST_ROW:,} for a sheet.")
        filled = {at: _shown(cell) for at, cell in enumerate(cells) if cell.value is not None}
        row = [filled.get(at) for at in range(max(filled, default=-1) + 1)]
        end = span(row)
        if end:
            yield number, row[:end]


def _shown(cell: Any) -> Any:
    """Return a cell's value. One that shows 20% is that text, as in a CSV file of the sheet."""
    is_percent = cell.data_type == "n" and re.search(r"[0#?] ?%", cell.number_format)
    return f"{100 * cell.value:.15g}%" if is_percent else cell.value
