"""Tests and intervals for two methods over many datasets."""

import gc
import math
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from sas_openml._core.arrays import Floats
from sas_openml._core.scores import PERCENT, improvement, saving

ALPHA = 0.05
MIN_DATASETS = 6
"""With fewer, even winning on every dataset cannot give a two-sided p below 0.05."""
_EXACT_UP_TO = 50


def datasets_needed(n_tests: int) -> int:
    """With fewer, a method that won everywhere would still fail Holm's correction."""
    return max(MIN_DATASETS, math.floor(math.log2(2 * max(n_tests, 1) / ALPHA)) + 1)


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


def wilcoxon(margins: Floats) -> dict[str, float]:
    """Wilcoxon's two-sided test. `effect` is 1 if every margin is positive, and -1 if none is."""
    from scipy import stats

    decided = margins[margins != 0]
    sizes = np.abs(decided)
    ranks = stats.rankdata((sizes / sizes.max(initial=0)).round(9))  # rounding breaks no tie
    lead = np.sign(decided) @ ranks
    if len(margins) < MIN_DATASETS:
        p_value = np.nan
    elif len(decided) > _EXACT_UP_TO:
        p_value = stats.wilcoxon(np.sign(decided) * ranks).pvalue
    else:  # with tied ranks, SciPy either approximates or takes seconds
        chances = np.ones(1)
        for step in (2 * ranks).astype(int):
            chances = (np.pad(chances, (0, step)) + np.pad(chances, (step, 0))) / 2
        p_value = chances[np.abs(np.arange(len(chances)) - ranks.sum()) >= abs(lead)].sum()
    return {
        "wins": (margins > 0).sum(),
        "ties": (margins == 0).sum(),
        "losses": (margins < 0).sum(),
        "effect": lead / max(ranks.sum(), 1),
        "p_value": p_value,
    }


def margins_of(cost: pd.Series, other: pd.Series, unit: str = PERCENT) -> Floats:
    """By how much `cost` is lower on each dataset. NaN loses by more than any real margin."""
    margins = saving(cost.to_numpy(), other.to_numpy(), unit)
    beyond = 2 * np.abs(np.nan_to_num(margins)).max() + 1
    by_failure = other.isna().to_numpy(dtype=float) - cost.isna().to_numpy()
    return np.where(np.isnan(margins), by_failure * beyond, margins)


def relative_to(costs: pd.DataFrame, baseline: pd.Series, unit: str = PERCENT) -> pd.DataFrame:
    """Put the datasets on one scale. Where the baseline is 0 or missing, the largest cost is 1."""
    if unit != PERCENT:
        saved = saving(costs.to_numpy(), baseline.fillna(0).to_numpy()[:, None], unit)
        return pd.DataFrame(-saved, costs.index, costs.columns)
    size = baseline.abs().where(baseline.abs() > 0, costs.abs().max(axis=1))
    return costs.div(size.where(size > 0, 1), axis=0)


def against(
    costs: pd.DataFrame, method: Any, other: Any, unit: str = PERCENT, alpha: float = ALPHA
) -> dict[str, float]:
    """The improvement of one column of a datasets x methods table over another, and its test."""
    from scipy import stats

    gains = pd.Series(improvement(costs[method], costs[other], unit)).dropna()
    found = {"datasets": len(gains), "sd": gains.std()}
    for name, statistic in {"mean": np.mean, "median": np.median}.items():
        low = high = np.nan
        if len(gains) >= MIN_DATASETS:
            low, high = stats.bootstrap(
                (np.sort(gains),), statistic, confidence_level=1 - alpha, method="percentile", rng=0
            ).confidence_interval
        found |= {name: gains.agg(name), f"{name}_low": low, f"{name}_high": high}
    scaled = relative_to(costs[[method, other]], costs[other], unit)
    return found | wilcoxon(margins_of(scaled[method], scaled[other]))
