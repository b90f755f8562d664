"""Is a method's gain over a baseline, on one dataset, more than noise?"""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from sas_openml._analysis.comparison import ALPHA, holm
from sas_openml._analysis.question import VARIANT
from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.kinds import Kind
from sas_openml._core.scores import PERCENT, SINGLE_BEST, improvement, saving

_TIME_BLOCKS = 8  # few and long, so that they are nearly independent even under a long memory
_FEW_ROWS = 0.01

RowCosts = Mapping[tuple[str, Any], Floats]
"""For each method's label and kind, its cost on each test row."""


class Gain(NamedTuple):
    """The improvement over a baseline, its 95% interval, and a two-sided p-value."""

    improvement: float
    low: float
    high: float
    p_value: float


class PairedTest(NamedTuple):
    """A paired t-test on one dataset's test rows.

    A group, a block of time, or one row in several repeats counts as one observation. Two alike
    rows of different folds each steer the choice for the other, so their luck counts twice. That
    adds to the variance up to the share of pairs that lie in different folds. Folds in time train
    on the past alone, and have no such pairs.
    """

    row_ids: ArrayLike
    groups: Ints | None
    times: Ints | None
    n_folds: int
    unit: str

    def gain(self, cost: Floats, baseline: Floats) -> Gain:
        """Where there is time, the less certain of the tests with and without its blocks."""
        if not saving(cost, baseline, self.unit).any():
            return Gain(0.0, 0.0, 0.0, 1.0)
        clusters = self.row_ids if self.groups is None else self.groups
        if self.times is None:
            return self._over(clusters, cost, baseline, 2 - 1 / self.n_folds)
        rows_before = np.searchsorted(np.sort(self.times), self.times)  # keeps a moment whole
        blocks = rows_before * _TIME_BLOCKS // len(self.times)
        gains = (self._over(labels, cost, baseline, 1) for labels in (clusters, blocks))
        return max(gains, key=lambda gain: (gain.p_value, gain.high - gain.low))

    def _over(self, clusters: ArrayLike, cost: Floats, baseline: Floats, inflation: float) -> Gain:
        """The interval excludes zero exactly when p < 0.05."""
        from scipy.special import stdtr, stdtrit

        codes, _ = pd.factorize(np.asarray(clusters), use_na_sentinel=False)
        saved = np.bincount(codes, weights=baseline - cost)
        pooled = float(improvement(cost.mean(), baseline.mean(), self.unit))
        if (count := len(saved)) < 2:
            return Gain(pooled, np.nan, np.nan, 1.0)
        error = saved.std(ddof=1) * np.sqrt(count * inflation)
        reach = stdtrit(count - 1, 1 - ALPHA / 2) * error / len(cost) * np.array([1, -1])
        low, high = improvement(cost.mean() + reach, baseline.mean(), self.unit)
        with np.errstate(divide="ignore"):
            t = abs(saved.sum()) / error if pooled else 0.0
        return Gain(pooled, float(low), float(high), float(2 * stdtr(count - 1, -t)))


def gains_of(
    costs: RowCosts,
    row_ids: ArrayLike,
    groups: Ints | None = None,
    times: Ints | None = None,
    n_folds: int = 1,
    *,
    unit: str = PERCENT,
    variants: Collection[str] = (),
) -> list[dict[str, Any]]:
    """Test every method against the single best, on the test rows of all folds of one dataset.

    Each kind is corrected as a family, and so are the `variants`. The oracle is passed over.
    """
    test = PairedTest(row_ids, groups, times, n_folds, unit)
    baseline = costs[SINGLE_BEST, Kind.SELECTOR]
    families: dict[str, list[dict[str, Any]]] = {}
    for (label, kind), cost in costs.items():
        if label != SINGLE_BEST and kind != Kind.ORACLE:
            row = {"method": label, "kind": kind, **test.gain(cost, baseline)._asdict()}
            families.setdefault(VARIANT if label in variants else kind, []).append(row)
    return [
        row | {"p_holm": corrected, "improvement_unit": unit}
        for rows in families.values()
        for row, corrected in zip(rows, holm([row["p_value"] for row in rows]), strict=True)
    ]


def concentration_note(costs: RowCosts, unit: str = PERCENT) -> str | None:
    """Say so if at most 1% of the rows make over half of the single best's loss.

    Rows without any cost do not count, so that a rarely wrong classifier gets no note.
    """
    sizes = np.abs(costs[SINGLE_BEST, Kind.SELECTOR])
    largest = np.sort(sizes[sizes > 0])[::-1]
    if unit != PERCENT or len(largest) < 10:
        return None
    shares = largest.cumsum() / largest.sum()
    rows = int((shares <= 0.5).sum()) + 1
    if rows > max(1, _FEW_ROWS * len(largest)):
        return None
    return (
        f"{shares[rows - 1]:.0%} of the single best's loss comes from {rows:,} of {len(sizes):,} "
        "test rows, so every score and gain here rests on very few rows. Check them for errors."
    )
