"""Ask about a column that differs between the calls on one instance, and has no role.

Most such columns are harmless, such as the reply or its latency. Two kinds are not, since ignoring
them could name another winner: one that tells apart calls that would be averaged
(`check_repeats`), and one that says how well a call went (`check_outcomes`).
"""

from shlex import quote

import numpy as np
import pandas as pd

from sas_openml._core.arrays import Ints
from sas_openml._core.errors import InputError
from sas_openml._sources.logs.calls import Calls, codes_of, is_same_within
from sas_openml._sources.logs.column_names import OUTCOME, VERDICT, called, listed
from sas_openml._sources.logs.result_cells import FAILURE, find_code
from sas_openml._sources.tables.column_kinds import FEW_LABELS

REPETITION = r"(random_)?(seed|epoch|repeat|repetition|rep|replicate|attempt)(_(id|index|no))?"
"""What the column is called that numbers the repeats of one call."""
_TRUTHS = {"true", "false", "yes", "no", "0", "1", "pass", "fail", ""}
_MOST_STATUSES = 1000
"""A status may quote an error, so there can be many."""
_FEWEST_CELLS = 10
"""An algorithm must have repeated calls on this many instances to show a pattern."""


def check_repeats(
    calls: Calls, others: dict[str, pd.Series], algorithm: list[str], instance: list[str]
) -> None:
    """Stop if one of the `others` shows that calls which seem to repeat are different ones.

    `algorithm` and `instance` are the columns that name those so far.
    """
    is_repeated = pd.Series(calls.cells).duplicated(keep=False).to_numpy()
    if not is_repeated.any():
        return
    cells = calls.cells[is_repeated]
    n_algorithms = len(calls.algorithms)
    suspects = {}
    for name, column in others.items():
        codes, labels = codes_of(column[is_repeated])
        if _is_by_design(cells, codes, n_algorithms) or _is_partial_grid(
            cells, codes, n_algorithms
        ):
            suspects[name] = labels
    if not suspects:
        return
    name = min(suspects, key=lambda name: len(suspects[name]))
    as_algorithm = quote("algorithm=" + "+".join([*algorithm, name]))
    as_instance = quote("instance=" + "+".join([name, *instance]))
    raise InputError(
        f"calls of one algorithm on one instance differ in {name!r} "
        f"({listed(suspects[name], 3)}). If those are different algorithms, pass --columns "
        f"{as_algorithm}. If they are different instances, pass --columns {as_instance}. To "
        f"average them, pass --drop {quote(name)}."
    )


def _is_by_design(cells: Ints, codes: Ints, n_algorithms: int) -> bool:
    """Say whether repeated calls differ in a pattern, as a reply or a latency would not.

    A setting has the same values on most of an algorithm's instances, and a trait of an instance
    has the same values under most of its algorithms.
    """
    # A cell is one algorithm on one instance. A sum of hashes stands for its set of values.
    calls = pd.DataFrame({"code": codes, "hash": pd.util.hash_array(codes + 1)})
    by_cell = calls.groupby(cells).agg(distinct=("code", "nunique"), values=("hash", "sum"))
    by_cell["instance"], by_cell["algorithm"] = np.divmod(by_cell.index, n_algorithms)

    def is_usual(within: str) -> pd.Series:
        """Say of each cell whether its several values are those of most cells `within`."""
        alike = by_cell.groupby([within, "values"])["distinct"].transform("size")
        total = by_cell.groupby(within)["distinct"].transform("size")
        return (by_cell["distinct"] > 1) & (alike > 1) & (alike > total / 2)

    return bool(is_usual("algorithm").any() or is_usual("instance").mean() > 0.5)


def _is_partial_grid(cells: Ints, codes: Ints, n_algorithms: int) -> bool:
    """Say whether an algorithm has a few settings, of which each instance met some."""
    counts = pd.DataFrame({"cell": cells, "code": codes}).value_counts()
    by_cell = counts.groupby("cell").agg(["size", "min", "max"])
    # Each setting is tried equally often, which a reply that recurs by chance is not.
    by_cell["is_even"] = (by_cell["size"] > 1) & (by_cell["min"] == by_cell["max"])
    by_algorithm = by_cell.groupby(by_cell.index % n_algorithms)
    n_settings = pd.Series(codes).groupby(cells % n_algorithms).nunique()
    are_few = n_settings <= 2 * by_algorithm["size"].max()
    are_even = by_algorithm["is_even"].mean() > 0.95
    return bool((are_few & are_even & (by_algorithm.size() >= _FEWEST_CELLS)).any())


def check_outcomes(
    calls: Calls, others: dict[str, pd.Series], *, is_measure_named: bool, has_status: bool
) -> None:
    """Stop if one of the `others` may say how well a call went, and has been given no role."""
    ended = ~calls.failed & ~np.isnan(calls.values)
    for name, column in others.items():
        codes, labels = codes_of(column[ended])
        if is_same_within(calls.instance[ended], codes):  # it differs only in failed calls
            continue
        if calls.is_score and _follows_from(calls.values[ended], codes, len(labels)):
            continue
        if _is_plainly_an_outcome(name, labels, calls.is_score):
            raise InputError(_question(name, labels, calls, is_measure_named))
        if is_same_within(calls.algorithm[ended], codes):  # as a version is
            continue
        if calls.is_score:
            is_doubted = not is_measure_named and _may_be_the_score(name, labels, calls.measure)
        else:
            may_be_the_score = not is_measure_named and _are_numbers(labels)
            is_doubted = may_be_the_score or (not has_status and _may_be_a_status(labels))
        if is_doubted:
            raise InputError(_question(name, labels, calls, is_measure_named))


def _follows_from(scores: np.ndarray, codes: Ints, n_labels: int) -> bool:
    """Say whether the labels only sort the scores into bands, as pass and fail may."""
    if n_labels > FEW_LABELS:
        return False
    bands = pd.Series(scores).groupby(codes).agg(["min", "max"]).sort_values("min")
    return bool((bands["min"].to_numpy()[1:] > bands["max"].to_numpy()[:-1]).all())


def _is_plainly_an_outcome(name: str, labels: pd.Index, is_score: bool) -> bool:
    """Say whether a column has words for a failure, or is called a verdict."""
    # Beside a score, a column of many texts is the reply, which may well speak of errors.
    may_be_statuses = len(labels) <= (FEW_LABELS if is_score else _MOST_STATUSES)
    if may_be_statuses and labels.str.fullmatch(FAILURE).any():
        return True
    return bool(called(VERDICT, [name])) and (may_be_statuses or _are_numbers(labels))


def _may_be_the_score(name: str, labels: pd.Index, guessed: str) -> bool:
    """Say whether a column may be the real score, in place of the one that was `guessed`."""
    are_truths = len(labels) <= FEW_LABELS and {*labels.str.lower()} <= _TRUTHS
    if called(rf"(.*_)?({OUTCOME})", [name]) and not called("(.*_)?price", [name]):
        return are_truths or _are_numbers(labels)
    are_grades = len(labels) <= FEW_LABELS and _are_numbers(labels)
    return not called("score", [guessed]) and (are_truths or are_grades)


def _may_be_a_status(labels: pd.Index) -> bool:
    """Say whether labels may tell if a run ended well, as a plan's length of -1 does."""
    if len(labels) <= FEW_LABELS or "" in labels:
        return True
    if not _are_numbers(labels):
        return False
    numbers = pd.to_numeric(labels, errors="coerce").to_numpy()
    return find_code(numbers) is not None


def _are_numbers(labels: pd.Index) -> bool:
    return bool(pd.to_numeric(labels[labels != ""][:100], errors="coerce").notna().all())


def _question(name: str, labels: pd.Index, calls: Calls, is_measure_named: bool) -> str:
    def flag(role: str, column: str) -> str:
        return quote(f"{role}={column}")

    money = "" if calls.is_score else f" (and {flag('price', calls.measure)}, if that is money)"
    confirm = f"--columns {flag('score' if calls.is_score else 'cost', calls.measure)} "
    return (
        f"{name!r} ({listed(labels, 4)}) differs between calls, and may say how well they went. "
        f"If it tells how they ended, pass --columns {flag('status', name)}, or "
        f"{flag('error', name)} if it marks those that failed. If it is the score, pass --columns "
        f"{flag('score', name)}{money}. To judge by {calls.measure!r} alone, pass "
        f"{'' if is_measure_named else confirm}--drop {quote(name)}."
    )
