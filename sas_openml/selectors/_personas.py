"""Algorithm-Performance Personas: groups of rows on which the algorithms perform alike."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning

from sas_openml._core.arrays import Floats, Ints

_SAMPLE_ROWS = 10_000
_ROWS_PER_PERSONA = 10
_TRAITS = 3
_HUGE = 1e150  # Its square is still finite.


@dataclass(frozen=True)
class Trait:
    """How one feature of a persona's members differs from all training rows, in its own units."""

    index: int
    shift: float  # (mean - overall) in standard deviations of the feature
    mean: float
    overall: float
    mode: float
    mode_share: float


@dataclass(frozen=True, eq=False)
class Persona:
    """Training rows that share a best algorithm and a performance profile."""

    members: Ints = field(repr=False)
    size: int
    share: float
    best: int
    profile: Floats  # the members' mean RIIP x MPRE for each algorithm
    features: tuple[Trait, ...]  # those that set the members apart, most telling first


def cluster_by_best(
    points: Floats, best: Ints, clusters: Callable[[int], int], rng: np.random.Generator
) -> Ints:
    """Split rows by best algorithm, then each part of n rows into `clusters(n)` by k-means."""
    labels = np.empty(len(points), dtype=np.intp)
    used = 0
    for algorithm in np.unique(best):
        rows = np.flatnonzero(best == algorithm)
        count = max(1, min(clusters(len(rows)), len(rows), _SAMPLE_ROWS))
        with warnings.catch_warnings():
            # Repeated points leave some clusters empty, which does no harm.
            warnings.simplefilter("ignore", ConvergenceWarning)
            model = KMeans(count, n_init=1, random_state=rng.integers(2**31))
            labels[rows] = used + model.fit(points[_sample(rows, rng)]).predict(points[rows])
        used += count
    return np.unique(labels, return_inverse=True)[1]


def find_personas(
    X: Floats, performance: Floats, best: Ints, rng: np.random.Generator
) -> list[Persona]:
    """Return personas that cover every row, largest first.

    An algorithm gets one for each fifth of the rows that it wins, and at least one if it wins any.
    """

    def clusters(wins: int) -> int:
        return min(round(5 * wins / len(X)), wins // _ROWS_PER_PERSONA)

    labels = cluster_by_best(performance, best, clusters, rng)
    order = np.argsort(-np.bincount(labels), kind="stable")
    groups = [np.flatnonzero(labels == label) for label in order]
    return describe_personas(X, performance, groups, best[[rows[0] for rows in groups]], rng)


def describe_personas(
    X: Floats, performance: Floats, groups: Sequence[Ints], best: Ints, rng: np.random.Generator
) -> list[Persona]:
    """Return a persona for each group of rows. The groups may hold only a sample of the rows."""
    everyone = _known_values(X[_sample(np.arange(len(X)), rng)])
    overall, spread = everyone.mean(axis=0), everyone.std(axis=0)
    varies = (everyone.max(axis=0) > everyone.min(axis=0)) & (spread > 0)
    spread = np.ma.masked_where(~varies.filled(False), spread)
    personas, total = [], sum(map(len, groups))
    for members, algorithm in zip(groups, best, strict=True):
        share = len(members) / total
        personas.append(
            Persona(
                members=members,
                size=round(share * len(X)),
                share=share,
                best=int(algorithm),
                profile=performance[members].sum(axis=0, dtype=np.float64) / max(len(members), 1),
                features=_traits(_known_values(X[_sample(members, rng)]), overall, spread),
            )
        )
    return personas


def _traits(
    members: np.ma.MaskedArray, overall: np.ma.MaskedArray, spread: np.ma.MaskedArray
) -> tuple[Trait, ...]:
    means = members.mean(axis=0)
    shifts = ((means - overall) / spread).filled(0.0)
    traits = []
    for index in np.argsort(-np.abs(shifts), kind="stable")[:_TRAITS]:
        if abs(shifts[index]) > 1e-9:
            values, counts = np.unique(members[:, index].compressed(), return_counts=True)
            traits.append(
                Trait(
                    index=int(index),
                    shift=float(shifts[index]),
                    mean=float(means[index]),
                    overall=float(overall[index]),
                    mode=float(values[counts.argmax()]),
                    mode_share=float(counts.max() / len(members)),
                )
            )
    return tuple(traits)


def _known_values(X: Floats) -> np.ma.MaskedArray:
    known = np.isfinite(X)
    return np.ma.array(np.where(known, X, 0).astype(np.float64).clip(-_HUGE, _HUGE), mask=~known)


def _sample(rows: Ints, rng: np.random.Generator) -> Ints:
    return rows if len(rows) <= _SAMPLE_ROWS else rng.choice(rows, _SAMPLE_ROWS, replace=False)
