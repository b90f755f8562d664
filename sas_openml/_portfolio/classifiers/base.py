"""What the strong classifiers share."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from sas_openml._core.arrays import Floats
from sas_openml._portfolio.learner import SCALE_TARGET, Model, Sample
from sas_openml._portfolio.strong.base import StrongLearner

_CHUNK_ROWS = 1024
_HASTE = 2.5
_MORE_ROWS = 1.2


@dataclass(frozen=True)
class _InChunks:
    model: Model

    def predict(self, X: Floats) -> Floats:
        starts = range(0, len(X), _CHUNK_ROWS)
        return np.concatenate([self.model.predict(X[at : at + _CHUNK_ROWS]) for at in starts])


class StrongClassifier(StrongLearner):
    """`fit_scaled` gets classes numbered from 0, all of them present."""

    def fit(self, sample: Sample) -> Model:
        settings = {k: v for k, v in (self.defaults | self.chosen).items() if k != SCALE_TARGET}
        return _InChunks(self.fit_scaled(sample, **settings))


class ClassBooster(StrongClassifier):
    @abstractmethod
    def boost(self, sample: Sample, check: Sample | None, **settings: Any) -> Any:
        """Boost for `most_rounds`, or until the `check` rows stop gaining."""

    def fit_scaled(self, sample: Sample, **settings: Any) -> Model:
        """A pilot with longer steps finds where to stop, and the real fit has every row."""
        rate, most = settings["learning_rate"], settings["most_rounds"]
        hasty = {
            "learning_rate": min(1, rate * _HASTE),
            "most_rounds": max(1, round(most / _HASTE)),
        }
        rounds = self.boost(*split_off(sample), **settings | hasty).rounds
        found = {"most_rounds": min(most, round(_MORE_ROWS * _HASTE * rounds))}
        model: Model = self.boost(sample, None, **settings | found)
        return model


def split_off(sample: Sample) -> tuple[Sample, Sample]:
    """Return rows to learn from and rows to check on, both numbered by the former's classes."""
    train, check = sample.stopping_split()
    present = np.unique(train.y)
    check = check.subset(np.flatnonzero(np.isin(check.y, present)))
    parts = train, check if len(check.y) else train
    first, second = (replace(part, y=np.searchsorted(present, part.y)) for part in parts)  # type: ignore[arg-type]
    return first, second


def count_classes(sample: Sample) -> int:
    return int(sample.y.max()) + 1
