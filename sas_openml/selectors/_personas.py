"""Algorithm-Performance Personas: groups of rows on which the algorithms perform alike."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning

from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.scenario import Rows
from sas_openml._core.text import printable
from sas_openml.selectors._chance import draw_seed
from sas_openml.selectors._persona_check import (
    SAMPLE_ROWS,
    Condition,
    column_means,
    column_spreads,
    confirmed_conditions,
    known_values,
    sampled,
)

Categories = Mapping[str, Sequence[str]]
"""For each categorical feature, the label behind each code."""

NOTHING_HOLDS = "no description holds on held-out rows"
_ROWS_PER_PERSONA = 10  # an algorithm gets at most one persona for so many rows that it wins
_PRINTED_PERSONAS = 12


@dataclass(frozen=True, repr=False)
class Trait:
    """How one feature of a persona's members differs from all training rows, in its own units."""

    index: int
    shift: float  # (mean - overall) in standard deviations of the feature
    mean: float
    overall: float
    mode: float
    mode_share: float
    is_by_mode: bool = False
    """Whether it is the mode that sets the members apart, and not the mean."""
    name: str | None = None
    """The feature's name, where that is known."""
    mode_label: str | None = None
    """The label behind the mode, where the feature is known to be a category."""

    def named(self, feature_names: Sequence[str], categories: Categories) -> Self:
        """Return the trait with its feature's name, and its label if it has one."""
        name = feature_names[self.index]
        labels = categories.get(name)
        return replace(self, name=name, mode_label=labels[int(self.mode)] if labels else None)

    def __repr__(self) -> str:
        name = f"feature {self.index}" if self.name is None else self.name
        if self.mode_label is not None:  # the mean of arbitrary codes says nothing
            return f"{name} is {self.mode_label} in {self.mode_share:.0%}"
        if self.is_by_mode:
            return f"{name} is {_short(self.mode)} in {self.mode_share:.0%}"
        return f"{name} about {_short(self.mean)} (overall {_short(self.overall)})"


@dataclass(frozen=True, eq=False, repr=False)
class Persona:
    """Training rows that share a best algorithm and a performance profile.

    It knows the algorithms of the fit, and not those that `add_algorithms` brought.
    """

    members: Ints
    size: int
    share: float
    best: int
    profile: Floats  # the members' mean RIIP x MPRE for each algorithm
    features: tuple[Trait, ...]
    """Those that tell on held-out rows where `best` does better, most telling first."""
    best_name: str | None = None
    """The name of `best`, where that is known."""

    def named(
        self, feature_names: Sequence[str], categories: Categories, algorithms: Sequence[str]
    ) -> Self:
        """Return the persona with the names of its features and of its best algorithm."""
        features = tuple(trait.named(feature_names, categories) for trait in self.features)
        return replace(self, features=features, best_name=algorithms[self.best])

    def __repr__(self) -> str:
        rows = f"{self.share:.1%} of rows"
        if not self.features:
            return f"<Persona, {rows}: {NOTHING_HOLDS}>"
        best = f"algorithm {self.best}" if self.best_name is None else self.best_name
        traits = ", ".join(map(str, self.features))
        return printable(f"<Persona of {best}, {rows}: {traits}>")


class Personas(list[Persona]):
    """A list that prints one persona on each line, and only the first few that are described."""

    def __repr__(self) -> str:
        described = [persona for persona in self if persona.features]
        if not described:
            return f"<Personas: {NOTHING_HOLDS}>"
        lines = [repr(persona) for persona in described[:_PRINTED_PERSONAS]]
        if len(lines) < len(self):
            lines.append(f"and {len(self) - len(lines)} more")
        return "\n".join(lines)


def cluster_by_best(
    points: Floats, best: Ints, n_clusters: Callable[[int], int], rng: np.random.Generator
) -> Ints:
    """Split rows by best algorithm, then each part of n rows into `n_clusters(n)` by k-means."""
    labels = np.empty(len(points), dtype=np.intp)
    n_used = 0
    for algorithm in np.unique(best):
        rows = np.flatnonzero(best == algorithm)
        count = max(1, min(n_clusters(len(rows)), len(rows), SAMPLE_ROWS))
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
    rows: Rows, performance: Floats, groups: Sequence[Ints], best: Ints
) -> Personas:
    """Return a persona for each group of rows. The groups may hold only a sample of the rows.

    A persona has only the features that hold on held-out rows, and so may have none.
    """
    everyone = known_values(rows.X[sampled(np.arange(len(rows.X)))])
    overall = column_means(everyone)
    spreads = column_spreads(everyone)
    confirmed = confirmed_conditions(rows, groups, best)

    n_grouped = sum(len(members) for members in groups)
    personas = Personas()
    for members, algorithm, conditions in zip(groups, best, confirmed, strict=True):
        share = len(members) / n_grouped
        total_performance = performance[members].sum(axis=0, dtype=np.float64)
        sample = sampled(members)
        traits = [_trait(one, rows.X[sample, one.feature], overall, spreads) for one in conditions]
        persona = Persona(
            members=members,
            size=round(share * len(rows.X)),
            share=share,
            best=int(algorithm),
            profile=total_performance / max(len(members), 1),
            features=tuple(trait for trait in traits if trait),
        )
        personas.append(persona)
    return personas


def _trait(condition: Condition, column: Floats, overall: Floats, spreads: Floats) -> Trait | None:
    """Return the figures of the members' `column`, unless they contradict the condition."""
    index = condition.feature
    known = known_values(column[np.isfinite(column)])
    if not len(known):
        return None
    values, counts = np.unique(known, return_counts=True)
    trait = Trait(
        index=index,
        shift=float((known.mean() - overall[index]) / spreads[index]),
        mean=float(known.mean()),
        overall=float(overall[index]),
        mode=float(values[counts.argmax()]),
        mode_share=float(counts.max() / len(column)),
        is_by_mode=condition.side == 0,
    )
    agrees = trait.mode == condition.value if trait.is_by_mode else trait.shift * condition.side > 0
    return trait if agrees else None


def _sample(rows: Ints, rng: np.random.Generator) -> Ints:
    return rows if len(rows) <= SAMPLE_ROWS else rng.choice(rows, SAMPLE_ROWS, replace=False)


def _short(number: float) -> str:
    return f"{number:,.0f}" if 1000 <= abs(number) < 1e12 else f"{number:.3g}"
