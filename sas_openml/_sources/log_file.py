"""A log that has been read, as one Parquet file. Run folders and model folders both hold these.

Whatever has a value for each row is a column, and the other fields are in the file's metadata.
The fields are taken from the class, so a new one is stored too, and an older file gets its default.
"""

import io
from dataclasses import fields
from typing import Any, get_type_hints

import numpy as np
import pandas as pd
from pydantic import TypeAdapter

from sas_openml._core.scenario import Rows
from sas_openml._sources.logs.log import Log
from sas_openml._sources.tables.columns import ColumnTypes

_FEATURE = "feature_"
_ROWS = "rows_"
_ARRAY = "array_"
_SERIES = "series_"
_SERIES_NAMES = "series names"


def log_to_parquet(log: Log) -> bytes:
    columns: dict[str, Any] = {
        _ROWS + name: list(array) for name, array in log.rows.arrays().items()
    }
    del columns[_ROWS + "X"]  # a log's rows have no features yet
    facts: dict[str, Any] = {"types": log.types.to_json(), _SERIES_NAMES: {}}
    for name, kind in _other_fields().items():
        value = getattr(log, name)
        if isinstance(value, np.ndarray):
            columns[_ARRAY + name] = list(value)
        elif isinstance(value, pd.Series):
            columns[_SERIES + name] = value.array
            facts[_SERIES_NAMES][name] = value.name
        elif value is None:
            facts[name] = None
        else:
            facts[name] = TypeAdapter(kind).dump_python(value, mode="json")
    features = log.features.add_prefix(_FEATURE).copy()  # a copy joins its many blocks
    table = features.assign(**columns)
    table.attrs = facts
    return bytes(table.to_parquet(index=False))


def log_from_parquet(content: bytes, **unstored: Any) -> Log:
    """`unstored` has the fields that an earlier release did not write."""
    table = pd.read_parquet(io.BytesIO(content))
    facts: dict[Any, Any] = table.attrs
    table.attrs = {}
    found = dict(unstored)
    if "types" in facts:
        found["types"] = ColumnTypes.from_json(facts["types"])
    for name, kind in _other_fields().items():
        if _ARRAY + name in table:
            found[name] = _as_array(table.pop(_ARRAY + name))
        elif _SERIES + name in table:
            found[name] = table.pop(_SERIES + name).rename(facts[_SERIES_NAMES][name])
        elif name in facts:
            value = facts[name]
            found[name] = None if value is None else TypeAdapter(kind).validate_python(value)
    # What is left beside the features are the rows' arrays, which format 2 did not prefix.
    of_rows = [name for name in table if not name.startswith(_FEATURE)]
    arrays = {name.removeprefix(_ROWS): _as_array(table.pop(name)) for name in of_rows}
    features = table.rename(columns=lambda name: name.removeprefix(_FEATURE))
    return Log(features=features, rows=Rows(np.empty(len(table)), **arrays), **found)


def _other_fields() -> dict[str, Any]:
    """Return the type of each field that needs no treatment of its own."""
    kinds = get_type_hints(Log)
    names = (field.name for field in fields(Log))
    return {name: kinds[name] for name in names if name not in ("features", "rows", "types")}


def _as_array(column: pd.Series) -> Any:
    return np.array(column.tolist())
