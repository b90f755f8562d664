"""Read what came of each call: its number, or the mark by which a log says that it failed."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from sas_openml._config.table_source import TableSource
from sas_openml._core.arrays import Floats, Mask
from sas_openml._core.errors import InputError
from sas_openml._sources.logs.calls import codes_of
from sas_openml._sources.logs.names import find_role, listed
from sas_openml._sources.tables.cells import Cells, as_text
from sas_openml._sources.tables.kinds import Column, Truths
from sas_openml._sources.tables.roles import Roles
from sas_openml._sources.tables.rows import gap_code

FAILURE = (
    r"(?i)(time[d_ -]*(out|limit)|mem(ory)?[_ -]?(out|limit)|out[_ -]of[_ -](memory|time)|crash|"
    r"error|exception|fail|segfault|killed|abort|unsolved).*|t/?o|m/?o|oo[mt]|[tm]le|dnf"
)
"""How a cell says that a call failed."""
_ENDED_WELL = r"(?i)2\d\d|ok|success\w*|succeeded|completed?|done|finished|solved|optimal|(un)?sat"
_NO_ERROR = rf"{_ENDED_WELL}||0|false|no|none|null|nan|n/?a|-"
_LOWER_BOUND = r"(?:>=?|≥) ?(\d+(?:\.\d+)?) ?s?"


@dataclass(frozen=True)
class Results:
    """A column of scores or costs. `Calls` describes the arrays."""

    values: Floats
    failed: Mask
    blank: Mask
    bounds: frozenset[float] = frozenset()
    """The numbers in cells such as >600."""

    @classmethod
    def stacked(cls, columns: Sequence[Self]) -> Self:
        return cls(
            np.concatenate([column.values for column in columns]),
            np.concatenate([column.failed for column in columns]),
            np.concatenate([column.blank for column in columns]),
            frozenset().union(*(column.bounds for column in columns)),
        )

    @property
    def cutoff(self) -> float | None:
        """The time limit, if the cells show one and no time lies above it."""
        if len(self.bounds) != 1:
            return None
        (bound,) = self.bounds
        return None if (self.values > bound).any() else bound


def read_results(table: Roles, name: str, role: str, cutoff: float | None) -> Results:
    """Read a column of numbers, among which words such as timeout or >600 mark failures."""
    column = table.take(name, role)
    failed = np.zeros(len(column), bool)
    bounds: frozenset[float] = frozenset()
    if column.dtype.kind not in "biuf":
        text = column.astype("str").str.strip()
        failed = text.str.fullmatch(f"{FAILURE}|>.*|≥.*").to_numpy(bool)
        matches = [re.fullmatch(_LOWER_BOUND, cell) for cell in text[failed].unique()]
        bounds = frozenset(float(match[1]) for match in matches if match)
        column = column.astype(object).mask(failed) if failed.any() else column
    try:
        values = _numbers(table, column, role)
    except InputError as error:
        if np.isnan(pd.to_numeric(column, errors="coerce").to_numpy(float, na_value=np.nan)).all():
            raise
        advice = "If a word there stands for a failed call, add --failures count to --missing WORD."
        raise InputError(f"{error} {advice}") from None
    if cutoff:
        failed = failed | np.isposinf(values)
        values = np.where(failed, np.nan, values)
    _check_finite(name, values)
    # What --missing names has no number either, but there the user has said what it means.
    blank = np.isnan(values) & ~failed
    blank[blank] = Cells.of(column[blank]).values().codes < 0
    return Results(values, failed, blank, bounds)


def read_prices(table: Roles, name: str) -> Floats:
    prices = _numbers(table, table.take(name, "price"), "price")
    _check_finite(name, prices)
    if (prices < 0).any():
        raise InputError(f"{name!r} has a negative price.")
    return prices


def has_truths(column: pd.Series) -> bool:
    first_cells = column.dropna().head(1000).astype(str)
    return bool(first_cells.str.fullmatch(r"(?i)true|false").any())


def _numbers(table: Roles, column: pd.Series, role: str) -> Floats:
    if has_truths(column):
        return np.asarray(Column(str(column.name)).as_kind(Truths).read(column), np.float64)
    return np.asarray(table.numbers(column, role), np.float64)


def _check_finite(name: str, values: Floats) -> None:
    is_infinite = np.isinf(values)
    if is_infinite.any():
        raise InputError(
            f"{name!r} is infinite in data row {is_infinite.argmax() + 1}. Give a number, or none. "
            "For run times, pass --cutoff."
        )


def has_no_codes(source: TableSource, columns: Sequence[str]) -> bool:
    """Say whether all numbers in these columns are real, as the user says by --missing NAME=."""
    return all("" in Column(name).with_gaps(source.missing).missing for name in columns)


def check_codes(values: Floats, columns: Sequence[str], cutoff: float | None) -> None:
    """Stop at a number such as -1 or -999, which would be the best time or the worst score."""
    known = values[values < (cutoff or np.inf)]  # what lies above is unsolved anyway
    code = gap_code(known)
    others = known[known != -1]
    if len(others) < len(known) and len(np.unique(others)) > 1 and others.min() >= 0:
        code = "-1"
    if code is None:
        return
    scope = f"{columns[0]}=" if len(columns) == 1 else "="
    where = f"{columns[0]!r} has" if len(columns) == 1 else "its results have"
    raise InputError(
        f"{where} {code}, which looks like a code. If it stands for a call that was never made or "
        f"judged, pass --missing {scope + code!r}, and for one that failed, add --failures count. "
        f"If it is a real result, pass --missing {scope!r}."
    )


def failed_calls(
    others: dict[str, pd.Series], values: Floats, given: Mapping[str, str], solved: Sequence[str]
) -> Mask:
    """Return the calls that a column of errors or statuses marks, and take it from `others`."""
    failed = np.zeros(len(values), bool)
    error = find_role("error", list(others), given)
    status = find_role("status", list(others), given)
    if solved and not status:
        raise InputError("--solved needs a column of statuses. Name it with --columns status=NAME.")
    if status:
        failed |= _failed_by_status(others.pop(status), values, solved)
    if error in others:
        unmarked = np.where(failed, np.nan, values)
        failed |= _failed_by_error(others.pop(error), unmarked, is_named="error" in given)
    return failed


def _failed_by_error(column: pd.Series, values: Floats, *, is_named: bool) -> Mask:
    """Return the calls for which a column of errors holds one.

    A column that is only called `error` may be a result, so the user has to name it if the calls
    that it marks have more than the 0 that tools give to a failed one.
    """
    codes, labels = codes_of(column)
    failed = ~np.asarray(labels.str.fullmatch(_NO_ERROR))[codes]
    has_value = ~np.isnan(values)
    of_failed = values[failed & has_value]
    of_others = values[~failed & has_value]
    may_be_result = len(of_failed) and (of_failed.any() or len(pd.unique(of_others)) < 2)
    if may_be_result and not is_named:
        raise InputError(
            f"{column.name!r} may mark calls that failed, or be a result. Pass "
            f"--columns error={column.name} for the first, or --drop {column.name}."
        )
    return failed


def _failed_by_status(column: pd.Series, values: Floats, solved: Sequence[str]) -> Mask:
    """Return the calls that did not end well. `solved` lists the statuses of those that did."""
    codes, labels = codes_of(column)
    lower = labels.str.lower()
    if solved:
        wanted = as_text(pd.Series(solved)).str.lower()
        if not lower.isin(wanted).any():
            raise InputError(
                f"--solved names no status in {column.name!r}, which has {listed(labels)}."
            )
        return ~np.asarray(lower.isin(wanted))[codes]
    is_well = np.asarray(labels.str.fullmatch(_ENDED_WELL))
    is_failure = np.asarray(labels.str.fullmatch(rf"{FAILURE}|[45]\d\d( .*)?"))
    # Beside other statuses, false is an answer, as it is for a program verifier.
    if {*lower} <= {"true", "yes", "false", "no", ""}:
        is_well = np.asarray(lower.isin(["true", "yes"]))
        is_failure = np.asarray(lower.isin(["false", "no"]))
    is_empty = np.asarray(lower == "")
    empty_is_clear = not is_well.any() or np.isnan(values[is_empty[codes]]).all()
    is_clear = is_well | is_failure | (is_empty & empty_is_clear)
    if len(labels) > 1 and not is_clear.all():
        raise InputError(
            f"{column.name!r} has the statuses {listed(labels)}. Name those of the calls that "
            f"ended well with --solved VALUE,VALUE. If it is no status, pass --drop {column.name}."
        )
    return is_failure[codes]
