"""The rows that a model learns from."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils import check_array, check_consistent_length

from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.dataset import Dataset
from sas_openml._core.identical import identical_rows, splittable
from sas_openml._core.seeds import digest, hash_array
from sas_openml._sources.tables.columns import ColumnTypes

_PREFIX = "feature_"
_COLUMNS = {"target": "target", "row_ids": "row_id", "groups": "group", "times": "time"}


def as_frame(X: Any) -> pd.DataFrame:
    if isinstance(X, pd.DataFrame):
        return X
    return pd.DataFrame(check_array(X, dtype=np.float64, ensure_all_finite="allow-nan"))


@dataclass(frozen=True)
class Examples:
    types: ColumnTypes
    features: pd.DataFrame
    """As `types` reads them."""
    target: Floats
    row_ids: Ints
    groups: Ints | None = None
    times: Ints | None = None
    classes: Any = None
    """An array of labels, among which `target` then holds positions."""

    @classmethod
    def of(cls, frame: pd.DataFrame, target: Floats, groups: Any) -> Self:
        check_consistent_length(frame, target, groups)
        types, features = ColumnTypes.learn_and_apply(frame)
        if groups is None:
            groups = splittable(identical_rows(features, target), features, target)
        codes = None if groups is None else pd.Series(groups).factorize()[0]
        return cls(types, features, target, np.arange(len(target)), codes)

    @classmethod
    def of_dataset(cls, data: Dataset) -> Self:
        if (stored := data.origin.column_types) is not None:
            types, features = ColumnTypes.from_json(stored), data.features
        else:
            labels = list(data.features.select_dtypes("category"))
            types, features = ColumnTypes.learn_and_apply(data.features, categorical=labels)
        classes = np.array(data.classes) if data.classes else None
        return cls(types, features, data.target, data.row_ids, data.groups, data.times, classes)

    @property
    def id(self) -> str:
        arrays = pd.util.hash_pandas_object(self.features).to_numpy(), self.target
        return digest([hash_array(array) for array in (*arrays, self.groups) if array is not None])

    def write(self, path: Path) -> None:
        arrays = {name: getattr(self, key) for key, name in _COLUMNS.items()}
        known = {name: array for name, array in arrays.items() if array is not None}
        self.features.add_prefix(_PREFIX).assign(**known).to_parquet(path, index=False)

    @classmethod
    def read(cls, path: Path, types: ColumnTypes) -> Self:
        table = pd.read_parquet(path)
        known = {key: table.pop(name).to_numpy() for key, name in _COLUMNS.items() if name in table}
        return cls(types, table.rename(columns=lambda name: name.removeprefix(_PREFIX)), **known)
