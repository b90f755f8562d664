"""Recognise a column that only tells rows apart. It gives away the target of a sorted table."""

import re
from typing import Any

import numpy as np
import pandas as pd

from sas_openml._core.arrays import Floats

_UNNAMED = re.compile(r"Unnamed: \d+(\.\d+)*|\.\.\.\d+|__index_level_\d+__|row\.?names|_c0")
"""What pandas, R, pyarrow and Spark call a column that had no name."""
_ID_WORDS = {"id", "uuid", "guid", "key", "serial", "no", "nr"}
_NUMBER_WORDS = {"row", "index", "idx", "number", "num", "record", "obs"}
_TIME_WORDS = {"time", "step", "period", "second", "minute", "hour", "day", "week", "month", "year"}
_LONG = 50


def is_id(name: str, column: pd.Series, values: Any, *, is_unnamed: bool = False) -> bool:
    """Neither name nor values are enough: `shop_id` is a label, and `day` may well count up."""
    words = words_of(name)
    is_named_so = bool(words & _ID_WORDS) and column.nunique() >= max(3, 0.9 * len(column))
    if isinstance(values, pd.Categorical) or values.dtype != np.float64 or not len(values):
        return is_named_so and isinstance(values, pd.Categorical)
    if any(((np.trunc(part) < part) | (part < 0)).any() for part in (values[:100], values)):
        return False
    if is_named_so or np.isnan(values).any():
        return is_named_so
    if is_unnamed or _UNNAMED.fullmatch(name):  # perhaps shuffled, filtered or joined since
        distinct = len(np.unique(values))
        return (
            distinct == len(values) or counts(values, len(values)) or values.min() < 10 < distinct
        )
    if name.lower() in ("index", "level_0"):
        return column.is_unique or counts(values, 5)
    if re.fullmatch(r"X(\.\d+)?", name):  # R's name for it, but also any first variable's
        return counts(values, 5) and values[0] == 1
    is_variable = (
        re.fullmatch(r"[^\W\d]?_?\d*", name) or {w.rstrip("s") for w in words} & _TIME_WORDS
    )
    if words & _NUMBER_WORDS and not is_variable:
        return len(values) > 10 and np.ptp(values) < 2 * len(values) and column.is_unique
    return not is_variable and len(values) >= _LONG and counts(values)


def words_of(name: str) -> set[str]:
    return set(map(str.lower, re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)))


def counts(values: Floats, most_runs: int = 1) -> bool:
    """Say whether the values go up by one from 0 or 1, in at most that many runs."""
    if values[0] not in (0, 1):
        return False
    starts = values[np.diff(values, prepend=np.nan) != 1]
    return len(starts) <= min(most_runs, len(values) // 3) and bool((starts == values[0]).all())
