"""Compare methods over datasets, after Demsar (2006)."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from sas_openml._analysis.significance import (
    MIN_DATASETS,
    against,
    holm,
    margins_of,
    relative_to,
    wilcoxon,
)
from sas_openml._core.errors import InputError, did_you_mean
from sas_openml._core.scores import saving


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
