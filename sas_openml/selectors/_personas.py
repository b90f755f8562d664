"""Algorithm-Performance Personas: groups of rows on which the algorithms perform alike."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.ma import MaskedArray
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning

from sas_openml._core.arrays import Floats, Ints
from sas_openml.selectors._chance import draw_seed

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
    points: Floats, best: Ints, n_clusters: Callable[[int], int], rng: np.random.Generator
) -> Ints:
    """Split rows by best algorithm, then each part of n rows into `n_clusters(n)` by k-means."""
    labels = np.empty(len(points), dtype=np.intp)
    n_used = 0
    for algorithm in np.unique(best):
        rows = np.flatnonzero(best == algorithm)
        count = max(1, min(n_clusters(len(rows)), len(rows), _SAMPLE_ROWS))
        clustering = KMeans(count, n_init=1, random_state=draw_seed(rng))
        with warnings.catch_warnings():
            # Repeated points leave some clusters empty, which does no harm.
            warnings.simplefilter("ignore", ConvergenceWarning)
            clustering.fit(points[_sample(rows, rng)])
        labels[rows] = n_used + clustering.predict(points[rows])
        n_used += count
    return np.unique(labels, return_inverse=True)[1]


def find_personas(points: Floats, best: Ints, rng: np.random.Generator) -> tuple[list[Ints], Ints]:
    """Return groups of close points that cover every row, largest first, and each group's best.

    An algorithm gets one for each fifth of the rows that it wins, and at least one if it wins any.
    """

    def n_clusters(wins: int) -> int:
        fifths = round(5 * wins / len(points))
        return min(fifths, wins // _ROWS_PER_PERSONA)

    labels = cluster_by_best(points, best, n_clusters, rng)
    by_size = np.argsort(-np.bincount(labels), kind="stable")
    groups: list[Ints] = [np.flatnonzero(labels == label) for label in by_size]
    first_members = [members[0] for members in groups]
    return groups, best[first_members]


def describe_personas(
    X: Floats, performance: Floats, groups: Sequence[Ints], best: Ints, rng: np.random.Generator
) -> list[Persona]:
    """Return a persona for each group of rows. The groups may hold only a sample of the rows."""
    everyone = _known_values(X[_sample(np.arange(len(X)), rng)])
    overall = everyone.mean(axis=0)
    spread = everyone.std(axis=0)
    varies = (everyone.max(axis=0) > everyone.min(axis=0)) & (spread > 0)
    spread = np.ma.masked_where(~varies.filled(False), spread)

    n_grouped = sum(len(members) for members in groups)
    personas = []
    for members, algorithm in zip(groups, best, strict=True):
        share = len(members) / n_grouped
        total_performance = performance[members].sum(axis=0, dtype=np.float64)
        values = _known_values(X[_sample(members, rng)])
        persona = Persona(
            members=members,
            size=round(share * len(X)),
            share=share,
            best=int(algorithm),
            profile=total_performance / max(len(members), 1),
            features=_traits(values, overall, spread),
        )
        personas.append(persona)
    return personas


def _traits(members: MaskedArray, overall: MaskedArray, spread: MaskedArray) -> tuple[Trait, ...]:
    """Return the few features whose mean among the members is farthest from the overall one."""
    means = members.mean(axis=0)
    shifts = ((means - overall) / spread).filled(0.0)
    traits = []
    for index in np.argsort(-np.abs(shifts), kind="stable")[:_TRAITS]:
        if abs(shifts[index]) <= 1e-9:
            break
        values, counts = np.unique(members[:, index].compressed(), return_counts=True)
        trait = Trait(
            index=int(index),
            shift=float(shifts[index]),
            mean=float(means[index]),
            overall=float(overall[index]),
            mode=float(values[counts.argmax()]),
            mode_share=float(counts.max() / len(members)),
        )
        traits.append(trait)
    return tuple(traits)


def _known_values(X: Floats) -> MaskedArray:
    """Mask the gaps, and bound the rest."""
    is_known = np.isfinite(X)
    values = np.where(is_known, X, 0).astype(np.float64).clip(-_HUGE, _HUGE)
    return np.ma.array(values, mask=~is_known)


def _sample(rows: Ints, rng: np.random.Generator) -> Ints:
    return rows if len(rows) <= _SAMPLE_ROWS else rng.choice(rows, _SAMPLE_ROWS, replace=False)
