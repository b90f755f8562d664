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
from sas_openml._sources.rows_file import rows_from_parquet, rows_to_parquet
from sas_openml._sources.tables.columns import ColumnTypes
from sas_openml._sources.tables.evidence import Target
from sas_openml._sources.tables.questions import warn_of_ids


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
    about = _about_table(types.to_json(), classes)
    return Dataset(features=features, target=target, row_ids=row_ids, groups=codes, **about)


def rows_id(dataset: Dataset) -> str:
    """Return a hash by which `save` knows whether it is given the rows that were fitted."""
    features = pd.util.hash_pandas_object(dataset.features).to_numpy()
    arrays = features, dataset.target, dataset.groups
    return digest([hash_array(array) for array in arrays if array is not None])


def write_rows(training: Dataset | Log, path: Path) -> None:
    """Write a table or a log as one Parquet file."""
    path.write_bytes(rows_to_parquet(training))


def read_table(path: Path, types: dict[str, Any], classes: Any) -> Dataset:
    """Read what `write_rows` wrote of a table. Its types and classes are in model.json."""
    return rows_from_parquet(Dataset, path.read_bytes(), **_about_table(types, classes))


def read_log(path: Path, types: dict[str, Any]) -> Log:
    """Read what `write_rows` wrote of a log. The keywords stand in for what format 2 left out."""
    return rows_from_parquet(
        Log,
        path.read_bytes(),
        name="rows",
        origin=Origin(kind=SourceKind.COSTS, location=""),
        measure=Measure("mean cost"),
        types=ColumnTypes.from_json(types),
    )


def _about_table(types: dict[str, Any], classes: Any) -> dict[str, Any]:
    """Return the fields of a model's `Dataset` that do not differ from row to row."""
    return {
        "name": "rows",
        "splits": (),
        "origin": Origin(kind=SourceKind.TABLE, location="", column_types=types),
        "classes": tuple(classes),
        "encoder": ColumnTypes.from_json(types).encoder,
    }
