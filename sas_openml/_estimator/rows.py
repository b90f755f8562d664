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
from sas_openml._sources.log_file import log_from_parquet
from sas_openml._sources.tables.columns import ColumnTypes
from sas_openml._sources.tables.evidence import Target
from sas_openml._sources.tables.questions import warn_of_ids

_PREFIX = "feature_"
_COLUMNS = {"target": "target", "row_ids": "row_id", "groups": "group", "times": "time"}


def dataset_of(frame: pd.DataFrame, target: Floats, groups: Any, classes: Any = ()) -> Dataset:
    check_consistent_length(frame, target, groups)
    known = Target(target, len(classes) > 0)
    types, features = ColumnTypes.learn_and_apply(frame, target=known)
    warn_of_ids(frame, types, features, known, grouped=groups is not None)
    if groups is None:
        groups = splittable(identical_rows(features, target), features, target)
    codes = None if groups is None else pd.Series(groups).factorize()[0]
    ids = np.arange(len(target))
    return _dataset(features, types.to_json(), classes, target=target, row_ids=ids, groups=codes)


def rows_id(dataset: Dataset) -> str:
    features = pd.util.hash_pandas_object(dataset.features).to_numpy()
    arrays = features, dataset.target, dataset.groups
    return digest([hash_array(array) for array in arrays if array is not None])


def write_rows(dataset: Dataset, path: Path) -> None:
    arrays = {name: getattr(dataset, key) for key, name in _COLUMNS.items()}
    known = {name: array for name, array in arrays.items() if array is not None}
    dataset.features.add_prefix(_PREFIX).assign(**known).to_parquet(path, index=False)


def read_rows(path: Path, types: dict[str, Any], classes: Any) -> Dataset:
    table = pd.read_parquet(path)
    arrays = {key: table.pop(name).to_numpy() for key, name in _COLUMNS.items() if name in table}
    features = table.rename(columns=lambda name: name.removeprefix(_PREFIX))
    return _dataset(features, types, classes, **arrays)


def read_log(path: Path, types: dict[str, Any]) -> Log:
    """Format 2 stored only what a refit needed, and so lacks these fields."""
    return log_from_parquet(
        path.read_bytes(),
        name="rows",
        origin=Origin(kind=SourceKind.COSTS, location=""),
        measure=Measure("mean cost"),
        types=ColumnTypes.from_json(types),
    )


def _dataset(features: pd.DataFrame, types: dict[str, Any], classes: Any, **arrays: Any) -> Dataset:
    origin = Origin(kind=SourceKind.TABLE, location="", column_types=types)
    arrays["encoder"] = ColumnTypes.from_json(types).encoder
    return Dataset("rows", features, splits=(), origin=origin, classes=tuple(classes), **arrays)
