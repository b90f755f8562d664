"""An estimator's training rows, which come as the arguments of its `fit`."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import check_consistent_length

from sas_openml._core.arrays import Floats
from sas_openml._core.dataset import Dataset, Origin
from sas_openml._core.identical import identical_rows, splittable
from sas_openml._core.kinds import SourceKind
from sas_openml._core.scenario import Rows
from sas_openml._core.seeds import digest, hash_array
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
    return Dataset(
        name="rows",
        origin=Origin(kind=SourceKind.TABLE, location="", column_types=types.to_json()),
        features=features,
        rows=Rows.unencoded(np.arange(len(target)), target=target, groups=codes),
        encoder=types.encoder,
        classes=tuple(classes),
    )


def rows_id(dataset: Dataset) -> str:
    """Return a hash by which `save` knows whether it is given the rows that were fitted."""
    features = pd.util.hash_pandas_object(dataset.features).to_numpy()
    arrays = features, dataset.target, dataset.rows.groups
    return digest([hash_array(array) for array in arrays if array is not None])
