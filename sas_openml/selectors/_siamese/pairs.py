"""Which rows the network should pull together, and which it should push apart."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray

from sas_openml._core.arrays import Floats, Ints

ClusterPositive = Literal["same_cluster", "same_best"]
ClusterNegative = Literal["different_cluster", "different_best"]

NO_PAIR, EASY_POSITIVE, HARD_POSITIVE, EASY_NEGATIVE, HARD_NEGATIVE = range(-1, 4)
#: Maps two arrays of rows to the kind of each pair.
Rule = Callable[[Ints, Ints], Ints]

_CANDIDATES = 2**15
_TRIES_PER_PAIR = 15


@dataclass(frozen=True, eq=False)
class Examples:
    """Training examples, one a column: pairs of rows, or (anchor, positive, negative)."""

    rows: Ints
    positive: NDArray[np.bool_]  # whether the first two rows are alike


@dataclass(frozen=True, eq=False)
class DistanceRule:
    """Positive: close in performance, with the same best algorithm. Negative: far in performance.

    A pair is easy when its distance in feature space already agrees with that.
    """

    performance: Floats
    features: Floats
    best: Ints
    close: float
    far: float
    close_in_features: float

    @classmethod
    def from_sample(
        cls,
        performance: Floats,
        features: Floats,
        best: Ints,
        quantiles: tuple[float, float, float],
        rng: np.random.Generator,
    ) -> Self:
        """Set the three thresholds at quantiles of the distances within random pairs."""
        left, right = _random_pairs(len(best), rng)
        close, far = np.quantile(_distances(performance, left, right), quantiles[:2])
        in_features = np.quantile(_distances(features, left, right), quantiles[2])
        return cls(performance, features, best, float(close), float(far), float(in_features))

    def __call__(self, left: Ints, right: Ints) -> Ints:
        distance = _distances(self.performance, left, right)
        positive = (distance <= self.close) & (self.best[left] == self.best[right])
        negative = (distance >= self.far) & (distance > self.close)
        kept = np.flatnonzero(positive | negative)
        near = _distances(self.features, left[kept], right[kept]) <= self.close_in_features
        kinds = np.full(len(left), NO_PAIR)
        kinds[kept] = np.where(
            positive[kept],
            np.where(near, EASY_POSITIVE, HARD_POSITIVE),
            np.where(near, HARD_NEGATIVE, EASY_NEGATIVE),
        )
        return kinds


@dataclass(frozen=True, eq=False)
class ClusterRule:
    """Pairs by cluster or by best algorithm. All count as easy; one that is both is positive."""

    cluster: Ints
    best: Ints
    positive: ClusterPositive
    negative: ClusterNegative

    def __call__(self, left: Ints, right: Ints) -> Ints:
        alike = self.cluster if self.positive == "same_cluster" else self.best
        unlike = self.cluster if self.negative == "different_cluster" else self.best
        return np.select(
            [alike[left] == alike[right], unlike[left] != unlike[right]],
            [EASY_POSITIVE, EASY_NEGATIVE],
            NO_PAIR,
        )


def draw_pairs(
    rule: Rule, n_rows: int, mix: Sequence[float], size: int, rng: np.random.Generator
) -> Examples:
    """Screen random pairs for about `size` of them, with the four kinds in the shares of `mix`.

    The search is bounded: a rare kind is repeated to fill its share, and an absent one left out.
    """
    quotas = np.rint(np.multiply(mix, size)).astype(int)
    missing = quotas.copy()
    found: list[list[Ints]] = [[] for _ in mix]
    for _ in range(1 + _TRIES_PER_PAIR * size // _CANDIDATES):
        candidates = _random_pairs(n_rows, rng)
        kinds = rule(*candidates)
        for kind, batches in enumerate(found):
            batches.append(candidates[:, np.flatnonzero(kinds == kind)[: missing[kind]]])
            missing[kind] -= batches[-1].shape[1]
        if not missing.any():
            break
    quotas[missing == quotas] = 0
    by_kind = [np.hstack(batches) for batches in found]
    rows = np.hstack(
        [pairs.take(np.arange(n), 1, mode="wrap") for pairs, n in zip(by_kind, quotas, strict=True)]
    )
    positive = np.repeat(np.arange(len(mix)) <= HARD_POSITIVE, quotas)
    order = rng.permutation(len(positive))
    return Examples(rows[:, order], positive[order])


def as_triplets(pairs: Examples, rng: np.random.Generator) -> Examples:
    """Give each positive pair the partner of a negative pair that starts at the same row."""
    positives, negatives = pairs.rows[:, pairs.positive], pairs.rows[:, ~pairs.positive]
    negatives = negatives[:, np.argsort(negatives[0], kind="stable")]
    first = np.searchsorted(negatives[0], positives[0], side="left")
    end = np.searchsorted(negatives[0], positives[0], side="right")
    matched = end > first
    chosen = rng.integers(first[matched], end[matched])
    rows = np.vstack([positives[:, matched], negatives[1, chosen]])
    return Examples(rows, np.ones(len(chosen), dtype=bool))


def _random_pairs(n_rows: int, rng: np.random.Generator) -> Ints:
    """Return 2 x n rows; the two differ unless there is only one."""
    left = rng.integers(n_rows, size=_CANDIDATES)
    return np.stack([left, (left + rng.integers(1, max(2, n_rows), size=_CANDIDATES)) % n_rows])


def _distances(points: Floats, left: Ints, right: Ints) -> Floats:
    difference = points.take(left, axis=0) - points.take(right, axis=0)
    distances: Floats = np.sqrt(np.einsum("ij,ij->i", difference, difference))
    return distances
