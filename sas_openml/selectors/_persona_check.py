"""Find the features that tell, on held-out rows, where a persona's algorithm does better.

That a persona's members differ from the other rows in a feature proves nothing: any cluster of an
embedding does, and so do some features by chance. So one half of the rows proposes conditions such
as "x is above 3". In the other half, rows are picked by these conditions alone, and the persona's
algorithm has to rank better among the algorithms there than on the remaining rows.

The selector saw that half too when it formed its groups, and its luck may have steered them. So
the same must also be so on both halves together, at a level that allows for every feature and
algorithm that could have been proposed.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit
from scipy.stats import rankdata

from sas_openml._core.arrays import Floats, Ints, Mask
from sas_openml._core.scenario import Rows

SAMPLE_ROWS = 10_000  # bounds the time to describe a persona
_ALPHA = 0.05  # the most that a fit may risk of describing anything where there is nothing
_FEWEST_ROWS = 20  # half of them propose a description, and the others must confirm it
_CONDITIONS = 3  # for each persona
_MOST_CODES = 64  # A feature with only whole numbers below this may be a category.
_HUGE = 1e150  # Its square is still finite.
_COMPARISONS = {1: np.greater, -1: np.less, 0: np.equal}


class Condition(NamedTuple):
    """A feature lies above a value (`side` 1), lies below it (-1), or has that value (0)."""

    feature: int
    side: int
    value: float

    def is_met(self, X: Floats) -> Mask:
        """Return which rows meet it. One with a gap does not."""
        return np.asarray(_COMPARISONS[self.side](X[:, self.feature], self.value))


def confirmed_conditions(rows: Rows, groups: Sequence[Ints], best: Ints) -> list[list[Condition]]:
    """Return for each group the conditions under which its `best` algorithm does better."""
    n_rows, n_algorithms = rows.costs.shape
    if n_rows < _FEWEST_ROWS:
        return [[] for _ in groups]
    # The seed is fixed, so that a selector's own random numbers do not depend on this check.
    kept, held_out = rows.splitter.cross_folds(2, seed=0)[-1]
    kept = sampled(kept)
    held_out = sampled(held_out)
    proposer = _Proposer(rows.X, kept)
    proposed = [proposer.conditions(members) for members in groups]

    # Bonferroni's correction is for the tests that are made, or the possible ones if they are more.
    n_tests = 2 * sum(len(conditions) for conditions in proposed)
    n_possible = proposer.n_possible * n_algorithms
    judge = _Judge(rows, kept, held_out, corrected_alpha=_ALPHA / max(n_tests, n_possible))
    by_group = zip(proposed, best, strict=True)
    return [judge.confirmed(conditions, algorithm) for conditions, algorithm in by_group]


class _Proposer:
    """Says how a group's members differ from all rows, and reads only the rows at `kept`."""

    def __init__(self, X: Floats, kept: Ints) -> None:
        self._position = np.full(len(X), -1)
        self._position[kept] = np.arange(len(kept))
        self._values = known_values(X[kept])
        self._means = column_means(self._values)
        self._spreads = column_spreads(self._values)

        is_gap = np.isnan(self._values)
        is_whole = self._values == self._values.round()
        is_code = is_whole & (self._values >= 0) & (self._values < _MOST_CODES)
        # Between two codes, a mean says as much as the commonest one does.
        has_third_code = (self._values > 1).any(axis=0)
        self._coded = np.flatnonzero((is_code | is_gap).all(axis=0) & has_third_code)
        self._codes = np.nan_to_num(self._values[:, self._coded], nan=_MOST_CODES).astype(np.intp)
        self._shares = _code_shares(self._codes)
        self.n_possible = 2 * X.shape[1] + np.count_nonzero(self._shares)

    def conditions(self, members: Ints) -> list[Condition]:
        """Return a condition on each of the few features that set the members apart most."""
        positions = self._position[members]
        positions = positions[positions >= 0]
        if not len(positions):
            return []
        means = column_means(self._values[positions])
        shifts = np.nan_to_num((means - self._means) / self._spreads)
        strengths = np.abs(shifts)
        sides = np.sign(shifts)
        values = (means + self._means) / 2

        # The mean of a category's codes may be the usual one, although one label dominates.
        modes, mode_shifts = self._modes(positions)
        tells_more = mode_shifts > strengths[self._coded]
        by_mode = self._coded[tells_more]
        strengths[by_mode] = mode_shifts[tells_more]
        sides[by_mode] = 0
        values[by_mode] = modes[tells_more]

        strongest = np.argsort(-strengths, kind="stable")[:_CONDITIONS]
        return [
            Condition(int(feature), int(sides[feature]), float(values[feature]))
            for feature in strongest
            if strengths[feature] > 1e-9
        ]

    def _modes(self, positions: Ints) -> tuple[Ints, Floats]:
        """Return each coded feature's commonest code, and its excess in standard deviations."""
        shares = _code_shares(self._codes[positions])
        modes = shares.argmax(axis=1)
        usual = self._shares[np.arange(len(modes)), modes]
        spreads = np.sqrt(usual * (1 - usual))
        return modes, (shares.max(axis=1) - usual) / np.where(spreads > 0, spreads, np.inf)


def _code_shares(codes: Ints) -> Floats:
    """Return features x codes: the share of the rows that have each. The last code is a gap."""
    n_rows, n_features = codes.shape
    width = _MOST_CODES + 1
    cells = codes + width * np.arange(n_features)
    counts = np.bincount(cells.ravel(), minlength=width * n_features)
    return np.asarray(counts.reshape(n_features, width)[:, :-1] / n_rows)


class _Judge:
    """Tests conditions on the held-out rows, and at a corrected level on all."""

    def __init__(self, rows: Rows, kept: Ints, held_out: Ints, corrected_alpha: float) -> None:
        both = np.concatenate([kept, held_out])
        self._is_held_out = np.arange(len(both)) >= len(kept)
        self._X = np.asfortranarray(rows.X[both])  # it is read column by column
        # Ranks ignore how hard a row is, and no outlier sways them. Higher is better.
        self._ranks = rankdata(-rows.costs[both], axis=1)
        _, self._units = np.unique(rows.splitter.units[both], return_inverse=True)
        self._corrected_alpha = corrected_alpha

    def confirmed(self, conditions: list[Condition], algorithm: int) -> list[Condition]:
        """Keep each condition that holds alone, or among the rows that meet the others."""
        is_met = np.array([condition.is_met(self._X) for condition in conditions])
        ranks = self._ranks[:, algorithm].copy()
        every_row = np.ones(len(ranks), bool)
        kept = []
        for number, condition in enumerate(conditions):
            meets_the_others = np.asarray(np.delete(is_met, number, axis=0).all(axis=0))
            scopes = (every_row, meets_the_others)
            if any(self._holds(ranks, is_met[number], among) for among in scopes):
                kept.append(condition)
        return kept

    def _holds(self, ranks: Floats, is_met: Mask, among: Mask) -> bool:
        def passes(is_used: Mask, alpha: float) -> bool:
            rows = np.flatnonzero(is_used)
            return _ranks_higher(ranks[rows], is_met[rows], self._units[rows], alpha)

        return passes(among & self._is_held_out, _ALPHA) and passes(among, self._corrected_alpha)


def _ranks_higher(ranks: Floats, is_met: Mask, units: Ints, alpha: float) -> bool:
    """Test at the one-sided level `alpha` whether the rows that meet a condition rank higher."""
    n_rows = len(ranks)
    if n_rows < 2:
        return False
    centred_ranks = ranks - ranks.sum() / n_rows
    centred_met = is_met - np.count_nonzero(is_met) / n_rows
    excess = centred_ranks @ centred_met
    # This is the variance of `excess`, were the ranks shuffled among the rows.
    if_shuffled = (centred_ranks @ centred_ranks) * (centred_met @ centred_met) / (n_rows - 1)
    # The rows of a group share their luck. This is the variance, were each unit's part as likely
    # to have the other sign. Unlike a t-test of the parts, it is not too sure where they are few.
    by_unit = np.bincount(units, centred_ranks * centred_met)
    if_flipped = by_unit @ by_unit
    error = np.sqrt(max(if_shuffled, if_flipped))
    return bool(excess > -stdtrit(n_rows - 1, alpha) * error)


def sampled(rows: Ints) -> Ints:
    """Return the rows, or a sample of them that is the same every time."""
    if len(rows) <= SAMPLE_ROWS:
        return rows
    return np.random.default_rng(0).choice(rows, SAMPLE_ROWS, replace=False)


def known_values(X: Floats) -> Floats:
    """Bound the values, and make each that is not finite a gap."""
    values: Floats = X.clip(-_HUGE, _HUGE)
    values[np.isinf(X)] = np.nan
    return values


def column_means(values: Floats) -> Floats:
    """Return the mean of each column's known values, or NaN if it has none."""
    means: Floats = values.mean(axis=0)
    has_gaps = np.isnan(means)
    if has_gaps.any():  # Only these columns need the slower sum.
        gappy = values[:, has_gaps]
        with np.errstate(invalid="ignore"):
            means[has_gaps] = np.nansum(gappy, axis=0) / (~np.isnan(gappy)).sum(axis=0)
    return means


def column_spreads(values: Floats) -> Floats:
    """Return each column's standard deviation, or infinity if it never varies."""
    spreads = np.sqrt(column_means(np.square(values - column_means(values))))
    varies = np.fmax.reduce(values) > np.fmin.reduce(values)
    return np.where(varies & (spreads > 0), spreads, np.inf)
