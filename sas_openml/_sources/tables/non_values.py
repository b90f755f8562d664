"""Numbers that are no measurements: saved row labels, and codes that stand for a gap."""

import re

import numpy as np
import pandas as pd

from sas_openml._core.arrays import Floats

_UNNAMED = re.compile(r"Unnamed: \d+(\.\d+)*|\.\.\.\d+|__index_level_\d+__|row\.?names|_c0")
"""What pandas, R, pyarrow and Spark call a column that had no name."""
_MAYBE_LABELS = re.compile(r"(?i:index)|level_0|X(\.\d+)?")


def labels_rows(column: pd.Series, is_unnamed: bool) -> bool:
    """Recognise a saved row index, which gives away the target of a table that is sorted by it.

    It may have been shuffled or filtered, and starts again wherever tables were joined.
    """
    name = str(column.name)
    is_unnamed = is_unnamed or bool(_UNNAMED.fullmatch(name))
    if not (is_unnamed or _MAYBE_LABELS.fullmatch(name)):
        return False
    values = pd.to_numeric(column.astype("str"), errors="coerce").to_numpy(np.float64)
    if not ((values >= 0) & (values == values.round())).all():
        return False
    if name[0] == "X" and not is_unnamed:  # R's name for it, but also any first variable's
        return counts(values) and values[0] == 1
    return counts(values) or len(np.unique(values)) > min(
        10 if is_unnamed else np.inf, len(values) - 1
    )


def counts(values: Floats) -> bool:
    """Say whether the values go up by one from 0 or 1, starting again a few times at most."""
    if values[0] not in (0, 1):
        return False
    restarts = values[1:][np.diff(values) != 1]
    return bool((restarts == values[0]).all() and len(restarts) < min(5, len(values) / 10))


def gap_code(values: Floats) -> float | None:
    """Return a value such as -200 or 9999 that stands alone, far from all others."""
    values = values[np.isfinite(values)]
    for code in (values.min(), values.max()) if len(values) else ():
        is_nines = re.fullmatch(r"-?(9{2,}(\.9*0?)?|9\.9+)", str(code))
        if is_nines or (code < 0 and code % 1 == 0 and (values == code).sum() > 1):
            rest = values[values != code]
            if len(np.unique(rest[:1000])) > 2:
                is_apart = np.abs(rest - code).min() > np.ptp(rest)
                if is_apart or (code <= -9 and rest.min() >= 0):
                    return float(code)
    return None
