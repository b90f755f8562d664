"""What an error is."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sas_openml._core.arrays import Floats


@dataclass(frozen=True)
class Measure:
    """How a mean cost is named and shown. It holds no code, so a run folder can keep it."""

    name: str = "MAE"
    maximize: bool = False
    """Costs are then the negated measure."""
    cost_name: str = "absolute error"
    """What one row's cost is called."""
    is_root: bool = False

    def score(self, mean_cost: Any) -> Any:
        if self.is_root:
            return np.sqrt(mean_cost)
        return -mean_cost if self.maximize else mean_cost


class Objective(StrEnum):
    """What a model that cannot minimise just any function should fit."""

    ABSOLUTE = "absolute"
    SQUARED = "squared"
    PINBALL = "pinball"


@dataclass(frozen=True)
class Loss:
    """The cost of each row's prediction.

    Parameters
    ----------
    name : str
        What tables and sentences call it.
    function : callable
        Maps targets and predictions, each of shape (rows,), to costs of that shape.
    objective : {"absolute", "squared", "pinball"}
        The nearest objective, for learners and combiners to fit.
    quantile : float
        The quantile of a pinball objective.
    """

    name: str
    function: Callable[[Floats, Floats], ArrayLike]
    objective: Objective = Objective.ABSOLUTE
    quantile: float = 0.5

    def __post_init__(self) -> None:
        object.__setattr__(self, "objective", Objective(self.objective))

    @property
    def measure(self) -> Measure:
        return _MEASURES.get(self.function) or Measure(f"mean {self.name}", cost_name=self.name)

    def costs(self, target: Floats, predictions: Floats) -> Floats:
        """Return costs in the shape of `predictions`: (rows,) or (rows, algorithms)."""
        if predictions.ndim > 1:
            return np.column_stack([self.costs(target, column) for column in predictions.T])
        with np.errstate(all="ignore"):
            costs = np.asarray(self.function(target, predictions), dtype=np.float64)
        if costs.shape != target.shape:
            raise ValueError(f"the loss {self.name!r} must return one cost for each row")
        return costs

    def best_constant(self, values: Floats) -> float:
        """Return the one number that predicts `values`, of shape (rows,), best."""
        if self.objective is Objective.SQUARED:
            return float(values.mean())
        return float(np.quantile(values, self.quantile))


def _absolute(target: Floats, predictions: Floats) -> Floats:
    return np.abs(predictions - target)


def _squared(target: Floats, predictions: Floats) -> Floats:
    return np.square(predictions - target)


def _pinball(quantile: float, target: Floats, predictions: Floats) -> Floats:
    shortfall = target - predictions
    return np.maximum(quantile * shortfall, (quantile - 1) * shortfall)


def pinball(quantile: float) -> Loss:
    name = f"pinball loss at {quantile:g}"
    return Loss(name, partial(_pinball, quantile), Objective.PINBALL, quantile)


ABSOLUTE = Loss("absolute error", _absolute)
SQUARED = Loss("squared error", _squared, Objective.SQUARED)
_MEASURES: dict[object, Measure] = {
    _absolute: Measure(),
    _squared: Measure("RMSE", cost_name=SQUARED.name, is_root=True),
}
