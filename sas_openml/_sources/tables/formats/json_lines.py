"""JSON lines: an object on each line, whose nested keys become columns such as `usage.tokens`."""

import json
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

import pandas as pd

from sas_openml._core.errors import InputError
from sas_openml._sources.tables.formats.grid import RawTable
from sas_openml._sources.tables.limits import CELL_BYTES, MAX_DEPTH, Allowance, check_size

_CHUNK_ROWS = 20_000
_EXACT = 2**53
"""A float holds every whole number up to here."""
_LONGEST_NAME = 1000


def read_json_lines(
    lines: Iterable[str], allowance: Allowance, columns: list[str] | None = None
) -> Iterator[RawTable]:
    """Yield the rows. Given the file's `columns`, each chunk has them all, with exact cells."""
    rows = _rows(lines, allowance, {})
    while chunk := list(islice(rows, _CHUNK_ROWS)):
        yield RawTable(pd.DataFrame(chunk, columns=columns, dtype=object if columns else None))


def json_columns(lines: Iterable[str], allowance: Allowance) -> list[str]:
    """Return every key of a file, since any line may bring a new one."""
    columns: dict[str, Any] = {}
    for _ in _rows(lines, allowance, columns):
        pass
    return list(columns)


def _rows(
    lines: Iterable[str], allowance: Allowance, columns: dict[str, Any]
) -> Iterator[dict[str, Any]]:
    """Yield each line's cells, and gather their keys in `columns`."""
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        row = dict(_cells(_parsed(line, number)))
        columns.update(row)
        # Lines with keys of their own make a vast table, nearly all of it gaps.
        if number % 100 == 1 or len(row) > 100:
            check_size(number, len(columns))
            allowance.check(number * len(columns) * CELL_BYTES)
        yield row


def _parsed(line: str, number: int) -> dict[str, Any]:
    try:
        record = json.loads(line)
        may_be_deep = line.count("{") + line.count("[") > MAX_DEPTH
        is_too_deep = may_be_deep and _depth(record) > MAX_DEPTH
    except RecursionError:
        is_too_deep = True
    except ValueError:
        record = None
        is_too_deep = False
    if is_too_deep:
        raise InputError(f"line {number} is nested deeper than the limit of {MAX_DEPTH} levels.")
    if not isinstance(record, dict):
        raise InputError(f"line {number} is no JSON object: {line.strip()[:60]!r}.")
    return record


def _depth(value: Any) -> int:
    if isinstance(value, dict):
        value = list(value.values())
    return 1 + max(map(_depth, value), default=0) if isinstance(value, list) else 0


def _cells(record: dict[str, Any], start: str = "") -> Iterator[tuple[str, Any]]:
    """Yield a record's values by their columns' names, which all begin with `start`."""
    if len(start) > _LONGEST_NAME:  # it would be repeated for every key within
        raise InputError(
            f"the key {start[:60]!r} is longer than the limit of {_LONGEST_NAME:,} characters."
        )
    for key, cell in record.items():
        kind = type(cell)
        if kind is dict:
            yield from _cells(cell, f"{start}{key}.")
        elif kind is list:
            yield start + key, json.dumps(cell, ensure_ascii=False)
        elif kind is int and abs(cell) > _EXACT:
            yield start + key, str(cell)  # beside a gap, pandas would round it
        else:
            yield start + key, cell
