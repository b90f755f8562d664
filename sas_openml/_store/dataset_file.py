"""A `Dataset` as one Parquet file, which is how model folders and run folders hold it.

Whatever has a value for each row is a column, and the other fields are in the metadata. They are
taken from the class, so a new one is stored too, and an older file gets its default.
"""

import io
import json
from dataclasses import fields
from typing import Any, NamedTuple, get_type_hints

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray
from pydantic import TypeAdapter

from sas_openml._core.dataset import Dataset, Origin
from sas_openml._core.encoding import encode, learn_categories, texts_of
from sas_openml._core.kinds import SourceKind
from sas_openml._core.pretrained import embeddings_id
from sas_openml._core.scenario import Rows
from sas_openml._core.seeds import digest, hash_array

# A column's prefix says what it is part of, and keeps a feature called "target" apart.
_FEATURE = "feature_"
_ROWS = "rows_"
_ARRAY = "array_"
_SERIES = "series_"
_PLAIN_COLUMNS = {"target": "target", "row_ids": "row_id", "groups": "group", "times": "time"}
"""These arrays of the rows have no prefix, and the names that a frozen matrix gives them."""
_SERIES_NAMES = "series names"
_TYPES = "types"

# The splits stay out, so that a run with more folds has the same hash. So do the name and the
# origin, but for its column types: a model that is passed on should not tell where its table lay.
_ORDINARY_FIELDS = {
    name: annotation
    for name, annotation in get_type_hints(Dataset).items()
    if name not in ("features", "rows", "splits", "name", "origin")
}


class _Parts(NamedTuple):
    """All of a dataset but its features."""

    columns: dict[str, NDArray[Any] | pd.Series]
    metadata: dict[str, Any]


def dataset_to_parquet(dataset: Dataset) -> bytes:
    """Return the file's content."""
    parts = _parts_of(dataset)
    columns = {name: _as_column(values) for name, values in parts.columns.items()}
    features = _without_unused_labels(dataset.features).add_prefix(_FEATURE)
    table = pa.Table.from_pandas(features.assign(**columns), preserve_index=False)
    # pandas reads this as `attrs`. Set on a frame, it would be copied once for each column.
    attrs = json.dumps(parts.metadata | {_TYPES: dataset.origin.column_types})
    table = table.replace_schema_metadata(table.schema.metadata | {"PANDAS_ATTRS": attrs})
    file = io.BytesIO()
    pq.write_table(table, file)
    return file.getvalue()


def dataset_from_parquet(
    content: bytes, column_types: dict[str, Any] | None = None, **fallbacks: Any
) -> Dataset:
    """Return the dataset, without splits. The arguments stand in for what an old file lacks."""
    table = pd.read_parquet(io.BytesIO(content))
    metadata: dict[Any, Any] = table.attrs
    table.attrs = {}

    found = dict(fallbacks)
    for name, annotation in _ORDINARY_FIELDS.items():
        if _ARRAY + name in table:
            found[name] = _as_array(table[_ARRAY + name])
        elif _SERIES + name in table:
            found[name] = table[_SERIES + name].rename(metadata[_SERIES_NAMES][name])
        elif metadata.get(name) is not None:
            found[name] = TypeAdapter(annotation).validate_python(metadata[name])

    rows = _rows_of(table)
    kind = SourceKind.COSTS if rows.target is None else SourceKind.TABLE
    origin = Origin(kind=kind, location="", column_types=metadata.get(_TYPES, column_types))
    return Dataset("rows", origin, _features_of(table), rows, **found)


def content_hash(dataset: Dataset) -> str:
    """Return a hash of all that a fit can know of the dataset. Every job's key rests on it.

    It is not a hash of the file, whose bytes name the version of pyarrow: upgrading that must not
    refit the learners.
    """
    features = dataset.features
    categories = learn_categories(features)
    numbers = hash_array(encode(features, categories))
    texts = list(texts_of(features).items())
    # New weights, or a new version of the library that runs them, give a new hash.
    embeddings = embeddings_id(dataset.encoder) if texts and dataset.encoder else None

    parts = _parts_of(dataset)
    hashes = {name: _hash_of(values) for name, values in parts.columns.items()}
    of_features = (list(features), categories, numbers, texts, embeddings)
    return digest(dataset.name, of_features, hashes, parts.metadata)


def _parts_of(dataset: Dataset) -> _Parts:
    columns: dict[str, NDArray[Any] | pd.Series] = {}
    for name, array in dataset.rows.arrays().items():
        if array.size:  # `X` is empty until it is encoded, and so are a table's costs
            columns[_PLAIN_COLUMNS.get(name, _ROWS + name)] = array

    metadata: dict[str, Any] = {_SERIES_NAMES: {}}
    for name, annotation in _ORDINARY_FIELDS.items():
        value = getattr(dataset, name)
        if isinstance(value, np.ndarray):
            columns[_ARRAY + name] = value
        elif isinstance(value, pd.Series):
            columns[_SERIES + name] = value
            metadata[_SERIES_NAMES][name] = value.name
        elif value is not None:
            metadata[name] = TypeAdapter(annotation).dump_python(value, mode="json")
    return _Parts(columns, metadata)


def _without_unused_labels(features: pd.DataFrame) -> pd.DataFrame:
    """A column of labels remembers those of rows that were left out, and the file must not."""
    columns = {
        name: column.cat.remove_unused_categories() if column.dtype == "category" else column
        for name, column in features.items()
    }
    return pd.DataFrame(columns, index=features.index)


def _features_of(table: pd.DataFrame) -> pd.DataFrame:
    features = table[[name for name in table if name.startswith(_FEATURE)]]
    # Parquet forgets the type of a column of labels that has none.
    untyped = [name for name, dtype in features.dtypes.items() if dtype == "object"]
    features = features.astype(dict.fromkeys(untyped, "category")) if untyped else features
    return features.rename(columns=lambda name: name.removeprefix(_FEATURE))


def _rows_of(table: pd.DataFrame) -> Rows:
    arrays = {}
    for field in fields(Rows):
        # A router of format 2 has neither the prefix nor the plain names.
        spellings = (_PLAIN_COLUMNS.get(field.name), _ROWS + field.name, field.name)
        for column in spellings:
            if column in table:
                arrays[field.name] = _as_array(table[column])
    return Rows.unencoded(**arrays)


def _hash_of(values: NDArray[Any] | pd.Series) -> str:
    return digest(values.tolist()) if isinstance(values, pd.Series) else hash_array(values)


def _as_column(values: NDArray[Any] | pd.Series) -> Any:
    """Return values as pandas takes them. Of rows x algorithms, each cell holds a whole row."""
    if isinstance(values, pd.Series):
        return values.array  # its index is not that of the features
    return values if values.ndim == 1 and values.dtype.kind in "biuf" else list(values)


def _as_array(column: pd.Series) -> Any:
    return column.to_numpy(copy=True) if column.dtype.kind in "biuf" else np.array(column.tolist())
