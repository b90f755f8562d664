"""Two methods over many datasets."""

import numpy as np

from sas_openml._core.arrays import Floats

_ENUMERATED_UP_TO = 13


def lead(first: Floats, second: Floats) -> Floats:
    """By how much `first` is lower on each dataset. NaN loses by more than any real margin."""
    margin = second - first
    beyond = 2 * np.abs(np.nan_to_num(margin)).max() + 1
    by_failure = np.isnan(second).astype(float) - np.isnan(first)
    return np.where(np.isnan(margin), by_failure * beyond, margin)


def wilcoxon(margins: Floats) -> float:
    """The two-sided p-value of `scipy.stats.wilcoxon` with its defaults; 1 if all are ties."""
    from scipy import stats

    decided = margins[margins != 0]
    if not decided.size:
        return 1.0
    if len(margins) > _ENUMERATED_UP_TO:
        return float(stats.wilcoxon(margins).pvalue)
    # On so few values with a tie, SciPy tries every sign pattern too, but takes seconds per pair.
    ranks = stats.rankdata(np.abs(decided))
    every_sum = np.zeros(1)
    for rank in ranks:
        every_sum = np.concatenate([every_sum - rank, every_sum + rank])
    return float(np.mean(np.abs(every_sum) >= abs(np.sign(decided) @ ranks)))


def rank_biserial(margins: Floats) -> float:
    """The side that Wilcoxon's test favours: 1 if every margin is positive, -1 if none is."""
    from scipy import stats

    decided = margins[margins != 0]
    ranks = stats.rankdata(np.abs(decided))
    return float(np.sign(decided) @ ranks / ranks.sum()) if decided.size else 0.0


def bootstrap(values: Floats, alpha: float) -> dict[str, float]:
    """Percentile intervals for the mean and the median. The same values give the same interval."""
    from scipy import stats

    bounds: dict[str, float] = {}
    for statistic in (np.mean, np.median):
        low, high = stats.bootstrap(
            (np.sort(values),), statistic, confidence_level=1 - alpha, method="percentile", rng=0
        ).confidence_interval
        bounds |= {f"{statistic.__name__}_low": low, f"{statistic.__name__}_high": high}
    return bounds


def t_interval(values: Floats, alpha: float) -> tuple[float, float]:
    """Student's interval for the mean, for values too few to resample."""
    from scipy.special import stdtrit

    if (n := len(values)) < 2:
        return np.nan, np.nan
    reach = stdtrit(n - 1, 1 - alpha / 2) * values.std(ddof=1) / np.sqrt(n)
    return values.mean() - reach, values.mean() + reach
