"""Compare methods over datasets, after Demsar (2006)."""

import gc
import math
from collections.abc import Hashable
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from sas_openml._core.arrays import Floats
from sas_openml._core.errors import InputError, did_you_mean
from sas_openml._core.scores import PERCENT, improvement, saving

ALPHA = 0.05
MIN_DATASETS = 6
"""With fewer, even winning on every dataset cannot give a two-sided p below 0.05."""
_EXACT_UP_TO = 50


@dataclass(frozen=True, eq=False)
class Comparison:
    """Every p-value and interval is NaN unless `enough_datasets`."""

    n_datasets: int
    enough_datasets: bool
    friedman_chi2: float
    """Without correction for ties."""
    p_value: float
    """Of Friedman's test."""
    iman_davenport_f: float
    iman_davenport_p: float
    critical_difference: float
    """Nemenyi's: two mean ranks differ when they are at least this far apart."""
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

    table = _with_ties(_checked(table, baseline, alpha))
    n, k = table.shape
    enough = n >= MIN_DATASETS
    by_dataset = table.rank(axis=1, na_option="bottom")

    # Rank sums are exact, so a table on which all datasets agree gives exactly n(k - 1).
    chi2 = 12 * ((by_dataset.sum() - n * (k + 1) / 2) ** 2).sum() / (n * k * (k + 1))
    with np.errstate(divide="ignore", invalid="ignore"):
        f = (n - 1) * chi2 / np.float64(n * (k - 1) - chi2)
    q = stats.studentized_range.ppf(1 - alpha, k, np.inf) / np.sqrt(2)

    scaled, improvements = table, None
    if baseline is not None:
        scaled = relative_to(table, table[baseline])
        others = table.columns.drop(baseline)
        improvements = pd.DataFrame(
            [against(table, m, baseline, alpha=alpha) for m in others], others
        )
        improvements["p_holm"] = holm(improvements["p_value"])
    pairs = pd.DataFrame(
        {"first": a, "second": b, **wilcoxon(margins_of(scaled[a], scaled[b]))}
        for a, b in combinations(table.columns, 2)
    )
    return Comparison(
        n_datasets=n,
        enough_datasets=enough,
        friedman_chi2=float(chi2),
        p_value=float(stats.chi2.sf(chi2, k - 1)) if enough else np.nan,
        iman_davenport_f=float(f),
        iman_davenport_p=float(stats.f.sf(f, k - 1, (k - 1) * (n - 1))) if enough else np.nan,
        critical_difference=float(q * np.sqrt(k * (k + 1) / (6 * n))),
        ranks=by_dataset.mean().rename("mean_rank"),
        pairs=pairs.assign(p_holm=holm(pairs["p_value"])),
        improvements=improvements,
    )


def _with_ties(table: pd.DataFrame) -> pd.DataFrame:
    """Make equal the values of a row that differ only by rounding."""
    values = table.to_numpy()
    is_tie = saving(values[:, :, None], values[:, None, :]) == 0
    first_tied = np.take_along_axis(values, is_tie.argmax(axis=2), axis=1)
    return pd.DataFrame(np.where(np.isnan(values), values, first_tied), table.index, table.columns)


def _checked(table: Any, baseline: Hashable | None, alpha: float) -> pd.DataFrame:
    table = pd.DataFrame(table)
    if len(table) < 1 or len(table.columns) < 2:
        raise InputError(
            "compare needs a row for each dataset and a column for each of two or more methods, "
            f"got shape {table.shape}."
        )
    if table.columns.has_duplicates:
        raise InputError(f"{table.columns[table.columns.duplicated()][0]!r} names two columns.")
    if text := list(table.select_dtypes(exclude="number")):
        raise InputError(
            f"column {text[0]!r} does not hold numbers. Put the datasets' names in the index."
        )
    table = table.astype(float)
    if infinite := list(table.columns[np.isinf(table).any()]):
        raise InputError(f"column {infinite[0]!r} holds an infinite value. Use NaN for a failure.")
    if baseline is not None and baseline not in table:
        raise InputError(f"the table has no column {baseline!r}. {did_you_mean(baseline, table)}")
    if not 0 < alpha < 1:
        raise InputError(f"alpha must lie between 0 and 1, got {alpha}.")
    return table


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
