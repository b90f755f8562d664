"""Recognise columns that only tell rows or units apart, and so may give the target away.

Neither name nor values are enough: `no_of_employees` is a count, and `day` may well count up.
"""

import re
from enum import Enum, auto
from typing import Any

import numpy as np
import pandas as pd

from sas_openml._core.arrays import Floats, Ints
from sas_openml._sources.tables.evidence import Target

_UNNAMED = re.compile(r"Unnamed: \d+(\.\d+)*|\.\.\.\d+|__index_level_\d+__|row\.?names|_c0")
"""What pandas, R, pyarrow and Spark call a column that had no name."""
_ID_WORDS = {"id", "uuid", "guid"}
_KEY_WORDS = {"key", "serial", "no", "nr"}
_NUMBER_WORDS = {"row", "index", "idx", "number", "num", "record", "obs"}
_TIME_WORDS = {"time", "step", "period", "second", "minute", "hour", "day", "week", "month", "year"}
_YEARS = (1800, 2100)
"""Whole numbers that all lie between these are taken for years."""
_LONG = 50
"""With fewer rows, a measured quantity may count up by chance or by design."""
_MANY_UNITS = 10
"""A column with fewer values is a kind of row, which new rows will have too."""


class Reading(Enum):
    """What a column is taken for."""

    FEATURE = auto()
    ID = auto()
    UNCLEAR = auto()
    """It may be either, and the target goes with it, so that the choice matters."""


class _Name(Enum):
    """What a name suggests."""

    ID = auto()  # customer_id
    KEY = auto()  # order_no, but also employees_no
    NUMBER = auto()  # row_number, but also reynolds_number
    GLUED = auto()  # customerid, but also paid
    VARIABLE = auto()  # x1, day, no_of_employees
    LETTER = auto()  # n
    NOTHING = auto()


def reading_of(
    name: str, values: Any, target: Target | None = None, *, is_unnamed: bool = False
) -> Reading:
    """Judge a typed column. Without a target nothing is unclear, as nothing shows what matters."""
    hint = _hint(name)
    if isinstance(values, pd.Categorical):
        is_id = hint in (_Name.ID, _Name.KEY) and _are_distinct(values)
    elif not _are_whole(values):
        is_id = False
    elif hint is _Name.ID:
        is_id = _are_distinct(values)
    elif _is_saved_index(name, values, is_unnamed):
        is_id = True
    elif hint is _Name.VARIABLE or not _are_distinct(values):
        is_id = False
    else:
        return _reading_of_numbers(hint, values, target)
    return Reading.ID if is_id else Reading.FEATURE


def _reading_of_numbers(hint: _Name, values: Floats, target: Target | None) -> Reading:
    """Judge whole numbers that differ in nearly every row."""
    known = values[~np.isnan(values)]
    is_serial = _are_handed_out(known)
    if is_serial and hint in (_Name.KEY, _Name.NUMBER, _Name.GLUED):
        return Reading.ID
    if hint is _Name.KEY:
        return Reading.UNCLEAR if target and target.changes_along(values) else Reading.ID
    if len(known) < _LONG or _YEARS[0] <= known.min() <= known.max() <= _YEARS[1]:
        return Reading.FEATURE

    steps = np.diff(known)
    is_in_order = bool((steps > 0).all() or (steps < 0).all())
    is_sorted_alike = bool(target and is_in_order and target.is_sorted())
    if hint is _Name.NOTHING and _counts(values):  # 1, 2, 3 and so on
        matters = target is not None and not is_sorted_alike and target.changes_along(values)
        return Reading.UNCLEAR if matters else Reading.ID
    if target is None:
        return Reading.FEATURE
    # Ids that were handed out after sorting by the target would give it away.
    if is_sorted_alike and not target.is_smooth():
        return Reading.UNCLEAR
    may_be_id = (is_serial and hint is _Name.NOTHING) or (is_in_order and hint is _Name.GLUED)
    is_formula = is_sorted_alike and not is_serial
    matters = may_be_id and not is_formula and target.changes_along(values)
    return Reading.UNCLEAR if matters else Reading.FEATURE


def names_units(name: str, features: pd.DataFrame, target: Target) -> bool:
    """Say whether a feature names units, such as patients, whose rows have like targets.

    Labels that are words, such as countries, are taken for kinds that new rows will have too.
    """
    column = features[name]
    is_labels = column.dtype == "category"
    if not (is_labels or _are_whole(column.to_numpy())):
        return False
    hint = _hint(name)
    if hint is _Name.VARIABLE:
        return False
    codes, units = pd.factorize(column, sort=True)
    if not _MANY_UNITS <= len(units) < 0.9 * len(column):
        return False
    if is_labels:
        is_named = hint in (_Name.ID, _Name.KEY, _Name.NUMBER, _Name.GLUED)
        is_id = is_named or _are_numbered_labels(pd.Index(units).astype("str"))
    elif hint in (_Name.NOTHING, _Name.LETTER):
        # Nothing but the data speaks here, so they have to say much.
        is_panel = _are_numbered(np.asarray(units)) and _are_laid_out(codes)
        return is_panel and target.differs_by(codes, share=0.3) and target.is_erratic_along(codes)
    else:
        is_id = hint is _Name.ID or target.is_erratic_along(codes)
    if not is_id:
        return False
    if target.differs_by(codes):
        return True
    unexplained = target.apart_from(features.drop(columns=name))
    return unexplained.differs_by(codes)


def words_of(name: str) -> list[str]:
    """Return a name's words in lower case: customer and id for customerID."""
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)]


def _hint(name: str) -> _Name:
    """Judge a name, mostly by its last word: `room_no` is a number, and `no_rooms` are rooms."""
    words = words_of(name)
    last = words[-1] if words else ""
    if _ID_WORDS.intersection(words):
        return _Name.ID
    is_time = any(word.rstrip("s") in _TIME_WORDS for word in words)
    if is_time or "of" in words or re.fullmatch(r"[xX]|[^\W\d]?_?\d+", name):
        return _Name.VARIABLE
    if len(name) == 1:
        return _Name.LETTER
    if last in _KEY_WORDS or (last in _NUMBER_WORDS and "serial" in words):
        return _Name.KEY
    if last in _NUMBER_WORDS:
        return _Name.NUMBER
    return _Name.GLUED if last.endswith("id") else _Name.NOTHING


def _is_saved_index(name: str, values: Floats, is_unnamed: bool) -> bool:
    """Say whether a column is a frame's row labels, perhaps shuffled, filtered or joined."""
    if is_unnamed or _UNNAMED.fullmatch(name):
        distinct = len(np.unique(values))
        is_index = distinct == len(values) or _counts(values, most_runs=len(values))
        are_row_numbers = values.min() < 10 < distinct  # as are left of several joined frames
        return not np.isnan(values).any() and (is_index or are_row_numbers)
    if name.lower() in ("index", "level_0"):
        return len(np.unique(values)) == len(values) or _counts(values, most_runs=5)
    if re.fullmatch(r"X(\.\d+)?", name):  # R's name for it, but also any first variable's
        return _counts(values, most_runs=5) and values[0] == 1
    return False


def _are_whole(values: Any) -> bool:
    """Say whether a column holds only whole numbers from 0 up, and gaps."""
    if values.dtype != np.float64 or not len(values):
        return False

    def has_others(part: Floats) -> bool:
        return bool(((np.trunc(part) < part) | (part < 0)).any())

    # The first few rule out most columns, at little cost.
    return not has_others(values[:100]) and not has_others(values)


def _are_distinct(values: Any) -> bool:
    """Say whether nine rows in ten differ. An id may have a few gaps or repeated rows."""
    least = max(3, 0.9 * len(values))
    head = values[: len(values) // 8]
    if len(head) - len(pd.unique(head)) > len(values) - least:  # most columns end here
        return False
    return bool(pd.Series(values).nunique() >= least)


def _are_handed_out(known: Floats) -> bool:
    """Say whether numbers were given out one after another, and so have neighbours but no ties.

    Among measured whole numbers, ties are half as common as neighbours.
    """
    steps = np.diff(np.sort(known))
    ties = np.count_nonzero(steps == 0)
    if not ties and len(known) > 10 and np.ptp(known) < 2 * len(known):
        return True
    neighbours = np.count_nonzero(steps == 1)
    return bool(neighbours >= 20 * (ties + 1))


def _are_numbered(units: Floats) -> bool:
    """Say whether there are many distinct numbers, which leave few out."""
    return len(units) >= 2 * _MANY_UNITS and bool(np.ptp(units) < 1.2 * len(units))


def _are_laid_out(codes: Ints) -> bool:
    """Say whether each code's rows stand together, or all codes have equally many."""
    sizes = np.bincount(codes[codes >= 0])
    return bool(np.count_nonzero(np.diff(codes)) <= len(sizes) or np.ptp(sizes) == 0)


def _are_numbered_labels(labels: pd.Index) -> bool:
    """Say whether labels are p1, p2 and so on, or else hashes."""
    if labels.str.fullmatch(r"(?i)(?=.*\d)[\da-f-]{16,}").all():
        return True
    parts = labels.str.extract(r"^(\D*)([0-9]{1,15})$")
    if parts.isna().any(axis=None) or parts[0].nunique() > 1:
        return False
    return _are_numbered(parts[1].to_numpy(float))


def _counts(values: Floats, most_runs: int = 1) -> bool:
    """Say whether the values go up by one from 0 or 1, in at most that many runs."""
    if values[0] not in (0, 1):
        return False
    starts = values[np.diff(values, prepend=np.nan) != 1]
    return len(starts) <= min(most_runs, len(values) // 3) and bool((starts == values[0]).all())
