"""Numbers that are no measurements: saved row labels, and codes that stand for a gap."""

import re

import numpy as np
import pandas as pd

from sas_openml._core.arrays import Floats
from sas_openml._sources.tables.column_kind import Column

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
    values = Column(name).read_plain(column.infer_objects())
    if values is None or not ((values >= 0) & (values == values.round())).all():
        return False
    if name[0] == "X" and not is_unnamed:  # R's name for it, but also any first variable's
        return counts(values) and values[0] == 1
    distinct = len(np.unique(values))
    is_joined = counts(values, len(values)) or (values.min() < 10 < distinct)
    return distinct == len(values) or counts(values) or (is_unnamed and is_joined)


def counts(values: Floats, most_runs: int = 5) -> bool:
    """Say whether the values go up by one from 0 or 1, in at most that many runs."""
    starts = values[np.diff(values, prepend=np.nan) != 1]
    return (
        values[0] in (0, 1)
        and len(starts) <= min(most_runs, len(values) // 3)
        and bool((starts == values[0]).all())
    )


def doubt(column: Floats, may_count: bool) -> str | None:
    """Point out a value such as -200 or 9999 that stands far from all others, or a counter."""
    values = column[np.isfinite(column)]
    for code in (values.min(), values.max()) if len(values) else ():
        is_nines = re.fullmatch(r"-?(9{2,}(\.9*0?)?|9\.9+)", str(code))
        if is_nines or (code < 0 and code % 1 == 0 and (values == code).sum() > 1):
            rest = values[values != code]
            if len(np.unique(rest[:1000])) > 2:
                is_apart = np.abs(rest - code).min() > np.ptp(rest)
                if is_apart or (code <= -9 and rest.min() >= 0):
                    advice = f"If that is a gap, pass --missing {code:.15g}"
                    return f"has {code:.15g}, far from its other values. {advice}"
    if not may_count and counts(column):
        return "counts the rows, and is a feature. If their order is no data, --drop it"
    return None
