"""What has become of the classes that read the columns of a stored model."""

from enum import StrEnum
from typing import Any

import pandas as pd

from sas_openml._core.encoding import Encoding
from sas_openml._sources.tables.columns import ColumnTypes
from sas_openml._sources.tables.featurizer import Featurizer


class _ColumnKind(StrEnum):
    """Format 1 gave a column's kind by this enum, where there is now a class for each."""

    NUMBERS = "numbers"
    TRUTH = "true and false"
    DATES = "dates"
    TIMES = "times of day"
    TEXT = "text"


class _ColumnState:
    """Holds a column's attributes until its `ColumnTypes` is converted."""


def _types(state: dict[str, Any]) -> ColumnTypes:
    kept = [vars(column) | {"kind": str(column.kind)} for column in state["kept"]]
    return ColumnTypes.from_json(state | {"kept": kept})


def _featurizer(state: dict[str, Any]) -> Featurizer:
    """Convert format 1's `Features`, which had no free text and kept no ranges."""
    featurizer = Featurizer.__new__(Featurizer)
    vars(featurizer).update(codes=state.pop("_codes"), ranges={}, **state)
    featurizer.encoding = Encoding(pd.DataFrame())
    featurizer.encoding.categories = featurizer.categories
    return featurizer


FORMAT_1: dict[str, Any] = {
    "sas_openml._sources.tables.column_kind:ColumnKind": f"{__name__}:_ColumnKind",
    "sas_openml._sources.tables.column_kind:Column": f"{__name__}:_ColumnState",
    "sas_openml._sources.tables.columns:ColumnTypes": _types,
    "sas_openml._estimator.features:Features": _featurizer,
}
