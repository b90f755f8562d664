"""How a prediction and its target become a cost, and how a mean cost is shown."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sas_openml._core.arrays import Floats
from sas_openml._core.errors import InputError, describe


@dataclass(frozen=True)
class Measure:
    """How a mean cost is named and shown. It holds no code, so a run folder can keep it."""

    name: str = "MAE"
    maximize: bool = False
    """Costs are then the negated measure."""
    cost_name: str = "absolute error"
    """What one row's cost is called."""
    is_root: bool = False
    """Whether it is the root of the mean cost, as RMSE is."""

    def score(self, mean_cost: Any) -> Any:
        """Return a mean cost as people know this measure."""
        if self.is_root:
            return np.sqrt(mean_cost)
        return -mean_cost if self.maximize else mean_cost


class Objective(StrEnum):
    """What a model that cannot minimise just any function should fit."""

    ABSOLUTE = "absolute"
    SQUARED = "squared"
    PINBALL = "pinball"
    LOG_LOSS = "log_loss"
    BRIER = "brier"
    ZERO_ONE = "zero_one"


@dataclass(frozen=True)
class Loss:
    """The cost of each row's prediction.

    Parameters
    ----------
    name : str
        What tables and sentences call it.
    function : callable
        Maps targets and predictions, each of shape (rows,), to costs of that shape. For
        classes, it gets their indices, and probabilities of shape (rows, classes).
    objective : {"absolute", "squared", "pinball", "log_loss", "brier", "zero_one"}
        The nearest objective, for learners and combiners to fit. The last three are for classes.
    quantile : float
        The quantile of a pinball objective.
    """

    name: str
    function: Callable[[Floats, Floats], ArrayLike]
    objective: Objective = Objective.ABSOLUTE
    quantile: float = 0.5

    def __post_init__(self) -> None:
        object.__setattr__(self, "objective", Objective(self.objective))

    def __repr__(self) -> str:
        return f"<Loss {self.name!r}>"

    @property
    def measure(self) -> Measure:
        """How its mean is named and shown."""
        plain_mean = Measure(f"mean {self.name}", cost_name=self.name)
        return _MEASURES.get(self.function, plain_mean)

    @property
    def is_for_classes(self) -> bool:
        return self.objective in (Objective.LOG_LOSS, Objective.BRIER, Objective.ZERO_ONE)

    def costs(self, target: Floats, predictions: Floats) -> Floats:
        """Return the costs of one algorithm's predictions, or of several on the second axis."""
        ndim_of_one = 2 if self.is_for_classes else 1
        if predictions.ndim > ndim_of_one:
            columns = [self.costs(target, one) for one in predictions.swapaxes(0, 1)]
            return np.column_stack(columns) if columns else np.empty((len(target), 0))
        # Copies, since a user's function may well clip or subtract in place.
        truth: Any = target.astype(np.intp if self.is_for_classes else np.float64)
        try:
            with np.errstate(all="ignore"):
                costs = np.asarray(self.function(truth, predictions.copy()), dtype=np.float64)
            if costs.shape != target.shape:
                raise ValueError(f"it gave shape {costs.shape} for {len(target):,} rows")
        except Exception as error:
            raise InputError(
                f"the loss {self.name!r} must map arrays of targets and predictions to one cost "
                f"for each row ({describe(error)})."
            ) from error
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
    """This is each row's part of scikit-learn's `mean_pinball_loss`."""
    shortfall = target - predictions
    return np.maximum(quantile * shortfall, (quantile - 1) * shortfall)


def _log_loss(classes: Any, probabilities: Floats) -> Floats:
    """A probability of 0 costs about 36, as in scikit-learn's `log_loss`."""
    tiny = np.finfo(np.float64).eps
    of_true_class = probabilities[np.arange(len(classes)), classes]
    costs: Floats = -np.log(of_true_class.clip(tiny, 1 - tiny))
    return costs


def _brier(classes: Any, probabilities: Floats) -> Floats:
    """It is halved for two classes, as in scikit-learn's `brier_score_loss`."""
    n_classes = probabilities.shape[1]
    one_hot = np.eye(n_classes)[classes]
    costs: Floats = np.square(probabilities - one_hot).sum(axis=1)
    return costs / 2 if n_classes == 2 else costs


def _zero_one(classes: Any, probabilities: Floats) -> Floats:
    return np.asarray(probabilities.argmax(axis=1) != classes, dtype=np.float64)


def usual_loss(predictions: Floats) -> Loss:
    """Return the default for several algorithms' predictions. A third axis holds classes."""
    return LOG_LOSS if np.ndim(predictions) == 3 else ABSOLUTE


def pinball(quantile: float) -> Loss:
    """Return the loss that is lowest for a prediction at this quantile of the target."""
    name = f"pinball loss at {quantile:g}"
    return Loss(name, partial(_pinball, quantile), Objective.PINBALL, quantile)


ABSOLUTE = Loss("absolute error", _absolute)
SQUARED = Loss("squared error", _squared, Objective.SQUARED)
LOG_LOSS = Loss("log loss", _log_loss, Objective.LOG_LOSS)
BRIER = Loss("Brier score", _brier, Objective.BRIER)
ZERO_ONE = Loss("zero-one loss", _zero_one, Objective.ZERO_ONE)
_MEASURES: dict[object, Measure] = {
    _absolute: Measure(),
    _squared: Measure("RMSE", cost_name=SQUARED.name, is_root=True),
    _log_loss: Measure(LOG_LOSS.name, cost_name=LOG_LOSS.name),
    _brier: Measure(BRIER.name, cost_name=BRIER.name),
    _zero_one: Measure("error rate", cost_name=ZERO_ONE.name),
}
