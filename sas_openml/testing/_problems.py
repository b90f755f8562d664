"""Small selection problems with known answers."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from sas_openml._core.arrays import Floats, Ints


@dataclass(frozen=True)
class Problem:
    X: Floats
    costs: Floats
    target: Floats | None
    predictions: Floats | None

    @classmethod
    def regression(cls, X: Floats, target: Floats, errors: Floats) -> Self:
        return cls(X, np.abs(errors), target, target[:, None] + errors)

    def head(self, rows: int, algorithms: int | None = None) -> Self:
        assert self.target is not None and self.predictions is not None
        errors = self.predictions[:rows, :algorithms] - self.target[:rows, None]
        return self.regression(self.X[:rows], self.target[:rows], errors)


def planted(rows: int, seed: int) -> tuple[Problem, Ints]:
    """Return a problem whose first feature tells which of three algorithms wins, and who wins."""
    rng = np.random.default_rng(seed)
    X = rng.uniform(-1, 1, (rows, 3))
    winner = np.digitize(X[:, 0], [-1 / 3, 1 / 3])
    errors = rng.uniform(1, 2, (rows, 3)) * np.array([1, -1, 1])
    errors[np.arange(rows), winner] *= 0.1
    return Problem.regression(X, 10 * X[:, 1] + rng.normal(size=rows), errors), winner


def awkward(problem: Problem, *, with_costs_alone: bool) -> Iterator[tuple[str, Problem]]:
    """Yield small variants of `problem` of kinds that a run can hand to any method."""
    small = problem.head(20)
    assert small.target is not None
    X = small.X.copy()
    X[::3, 0], X[:, 1], X[:, 2] = np.nan, np.nan, 1.0
    yield "missing values, an empty column and a constant column", replace(small, X=X)
    yield "a single algorithm", problem.head(20, algorithms=1)
    yield "costs that are all zero", Problem.regression(small.X, small.target, 0 * small.costs)
    if with_costs_alone:
        yield "negative costs and no target", Problem(small.X, -small.costs, None, None)
