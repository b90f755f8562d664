"""Steps that every source of rows shares: the target, the features and the row sample."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.errors import InputError
from sas_openml._core.seeds import derive_seed
from sas_openml._sources.sampling import Sampling
from sas_openml._sources.tables.kinds import Column, Numbers, typed


def read_numbers(column: pd.Series, role: str, known: Column | None = None) -> Floats:
    """Return a column that has to hold numbers as float64."""
    found, values = typed(column, known or Column(str(column.name), order="day_first"))
    if not isinstance(found, Numbers):
        examples = ", ".join(repr(cell[:30]) for cell in column.dropna().astype(str).unique()[:3])
        remark = f" It {found.remark}." if found.remark else ""
        fix = " Name gaps with --missing or, for classes, pass --loss log_loss."
        fix = fix if role == "target" else ""
        raise InputError(
            f"the {role} {found.name!r} holds {found.kind} ({examples}), and needs numbers."
            f"{remark}{fix}"
        )
    return np.asarray(values)


def gap_code(column: Floats) -> str | None:
    """Return a value such as -200 or 9999 that stands far from all others, if there is one."""
    values = column[np.isfinite(column)]
    for code in (values.min(), values.max()) if len(values) else ():
        is_nines = bool(re.fullmatch(r"-?(9{2,}(\.9*0?)?|9\.9+)", str(code)))
        if not (is_nines or (code < 0 and code % 1 == 0)):
            continue
        repeats = (values == code).sum() > 1
        rest = values[np.abs(values - code) > abs(code) / 50]  # -998 may stand beside -999
        if (is_nines or repeats) and len(rest) and np.ptp(rest):
            # A single 99 may be the end of an honest tail, so it has to stand much further off.
            is_apart = np.abs(rest - code).min() > np.ptp(rest) * (1 if repeats or code < 0 else 5)
            if is_apart or (code <= -9 and rest.min() >= 0):
                return f"{code:.15g}"
    return None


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


def check_usable(features: pd.DataFrame, notes: Iterable[str]) -> None:
    parts = (features.head(100), features)
    varies = (column.nunique(dropna=False) > 1 for part in parts for _, column in part.items())
    if not any(varies) and len(features) > 1:
        raise InputError(" ".join(["it has no usable feature: no column varies.", *notes]))


def check_varies(target: Floats, name: str, classes: tuple[str, ...] = ()) -> None:
    if target.min() == target.max():
        only = repr(classes[int(target[0])]) if classes else f"{target[0]:g}"
        raise InputError(f"the target {name!r} is constant (always {only}): nothing to predict.")


def take(features: pd.DataFrame, rows: Ints) -> pd.DataFrame:
    return features.iloc[rows].reset_index(drop=True)
