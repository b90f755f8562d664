"""A model's training rows: from a frame, and to and from its folder."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import check_consistent_length

from sas_openml._core.arrays import Floats
from sas_openml._core.dataset import Dataset, Origin
from sas_openml._core.identical import identical_rows, splittable
from sas_openml._core.kinds import SourceKind
from sas_openml._core.loss import Measure
from sas_openml._core.seeds import digest, hash_array
from sas_openml._sources import Log
from sas_openml._sources.log_file import log_from_parquet, log_to_parquet
from sas_openml._sources.tables.columns import ColumnTypes
from sas_openml._sources.tables.evidence import Target
from sas_openml._sources.tables.questions import warn_of_ids

_PREFIX = "feature_"
"""Keeps a feature that is called "target" apart from the target."""
_COLUMNS = {"target": "target", "row_ids": "row_id", "groups": "group", "times": "time"}
"""The column of rows.parquet for each of a `Dataset`'s arrays."""


def dataset_of(frame: pd.DataFrame, target: Floats, groups: Any, classes: Any = ()) -> Dataset:
    """Read the arguments of an estimator's `fit` as a table's columns are read."""
    check_consistent_length(frame, target, groups)
    known = Target(target, len(classes) > 0)
    types, features = ColumnTypes.learn_and_apply(frame, target=known)
    warn_of_ids(frame, types, features, known, grouped=groups is not None)
    if groups is None:
        groups = splittable(identical_rows(features, target), features, target)
    codes = None if groups is None else pd.Series(groups).factorize()[0]
    row_ids = np.arange(len(target))
    return _dataset(
        features, types.to_json(), classes, target=target, row_ids=row_ids, groups=codes
    )


def rows_id(dataset: Dataset) -> str:
    """Return a hash by which `save` knows whether it is given the rows that were fitted."""
    features = pd.util.hash_pandas_object(dataset.features).to_numpy()
    arrays = features, dataset.target, dataset.groups
    return digest([hash_array(array) for array in arrays if array is not None])


def write_rows(training: Dataset | Log, path: Path) -> None:
    """Write a table or a log as one Parquet file."""
    if isinstance(training, Log):
        path.write_bytes(log_to_parquet(training))
        return
    table = training.features.add_prefix(_PREFIX)
    arrays = {column: getattr(training, field) for field, column in _COLUMNS.items()}
    known = {column: array for column, array in arrays.items() if array is not None}
    table.assign(**known).to_parquet(path, index=False)


def read_table(path: Path, types: dict[str, Any], classes: Any) -> Dataset:
    """Read what `write_rows` wrote of a table. Its types and classes are in model.json."""
    table = pd.read_parquet(path)
    arrays = {}
    for field, column in _COLUMNS.items():
        if column in table:
            arrays[field] = table.pop(column).to_numpy()
    features = table.rename(columns=lambda name: name.removeprefix(_PREFIX))
    return _dataset(features, types, classes, **arrays)


def read_log(path: Path, types: dict[str, Any]) -> Log:
    """Read what `write_rows` wrote of a log. The keywords stand in for what format 2 left out."""
    return log_from_parquet(
        path.read_bytes(),
        name="rows",
        origin=Origin(kind=SourceKind.COSTS, location=""),
        measure=Measure("mean cost"),
        types=ColumnTypes.from_json(types),
    )


def _dataset(features: pd.DataFrame, types: dict[str, Any], classes: Any, **arrays: Any) -> Dataset:
    origin = Origin(kind=SourceKind.TABLE, location="", column_types=types)
    return Dataset(
        name="rows",
        features=features,
        splits=(),
        origin=origin,
        classes=tuple(classes),
        encoder=ColumnTypes.from_json(types).encoder,
        **arrays,
    )
