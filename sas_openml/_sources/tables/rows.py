"""Steps that every source of rows shares: target, features and the row sample."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.errors import InputError
from sas_openml._core.seeds import derive_seed
from sas_openml._sources.sampling import Sampling
from sas_openml._sources.tables.cells import Mark
from sas_openml._sources.tables.column_kind import Column, ColumnKind, typed
from sas_openml._sources.tables.columns import ColumnTypes


def read_numbers(
    column: pd.Series, role: str, decimal: Mark | None = ".", missing: tuple[str, ...] = ()
) -> Floats:
    """Return a column that has to hold numbers as float64."""
    known = Column(str(column.name), mark=decimal, order="day_first", missing=missing)
    found, values = typed(column, known)
    if found.kind is not ColumnKind.NUMBERS:
        examples = ", ".join(repr(cell[:30]) for cell in column.dropna().astype(str).unique()[:3])
        raise InputError(
            f"the {role} {found.name!r} holds {found.kind} ({examples}), and regression needs "
            "numbers."
            + (f" It {found.remark}." if found.remark else "")
            + " To predict classes, pass --loss log_loss." * (role == "target")
        )
    return np.asarray(values)


def read_features(frame: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    types, features = ColumnTypes.learn_and_apply(frame, decimal=".")
    notes += types.notes
    check_usable(features, types.notes)
    return features


def check_usable(features: pd.DataFrame, notes: Iterable[str]) -> None:
    parts = (features.head(100), features)
    varies = (column.nunique(dropna=False) > 1 for part in parts for _, column in part.items())
    if not any(varies) and len(features) > 1:
        raise InputError(" ".join(["it has no usable feature: no column varies.", *notes]))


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


def check_varies(target: Floats, name: str, classes: tuple[str, ...] = ()) -> None:
    if classes and target.min() == target.max():
        only = classes[int(target[0])]
        raise InputError(f"the target {name!r} has one class only ({only!r}): nothing to predict.")
    if target.min() == target.max():
        raise InputError(
            f"the target {name!r} is constant (always {target[0]:g}): nothing to predict."
        )


def take(features: pd.DataFrame, rows: Ints) -> pd.DataFrame:
    return features.iloc[rows].reset_index(drop=True)
