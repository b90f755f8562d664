"""Test whether a method's gain over a baseline, on the rows of one dataset, is more than noise."""

import math
from collections.abc import Collection, Mapping
from statistics import NormalDist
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
_FEW_ROWS = 0.01  # as a share of the rows that have any cost
_FEWEST_COSTLY_ROWS = 10  # among fewer, one row often makes half of the loss

RowCosts = Mapping[tuple[str, Any], Floats]
"""For each method's label and kind, its cost on each test row."""


class Gain(NamedTuple):
    """The improvement over a baseline, its 95% interval, and a two-sided p-value."""

    improvement: float
    low: float
    high: float
    p_value: float


class PairedTest(NamedTuple):
    """Student's paired t-test on one dataset's test rows.

    A group, a block of time, or one row in several repeats is a cluster, and counts as one
    observation.

    Folds that train on one another's test rows make a plain t-test too sure (Nadeau and Bengio,
    2003, "Inference for the Generalization Error"). The factor that corrects this here is our own.
    Two alike rows of different folds each steer the choice for the other, so their luck counts
    twice. With k folds, a share of 1 - 1/k of all pairs lie in different folds, so the variance is
    multiplied by 2 - 1/k. Folds in time train on the past alone, and need no correction.
    """

    row_ids: ArrayLike
    groups: Ints | None
    times: Ints | None
    n_folds: int
    unit: str

    def gain(self, cost: Floats, baseline: Floats) -> Gain:
        """Test a method's cost on each row against the baseline's.

        Rows in time are tested with and without blocks of time, and the less certain test counts.
        """
        if not saving(cost, baseline, self.unit).any():
            return Gain(0.0, 0.0, 0.0, 1.0)
        clusters = self.row_ids if self.groups is None else self.groups
        if self.times is None:
            return self._t_test(cost, baseline, clusters, inflation=2 - 1 / self.n_folds)
        by_cluster = self._t_test(cost, baseline, clusters, inflation=1)
        by_block = self._t_test(cost, baseline, _time_blocks(self.times), inflation=1)
        return max(by_cluster, by_block, key=lambda gain: (gain.p_value, gain.high - gain.low))

    def p_against_mix(self, cost: Floats, options: Floats, shares: Floats) -> float:
        """Test a method's cost on each row against giving the rows to some algorithms at random.

        `options` has the costs of those algorithms, and `shares` their shares of the rows.

        The t-test against the mix's expected costs is too sure where a method sends only a few
        rows elsewhere. If those happen to lose nothing, the test sees none of the risk that was
        taken. So the method's lead must also stand out from the spread of the mix's own total,
        by a z-test, and the larger p-value counts.
        """
        expected = options @ shares
        p_value = self.gain(cost, expected).p_value
        variances = (options - expected[:, None]) ** 2 @ shares
        spread = math.sqrt(variances.sum())
        if spread == 0:  # the mix is one algorithm, or its algorithms never differ
            return p_value
        z = abs((expected - cost).sum()) / spread
        return max(p_value, 2 * NormalDist().cdf(-z))

    def _t_test(
        self, cost: Floats, baseline: Floats, clusters: ArrayLike, inflation: float
    ) -> Gain:
        """Test what is saved in each cluster. The interval excludes 0 exactly when p < 0.05."""
        # These are Student's distribution and its inverse, without the slow import of scipy.stats.
        from scipy.special import stdtr, stdtrit

        codes, _ = pd.factorize(np.asarray(clusters), use_na_sentinel=False)
        saved = np.bincount(codes, weights=baseline - cost)
        mean_gain = float(improvement(cost.mean(), baseline.mean(), self.unit))
        n_clusters = len(saved)
        if n_clusters < 2:
            return Gain(mean_gain, np.nan, np.nan, 1.0)

        freedom = n_clusters - 1
        error_of_sum = saved.std(ddof=1) * np.sqrt(n_clusters * inflation)
        half_width = stdtrit(freedom, 1 - ALPHA / 2) * error_of_sum / len(cost)
        low = improvement(cost.mean() + half_width, baseline.mean(), self.unit)
        high = improvement(cost.mean() - half_width, baseline.mean(), self.unit)
        with np.errstate(divide="ignore"):  # the same saving in every cluster has no error
            t = abs(saved.sum()) / error_of_sum if mean_gain else 0.0
        p_value = 2 * stdtr(freedom, -t)
        return Gain(mean_gain, float(low), float(high), float(p_value))


def _time_blocks(times: Ints) -> Ints:
    """Number the blocks of time, which have equally many rows but never split a moment."""
    rows_before = np.searchsorted(np.sort(times), times)
    return rows_before * _TIME_BLOCKS // len(times)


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
        if label == SINGLE_BEST or kind == Kind.ORACLE:
            continue
        gain = test.gain(cost, baseline)
        family = VARIANT if label in variants else kind
        families.setdefault(family, []).append({"method": label, "kind": kind, **gain._asdict()})

    found = []
    for rows in families.values():
        corrected = holm([row["p_value"] for row in rows])
        for row, p_holm in zip(rows, corrected, strict=True):
            found.append(row | {"p_holm": p_holm, "improvement_unit": unit})
    return found


def concentration_note(costs: RowCosts, unit: str = PERCENT) -> str | None:
    """Return a warning if at most 1% of the rows make over half of the single best's loss.

    Rows without any cost do not count, so that a rarely wrong classifier gets no note.
    """
    sizes = np.abs(costs[SINGLE_BEST, Kind.SELECTOR])
    largest_first = np.sort(sizes[sizes > 0])[::-1]
    if unit != PERCENT or len(largest_first) < _FEWEST_COSTLY_ROWS:
        return None
    shares = largest_first.cumsum() / largest_first.sum()
    n_rows = int((shares <= 0.5).sum()) + 1
    if n_rows > max(1, _FEW_ROWS * len(largest_first)):
        return None
    return (
        f"{shares[n_rows - 1]:.0%} of the single best's loss comes from {n_rows:,} of "
        f"{len(sizes):,} test rows, so every score and gain here rests on very few rows, "
        "which may be errors in the data."
    )
