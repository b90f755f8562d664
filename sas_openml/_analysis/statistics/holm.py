"""Correct p-values for the number of tests made."""

import gc

import numpy as np
from numpy.typing import ArrayLike

from sas_openml._core.arrays import Floats

ALPHA = 0.05


def holm(p_values: ArrayLike) -> Floats:
    """Holm's step-down correction, in the order given. NaN is a test not made, and stays NaN."""
    corrected = np.array(p_values, dtype=float)
    if (made := ~np.isnan(corrected)).sum() > 1:
        from statsmodels.stats.multitest import multipletests

        gc.freeze()  # it collects garbage on every call, which would take a tenth of a second
        try:
            corrected[made] = multipletests(corrected[made], method="holm")[1]
        finally:
            gc.unfreeze()
    return corrected
