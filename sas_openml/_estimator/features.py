"""The estimator's features: any DataFrame or numeric array, as a label-encoded matrix."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import check_array

from sas_openml._core.arrays import Floats
from sas_openml._core.encoding import encode, learn_categories
from sas_openml._sources.tables.columns import ColumnTypes


def as_frame(X: Any) -> pd.DataFrame:
    if isinstance(X, pd.DataFrame):
        return X
    return pd.DataFrame(check_array(X, dtype=np.float64, ensure_all_finite="allow-nan"))


class Features:
    def __init__(self, frame: pd.DataFrame) -> None:
        self._types = ColumnTypes.learn(frame)
        typed = self._types.apply(frame)
        self._categories = learn_categories(typed)
        self.categorical: list[int] = [typed.columns.get_loc(name) for name in self._categories]
        self.notes = self._types.notes

    def __call__(self, frame: pd.DataFrame) -> Floats:
        matrix = encode(self._types.apply(frame), self._categories)
        return matrix if matrix.shape[1] else np.zeros((len(frame), 1))  # no column was of use
