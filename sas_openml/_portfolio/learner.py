"""What every learner declares and does, and what its fitted models look like."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol, TypeVar

import numpy as np

from sas_openml._core.arrays import Floats
from sas_openml._core.errors import InputError, did_you_mean
from sas_openml._core.task import Classification, Task
from sas_openml._portfolio import prices
from sas_openml._portfolio.protocols import Parts
from sas_openml._portfolio.sample import Sample

SCALE_TARGET = "scale_target"
STATED_PRICE = "stated_price"
OUR_KEYS = frozenset({SCALE_TARGET, STATED_PRICE})
"""Ours and not the estimator's, but kept among the parameters so that results are keyed on them."""

_Option = TypeVar("_Option")


class Predictor(Protocol):
    """A fitted model."""

    def predict(self, X: Floats) -> Floats:
        """Return a number for each row, or a probability for each row and class."""

    @property
    def row_seconds(self) -> float:
        """An estimate of the CPU time for one row of a batch, from the model's size."""


@dataclass(frozen=True)
class Constant:
    """The model of rows that hold nothing to learn."""

    value: float

    def predict(self, X: Floats) -> Floats:
        return np.full(len(X), self.value)

    @property
    def row_seconds(self) -> float:
        return prices.CELL


@dataclass(frozen=True)
class Mean:
    """Several models that answer as one."""

    models: tuple[Predictor, ...]

    def predict(self, X: Floats) -> Floats:
        answers = [model.predict(X) for model in self.models]
        return np.asarray(np.mean(answers, axis=0))

    @property
    def row_seconds(self) -> float:
        return sum(model.row_seconds for model in self.models)


@dataclass(frozen=True)
class Refitted:
    """The models of the `refit` protocol."""

    inner: Sequence[Predictor]
    """One model for each inner fold, which did not train on that fold's unseen rows."""
    final: Predictor
    """What answers new rows."""


@dataclass(frozen=True)
class Learner(ABC):
    """An algorithm with its parameters, as a learner's `Spec` builds it.

    A built-in one is listed in `catalogue`. Its docstring's first line shows in `sas-openml list`,
    and its parameters are in `configspaces/NAME.yaml`, or for classes in `NAME_classifier.yaml`.
    """

    task: Task
    defaults: dict[str, Any]
    """The parameters' defaults, which the learner may adapt to the data."""
    chosen: dict[str, Any]
    """What the user or a search has set, which the learner takes as it is."""

    name: ClassVar[str]
    """What an experiment calls a built-in one."""
    libraries: ClassVar[tuple[str, ...]] = ()
    """What it imports late, so that no other learner has to load them."""
    follows_loss: ClassVar[bool] = False
    """Whether it fits the run's loss for numbers. For classes, all fit log loss."""
    keeps_rows: ClassVar[bool | None] = False
    """Whether a fitted one holds training rows, or a value for each. None if that is unknown."""

    @property
    def identity(self) -> str:
        """What its seed follows from, however it was spelt or labelled."""
        return self.name

    @property
    def has_classes(self) -> bool:
        # Parameters are checked before any data is read, so the task may not list its classes yet.
        return isinstance(self.task, Classification)

    @property
    def accepted(self) -> set[str]:
        """The names of the parameters that may be chosen."""
        return set(self.defaults)

    @abstractmethod
    def fit(self, sample: Sample) -> Predictor:
        """Return a model of rows that are learnable, and whose classes are all present."""

    def refit(self, sample: Sample, parts: Parts) -> Refitted:
        """Fit the inner folds and then all rows. A learner may share work between those fits."""
        inner = [self.fit(seen) for seen in sample.seen_in(parts)]
        return Refitted(inner, self.fit(sample))

    def check(self, label: str) -> None:
        """Raise an `InputError` for a chosen parameter that cannot be right."""
        unknown = self.chosen.keys() - self.accepted - OUR_KEYS
        if unknown:
            key = min(unknown)
            hint = did_you_mean(key, sorted(self.accepted))
            raise InputError(f"the learner {label!r} has no parameter {key!r}. {hint}")


def without_our_keys(parameters: dict[str, Any]) -> dict[str, Any]:
    """Return the parameters that are meant for the algorithm itself."""
    return {key: value for key, value in parameters.items() if key not in OUR_KEYS}


def last_to_gain(options: Sequence[_Option], cost_of: Callable[[_Option], float]) -> _Option:
    """Try the options in their order, and return the last that cost less than the one before."""
    best = options[0]
    least_cost = np.inf
    for option in options:
        cost = cost_of(option)
        if cost >= least_cost:
            break
        best = option
        least_cost = cost
    return best
