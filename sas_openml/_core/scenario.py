"""One outer fold as a selection problem."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.dataset import Origin


@dataclass(frozen=True)
class Rows:
    """The training or the test side of a scenario."""

    X: Floats
    costs: Floats
    """Rows x algorithms. Lower is better, so a measure to maximise is negated."""
    row_ids: NDArray[Any]
    """Whole numbers, or ASlib's instance ids as a NumPy string array."""
    target: Floats | None = None
    predictions: Floats | None = None
    groups: Ints | None = None
    times: Ints | None = None

    @classmethod
    def from_predictions(
        cls,
        X: Floats,
        target: Floats,
        predictions: Floats,
        row_ids: Ints,
        groups: Ints | None = None,
        times: Ints | None = None,
    ) -> "Rows":
        costs = np.abs(predictions - target[:, None])
        return cls(X, costs, row_ids, target, predictions, groups, times)

    def take(self, rows: Ints) -> "Rows":
        return Rows(
            **{name: array[rows] for name, array in vars(self).items() if array is not None}
        )


@dataclass(frozen=True)
class Scenario:
    repeat: int
    fold: int
    algorithms: tuple[str, ...]
    feature_names: tuple[str, ...]
    train: Rows
    test: Rows
    categories: dict[str, list[str]] = field(default_factory=dict)
    """For each categorical feature, the label behind each code in `X`."""
    measure: str = "MAE"
    maximize: bool = False

    @property
    def single_best(self) -> int:
        """The algorithm with the lowest mean cost on the training rows."""
        return int(self.train.costs.mean(axis=0).argmin())


@dataclass(frozen=True)
class Matrices:
    """A source whose costs are already known: a predictions table or an ASlib scenario."""

    name: str
    origin: Origin
    scenarios: tuple[Scenario, ...]
