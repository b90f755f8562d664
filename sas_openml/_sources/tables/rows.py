"""Steps that every source of regression rows shares: target, features and the row sample."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.errors import InputError
from sas_openml._core.seeds import derive_seed
from sas_openml._sources.sampling import Sampling
from sas_openml._sources.tables.cells import DateOrder, Mark
from sas_openml._sources.tables.column_kind import infer
from sas_openml._sources.tables.columns import ColumnTypes


def read_numbers(column: pd.Series, role: str, decimal: Mark | None = ".") -> Floats:
    """Return a column that has to hold numbers as float64."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = column.astype(object)
    kind = infer(str(column.name), column, decimal, "day_first")
    if kind.kind != "number":
        held = {"category": "text", "boolean": "true and false", "date": "dates"}[kind.kind]
        examples = ", ".join(
            repr(str(cell)[:30]) for cell in column.dropna().astype(str).unique()[:3]
        )
        raise InputError(
            f"the {role} {kind.name!r} holds {held} ({examples}), and regression needs numbers."
            + (f" It {kind.remark}." if kind.remark else "")
        )
    values: Floats = kind.read(column).to_numpy(np.float64)
    return values


def read_features(
    frame: pd.DataFrame,
    notes: list[str],
    decimal: Mark | None = ".",
    date_order: DateOrder | None = None,
    categorical: Collection[str] = (),
) -> pd.DataFrame:
    types = ColumnTypes.learn(
        frame, decimal=decimal, date_order=date_order, categorical=categorical
    )
    notes += types.notes
    features = types.apply(frame)
    varies = (column.nunique(dropna=False) > 1 for _, column in features.items())
    if not any(varies) and len(frame) > 1:
        raise InputError(" ".join(["it has no usable feature: no column varies.", *types.notes]))
    return features


def usable_rows(target: Floats, name: str, sampling: Sampling, notes: list[str]) -> Ints:
    """Return the positions of the rows that have a target, or of a sample of them, in order."""
    rows = np.flatnonzero(np.isfinite(target))
    if not len(rows):
        raise InputError("no row has a target value.")
    if len(rows) < len(target):
        notes.append(
            f"{len(target) - len(rows):,} of {len(target):,} rows have a missing or infinite "
            "target and were left out."
        )
    if sampling.max_rows is not None and len(rows) > sampling.max_rows:
        notes.append(f"A random sample of {sampling.max_rows:,} of {len(rows):,} rows was used.")
        random = np.random.default_rng(derive_seed(sampling.seed, name, "sample"))
        rows = np.sort(random.choice(rows, sampling.max_rows, replace=False))
    return rows


def check_varies(target: Floats, name: str) -> None:
    if target.min() == target.max():
        raise InputError(
            f"the target {name!r} is constant (always {target[0]:g}): nothing to predict."
        )


def take(features: pd.DataFrame, rows: Ints) -> pd.DataFrame:
    return features.iloc[rows].reset_index(drop=True)
