"""What a learner is given for one fit, and how it sets rows aside to check itself."""

import math
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.errors import InputError
from sas_openml._core.loss import Loss, Objective
from sas_openml._core.scenario import Rows
from sas_openml._core.splits import Splitter
from sas_openml._portfolio.protocols import Parts

_CHECK_FOLDS = 3
"""Each fold costs a fit, and these only settle a penalty or an offset."""
_MOST_STOPPING_ROWS = 5000
"""This many show well enough when to stop, so a large table learns from the rest."""
_NEARLY_ALL = 0.9
"""With more groups than this share of the rows, the groups are just a few copies."""


@dataclass(frozen=True)
class Sample:
    """Some training `Rows` with the terms of a fit. It is all that one model may know."""

    rows: Rows
    categorical: list[int]
    """The columns of `X` that hold the codes of labels."""
    loss: Loss
    seed: int
    threads: int

    @property
    def X(self) -> Floats:
        """The features, of shape (rows, features). A gap is NaN."""
        return self.rows.X

    @property
    def y(self) -> Floats:
        """The target: numbers, or classes numbered from 0."""
        assert self.rows.target is not None
        return self.rows.target

    @property
    def n_rows(self) -> int:
        return len(self.X)

    @property
    def n_classes(self) -> int:
        return int(self.y.max()) + 1

    @property
    def is_learnable(self) -> bool:
        """Whether both the target and the features vary."""
        first_row = self.X[0]
        is_as_first = (first_row == self.X) | (np.isnan(first_row) & np.isnan(self.X))
        return bool(np.ptp(self.y) and not is_as_first.all())

    @property
    def has_independent_rows(self) -> bool:
        """Whether leaving out single rows is a fair check. A few copies do not mislead it."""
        if self.rows.times is not None:
            return False
        if self.rows.groups is None:
            return True
        n_groups = len(np.unique(self.rows.groups))
        return n_groups > _NEARLY_ALL * self.n_rows

    @property
    def kink_share(self) -> float:
        """How far a learner should round the kink of the pinball loss, in usual errors.

        It is 1 for the median, and less for an outer quantile, which rounding would move.
        """
        tail = min(self.loss.quantile, 1 - self.loss.quantile)
        return math.sqrt(2 * tail)

    def with_features(self, X: Floats) -> Self:
        return replace(self, rows=self.rows.with_features(X))

    def with_target(self, y: Any) -> Self:
        return replace(self, rows=replace(self.rows, target=y))

    def take(self, positions: Ints) -> Self:
        """Return the sample of the rows at these positions."""
        return replace(self, rows=self.rows.take(positions))

    def at_most(self, count: int) -> Self:
        """Return `count` rows drawn at random, or all rows if there are no more."""
        if self.n_rows <= count:
            return self
        shuffled = np.random.default_rng(self.seed).permutation(self.n_rows)
        return self.take(shuffled[:count])

    def can_learn_from(self, parts: Parts) -> bool:
        """Say whether each part has something to learn, and every class if there are classes."""
        for seen in self.seen_in(parts):
            lacks_a_class = self.loss.is_for_classes and set(seen.y) != set(self.y)
            if lacks_a_class or not seen.is_learnable:
                return False
        return True

    def seen_in(self, parts: Parts) -> list[Self]:
        """Return the rows that each part learns from, each with a seed of its own."""
        return [
            replace(self.take(seen), seed=self.seed + number)
            for number, (seen, _) in enumerate(parts, 1)
        ]

    def seen_and_unseen(self, parts: Parts) -> list[tuple[Self, Self]]:
        """Return, for each part, the rows that it learns from and those that it leaves unseen."""
        unseen = [self.take(positions) for _, positions in parts]
        return list(zip(self.seen_in(parts), unseen, strict=True))

    def check_folds(self) -> Parts:
        """Return folds that keep to groups and time, or none where single rows may be left out."""
        if self.has_independent_rows:
            return []
        try:
            return self.rows.splitter.folds(_CHECK_FOLDS, self.seed)
        except InputError:  # too few groups or moments
            return []

    def stopping_split(self, share: float = 0.2) -> tuple[Self, Self]:
        """Return rows to learn from and rows to stop on, which keep to groups and to time.

        Where setting rows aside would leave nothing to learn, all rows serve for both.
        """
        n_stopping = round(share * self.n_rows)
        try:
            n_learning = self.n_rows - min(n_stopping, _MOST_STOPPING_ROWS)
            learning, stopping = self.rows.splitter.cut(n_learning, self.seed)
        except InputError:  # all rows are of one group or moment
            learning, stopping = Splitter(self.n_rows).cut(self.n_rows - n_stopping, self.seed)
        train = self.take(learning)
        if not train.is_learnable:
            return self, self
        return train, self.take(stopping)

    def renumbered_split(self) -> tuple[Self, Self]:
        """Return the stopping split, for a library that knows only the classes it is fitted on.

        Those classes are numbered from 0, and stopping rows of any other class are dropped.
        """
        train, check = self.stopping_split()
        if not self.loss.is_for_classes:
            return train, check
        present = np.unique(train.y)
        known = np.flatnonzero(np.isin(check.y, present))
        check = check.take(known) if len(known) else train
        train = train.with_target(present.searchsorted(train.y))
        check = check.with_target(present.searchsorted(check.y))
        return train, check

    def misfit(self, predictions: Floats) -> float:
        """Return the mean of the loss's objective, which unlike a user's loss suits any scale."""
        if self.loss.is_for_classes:
            return float(self.loss.costs(self.y, predictions).mean())
        errors = predictions - self.y
        if self.loss.objective is Objective.SQUARED:
            return float(np.square(errors).mean())
        # The pinball loss, which at the quantile 0.5 is half the absolute error.
        slopes = (errors > 0) - self.loss.quantile
        return float((errors * slopes).mean())
