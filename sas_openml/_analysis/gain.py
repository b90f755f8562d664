"""Is a method's gain over the single best, on one dataset, more than noise?"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from sas_openml._core.errors import InputError
from sas_openml._core.scores import improvement


class Gain(NamedTuple):
    """Percent below the baseline's cost, its 95% interval, and a two-sided p-value."""

    improvement: float
    low: float
    high: float
    p_value: float


def paired_gain(cost: ArrayLike, baseline: ArrayLike, clusters: ArrayLike | None = None) -> Gain:
    """A paired t-test on per-row test costs.

    Rows that share a label in `clusters` are not independent, so each cluster's sum counts as one
    observation. The interval is that of the mean difference, in percent of the observed baseline:
    it excludes zero exactly when p < 0.05. A single observation has no interval, and p = 1.
    """
    from scipy import stats

    cost, baseline = np.asarray(cost, dtype=float), np.asarray(baseline, dtype=float)
    if cost.ndim != 1 or cost.shape != baseline.shape or not cost.size:
        raise InputError(
            f"expected one cost and one baseline per row, got shapes {cost.shape} "
            f"and {baseline.shape}."
        )
    saved = baseline - cost
    if not saved.any():
        return Gain(0.0, 0.0, 0.0, 1.0)
    if clusters is not None:
        codes, _ = pd.factorize(np.asarray(clusters), use_na_sentinel=False)
        saved = np.bincount(codes, weights=saved)

    count, total = len(saved), baseline.sum()
    pooled = float(improvement(cost.sum(), total))
    if count < 2:
        return Gain(pooled, np.nan, np.nan, 1.0)
    standard_error = saved.std(ddof=1) * np.sqrt(count)
    reach = stats.t.ppf(0.975, count - 1) * standard_error
    low, high = improvement(cost.sum() + np.array([reach, -reach]), total)
    with np.errstate(divide="ignore"):
        t = abs(saved.sum()) / standard_error if saved.sum() else 0.0
    return Gain(pooled, float(low), float(high), float(2 * stats.t.sf(t, count - 1)))
