"""Notice a number such as -999 that may stand for a gap, and ask about it.

A feature is held to a stricter test than a target or a log's result is. There are many more
features, so an honest extreme turns up among them more often.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from shlex import quote

import numpy as np
import pandas as pd

from sas_openml._core.arrays import Floats

_NINES = re.compile(r"-?(9{2,}(\.9+)?|9\.9+)|-9")
_FAR = 3
"""A code is this many ranges from the rest. Nearer, it may be a cap, as 99999 on an income."""
_FEW_VALUES = 10
"""Beside no more distinct values than this, a negative one may be a level of a scale."""


@dataclass(frozen=True)
class _Suspect:
    """A column's lowest or highest value, which is written as a code might be."""

    value: float
    is_nines: bool
    is_repeated: bool
    rest: Floats
    """The column's other values, of which there is at least one."""


def outcome_gap_code(column: Floats) -> str | None:
    """Return a value such as -200 or 9999 that stands far from all others of a target or result."""
    for suspect in _suspects(column, _is_exactly_nines):
        code = suspect.value
        spread = np.ptp(suspect.rest)
        if not spread or not (suspect.is_nines or suspect.is_repeated):
            continue
        # A single 99 may be the end of an honest tail, so it has to stand much further off.
        n_spreads = 1 if suspect.is_repeated or code < 0 else 5
        is_apart = np.abs(suspect.rest - code).min() > n_spreads * spread
        is_only_negative = code <= -9 and suspect.rest.min() >= 0
        if is_apart or is_only_negative:
            return f"{code:.15g}"
    return None


def feature_gap_code(column: Floats) -> str | None:
    """Return a feature's lowest or highest value, if it looks like a code and stands apart."""
    for suspect in _suspects(column, _is_nines):
        code = suspect.value
        low = suspect.rest.min()
        high = suspect.rest.max()
        if suspect.is_nines and _stands_apart(code, low, high):
            return _written(code)
        if code < 0 and suspect.is_repeated:
            is_far = low - code > _FAR * (high - low) > 0
            is_apart = is_far or _is_below_zero_alone(code, low, high)
            if is_apart and len(pd.unique(suspect.rest)) > _FEW_VALUES:
                return _written(code)
    return None


def new_gap_code(column: Floats, trained: tuple[float, float] | None) -> str | None:
    """Return such a value in new rows, given the lowest and highest value of the training rows."""
    if trained is None:
        return feature_gap_code(column)
    low, high = trained
    below = np.unique(column[column < low])
    above = np.unique(column[column > high])
    for code in (*below[:1], *above[-1:]):
        if _is_nines(code) and _stands_apart(code, low, high):
            return _written(code)
    negative = below[below < 0]
    is_alone = len(negative) == 1 and _is_below_zero_alone(negative[0], low, high)
    return _written(negative[0]) if is_alone else None


def ask_about_codes(codes: Mapping[str, str]) -> str:
    """Return the question for each column's code, with the flags for both answers."""
    found = ", and ".join(f"column {name!r} has {code}" for name, code in codes.items())
    as_gaps = " ".join(f"--missing {quote(f'{name}={code}')}" for name, code in codes.items())
    as_numbers = " ".join(f"--missing {quote(f'{name}=')}" for name in codes)
    return (
        f"{found}, far from its other values. If that stands for a gap, pass {as_gaps}. "
        f"If it is a real number, pass {as_numbers}."
    )


def _suspects(column: Floats, is_nines: Callable[[float], bool]) -> Iterator[_Suspect]:
    """Yield a column's lowest and highest value, if it is all nines or a negative whole number."""
    values = column[np.isfinite(column)]
    if not len(values):
        return
    for value in (values.min(), values.max()):
        if is_nines(value) or (value < 0 and value % 1 == 0):
            rest = values[np.abs(values - value) > abs(value) / 50]  # -998 may stand beside -999
            if len(rest):
                yield _Suspect(value, is_nines(value), (values == value).sum() > 1, rest)


def _is_nines(value: float) -> bool:
    """Say whether a value is like 99, -9 or 999.9, even after it was stored as a float32."""
    return bool(_NINES.fullmatch(_written(value)))


def _is_exactly_nines(value: float) -> bool:
    """Say whether a value has two nines or more, and no other digit."""
    return bool(re.fullmatch(r"-?(9{2,}(\.9*0?)?|9\.9+)", str(value)))


def _written(value: float) -> str:
    """Spell a value. Seven digits undo the error of a float32, and a whole number keeps all."""
    return f"{value:.15g}" if value % 1 == 0 else f"{value:.7g}"


def _is_below_zero_alone(code: float, low: float, high: float) -> bool:
    """Say whether a negative number lies well below values that are never negative.

    So -1 is a code among ages from 18, and the basement among floors from 1.
    """
    return code % 1 == 0 and low >= 0 and low - code > max(5, (high - low) / 20)


def _stands_apart(code: float, low: float, high: float) -> bool:
    """Say whether a run of nines is far from the other values, which go from `low` to `high`."""
    if code > 0:
        return code - high > _FAR * (high - low) > 0
    return (low >= 0 or low - code > high - low) and low < high
