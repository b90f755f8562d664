"""Which training rows the learners are fitted on, and which they predict for the selectors."""

from dataclasses import dataclass

import numpy as np

from sas_openml._core.arrays import Ints
from sas_openml._core.errors import InputError
from sas_openml._core.splits import Splitter

Parts = list[tuple[Ints, Ints]]
"""For each model: the training rows it is fitted on, and those it predicts for the selectors."""


@dataclass(frozen=True)
class TrainingProtocol:
    """A rule that divides the training rows of an outer fold between learners and selectors."""

    name: str
    """`refit`, `crossfit`, `holdout` or `all_rows`."""
    size: float = 0
    """The number of inner folds. For `holdout`, the learners' rows, or their share if below 1."""

    def parts(self, splitter: Splitter, seed: int) -> Parts:
        """Return the rows that each model sees, and those that it leaves unseen."""
        n_rows = splitter.n_rows
        if self.name == "all_rows":
            return [(np.arange(n_rows), np.arange(0))]
        if self.name in ("refit", "crossfit"):
            return splitter.folds(int(self.size), seed)
        is_share = self.size < 1
        n_seen = round(self.size * n_rows if is_share else self.size)
        if not 2 <= n_seen <= n_rows - 2:
            raise InputError(
                f"learner_rows asks for {n_seen} of {n_rows} training rows, but learners and "
                "selectors need at least 2 each. Change learner_rows, or use more data."
            )
        return [splitter.cut(n_seen, seed)]


def selector_rows(parts: Parts) -> Ints:
    """Return, in order, the rows that some model leaves unseen. Selectors learn from those."""
    return np.sort(np.concatenate([unseen for _, unseen in parts]))
