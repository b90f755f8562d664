"""What is predicted: numbers, classes, or nothing where costs were measured."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.errors import InputError
from sas_openml._core.loss import ABSOLUTE, LOG_LOSS, ZERO_ONE, Loss


@dataclass(frozen=True)
class Task:
    """All that differs between kinds of target. This base is for measured costs, without one."""

    classes: tuple[str, ...] = ()
    name: ClassVar[str] = "measured costs"
    default_loss: ClassVar[Loss | None] = None

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of one algorithm's prediction for one row."""
        return ()

    def loss(self, given: Loss | None) -> Loss | None:
        """Return the loss that judges it: `given`, or else its default."""
        return None

    def strata(self, target: Floats | None) -> Ints | None:
        """Return what splits should spread evenly."""
        return None

    def metrics(self, target: Any, predictions: Any) -> dict[str, float]:
        """Return the usual scores of one method, beside that of the run's loss."""
        return {}

    def columns(self, predictions: Any) -> dict[str, Any]:
        """Return predictions as a table shows them."""
        return {"prediction": np.nan}

    def labels(self, target: Any) -> Any:
        """Return the target as the user wrote it."""
        return np.nan


class Regression(Task):
    """The target is a number, and so is a prediction."""

    name = "regression"
    default_loss = ABSOLUTE

    def loss(self, given: Loss | None) -> Loss:
        if given and given.is_for_classes:
            raise InputError(f"the {given.name} cannot judge numbers. Use --loss absolute.")
        return given or ABSOLUTE

    def metrics(self, target: Floats, predictions: Floats) -> dict[str, float]:
        errors = np.abs(predictions - target)
        squared_error = np.square(errors).mean()
        r2 = 1 - squared_error / target.var() if np.ptp(target) > 0 else np.nan
        return {"mae": errors.mean(), "rmse": np.sqrt(squared_error), "r2": r2}

    def columns(self, predictions: Floats) -> dict[str, Any]:
        return {"prediction": predictions}

    def labels(self, target: Floats) -> Floats:
        return target


class Classification(Task):
    """The target holds positions among `classes`, and a prediction a probability for each."""

    name = "classification"
    default_loss = LOG_LOSS

    @property
    def shape(self) -> tuple[int, ...]:
        return (len(self.classes),)

    def loss(self, given: Loss | None) -> Loss:
        if given and not given.is_for_classes:
            raise InputError(
                f"the {given.name} cannot judge classes. Use --loss log_loss, brier or zero_one."
            )
        return given or LOG_LOSS

    def strata(self, target: Floats | None) -> Ints:
        return np.asarray(target, int)

    def metrics(self, target: Floats, predictions: Floats) -> dict[str, float]:
        return {
            "accuracy": 1 - ZERO_ONE.costs(target, predictions).mean(),
            "log_loss": LOG_LOSS.costs(target, predictions).mean(),
            "auc": _auc(target, predictions),
        }

    def columns(self, predictions: Floats) -> dict[str, Any]:
        columns = {"prediction": self.labels(predictions.argmax(axis=1))}
        for label, probabilities in zip(self.classes, predictions.T, strict=True):
            columns[f"probability_{label}"] = probabilities
        return columns

    def labels(self, target: Any) -> Any:
        return pd.Categorical.from_codes(target.astype(int), self.classes)


def _auc(target: Floats, probabilities: Floats) -> float:
    """Return the mean area under the ROC curve of each class present against the rest."""
    from sklearn.metrics import roc_auc_score

    present = np.unique(target).astype(int)
    if len(present) < 2:
        return np.nan
    scored = present[1:] if probabilities.shape[1] == 2 else present  # two have the same curve
    areas = [roc_auc_score(target == one, probabilities[:, one]) for one in scored]
    return float(np.mean(areas))


def task_of(classes: Sequence[str]) -> Regression | Classification:
    """Return the task of a target that has these classes, or none."""
    return Classification(tuple(classes)) if len(classes) else Regression()
