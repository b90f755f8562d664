"""Read what came of each call: its number, or the mark by which a log says that it failed."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from shlex import quote
from typing import Self

import numpy as np
import pandas as pd

from sas_openml._config.experiment import Experiment
from sas_openml._config.table_source import TableSource
from sas_openml._core.arrays import Floats, Mask
from sas_openml._core.errors import InputError
from sas_openml._sources.logs.calls import codes_of
from sas_openml._sources.logs.column_names import Given, called, find_role, listed
from sas_openml._sources.tables.cells import Cells, as_text
from sas_openml._sources.tables.column_kinds import FEW_LABELS, Column, Truths
from sas_openml._sources.tables.gaps import outcome_gap_code
from sas_openml._sources.tables.roles import Roles

FAILURE = (
    r"(?i)(time[d_ -]*(out|limit)|mem(ory)?[_ -]?(out|limit)|out[_ -]of[_ -](memory|time)|crash|"
    r"error|exception|fail|segfault|killed|abort|unsolved).*|t/?o|m/?o|oo[mt]|[tm]le|dnf"
)
"""How a cell says that a call failed."""
_ENDED_WELL = r"(?i)2\d\d|ok|success\w*|succeeded|completed?|done|finished|solved|optimal|(un)?sat"
_NO_ERROR = rf"{_ENDED_WELL}||0|false|no|none|null|nan|n/?a|-"
_TRUE_IF_WELL = r"(is_)?((run_?)?status|(re)?solved|success(ful)?|ok|completed?|finished|done)"
"""What a column is called in which `true` says that a call ended well."""
_LOWER_BOUND = r"(?:>=?|≥) ?(\d+(?:\.\d+)?) ?s?"
"""A cell such as >600, for a run that was stopped at a time limit."""


@dataclass(frozen=True)
class Results:
    """The scores or costs of a log's calls. `Calls` describes the fields of the same name."""

    values: Floats
    failed: Mask
    blank: Mask
    bounds: frozenset[float] = frozenset()
    """The numbers in cells such as >600."""
    has_status: bool = False
    """Whether a column of errors or statuses has said which calls failed."""
    has_no_codes: bool = False

    @classmethod
    def stacked(cls, columns: Sequence[Self]) -> Self:
        """Put the results of several columns end to end."""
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
    if not _is_numeric(column):
        text = column.astype("str").str.strip()
        if text.str.fullmatch("(?i)pass(ed)?").any():  # beside pass, fail is only a wrong answer
            text = text.replace({"(?i)^pass(ed)?$": "1", "(?i)^fail(ed)?$": "0"}, regex=True)
            column = text
        failed = text.str.fullmatch(f"{FAILURE}|>.*|≥.*").to_numpy(bool)
        matches = [re.fullmatch(_LOWER_BOUND, cell) for cell in text[failed].unique()]
        bounds = frozenset(float(match[1]) for match in matches if match)
        if failed.any():
            column = column.astype(object).mask(failed)

    try:
        values = _numbers(table, column, role)
    except InputError as error:
        numbers = pd.to_numeric(column, errors="coerce").to_numpy(float, na_value=np.nan)
        if np.isnan(numbers).all():
            raise
        advice = "If a word there stands for a failed call, add --failures count to --missing WORD."
        raise InputError(f"{error} {advice}") from None
    if cutoff:
        failed = failed | np.isposinf(values)
        values = np.where(failed, np.nan, values)
    _check_finite(name, values)

    # A cell that --missing names has no number either, but the user has said what it means.
    has_no_number = np.isnan(values) & ~failed
    blank = np.zeros(len(column), bool)
    blank[has_no_number] = Cells.of(column[has_no_number]).values().codes < 0
    return Results(values, failed, blank, bounds)


def mark_failures(
    results: Results,
    result_columns: Sequence[str],
    others: dict[str, pd.Series],
    given: Given,
    source: TableSource,
    experiment: Experiment,
    *,
    is_score: bool,
) -> Results:
    """Add the failures that a column of errors or statuses marks, and stop at a code such as -1.

    `others` has the remaining columns, with a cell for each call. Those that are used leave it.
    """
    marked = _take_failures(others, results.values, given, experiment.solved, is_score=is_score)
    failed = results.failed if marked is None else results.failed | marked
    has_no_codes = all(
        Column(name).with_gaps(source.missing).has_no_codes for name in result_columns
    )
    if not has_no_codes:
        _check_codes(results.values[~failed], result_columns, experiment.cutoff)
    return replace(
        results,
        failed=failed,
        blank=results.blank & ~failed,
        has_status=marked is not None,
        has_no_codes=has_no_codes,
    )


def read_prices(table: Roles, name: str) -> Floats:
    """Read a column of money. A gap stays NaN."""
    prices = _numbers(table, table.take(name, "price"), "price")
    _check_finite(name, prices)
    if (prices < 0).any():
        raise InputError(f"{name!r} has a negative price.")
    return prices


def _is_numeric(column: pd.Series) -> bool:
    return column.dtype.kind in "biuf"


def _has_truths(column: pd.Series) -> bool:
    first_cells = column.dropna().head(1000).astype(str)
    return bool(first_cells.str.fullmatch(r"(?i)true|false").any())


def _numbers(table: Roles, column: pd.Series, role: str) -> Floats:
    """Return a column as numbers, in which true is 1 and false 0."""
    if _has_truths(column):
        return np.asarray(Column(str(column.name)).as_kind(Truths).read(column), np.float64)
    return np.asarray(table.numbers(column, role), np.float64)


def _check_finite(name: str, values: Floats) -> None:
    is_infinite = np.isinf(values)
    if is_infinite.any():
        raise InputError(
            f"{name!r} is infinite in data row {is_infinite.argmax() + 1}. Give a number, or none. "
            "For run times, pass --cutoff."
        )


def find_code(values: Floats) -> str | None:
    """Return a number such as -1 or -999 that stands apart from the results, if there is one."""
    known = values[~np.isnan(values)]
    others = known[known != -1]
    has_minus_one = len(others) < len(known)
    # Beside only one other value, -1 is a result, as in -1 and +1.
    if has_minus_one and len(np.unique(others)) > 1 and others.min() >= 0:
        return "-1"
    return outcome_gap_code(known)


def _check_codes(values: Floats, columns: Sequence[str], cutoff: float | None) -> None:
    """Stop at a code, which would be the best time or the worst score."""
    code = find_code(values[values < (cutoff or np.inf)])  # what lies above is unsolved anyway
    if code is None:
        return
    scope = f"{columns[0]}=" if len(columns) == 1 else "="
    where = f"{columns[0]!r} has" if len(columns) == 1 else "its results have"
    raise InputError(
        f"{where} {code}, which looks like a code. If it stands for a call that was never made or "
        f"judged, pass --missing {scope + code!r}, and for one that failed, add --failures count. "
        f"If it is a real result, pass --missing {scope!r}."
    )


def _take_failures(
    others: dict[str, pd.Series],
    values: Floats,
    given: Given,
    solved: Sequence[str],
    *,
    is_score: bool,
) -> Mask | None:
    """Take a column of errors or statuses from `others`, and return the calls that it marks.

    Return None if there is no such column.
    """
    error = find_role("error", list(others), given)
    status = find_role("status", list(others), given)
    if solved and not status:
        raise InputError("--solved needs a column of statuses. Name it with --columns status=NAME.")
    failed = np.zeros(len(values), bool)
    if status:
        failed = _failed_by_status(others.pop(status), values, solved)
        if is_score and not (solved or "status" in given):
            _check_is_no_result(status, "status", failed, values)
    if error and error != status:
        codes, labels = codes_of(others.pop(error))
        marked = ~np.asarray(labels.str.fullmatch(_NO_ERROR))[codes]
        if "error" not in given:
            _check_is_no_result(error, "error", marked, np.where(failed, np.nan, values))
        failed = failed | marked
    return failed if status or error else None


def _check_is_no_result(name: str, role: str, marked: Mask, values: Floats) -> None:
    """Stop if a column that was taken for marks of failure may be a result itself.

    Tools give a failed call no score, or 0. Where the marked calls have more, they were graded.
    """
    has_value = ~np.isnan(values)
    of_marked = values[marked & has_value]
    of_others = values[~marked & has_value]
    if len(of_marked) and (of_marked.any() or len(pd.unique(of_others)) < 2):
        raise InputError(
            f"{name!r} may mark calls that failed, or be a result. Pass "
            f"--columns {quote(f'{role}={name}')} for the first, or --drop {quote(name)}."
        )


def _failed_by_status(column: pd.Series, values: Floats, solved: Sequence[str]) -> Mask:
    """Return the calls that did not end well. `solved` lists the statuses of those that did."""
    name = str(column.name)
    codes, labels = codes_of(column)
    if solved:
        return ~_are_listed(name, labels, solved)[codes]
    lower = labels.str.lower()
    is_empty = np.asarray(lower == "")
    numbers = pd.to_numeric(labels, errors="coerce").to_numpy(float)
    if len(labels) > FEW_LABELS and (~np.isnan(numbers) | is_empty).all():
        # It is what a run found, such as a plan's length, and a run that failed has none.
        code = float(find_code(numbers) or "nan")
        return np.asarray(is_empty | (numbers == code))[codes]

    is_well = np.asarray(labels.str.fullmatch(_ENDED_WELL))
    is_failure = np.asarray(labels.str.fullmatch(rf"{FAILURE}|[45]\d\d( .*)?"))  # HTTP's too
    # Beside other statuses, false is an answer, as it is for a program verifier.
    if {*lower} <= {"true", "yes", "false", "no", ""} and called(_TRUE_IF_WELL, [name]):
        is_well = np.asarray(lower.isin(["true", "yes"]))
        is_failure = np.asarray(lower.isin(["false", "no"]))

    # An empty status is clear if nothing else says that a call ended well, or it has no result.
    empty_is_clear = not is_well.any() or np.isnan(values[is_empty[codes]]).all()
    is_clear = is_well | is_failure | (is_empty & empty_is_clear)
    if len(labels) > 1 and not is_clear.all():
        if_empty = f" If those are empty, pass --columns {quote(f'error={name}')} in its place."
        raise InputError(
            f"{name!r} has the statuses {listed(labels)}. Name those of the calls that ended well "
            f"with --solved VALUE,VALUE.{if_empty if is_empty.any() else ''} If it is no status, "
            f"pass --drop {quote(name)}."
        )
    return is_failure[codes]


def _are_listed(name: str, labels: pd.Index, solved: Sequence[str]) -> Mask:
    """Say of each label whether --solved lists it.

    A listed status need not occur, unless it looks like a slip for one that does.
    """
    lower = labels.str.lower()
    wanted = as_text(pd.Series(solved)).str.lower()
    is_listed = np.asarray(lower.isin(wanted))
    for status in wanted[~wanted.isin(lower)]:
        if not is_listed.any() or get_close_matches(status, lower[~is_listed], cutoff=0.8):
            raise InputError(f"--solved names {status!r}, but {name!r} has {listed(labels)}.")
    return is_listed
