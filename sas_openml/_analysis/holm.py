"""Correct p-values for the number of tests made."""

import numpy as np
from numpy.typing import ArrayLike

from sas_openml._core.arrays import Floats


def holm(p_values: ArrayLike) -> Floats:
    """Holm's step-down correction, in the order given. NaN is a test not made, and stays NaN."""
    raw = np.asarray(p_values, dtype=float)
    made = np.count_nonzero(~np.isnan(raw))
    order = np.argsort(raw)[:made]
    corrected = np.full(raw.shape, np.nan)
    corrected[order] = np.maximum.accumulate(raw[order] * np.arange(made, 0, -1)).clip(max=1)
    return corrected
