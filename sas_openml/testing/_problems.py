"""Made-up problems on which a method is checked."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from sas_openml._core.loss import ABSOLUTE
from sas_openml._core.scenario import Rows


def planted(n_rows: int, seed: int = 0, n_algorithms: int = 3, error_size: float = 1) -> Rows:
    """Return a problem whose first feature tells which of up to three algorithms wins."""
    rng = np.random.default_rng(seed)
    X = rng.uniform(-1, 1, (n_rows, 3))
    signs = np.array([1, -1, 1])  # so that a blend gains too
    errors = error_size * rng.uniform(1, 2, (n_rows, 3)) * signs
    winners = np.digitize(X[:, 0], [-1 / 3, 1 / 3])
    errors[np.arange(n_rows), winners] *= 0.1
    errors = errors[:, :n_algorithms]
    target = 10 * X[:, 1] + rng.normal(size=n_rows)
    predictions = target[:, None] + errors
    return Rows(X, np.abs(errors), np.arange(n_rows), target, predictions, loss=ABSOLUTE)


def awkward(with_costs_alone: bool) -> Iterator[tuple[str, Rows]]:
    """Yield small problems of kinds that a run can hand to any method, each with its name."""
    small = planted(20)
    X = small.X.copy()
    X[::3, 0] = np.nan
    X[:, 1] = np.nan
    X[:, 2] = 1.0
    yield "missing values, an empty column and a constant column", replace(small, X=X)
    yield "a single algorithm", planted(20, n_algorithms=1)
    yield "costs that are all zero", planted(20, error_size=0)
    if with_costs_alone:
        yield "negative costs and no target", Rows(small.X, -small.costs, small.row_ids)
