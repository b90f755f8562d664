"""What every learner is given, and what it gives back."""

import math
import typing
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.errors import InputError, did_you_mean
from sas_openml._core.loss import Loss, Objective
from sas_openml._core.splits import Splitter

SCALE_TARGET = "scale_target"
"""Ours and not the regressor's, but kept among the parameters so that results are keyed on it."""


@dataclass(frozen=True)
class Sample:
    """All that one model may know."""

    X: Floats
    """Shape (rows, features). A gap is NaN, and the `categorical` columns hold codes."""
    y: Floats
    categorical: list[int]
    splitter: Splitter
    loss: Loss
    seed: int
    threads: int

    @property
    def is_learnable(self) -> bool:
        is_same = (self.X[0] == self.X) | (np.isnan(self.X) & np.isnan(self.X[0]))
        return bool(np.ptp(self.y) and not is_same.all())

    @property
    def kink_share(self) -> float:
        """How far to round the pinball loss, in usual errors. Rounding moves an outer quantile."""
        return math.sqrt(2 * min(self.loss.quantile, 1 - self.loss.quantile))

    def subset(self, rows: Ints) -> Self:
        return replace(self, X=self.X[rows], y=self.y[rows], splitter=self.splitter.subset(rows))

    def at_most(self, count: int) -> Self:
        if len(self.y) <= count:
            return self
        return self.subset(np.random.default_rng(self.seed).permutation(len(self.y))[:count])

    def stopping_split(self, share: float = 0.2) -> tuple[Self, Self]:
        """Return rows to learn from and rows to stop on, which keep to groups and to time."""
        rows = len(self.y)
        try:
            parts = self.splitter.cut(rows - min(round(share * rows), 5000), self.seed)
        except InputError:  # all are of one group or moment
            parts = Splitter(rows).cut(rows - round(share * rows), self.seed)
        train, check = map(self.subset, parts)
        return (train, check) if train.is_learnable else (self, self)

    def misfit(self, predictions: Floats) -> float:
        """Return the mean of the loss's objective, which unlike the loss suits any scale."""
        errors = predictions - self.y
        if self.loss.objective is Objective.SQUARED:
            return float(np.square(errors).mean())
        return float((errors * ((errors > 0) - self.loss.quantile)).mean())


class Model(typing.Protocol):
    def predict(self, X: Floats) -> Floats: ...


@dataclass(frozen=True)
class Constant:
    value: float

    def predict(self, X: Floats) -> Floats:
        return np.full(len(X), self.value)


@dataclass(frozen=True)
class Learner(ABC):
    """What a learner's `Spec` builds. Only its `defaults` may be adapted to the data."""

    defaults: dict[str, Any]
    chosen: dict[str, Any]

    @abstractmethod
    def fit(self, sample: Sample) -> Model: ...

    @abstractmethod
    def check(self, label: str) -> None:
        """Raise an `InputError` for a chosen parameter that cannot be right."""


def refuse_unknown(label: str, given: set[str], accepted: set[str]) -> None:
    for key in sorted(given - accepted):
        raise InputError(
            f"the learner {label!r} has no parameter {key!r}. {did_you_mean(key, sorted(accepted))}"
        )
