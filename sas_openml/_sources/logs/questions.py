"""Ask about a column that differs between calls, where ignoring it could name another winner."""

import numpy as np
import pandas as pd

from sas_openml._core.arrays import Ints
from sas_openml._core.errors import InputError
from sas_openml._sources.logs.calls import Calls, codes_of, is_same_within
from sas_openml._sources.logs.names import OUTCOME, called, listed
from sas_openml._sources.logs.results import FAILURE

REPETITION = r"(random_)?(seed|epoch|repeat|repetition|rep|replicate|attempt)(_(id|index|no))?"
"""What the column is called that numbers the repeats of one call."""
_VERDICT = r"(is_)?((un|re)?solved|result|outcome|verdict|status|state|timed?_?out)"
_TRUTHS = {"true", "false", "yes", "no", "0", "1", "pass", "fail", ""}
_FEW_LABELS = 10


def check_repeats(
    calls: Calls, others: dict[str, pd.Series], algorithm: list[str], instance: list[str]
) -> None:
    """Stop if one of the `others` shows that calls which seem to repeat are different ones.

    `algorithm` and `instance` are the columns that name those so far.
    """
    cells = calls.cells
    is_repeated = pd.Series(cells).duplicated(keep=False).to_numpy()
    if not is_repeated.any():
        return
    suspects = {}
    for name, column in others.items():
        codes, labels = codes_of(column[is_repeated])
        if _is_by_design(cells[is_repeated], codes, len(calls.algorithms)):
            suspects[name] = labels
    if not suspects:
        return
    name = min(suspects, key=lambda name: len(suspects[name]))
    raise InputError(
        f"calls of one algorithm on one instance differ in {name!r} "
        f"({listed(suspects[name], 3)}). If those are different algorithms, pass --columns "
        f"algorithm={'+'.join([*algorithm, name])}. If they are different instances, pass "
        f"--columns instance={'+'.join([name, *instance])}. To average them, pass --drop {name}."
    )


def _is_by_design(cells: Ints, codes: Ints, n_algorithms: int) -> bool:
    """Say whether repeated calls differ in a pattern, as a reply or a latency would not.

    A setting has the same values on most of an algorithm's instances, and a trait of an instance
    has the same values under most of its algorithms.
    """
    calls = pd.DataFrame({"code": codes, "hash": pd.util.hash_array(codes + 1)})
    by_cell = calls.groupby(cells).agg(distinct=("code", "nunique"), values=("hash", "sum"))
    by_cell["instance"], by_cell["algorithm"] = np.divmod(by_cell.index, n_algorithms)

    def is_usual(within: str) -> pd.Series:
        alike = by_cell.groupby([within, "values"])["distinct"].transform("size")
        total = by_cell.groupby(within)["distinct"].transform("size")
        return (by_cell["distinct"] > 1) & (alike > 1) & (alike > total / 2)

    return bool(is_usual("algorithm").any() or is_usual("instance").mean() > 0.5)


def check_outcomes(calls: Calls, others: dict[str, pd.Series], *, is_measure_named: bool) -> None:
    """Stop if one of the `others` may say how well a call went, and has been given no role."""
    ended = ~calls.failed & ~np.isnan(calls.values)
    for name, column in others.items():
        codes, labels = codes_of(column[ended])
        if is_same_within(calls.instance[ended], codes):
            continue
        if is_same_within(calls.algorithm[ended], codes):
            continue
        if calls.is_score and _follows_from(calls.values[ended], codes, len(labels)):
            continue
        if _looks_like_outcome(name, labels, calls.is_score, is_measure_named):
            raise InputError(_question(name, labels, calls, is_measure_named))


def _follows_from(scores: np.ndarray, codes: Ints, n_labels: int) -> bool:
    """Say whether the labels only sort the scores into bands, as pass and fail may."""
    if n_labels > _FEW_LABELS:
        return False
    bands = pd.Series(scores).groupby(codes).agg(["min", "max"]).sort_values("min")
    return bool((bands["min"].to_numpy()[1:] > bands["max"].to_numpy()[:-1]).all())


def _looks_like_outcome(name: str, labels: pd.Index, is_score: bool, is_named: bool) -> bool:
    """A score already says how well a call went. A time or a price does not, so more is doubted."""
    are_few = len(labels) <= _FEW_LABELS
    are_numbers = pd.to_numeric(labels[labels != ""][:100], errors="coerce").notna().all()
    if are_few and labels.str.fullmatch(FAILURE).any():
        return True
    if called(_VERDICT, [name]) and (are_few or are_numbers):
        return True
    if not is_score:
        return bool(are_few or "" in labels or (are_numbers and not is_named))
    are_truths = are_few and {*labels.str.lower()} <= _TRUTHS
    return not is_named and bool(are_truths or (are_numbers and called(OUTCOME, [name])))


def _question(name: str, labels: pd.Index, calls: Calls, is_measure_named: bool) -> str:
    money = "" if calls.is_score else f" (and price={calls.measure}, if that is money)"
    role = "score" if calls.is_score else "cost"
    confirm = "" if is_measure_named else f"--columns {role}={calls.measure} "
    return (
        f"{name!r} ({listed(labels, 4)}) differs between calls, and may say how well they went. "
        f"If it tells which ended well, pass --columns status={name}. If it is the score, pass "
        f"--columns score={name}{money}. To judge by {calls.measure!r} alone, pass "
        f"{confirm}--drop {name}."
    )
