"""Features as numbers of one size, without gaps or labels, and linear splines of those."""

from dataclasses import dataclass, replace
from typing import Protocol, Self

import numpy as np

from sas_openml._core.arrays import Floats, Ints
from sas_openml._portfolio import prices
from sas_openml._portfolio.sample import Sample

SOFT_LIMIT = 4
"""A scaled number nears this many standard deviations and never passes it, however wild it is."""
_DECILES_APART = 2.56
"""A normal column's first and last decile lie this many standard deviations apart."""
_MOST_HINGES = 600
"""A wide table gets fewer knots, since a fit takes time by the square of its columns."""


class Basis(Protocol):
    """Turns features into other columns."""

    def __call__(self, X: Floats) -> Floats: ...

    @property
    def row_seconds(self) -> float:
        """An estimate of the CPU time for one row of a batch."""


@dataclass(frozen=True, eq=False)
class NumericInputs:
    """Gives the numbers, scaled and softly clipped, then 0 or 1 for each gap and common label."""

    numbers: Ints
    """The columns that hold numbers, each of which has a `centre` and a `spread`."""
    centre: Floats
    spread: Floats
    gappy: Ints
    """The columns that have both gaps and values."""
    label_columns: Ints
    labels: Floats
    """The values that get a 0 or 1, each in its entry of `label_columns`."""

    @classmethod
    def learn(cls, sample: Sample, most_labels: int = 32) -> Self:
        """Sort the columns into numbers and labels, and drop those that are constant."""
        numbers: list[int] = []
        label_columns: list[int] = []
        labels: list[float] = []
        for position, column in enumerate(sample.X.T):
            known = column[~np.isnan(column)]
            values, counts = np.unique(known, return_counts=True)
            if len(values) < 2:
                continue
            is_binary = len(values) == 2
            if is_binary or position in sample.categorical:
                n_marked = 1 if is_binary else most_labels
                commonest = np.argsort(-counts, kind="stable")[:n_marked]
                label_columns += [position] * len(commonest)
                labels += list(values[commonest])
            else:
                numbers.append(position)
        centre, spread = _centres_and_spreads(sample.X[:, numbers])
        is_gap = np.isnan(sample.X)
        return cls(
            numbers=np.array(numbers, dtype=int),
            centre=centre,
            spread=spread,
            gappy=np.flatnonzero(is_gap.any(axis=0) & ~is_gap.all(axis=0)),
            label_columns=np.array(label_columns, dtype=int),
            labels=np.array(labels),
        )

    @property
    def n_numbers(self) -> int:
        """How many of its columns, the first ones, are numbers."""
        return len(self.numbers)

    @property
    def n_marks(self) -> int:
        """How many of its columns, the last ones, are 0 or 1."""
        return len(self.gappy) + len(self.labels)

    def rescaled(self, X: Floats) -> Self:
        """Return the same columns, on the scales that the numbers have in `X`."""
        centre, spread = _centres_and_spreads(X[:, self.numbers])
        return replace(self, centre=centre, spread=spread)

    def __call__(self, X: Floats) -> Floats:
        scaled = (X[:, self.numbers] - self.centre) / self.spread
        scaled[np.isnan(scaled)] = 0
        # RealMLP's smooth clipping (Holzmüller et al., 2024), which keeps the values' order.
        clipped = SOFT_LIMIT * scaled / np.hypot(SOFT_LIMIT, scaled)
        is_gap = np.isnan(X[:, self.gappy])
        has_label = X[:, self.label_columns] == self.labels
        return np.concatenate([clipped, is_gap, has_label], axis=1)

    @property
    def row_seconds(self) -> float:
        return prices.CELL * (12 * self.n_numbers + 2 * self.n_marks)


def _centres_and_spreads(numbers: Floats) -> tuple[Floats, Floats]:
    """Return each column's median, and a standard deviation that outliers do not move."""
    centres = np.zeros(numbers.shape[1])
    spreads = np.ones(numbers.shape[1])
    for position, column in enumerate(numbers.T):
        known = column[~np.isnan(column)]
        if len(known):
            low, middle, high = np.quantile(known, [0.1, 0.5, 0.9])
            centres[position] = middle
            # The deciles coincide in a column that is mostly one value.
            spreads[position] = (high - low) / _DECILES_APART or known.std() or 1.0
    return centres, spreads


@dataclass(frozen=True, eq=False)
class Hinges:
    """A basis of linear splines: the inputs, and each number's excess over each of its knots."""

    inputs: NumericInputs
    knots: Floats
    """Shape (knots, numbers)."""

    @classmethod
    def learn(cls, sample: Sample, most_labels: int, knots: int) -> Self:
        """Put up to so many knots on each number, with equally many rows between them."""
        inputs = NumericInputs.learn(sample, most_labels)
        n_knots = min(knots, _MOST_HINGES // max(inputs.n_numbers, 1))
        shares = np.arange(1, n_knots + 1) / (n_knots + 1)
        quantiles = np.quantile(inputs(sample.X), shares, axis=0)
        return cls(inputs, quantiles[:, : inputs.n_numbers])

    @property
    def n_columns(self) -> int:
        return self.inputs.n_numbers + self.inputs.n_marks + self.knots.size

    def __call__(self, X: Floats) -> Floats:
        plain = self.inputs(X)
        numbers = plain[:, None, : self.inputs.n_numbers]
        excess = np.maximum(numbers - self.knots, 0)  # rows x knots x numbers
        return np.concatenate([plain, excess.reshape(len(X), -1)], axis=1)

    @property
    def row_seconds(self) -> float:
        return self.inputs.row_seconds + 2 * prices.CELL * self.knots.size
