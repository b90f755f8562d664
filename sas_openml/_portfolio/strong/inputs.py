"""Features as numbers of one size, for learners that measure distances or follow gradients."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from sas_openml._core.arrays import Floats, Ints
from sas_openml._portfolio.learner import Sample


@dataclass(frozen=True, eq=False)
class Inputs:
    """Gives the numbers, scaled and softly clipped, then 0 or 1 for each gap and common label."""

    numbers: Ints
    centre: Floats
    spread: Floats
    gappy: Ints
    label_columns: Ints
    labels: Floats

    @classmethod
    def learn(cls, sample: Sample, most_labels: int) -> Self:
        X = sample.X
        numbers, centre, spread, label_columns, labels = [], [], [], [], []
        for at, column in enumerate(X.T):
            known = column[~np.isnan(column)]
            values, counts = np.unique(known, return_counts=True)
            if len(values) < 2:
                continue
            if at in sample.categorical or len(values) == 2:
                common = np.argsort(-counts, kind="stable")[: most_labels if len(values) > 2 else 1]
                label_columns += [at] * len(common)
                labels += list(values[common])
            else:
                low, middle, high = np.quantile(known, [0.1, 0.5, 0.9])
                numbers.append(at)
                centre.append(middle)
                # For a normal column, either is its standard deviation.
                spread.append((high - low) / 2.56 or known.std() or 1.0)
        is_gap = np.isnan(X)
        return cls(
            np.array(numbers, dtype=int),
            np.array(centre),
            np.array(spread),
            np.flatnonzero(is_gap.any(axis=0) & ~is_gap.all(axis=0)),
            np.array(label_columns, dtype=int),
            np.array(labels),
        )

    def __call__(self, X: Floats) -> Floats:
        scaled = (X[:, self.numbers] - self.centre) / self.spread
        scaled[np.isnan(scaled)] = 0
        clipped = 4 * scaled / np.hypot(4, scaled)
        marks = [np.isnan(X[:, self.gappy]), X[:, self.label_columns] == self.labels]
        return np.concatenate([clipped, *marks], axis=1)
