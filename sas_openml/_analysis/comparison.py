"""Compare methods over several datasets, by the tests that Demsar recommends.

Demsar (2006), "Statistical Comparisons of Classifiers over Multiple Data Sets", gives the tests'
formulas: Friedman's test with Iman and Davenport's F for whether any ranks differ, Nemenyi's
critical difference, Wilcoxon's signed-rank test for a pair, and Holm's correction.
"""

import math
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from sas_openml._core.arrays import Floats
from sas_openml._core.errors import InputError, did_you_mean
from sas_openml._core.scores import PERCENT, improvement, saving

# scipy.stats is imported where it is used, because it is slow to load and a run does without it.

ALPHA = 0.05
"""A difference counts as more than chance where its p-value is below this."""
MIN_DATASETS = 6
"""With fewer, even winning on every dataset cannot give a two-sided p below 0.05."""
_EXACT_UP_TO = 50  # With more datasets, the normal approximation of Wilcoxon's test is close.


@dataclass(frozen=True, eq=False)
class Comparison:
    """The ranks and tests that `compare` gives.

    Every p-value and interval is NaN unless there are `enough_datasets`, which is six or more.
    """

    n_datasets: int
    enough_datasets: bool
    friedman_chi2: float
    """Friedman's statistic, without correction for ties."""
    p_value: float
    """The p-value of Friedman's test."""
    iman_davenport_f: float
    iman_davenport_p: float
    critical_difference: float
    """By Nemenyi's test, two mean ranks differ when they are at least this far apart."""
    ranks: pd.Series = field(repr=False)
    """Each method's mean rank, in the table's order. 1 is best."""
    pairs: pd.DataFrame = field(repr=False)
    """`first`, `second`, the first's `wins`, `ties` and `losses`, `effect` (the rank-biserial
    correlation: above 0 where Wilcoxon's test favours the first), `p_value` and `p_holm`."""
    improvements: pd.DataFrame | None = field(repr=False)
    """Given a baseline, each other method against it: `datasets` with a score, `mean` and `median`
    percent improvement with `_low` and `_high` bounds, and the last six columns of `pairs`."""


def compare(
    table: pd.DataFrame, baseline: Hashable | None = None, alpha: float = 0.05
) -> Comparison:
    """Rank and test the methods in a datasets x methods table in which lower is better.

    NaN is a failure: it ranks last on its dataset and loses to every score there.

    Wilcoxon's test weighs a dataset by the size of the difference on it. If the datasets have
    different units, name a `baseline` column: differences are then taken relative to its value.
    """
    from scipy import stats

    costs = _with_ties(_checked(table, baseline, alpha))
    n, k = costs.shape  # datasets and methods, as Demsar names them
    is_enough = n >= MIN_DATASETS
    ranks = costs.rank(axis=1, na_option="bottom")

    # Friedman (1937). Rank sums are exact, so datasets that all agree give exactly n(k - 1).
    deviations = ranks.sum() - n * (k + 1) / 2
    chi2 = 12 * (deviations**2).sum() / (n * k * (k + 1))
    friedman_p = stats.chi2.sf(chi2, k - 1)

    # Iman and Davenport (1980). Where all datasets agree, F is infinite.
    with np.errstate(divide="ignore", invalid="ignore"):
        f = (n - 1) * chi2 / np.float64(n * (k - 1) - chi2)
    iman_davenport_p = stats.f.sf(f, k - 1, (k - 1) * (n - 1))

    # Nemenyi (1963).
    q = stats.studentized_range.ppf(1 - alpha, k, np.inf) / np.sqrt(2)
    critical_difference = q * np.sqrt(k * (k + 1) / (6 * n))

    scaled = costs if baseline is None else relative_to(costs, costs[baseline])
    return Comparison(
        n_datasets=n,
        enough_datasets=is_enough,
        friedman_chi2=float(chi2),
        p_value=float(friedman_p) if is_enough else np.nan,
        iman_davenport_f=float(f),
        iman_davenport_p=float(iman_davenport_p) if is_enough else np.nan,
        critical_difference=float(critical_difference),
        ranks=ranks.mean().rename("mean_rank"),
        pairs=_all_pairs(scaled),
        improvements=None if baseline is None else _all_against(costs, baseline, alpha),
    )


def _checked(table: Any, baseline: Hashable | None, alpha: float) -> pd.DataFrame:
    """Return a user's table as floats, or say what is wrong with the arguments of `compare`."""
    table = pd.DataFrame(table)
    if len(table) < 1 or len(table.columns) < 2:
        raise InputError(
            "compare needs a row for each dataset and a column for each of two or more methods, "
            f"got shape {table.shape}."
        )
    repeated = table.columns[table.columns.duplicated()]
    if len(repeated):
        raise InputError(f"{repeated[0]!r} names two columns.")
    texts = list(table.select_dtypes(exclude="number"))
    if texts:
        raise InputError(
            f"column {texts[0]!r} does not hold numbers. Put the datasets' names in the index."
        )
    table = table.astype(float)
    infinite = list(table.columns[np.isinf(table).any()])
    if infinite:
        raise InputError(f"column {infinite[0]!r} holds an infinite value. Use NaN for a failure.")
    if baseline is not None and baseline not in table:
        raise InputError(f"the table has no column {baseline!r}. {did_you_mean(baseline, table)}")
    if not 0 < alpha < 1:
        raise InputError(f"alpha must lie between 0 and 1, got {alpha}.")
    return table


def _with_ties(table: pd.DataFrame) -> pd.DataFrame:
    """Make equal the values of a row that differ only by rounding."""
    values = table.to_numpy()
    is_tie = saving(values[:, :, None], values[:, None, :]) == 0  # datasets x methods x methods
    first_tied = np.take_along_axis(values, is_tie.argmax(axis=2), axis=1)
    levelled = np.where(np.isnan(values), values, first_tied)
    return pd.DataFrame(levelled, table.index, table.columns)


def _all_pairs(costs: pd.DataFrame) -> pd.DataFrame:
    """Test every pair of columns, as one family of tests."""
    rows = []
    for first, second in combinations(costs.columns, 2):
        margins = _margins(costs[first], costs[second])
        rows.append({"first": first, "second": second, **wilcoxon(margins)})
    return with_holm(pd.DataFrame(rows))


def _all_against(costs: pd.DataFrame, baseline: Hashable, alpha: float) -> pd.DataFrame:
    """Test every other column against the baseline, as one family of tests."""
    others = costs.columns.drop(baseline)
    rows = [against(costs, method, baseline, alpha=alpha) for method in others]
    return with_holm(pd.DataFrame(rows, index=others))


def against(
    costs: pd.DataFrame, method: Any, other: Any, unit: str = PERCENT, alpha: float = ALPHA
) -> dict[str, float]:
    """Describe and test the improvement of one column of a datasets x methods table on another."""
    gains = pd.Series(improvement(costs[method], costs[other], unit)).dropna()
    mean_low, mean_high = _bootstrap_interval(gains, np.mean, alpha)
    median_low, median_high = _bootstrap_interval(gains, np.median, alpha)
    scaled = relative_to(costs[[method, other]], costs[other], unit)
    return {
        "datasets": len(gains),
        "sd": gains.std(),
        "mean": gains.mean(),
        "mean_low": mean_low,
        "mean_high": mean_high,
        "median": gains.median(),
        "median_low": median_low,
        "median_high": median_high,
        **wilcoxon(_margins(scaled[method], scaled[other])),
    }


def _bootstrap_interval(
    gains: pd.Series, statistic: Callable[..., Any], alpha: float
) -> tuple[float, float]:
    """Return the percentile bootstrap interval, or NaNs for too few datasets."""
    from scipy import stats

    if len(gains) < MIN_DATASETS:
        return np.nan, np.nan
    sample = np.sort(gains)  # so that the order of the datasets changes nothing
    found = stats.bootstrap(
        (sample,), statistic, confidence_level=1 - alpha, method="percentile", rng=0
    )
    return found.confidence_interval.low, found.confidence_interval.high


def relative_to(costs: pd.DataFrame, baseline: pd.Series, unit: str = PERCENT) -> pd.DataFrame:
    """Put the datasets (the rows) on one scale, given the baseline's cost on each.

    Costs that are compared in percent are divided by the baseline's or, where that is 0 or
    missing, by the row's largest. From all other costs the baseline's is subtracted.
    """
    if unit != PERCENT:
        origin = baseline.fillna(0).to_numpy()[:, None]
        saved = saving(costs.to_numpy(), origin, unit)
        return pd.DataFrame(-saved, costs.index, costs.columns)
    largest = costs.abs().max(axis=1)
    size = baseline.abs().where(baseline.abs() > 0, largest)
    return costs.div(size.where(size > 0, 1), axis=0)


def _margins(cost: pd.Series, other: pd.Series) -> Floats:
    """Return by how much `cost` is lower on each dataset. NaN loses by more than any margin."""
    margins = saving(cost.to_numpy(), other.to_numpy())
    beyond_all = 2 * np.abs(np.nan_to_num(margins)).max() + 1
    # This is 1 where only the other failed, -1 where only this one did, and 0 where both did.
    won_by_failure = other.isna().to_numpy(dtype=float) - cost.isna().to_numpy()
    return np.where(np.isnan(margins), won_by_failure * beyond_all, margins)


def wilcoxon(margins: Floats) -> dict[str, float]:
    """Test whether margins lean to one side of 0, by Wilcoxon's (1945) two-sided signed-rank test.

    `effect` is the rank-biserial correlation: 1 if all margins are positive, -1 if all negative.
    """
    from scipy import stats

    decided = margins[margins != 0]
    sizes = np.abs(decided)
    rounded = (sizes / sizes.max(initial=0)).round(9)  # so that no rounding error breaks a tie
    ranks = stats.rankdata(rounded)
    signs = np.sign(decided)
    lead = signs @ ranks
    if len(margins) < MIN_DATASETS:
        p_value = np.nan
    elif len(decided) > _EXACT_UP_TO:
        p_value = stats.wilcoxon(signs * ranks).pvalue
    else:
        p_value = _exact_p_value(ranks, lead)
    return {
        "wins": (margins > 0).sum(),
        "ties": (margins == 0).sum(),
        "losses": (margins < 0).sum(),
        "effect": lead / max(ranks.sum(), 1),
        "p_value": p_value,
    }


def _exact_p_value(ranks: Floats, lead: float) -> Any:
    """Return the chance that the ranks, under random signs, sum to at least `lead` on either side.

    With tied ranks, SciPy either approximates this or takes seconds.
    """
    # chances[i] is the chance that twice the positive ranks sum to i. Twice a rank is whole.
    chances = np.ones(1)
    for doubled in (2 * ranks).astype(int):
        if_negative = np.pad(chances, (0, doubled))
        if_positive = np.pad(chances, (doubled, 0))
        chances = (if_negative + if_positive) / 2
    leads = np.arange(len(chances)) - ranks.sum()
    return chances[np.abs(leads) >= abs(lead)].sum()


def holm(p_values: ArrayLike) -> Floats:
    """Correct a family of p-values by Holm's (1979) step-down method, and keep their order.

    NaN stands for a test that was not made. It does not count, and stays NaN.
    """
    corrected = np.array(p_values, dtype=float)
    n_tests = np.count_nonzero(~np.isnan(corrected))
    smallest_first = np.argsort(corrected)[:n_tests]  # NaN sorts last
    multiplied = corrected[smallest_first] * np.arange(n_tests, 0, -1)
    corrected[smallest_first] = np.maximum.accumulate(multiplied).clip(max=1)
    return corrected


def with_holm(tests: pd.DataFrame) -> pd.DataFrame:
    """Add the column `p_holm` to a table whose `p_value`s are one family."""
    return tests.assign(p_holm=holm(tests["p_value"]))


def datasets_needed(n_tests: int) -> int:
    """Return the fewest datasets on which a method that always wins passes Holm's correction."""
    # Winning on all of n datasets gives p = 2 / 2**n, which must be below ALPHA / n_tests.
    exponent = math.log2(2 * max(n_tests, 1) / ALPHA)
    return max(MIN_DATASETS, math.floor(exponent) + 1)
