"""Notice a number such as -999 that may stand for a gap in a feature, and ask about it.

A feature is held to a stricter test than a target is. There are many more of them, so an honest
extreme turns up more often.
"""

import re
from collections.abc import Mapping
from shlex import quote

import numpy as np
import pandas as pd

from sas_openml._core.arrays import Floats

_NINES = re.compile(r"-?(9{2,}(\.9+)?|9\.9+)|-9")
_FAR = 3
"""A code is this many ranges from the rest. Nearer, it may be a cap, as 99999 on an income."""
_FEW_VALUES = 10


def feature_gap_code(column: Floats) -> str | None:
    """Return the lowest or highest value, if it looks like a code and stands apart."""
    values = column[np.isfinite(column)]
    if not len(values):
        return None
    for code in (values.min(), values.max()):
        if not (_is_nines(code) or (code < 0 and code % 1 == 0)):
            continue
        rest = values[np.abs(values - code) > abs(code) / 50]  # -998 may stand beside -999
        if not len(rest):
            continue
        low, high = rest.min(), rest.max()
        if _is_nines(code) and _stands_apart(code, low, high):
            return _written(code)
        if code < 0 and (values == code).sum() > 1:
            is_far = low - code > _FAR * (high - low) > 0
            is_apart = is_far or _is_below_zero_alone(code, low, high)
            if is_apart and len(pd.unique(rest)) > _FEW_VALUES:
                return _written(code)
    return None


def new_gap_code(column: Floats, trained: tuple[float, float] | None) -> str | None:
    """Return such a value in new rows, given the lowest and highest value of the training rows."""
    if trained is None:
        return feature_gap_code(column)
    low, high = trained
    below = np.unique(column[column < low])
    for code in (*below[:1], *np.unique(column[column > high])[-1:]):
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


def _is_nines(value: float) -> bool:
    return bool(_NINES.fullmatch(_written(value)))


def _written(value: float) -> str:
    """Seven digits undo the error of a float32, unless the number is whole."""
    return f"{value:.15g}" if value % 1 == 0 else f"{value:.7g}"


def _is_below_zero_alone(code: float, low: float, high: float) -> bool:
    """-1 is a code among ages from 18, and the basement among floors from 1."""
    return code % 1 == 0 and low >= 0 and low - code > max(5, (high - low) / 20)


def _stands_apart(code: float, low: float, high: float) -> bool:
    if code > 0:
        return code - high > _FAR * (high - low) > 0
    return (low >= 0 or low - code > high - low) and low < high
