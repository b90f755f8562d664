"""JSON lines: an object on each line, whose nested keys become columns such as `usage.tokens`."""

import json
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

import pandas as pd

from sas_openml._core.errors import InputError
from sas_openml._sources.tables.formats.grid import RawTable


def read_json_lines(lines: Iterable[str]) -> Iterator[RawTable]:
    rows = (_row(line, number) for number, line in enumerate(lines, 1) if line.strip())
    while chunk := list(islice(rows, 20_000)):
        yield RawTable(pd.DataFrame(chunk))


def _row(line: str, number: int) -> dict[str, Any]:
    try:
        return dict(_cells(json.loads(line)))
    except (ValueError, AttributeError):
        raise InputError(f"line {number} is no JSON object: {line.strip()[:60]!r}.") from None


def _cells(record: dict[str, Any], start: str = "") -> Iterator[tuple[str, Any]]:
    for key, cell in record.items():
        if isinstance(cell, dict):
            yield from _cells(cell, f"{start}{key}.")
        else:
            yield start + key, json.dumps(cell, ensure_ascii=False) if type(cell) is list else cell
