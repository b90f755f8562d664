"""Which rows of an outer fold go to the learners, and which to the selectors."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from sas_openml._core.arrays import Ints
from sas_openml._core.errors import InputError
from sas_openml._core.splits import Splitter

Parts = list[tuple[Ints, Ints]]
"""For each model: the training rows it is fitted on, and those it predicts for the selectors."""


class ProtocolName(StrEnum):
    CROSSFIT = "crossfit"
    HOLDOUT = "holdout"
    ALL_ROWS = "all_rows"


@dataclass(frozen=True)
class Protocol:
    name: ProtocolName
    size: float = 0
    """Inner folds for `crossfit`. For `holdout`, the learners' rows, or their share if below 1."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "name", ProtocolName(self.name))

    def parts(self, splitter: Splitter, seed: int) -> Parts:
        n_rows = splitter.n_rows
        if self.name is ProtocolName.ALL_ROWS:
            return [(np.arange(n_rows), np.arange(0))]
        if self.name is ProtocolName.CROSSFIT:
            return splitter.folds(int(self.size), seed)
        rows = round(self.size * n_rows if self.size < 1 else self.size)
        if not 2 <= rows <= n_rows - 2:
            raise InputError(
                f"learner_rows asks for {rows} of {n_rows} training rows, but learners and "
                "selectors need at least 2 each. Change learner_rows, or use more data."
            )
        return [splitter.cut(rows, seed)]


def selector_rows(parts: Parts) -> Ints:
    return np.sort(np.concatenate([unseen for _, unseen in parts]))
