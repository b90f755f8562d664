"""Which rows the network should pull together, and which it should push apart."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from sas_openml._core.arrays import Floats, Ints, Mask
from sas_openml._core.errors import InputError, describe

# The kinds of pair. From 0 on, each is also a position in the `shares` of `draw_pairs`.
NO_PAIR, EASY_POSITIVE, HARD_POSITIVE, EASY_NEGATIVE, HARD_NEGATIVE = range(-1, 4)
Rule = Callable[[Ints, Ints], Ints]
"""Maps two arrays of rows to the kind of each pair."""

_CANDIDATES = 2**15  # random pairs that are screened at once
_TRIES_PER_PAIR = 15  # candidates for each wanted pair, so that a rare kind ends the search


@dataclass(frozen=True, eq=False)
class Pairs:
    """Training examples, one a column: pairs of rows, or (anchor, positive, negative)."""

    rows: Ints
    """Two or three x examples: positions of training rows."""
    positive: Mask
    """For each example, whether its first two rows are alike. A triplet's always are."""


def distance_rule(
    points: Floats, features: Floats, best: Ints, quantiles: list[float], rng: np.random.Generator
) -> Rule:
    """Positive: close in performance, with the same best algorithm. Negative: far in performance.

    A pair is easy when its distance in feature space already agrees with that. The thresholds for
    close, far and close in features are `quantiles` of the distances within random pairs.
    """
    close_quantile, far_quantile, feature_quantile = quantiles
    sample = _random_pairs(len(best), rng)
    in_performance = _distances(points, *sample)
    in_features = _distances(features, *sample)
    close, far = np.quantile(in_performance, [close_quantile, far_quantile]).tolist()
    close_in_features = float(np.quantile(in_features, feature_quantile))

    def rule(left: Ints, right: Ints) -> Ints:
        distance = _distances(points, left, right)
        is_positive = (distance <= close) & (best[left] == best[right])
        is_negative = (distance >= far) & (distance > close)  # Ties can make the two equal.
        kept = np.flatnonzero(is_positive | is_negative)
        is_near = _distances(features, left[kept], right[kept]) <= close_in_features
        if_positive = np.where(is_near, EASY_POSITIVE, HARD_POSITIVE)
        if_negative = np.where(is_near, HARD_NEGATIVE, EASY_NEGATIVE)
        kinds = np.full(len(left), NO_PAIR)
        kinds[kept] = np.where(is_positive[kept], if_positive, if_negative)
        return kinds

    return rule


def label_rule(alike: Ints, unlike: Ints) -> Rule:
    """Positive: the same in `alike`. Else negative, if different in `unlike`. All count as easy."""

    def rule(left: Ints, right: Ints) -> Ints:
        is_positive = alike[left] == alike[right]
        is_negative = unlike[left] != unlike[right]
        return np.select([is_positive, is_negative], [EASY_POSITIVE, EASY_NEGATIVE], NO_PAIR)

    return rule


def draw_pairs(
    rule: Rule, n_rows: int, shares: Sequence[float], size: int, rng: np.random.Generator
) -> Pairs:
    """Screen random pairs for about `size` of them, with the four kinds in these `shares`.

    The search is bounded: a rare kind is repeated to fill its share, and an absent one left out.
    """
    quotas = np.rint(np.multiply(shares, size)).astype(int)
    missing = quotas.copy()
    found: list[list[Ints]] = [[] for _ in shares]
    for _ in range(1 + _TRIES_PER_PAIR * size // _CANDIDATES):
        candidates = _random_pairs(n_rows, rng)
        kinds = rule(*candidates)
        for kind, batches in enumerate(found):
            wanted = np.flatnonzero(kinds == kind)[: missing[kind]]
            batches.append(candidates[:, wanted])
            missing[kind] -= len(wanted)
        if not missing.any():
            break
    is_absent = missing == quotas
    quotas[is_absent] = 0
    by_kind = []
    for batches, quota in zip(found, quotas, strict=True):
        of_kind = np.hstack(batches)
        repeated_to_quota = of_kind.take(np.arange(quota), axis=1, mode="wrap")
        by_kind.append(repeated_to_quota)
    rows = np.hstack(by_kind)
    kind_of_pair = np.repeat(np.arange(len(shares)), quotas)
    positive = np.isin(kind_of_pair, (EASY_POSITIVE, HARD_POSITIVE))
    order = rng.permutation(len(positive))
    return Pairs(rows[:, order], positive[order])


def own_pairs(
    pairing: Callable[..., Any], points: Floats, features: Floats, rng: np.random.Generator
) -> Pairs:
    """Call the user's `pairing`, and raise `InputError` unless it returns pairs of these rows."""
    returned = pairing(points, features, rng)
    need = "`pairing` must return (left, right, alike): rows, rows and booleans, all of one length"
    try:
        left, right, alike = returned
        rows = np.stack([left, right]).astype(np.int64, casting="same_kind")
    except (TypeError, ValueError) as error:
        raise InputError(f"{need} ({describe(error)}).") from error
    if rows.ndim != 2 or np.shape(alike) != rows.shape[1:] or not np.isin(alike, (0, 1)).all():
        raise InputError(f"{need}.")
    if ((rows < 0) | (rows >= len(points))).any():
        raise InputError(f"`pairing` must return rows from 0 to {len(points) - 1}.")
    order = rng.permutation(rows.shape[1])  # A batch is a run of consecutive examples.
    return Pairs(rows[:, order], np.asarray(alike, dtype=bool)[order])


def as_triplets(pairs: Pairs, rng: np.random.Generator) -> Pairs:
    """Give each positive pair the partner of a negative pair that starts at the same row."""
    positives = pairs.rows[:, pairs.positive]
    negatives = pairs.rows[:, ~pairs.positive]
    negatives = negatives[:, np.argsort(negatives[0], kind="stable")]
    first = np.searchsorted(negatives[0], positives[0], side="left")
    end = np.searchsorted(negatives[0], positives[0], side="right")
    matched = end > first
    chosen = rng.integers(first[matched], end[matched])
    rows = np.vstack([positives[:, matched], negatives[1, chosen]])
    return Pairs(rows, np.ones(len(chosen), dtype=bool))


def _random_pairs(n_rows: int, rng: np.random.Generator) -> Ints:
    """Return 2 x n rows; the two differ unless there is only one."""
    left = rng.integers(n_rows, size=_CANDIDATES)
    offsets = rng.integers(1, max(2, n_rows), size=_CANDIDATES)
    return np.stack([left, (left + offsets) % n_rows])


def _distances(points: Floats, left: Ints, right: Ints) -> Floats:
    difference = points.take(left, axis=0) - points.take(right, axis=0)
    return np.asarray(np.sqrt(np.einsum("ij,ij->i", difference, difference)))
