"""Raw rows, a `Dataset` or a `Log`, as one Parquet file. Model and run folders hold these.

Whatever has a value for each row is a column, and a log's other fields are in the metadata.
They are taken from the class, so a new one is stored too, and an older file gets its default.
"""

import io
from dataclasses import fields
from typing import Any, TypeVar, get_type_hints

import numpy as np
import pandas as pd
from pydantic import TypeAdapter

from sas_openml._core.dataset import Dataset
from sas_openml._core.scenario import Rows
from sas_openml._sources.logs.log import Log
from sas_openml._sources.tables.columns import ColumnTypes

# A column's prefix says what it is part of, and keeps a feature called "target" apart.
_FEATURE = "feature_"
_ROWS = "rows_"
_ARRAY = "array_"
_SERIES = "series_"
_SERIES_NAMES = "series names"
_DATASET_COLUMNS = {"target": "target", "row_ids": "row_id", "groups": "group", "times": "time"}
"""The columns of a dataset's arrays have no prefix."""

_Raw = TypeVar("_Raw", Dataset, Log)


def rows_to_parquet(raw: Dataset | Log) -> bytes:
    """Return the file's content. Of a dataset, it has only what differs from row to row."""
    columns: dict[str, Any] = {}
    metadata: dict[str, Any] = {}
    if isinstance(raw, Log):
        for name, array in raw.rows.arrays().items():
            if name != "X":  # a log's rows have no features yet
                columns[_ROWS + name] = _as_column(array)
        metadata["types"] = raw.types.to_json()
        metadata[_SERIES_NAMES] = {}

    for name, annotation in _plain_fields(type(raw)).items():
        value = getattr(raw, name)
        if isinstance(value, np.ndarray):
            columns[_array_column(name)] = _as_column(value)
        elif isinstance(value, pd.Series):
            columns[_SERIES + name] = value.array
            metadata[_SERIES_NAMES][name] = value.name
        elif value is None:
            metadata[name] = None
        else:
            metadata[name] = TypeAdapter(annotation).dump_python(value, mode="json")

    features = raw.features.add_prefix(_FEATURE).copy()  # a copy joins its many blocks
    table = features.assign(**columns)
    table.attrs = metadata
    return bytes(table.to_parquet(index=False))


def rows_from_parquet(kind: type[_Raw], content: bytes, **unstored: Any) -> _Raw:
    """Return a `Dataset` or a `Log`. `unstored` has the fields that the file lacks."""
    table = pd.read_parquet(io.BytesIO(content))
    metadata: dict[Any, Any] = table.attrs
    table.attrs = {}

    found = dict(unstored)
    for name, annotation in _plain_fields(kind).items():
        if _array_column(name) in table:
            found[name] = _as_array(table.pop(_array_column(name)))
        elif _SERIES + name in table:
            found[name] = table.pop(_SERIES + name).rename(metadata[_SERIES_NAMES][name])
        elif name in metadata:
            value = metadata[name]
            found[name] = None if value is None else TypeAdapter(annotation).validate_python(value)

    if kind is Log:
        if "types" in metadata:
            found["types"] = ColumnTypes.from_json(metadata["types"])
        # What is left beside the features are the rows' arrays, which format 2 did not prefix.
        of_rows = [name for name in table if not name.startswith(_FEATURE)]
        arrays = {name.removeprefix(_ROWS): _as_array(table.pop(name)) for name in of_rows}
        found["rows"] = Rows(np.empty(len(table)), **arrays)
    features = table.rename(columns=lambda name: name.removeprefix(_FEATURE))
    return kind(features=features, **found)


def _plain_fields(kind: type[Dataset | Log]) -> dict[str, Any]:
    """Return the annotation of each field that needs no treatment of its own."""
    annotations = get_type_hints(kind)
    if kind is Dataset:
        return {name: annotations[name] for name in _DATASET_COLUMNS}
    special = ("features", "rows", "types")
    return {one.name: annotations[one.name] for one in fields(kind) if one.name not in special}


def _array_column(field: str) -> str:
    return _DATASET_COLUMNS.get(field, _ARRAY + field)


def _as_column(array: Any) -> Any:
    """Return an array as pandas takes it. Of rows x algorithms, each cell holds a whole row."""
    return array if array.ndim == 1 and array.dtype.kind in "biuf" else list(array)


def _as_array(column: pd.Series) -> Any:
    return column.to_numpy(copy=True) if column.dtype.kind in "biuf" else np.array(column.tolist())
