"""Is a method's gain over a baseline, on one dataset, more than noise?"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from sas_openml._analysis.statistics.holm import ALPHA, holm
from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.errors import InputError
from sas_openml._core.kinds import Kind
from sas_openml._core.scores import SINGLE_BEST, improvement, saving

TIME_BLOCKS = 8
"""Few and long, so that they are nearly independent even where the series has a long memory."""
_FEW_ROWS = 0.01

RowCosts = Mapping[tuple[str, Any], Floats]
"""For each method's label and kind, its cost on each test row."""


class Gain(NamedTuple):
    """Percent below the baseline's cost, its 95% interval, and a two-sided p-value."""

    improvement: float
    low: float
    high: float
    p_value: float


def paired_gain(
    cost: ArrayLike, baseline: ArrayLike, clusters: ArrayLike | None = None, inflation: float = 1
) -> Gain:
    """A paired t-test on per-row test costs.

    Rows that share a label in `clusters` are not independent, so each cluster's sum counts as one
    observation. The interval is that of the mean difference, in percent of the observed baseline:
    it excludes zero exactly when p < 0.05. A single observation has no interval, and p = 1.
    The variance is multiplied by `inflation`.
    """
    from scipy.special import stdtr, stdtrit

    cost, baseline = np.asarray(cost, dtype=float), np.asarray(baseline, dtype=float)
    if cost.ndim != 1 or cost.shape != baseline.shape or not cost.size:
        raise InputError(
            f"expected one cost and one baseline per row, got shapes {cost.shape} "
            f"and {baseline.shape}."
        )
    if not saving(cost, baseline).any():
        return Gain(0.0, 0.0, 0.0, 1.0)
    saved = baseline - cost
    if clusters is not None:
        codes, _ = pd.factorize(np.asarray(clusters), use_na_sentinel=False)
        saved = np.bincount(codes, weights=saved)

    count, total = len(saved), baseline.sum()
    pooled = float(improvement(cost.sum(), total))
    if count < 2:
        return Gain(pooled, np.nan, np.nan, 1.0)
    standard_error = saved.std(ddof=1) * np.sqrt(count * inflation)
    reach = stdtrit(count - 1, 1 - ALPHA / 2) * standard_error
    low, high = improvement(cost.sum() + np.array([reach, -reach]), total)
    with np.errstate(divide="ignore"):
        t = abs(saved.sum()) / standard_error if pooled else 0.0
    return Gain(pooled, float(low), float(high), float(2 * stdtr(count - 1, -t)))


class Dependence(NamedTuple):
    """How a dataset's test rows hang together."""

    clusterings: list[ArrayLike]
    """Each gives every row a label. Rows with one label count as one observation."""
    inflation: float

    def gain(self, cost: Floats, baseline: Floats) -> Gain:
        """The least certain of the tests over each clustering."""
        gains = (paired_gain(cost, baseline, rows, self.inflation) for rows in self.clusterings)
        return max(gains, key=lambda gain: (gain.p_value, gain.high - gain.low))


def dependence_of(
    row_ids: ArrayLike, groups: Ints | None, times: Ints | None, n_folds: int
) -> Dependence:
    """Allow for groups, for time, and for folds that train on one another's test rows.

    Two alike rows of different folds each steer the choice for the other, so their luck counts
    twice. That adds to the variance up to the share of pairs that lie in different folds. Folds in
    time train on the past alone, and have no such pairs.
    """
    clusters = row_ids if groups is None else groups
    if times is None:
        return Dependence([clusters], 2 - 1 / n_folds)
    rows_before = np.searchsorted(np.sort(times), times)  # one moment stays in one block
    return Dependence([clusters, rows_before * TIME_BLOCKS // len(times)], 1)


def gains_of(
    costs: RowCosts,
    row_ids: ArrayLike,
    groups: Ints | None = None,
    times: Ints | None = None,
    n_folds: int = 1,
) -> list[dict[str, Any]]:
    """Test every method against the single best, on one dataset's test rows of all folds.

    Parameters
    ----------
    costs : mapping of (label, kind) to ndarray of shape (rows,)
        It must hold the single best. The oracle is passed over.
    row_ids, groups, times : ndarray of shape (rows,)
        A group, a block of time, or one row in several repeats counts as one observation.
    n_folds : int
        The number of folds from which the rows come.

    Returns
    -------
    list of dict
        Rows of `GAIN_COLUMNS` without `dataset`.
    """
    dependence = dependence_of(row_ids, groups, times, n_folds)
    baseline = costs[SINGLE_BEST, Kind.SELECTOR]
    rows = [
        {"method": label, "kind": kind, **dependence.gain(cost, baseline)._asdict()}
        for (label, kind), cost in costs.items()
        if label != SINGLE_BEST and kind != Kind.ORACLE
    ]
    for kind in Kind:
        family = [row for row in rows if row["kind"] == kind]
        for row, corrected in zip(family, holm([row["p_value"] for row in family]), strict=True):
            row["p_holm"] = corrected
    return rows


def concentration_note(costs: RowCosts) -> str | None:
    """Say so if at most 1% of the rows make over half of the single best's loss.

    Rows without any cost do not count, so that a rarely wrong classifier gets no note.
    """
    sizes = np.abs(costs[SINGLE_BEST, Kind.SELECTOR])
    largest = np.sort(sizes[sizes > 0])[::-1]
    if len(largest) < 10:
        return None
    shares = largest.cumsum() / largest.sum()
    rows = int((shares <= 0.5).sum()) + 1
    if rows > max(1, _FEW_ROWS * len(largest)):
        return None
    return (
        f"{rows:,} of {len(sizes):,} test rows make{'s' * (rows == 1)} {shares[rows - 1]:.0%} of "
        "the single best's loss, so every score and gain here rests on very few rows. Check "
        "them for errors."
    )
