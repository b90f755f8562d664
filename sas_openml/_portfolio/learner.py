"""What every learner is given, and what it gives back."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Protocol, Self

import numpy as np

from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.errors import InputError, did_you_mean
from sas_openml._core.loss import Loss, Objective
from sas_openml._core.splits import Splitter
from sas_openml._core.task import Classification, Task

SCALE_TARGET = "scale_target"
STATED_PRICE = "stated_price"
OUR_KEYS = frozenset({SCALE_TARGET, STATED_PRICE})
"""Ours and not the estimator's, but kept among the parameters so that results are keyed on them."""
Parts = list[tuple[Ints, Ints]]
"""For each model: the training rows it is fitted on, and those it predicts for the selectors."""
BUILT_IN: dict[str, type["Learner"]] = {}


@dataclass(frozen=True)
class Sample:
    """All that one model may know."""

    X: Floats
    """Shape (rows, features). A gap is NaN, and the `categorical` columns hold codes."""
    y: Floats
    """Numbers, or classes numbered from 0."""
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
    def has_independent_rows(self) -> bool:
        """Whether leaving out single rows is a fair check. A few copies do not mislead it."""
        groups, times = self.splitter.groups, self.splitter.times
        return times is None and (groups is None or len(np.unique(groups)) > 0.9 * len(groups))

    @property
    def n_classes(self) -> int:
        return int(self.y.max()) + 1

    @property
    def kink_share(self) -> float:
        """How far to round the pinball loss, in usual errors. Rounding moves an outer quantile."""
        return math.sqrt(2 * min(self.loss.quantile, 1 - self.loss.quantile))

    def subset(self, rows: Ints) -> Self:
        return replace(self, X=self.X[rows], y=self.y[rows], splitter=self.splitter.subset(rows))

    def can_learn_from(self, parts: Parts) -> bool:
        """Whether each part has something to learn, and every class if there are classes."""
        samples = [self.subset(seen) for seen, _ in parts]
        if self.loss.is_for_classes and any(set(one.y) != set(self.y) for one in samples):
            return False
        return all(one.is_learnable for one in samples)

    def sides(self, parts: Parts) -> list[tuple[Self, Self]]:
        """Return each part's rows to learn from, with a seed of their own, and its unseen rows."""
        return [
            (replace(self.subset(seen), seed=self.seed + number), self.subset(unseen))
            for number, (seen, unseen) in enumerate(parts, 1)
        ]

    def at_most(self, count: int) -> Self:
        if len(self.y) <= count:
            return self
        return self.subset(np.random.default_rng(self.seed).permutation(len(self.y))[:count])

    def folds(self) -> list[tuple[Ints, Ints]]:
        """Return what to leave out where single rows will not do, and else nothing."""
        try:
            return [] if self.has_independent_rows else self.splitter.folds(3, self.seed)
        except InputError:  # too few groups or moments
            return []

    def stopping_split(self, share: float = 0.2) -> tuple[Self, Self]:
        """Return rows to learn from and rows to stop on, which keep to groups and to time."""
        rows = len(self.y)
        try:
            parts = self.splitter.cut(rows - min(round(share * rows), 5000), self.seed)
        except InputError:  # all are of one group or moment
            parts = Splitter(rows).cut(rows - round(share * rows), self.seed)
        train, check = map(self.subset, parts)
        return (train, check) if train.is_learnable else (self, self)

    def renumbered_split(self) -> tuple[Self, Self]:
        """The stopping split, for a library that knows only the classes that it is fitted on."""
        train, check = self.stopping_split()
        if not self.loss.is_for_classes:
            return train, check
        present: Any = np.unique(train.y)
        known = np.flatnonzero(np.isin(check.y, present))
        parts = train, check.subset(known) if len(known) else train
        train, check = (replace(part, y=present.searchsorted(part.y)) for part in parts)
        return train, check

    def misfit(self, predictions: Floats) -> float:
        """Return the mean of the loss's objective, which unlike the loss suits any scale."""
        if self.loss.is_for_classes:
            return float(self.loss.costs(self.y, predictions).mean())
        errors = predictions - self.y
        if self.loss.objective is Objective.SQUARED:
            return float(np.square(errors).mean())
        return float((errors * ((errors > 0) - self.loss.quantile)).mean())


class Predictor(Protocol):
    def predict(self, X: Floats) -> Floats:
        """Return a number for each row, or a probability for each row and class."""

    @property
    def row_seconds(self) -> float:
        """An estimate of the CPU time for one row of a batch, from the model's size."""


@dataclass(frozen=True)
class Mean:
    """Several models that answer as one."""

    models: tuple[Predictor, ...]

    def predict(self, X: Floats) -> Floats:
        return np.asarray(np.mean([model.predict(X) for model in self.models], axis=0))

    @property
    def row_seconds(self) -> float:
        return sum(model.row_seconds for model in self.models)


@dataclass(frozen=True)
class Refitted:
    inner: Sequence[Predictor]
    """One model for each inner fold, which did not train on that fold's unseen rows."""
    final: Predictor
    """What answers new rows."""


@dataclass(frozen=True)
class Learner(ABC):
    """What a learner's `Spec` builds. Only its `defaults` may be adapted to the data.

    A subclass that is given a `name` is built in. Its docstring is its line in `sas-openml list`,
    and its parameters are in `configspaces/NAME.yaml`, or for classes in `NAME_classifier.yaml`.
    """

    task: Task
    defaults: dict[str, Any]
    chosen: dict[str, Any]
    libraries: ClassVar[tuple[str, ...]] = ()
    """What it imports late, so that no other learner has to load them."""
    follows_loss: ClassVar[bool] = False
    """Whether it fits the run's loss for numbers. For classes, all fit log loss."""
    keeps_rows: ClassVar[bool | None] = False
    """Whether a fitted one holds training rows, or a value for each. None if that is unknown."""

    def __init_subclass__(cls, name: str | None = None) -> None:
        if name:
            BUILT_IN[name] = cls

    @property
    def identity(self) -> str:
        """What its seed follows from, however it was spelt or labelled."""
        return next(name for name, learner in BUILT_IN.items() if learner is type(self))

    @property
    def has_classes(self) -> bool:
        return isinstance(self.task, Classification)

    @abstractmethod
    def fit(self, sample: Sample) -> Predictor: ...

    def refit(self, sample: Sample, parts: Parts) -> Refitted:
        """Fit the inner folds and then all rows. A learner may share work between those fits."""
        inner = [self.fit(seen) for seen, _ in sample.sides(parts)]
        return Refitted(inner, self.fit(sample))

    @property
    def accepted(self) -> set[str]:
        return set(self.defaults)

    def check(self, label: str) -> None:
        """Raise an `InputError` for a chosen parameter that cannot be right."""
        for key in sorted(self.chosen.keys() - self.accepted - OUR_KEYS):
            hint = did_you_mean(key, sorted(self.accepted))
            raise InputError(f"the learner {label!r} has no parameter {key!r}. {hint}")


def last_to_gain(options: Sequence[float], cost: Callable[[Any], float]) -> float:
    """Try the options in their order, for as long as each costs less than the one before."""
    best, least = options[0], np.inf
    for option in options:
        if (found := cost(option)) >= least:
            break
        best, least = option, found
    return best
