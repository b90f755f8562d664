"""Steps that every source of rows shares: the target, the features and the row sample."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.errors import InputError
from sas_openml._core.seeds import derive_seed
from sas_openml._sources.sampling import Sampling
from sas_openml._sources.tables.column_kinds import Column, Numbers, typed


def read_numbers(column: pd.Series, role: str, known: Column | None = None) -> Floats:
    """Return a column that has to hold numbers as float64."""
    if known is None:  # With some order, dates are refused as dates and not as unclear ones.
        known = Column(str(column.name), order="day_first")
    found, values = typed(column, known)
    if not isinstance(found, Numbers):
        cells = column.dropna().astype(str).unique()
        examples = ", ".join(repr(cell[:30]) for cell in cells[:3])
        remark = f" It {found.remark}." if found.remark else ""
        fix = ""
        if role == "target":
            fix = " Name gaps with --missing or, for classes, pass --loss log_loss."
        raise InputError(
            f"the {role} {found.name!r} holds {found.kind} ({examples}), and needs numbers."
            f"{remark}{fix}"
        )
    return np.asarray(values)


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
    return sample_rows(rows, name, sampling, notes)


def sample_rows(rows: Ints, name: str, sampling: Sampling, notes: list[str]) -> Ints:
    """Return at most `max_rows` of the rows, in order. The dataset's name and seed pick them."""
    if sampling.max_rows is None or len(rows) <= sampling.max_rows:
        return rows
    notes.append(f"A random sample of {sampling.max_rows:,} of {len(rows):,} rows was used.")
    random = np.random.default_rng(derive_seed(sampling.seed, name, "sample"))
    return np.sort(random.choice(rows, sampling.max_rows, replace=False))


def check_usable(features: pd.DataFrame, notes: Iterable[str]) -> None:
    """Refuse features that are all constant. The `notes` say what became of the other columns."""
    # The first rows nearly always settle it, at little cost.
    if len(features) <= 1 or _any_varies(features.head(100)) or _any_varies(features):
        return
    raise InputError(" ".join(["it has no usable feature: no column varies.", *notes]))


def _any_varies(features: pd.DataFrame) -> bool:
    return any(column.nunique(dropna=False) > 1 for _, column in features.items())


def check_varies(target: Floats, name: str, classes: tuple[str, ...] = ()) -> None:
    """Refuse a target that is constant."""
    if target.min() == target.max():
        only = repr(classes[int(target[0])]) if classes else f"{target[0]:g}"
        raise InputError(f"the target {name!r} is constant (always {only}): nothing to predict.")


def take(features: pd.DataFrame, rows: Ints) -> pd.DataFrame:
    """Return the rows at these positions, numbered from 0 again."""
    return features.iloc[rows].reset_index(drop=True)
