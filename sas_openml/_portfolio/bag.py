"""A fitted learner, as a run predicts with it and a model folder stores it."""

import sys
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from sas_openml._core.arrays import Floats
from sas_openml._portfolio.learner import Predictor
from sas_openml._portfolio.trend import Trend

_TREND_ROOM = 2
"""A learner may follow a trend that is this many times as steep as the straight line."""


@dataclass(frozen=True)
class Bag:
    """The mean of a learner's models, each clipped to `bounds`."""

    models: tuple[Predictor, ...]
    bounds: tuple[float, float] | None
    """The lowest and the highest training target, or None if answers are not clipped."""
    threads: int = 1
    trend: Trend | None = None
    """Widens the bounds for rows that lie farther along it than the training rows."""

    def predict(self, X: Floats) -> Floats:
        """Map features of shape (rows, features) to predictions of shape (rows, *task.shape)."""
        if not len(X):
            # The libraries refuse an empty table, so a made-up row tells the answer's shape.
            made_up_row = np.zeros((1, X.shape[1]))
            return self.predict(made_up_row)[:0]
        with thread_limit(self.threads):
            answers = [np.asarray(model.predict(X), dtype=np.float64) for model in self.models]
        n_bad = max(np.count_nonzero(~np.isfinite(answer)) for answer in answers)
        if n_bad:
            raise ValueError(f"predicted NaN or infinity for {n_bad} of {len(X)} rows")
        if self.bounds:
            lowest, highest = self.bounds
            room = _TREND_ROOM * self.trend.beyond(X) if self.trend else 0
            floor = lowest + np.minimum(room, 0)
            ceiling = highest + np.maximum(room, 0)
            answers = [answer.clip(floor, ceiling) for answer in answers]
        return np.asarray(sum(answers) / len(answers))

    @property
    def row_seconds(self) -> float:
        """An estimate of the CPU time for one row of a batch."""
        return sum(model.row_seconds for model in self.models)


def thread_limit(threads: int) -> AbstractContextManager[Any]:
    """Return a context in which the loaded numerical libraries use at most so many threads."""
    pools = _thread_pools(len(sys.modules))
    limit: AbstractContextManager[Any] = pools.limit(limits=threads)
    return limit


@lru_cache(1)
def _thread_pools(n_modules: int) -> Any:
    """Find the libraries' thread pools again only if the number of imported modules has changed.

    Finding them takes longer than answering a row, and only an import can bring a new one.
    """
    return ThreadpoolController()
