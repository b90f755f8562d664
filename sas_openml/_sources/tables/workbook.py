"""Excel workbooks."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import chain, islice
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from sas_openml._core.errors import InputError, did_you_mean
from sas_openml._sources.names import loosely
from sas_openml._sources.tables.grid import HEAD, RawTable, Row, from_rows, has_cell
from sas_openml._sources.tables.limits import check_size


def read_workbook(path: Path, keys: Sequence[str], sheet: str | None) -> RawTable:
    import openpyxl

    with path.open("rb") as file, warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")  # about styles it does not keep
        with ZipFile(file) as archive:
            check_size(n_bytes=sum(member.file_size for member in archive.infolist()))
        with closing(openpyxl.load_workbook(file, read_only=True, data_only=True)) as book:
            for page in book.worksheets:
                page.reset_dimensions()  # many programs write a wrong size
            return from_rows(_rows(_choose(book.worksheets, keys, sheet)), keys, object)


def _choose(sheets: list[Any], keys: Sequence[str], wanted: str | None) -> Any:
    if wanted is not None:
        found = [sheet for sheet in sheets if loosely(sheet.title) == loosely(wanted)]
        if not found:
            titles = [sheet.title for sheet in sheets]
            raise InputError(f"it has no sheet {wanted!r}. {did_you_mean(wanted, titles)}")
        return found[0]
    found = [
        sheet for sheet in sheets if any(has_cell(row, keys) for row in islice(sheet.values, HEAD))
    ]
    if len(found) > 1:
        raise InputError(
            f"the sheets {', '.join(repr(sheet.title) for sheet in found)} all have a column "
            f"{keys[0]!r}. Name one with 'sheet' (--sheet)."
        )
    return (found or sheets)[0]


def _rows(sheet: Any) -> Iterator[tuple[int, Row]]:
    """A sheet leaves out the empty cells that end a row."""
    rows = iter(sheet.values)
    head = list(islice(rows, HEAD))
    width = max(map(len, head), default=0)
    for number, row in enumerate(chain(head, rows), 1):
        yield number, [*row, *[None] * (width - len(row))]
