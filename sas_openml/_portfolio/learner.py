"""What every learner is given, and what it gives back."""

import typing
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.loss import Loss
from sas_openml._core.splits import Splitter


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

    def subset(self, rows: Ints) -> Self:
        return replace(self, X=self.X[rows], y=self.y[rows], splitter=self.splitter.subset(rows))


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
