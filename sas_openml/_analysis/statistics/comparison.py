"""Compare methods over datasets, after Demsar (2006)."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from sas_openml._analysis.statistics.holm import holm
from sas_openml._analysis.statistics.pairs import bootstrap, lead, rank_biserial, wilcoxon
from sas_openml._core.errors import InputError, did_you_mean
from sas_openml._core.scores import improvement, saving

MIN_DATASETS = 6
"""With fewer, even winning on every dataset cannot give a two-sided p below 0.05."""

_DUEL = ["wins", "ties", "losses", "effect", "p_value"]
_INTERVALS = ["mean_low", "mean_high", "median_low", "median_high"]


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

    table = with_ties(_checked(table, baseline, alpha))
    n, k = table.shape
    enough = n >= MIN_DATASETS
    by_dataset = table.rank(axis=1, na_option="bottom")

    # Rank sums are exact, so a table on which all datasets agree gives exactly n(k - 1).
    chi2 = 12 * ((by_dataset.sum() - n * (k + 1) / 2) ** 2).sum() / (n * k * (k + 1))
    with np.errstate(divide="ignore", invalid="ignore"):
        f = (n - 1) * chi2 / np.float64(n * (k - 1) - chi2)
    q = stats.studentized_range.ppf(1 - alpha, k, np.inf) / np.sqrt(2)

    scaled = table if baseline is None else relative_to(table, baseline)
    pairs = pd.DataFrame(
        [(a, b, *_duel(scaled, a, b)) for a, b in combinations(table.columns, 2)],
        columns=["first", "second", *_DUEL],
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
        improvements=None if baseline is None else _improvements(table, baseline, alpha),
    )


def with_ties(table: pd.DataFrame) -> pd.DataFrame:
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


def relative_to(table: pd.DataFrame, baseline: Hashable) -> pd.DataFrame:
    """In units of the baseline's value or, where that is zero or missing, of the row's largest."""
    size = np.nan_to_num(np.abs(table.to_numpy()))
    own, largest = size[:, table.columns.get_loc(baseline)], size.max(axis=1)
    return table.div(np.select([own > 0, largest > 0], [own, largest], 1), axis=0)


def _duel(table: pd.DataFrame, first: Hashable, second: Hashable) -> tuple[float, ...]:
    margins = lead(table[first].to_numpy(), table[second].to_numpy())
    p_value = wilcoxon(margins) if len(margins) >= MIN_DATASETS else np.nan
    counts = (int(outcome.sum()) for outcome in (margins > 0, margins == 0, margins < 0))
    return *counts, rank_biserial(margins), p_value


def against(
    table: pd.DataFrame, method: Hashable, baseline: Hashable, alpha: float
) -> dict[str, Any]:
    """One row of `Comparison.improvements`, without `p_holm`."""
    gains = pd.Series(improvement(table[method], table[baseline])).dropna()
    enough = len(gains) >= MIN_DATASETS
    duel = _duel(relative_to(with_ties(table), baseline), method, baseline)
    return {
        "datasets": len(gains),
        "mean": gains.mean(),
        "median": gains.median(),
        **(bootstrap(gains.to_numpy(), alpha) if enough else dict.fromkeys(_INTERVALS, np.nan)),
        **dict(zip(_DUEL, duel, strict=True)),
    }


def _improvements(table: pd.DataFrame, baseline: Hashable, alpha: float) -> pd.DataFrame:
    rows = {m: against(table, m, baseline, alpha) for m in table.columns.drop(baseline)}
    found = pd.DataFrame.from_dict(rows, orient="index")
    return found.assign(p_holm=holm(found["p_value"]))
