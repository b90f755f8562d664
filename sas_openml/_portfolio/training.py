"""Fit one learner on the training side of a fold, to fill its column of the matrix."""

import sys
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from sas_openml._config.spec import Need, Spec
from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.errors import InputError
from sas_openml._core.loss import ABSOLUTE, LOG_LOSS, SQUARED, Loss
from sas_openml._core.splits import Splitter
from sas_openml._core.task import Regression, Task
from sas_openml._portfolio import prices
from sas_openml._portfolio.calibration import Calibrated, Calibration
from sas_openml._portfolio.learner import Parts, Predictor, Sample
from sas_openml._portfolio.trend import Trend

_TREND_ROOM = 2
"""A learner may follow a trend that is this many times as steep as the straight line."""


@dataclass(frozen=True)
class TrainingProtocol:
    """Which rows of an outer fold go to the learners, and which to the selectors."""

    name: str
    """`refit`, `crossfit`, `holdout` or `all_rows`."""
    size: float = 0
    """The inner folds. For `holdout`, the learners' rows, or their share if below 1."""

    def parts(self, splitter: Splitter, seed: int) -> Parts:
        n_rows = splitter.n_rows
        if self.name == "all_rows":
            return [(np.arange(n_rows), np.arange(0))]
        if self.name in ("refit", "crossfit"):
            return splitter.folds(int(self.size), seed)
        rows = round(self.size * n_rows if self.size < 1 else self.size)
        if not 2 <= rows <= n_rows - 2:
            raise InputError(
                f"learner_rows asks for {rows} of {n_rows} training rows, but learners and "
                "selectors need at least 2 each. Change learner_rows, or use more data."
            )
        return [splitter.cut(rows, seed)]


def selector_rows(parts: Parts) -> Ints:
    return np.sort(np.concatenate([unseen for _, unseen in parts]))


@dataclass(frozen=True)
class Constant:
    value: float

    def predict(self, X: Floats) -> Floats:
        return np.full(len(X), self.value)

    @property
    def row_seconds(self) -> float:
        return prices.CELL


@dataclass(frozen=True)
class Bag:
    """A fitted learner: the mean of its models, each clipped to `bounds`. It can be pickled."""

    models: tuple[Predictor, ...]
    bounds: tuple[float, float] | None
    threads: int = 1
    trend: Trend | None = None
    """Widens the bounds for rows that lie farther along it than the training rows."""

    def predict(self, X: Floats) -> Floats:
        """Map features of shape (rows, features) to predictions of shape (rows, *task.shape)."""
        if not len(X):  # which the libraries refuse
            return self.predict(np.zeros((1, X.shape[1])))[:0]
        with _thread_pools(len(sys.modules)).limit(limits=self.threads):
            found = [np.asarray(model.predict(X), dtype=np.float64) for model in self.models]
        if bad := max(int((~np.isfinite(one)).sum()) for one in found):
            raise ValueError(f"predicted NaN or infinity for {bad} of {len(X)} rows")
        if self.bounds:
            room = _TREND_ROOM * self.trend.beyond(X) if self.trend else 0
            lowest = self.bounds[0] + np.minimum(room, 0)
            highest = self.bounds[1] + np.maximum(room, 0)
            found = [one.clip(lowest, highest) for one in found]
        return np.asarray(sum(found) / len(found))

    def calibrated(self, calibration: Calibration) -> "Bag":
        models: Any = self.models
        return replace(self, models=tuple(replace(one, calibration=calibration) for one in models))

    @property
    def row_seconds(self) -> float:
        return sum(model.row_seconds for model in self.models)


@dataclass(frozen=True)
class Training:
    """The training side of a fold. Test targets never get here."""

    X: Floats
    """Shape (rows, features). A gap is NaN, and the `categorical` columns hold codes."""
    y: Floats
    categorical: list[int]
    splitter: Splitter
    loss: Loss = ABSOLUTE
    clip: bool = True
    threads: int = 1
    task: Task = field(default_factory=Regression)

    def fit(self, spec: Spec, rows: Ints, seed: int) -> Bag:
        """Fit one model, which knows nothing of the other rows but the bounds of their targets."""
        bag = self._uncalibrated(spec, rows, seed)
        if classes := self.task.classes:
            return bag.calibrated(Calibration.plain(self.y[rows], len(classes)))
        return bag

    def bag(self, spec: Spec, parts: Parts, seed: int, refit: bool = False) -> tuple[Bag, Floats]:
        """Return what answers new rows, and the unseen predictions for `selector_rows(parts)`.

        With `refit`, a model of all rows answers. Otherwise the parts' models do.
        """
        n_wanted = len(selector_rows(parts))
        if self.task.classes and not n_wanted:
            # A calibration needs unseen rows, even if no selector does.
            parts = [self.splitter.cut(round(0.8 * len(self.y)), seed)]
            inner, bag = self._fitted_apart(spec, parts, seed, refit=True)
        elif self.splitter.times is not None and len(parts) > 1:
            # Each part lacks the latest rows: those tell most about the next, and nothing that
            # is shared with a later part may reach an earlier one.
            inner, bag = self._fitted_apart(spec, parts, seed, refit=True)
        elif refit and self._sample(spec, self._all_rows, seed).can_learn_from(parts):
            inner, bag = self._fitted_together(spec, parts, seed)
        else:
            inner, bag = self._fitted_apart(spec, parts, seed, refit)

        held_out = [rows for _, rows in parts]
        found = [one.predict(self.X[rows]) for one, rows in zip(inner, held_out, strict=True)]
        unseen = np.concatenate(found)[np.concatenate(held_out).argsort()]
        if not self.task.classes:
            return bag, unseen
        sample = self._sample(spec, selector_rows(parts), seed)
        calibration = Calibration.plain(self.y, len(self.task.classes)).improved(unseen, sample)
        return bag.calibrated(calibration), calibration(unseen[:n_wanted])

    def validation_cost(self, model: Bag, rows: Ints) -> float:
        return float(self.loss.costs(self.y[rows], model.predict(self.X[rows])).mean())

    @cached_property
    def _trend(self) -> Trend | None:
        return Trend.find(self.X, self.y, self.categorical, self.splitter.times)

    def _sample(self, spec: Spec, rows: Ints, seed: int) -> Sample:
        # A learner that does not declare the need cannot come to depend on the run's loss.
        usual = LOG_LOSS if self.task.classes else SQUARED
        loss = self.loss if Need.LOSS in spec.needs else usual
        whole = Sample(self.X, self.y, self.categorical, self.splitter, loss, seed, self.threads)
        return whole.subset(rows)

    @property
    def _all_rows(self) -> Ints:
        return np.arange(len(self.y))

    def _fitted_apart(
        self, spec: Spec, parts: Parts, seed: int, refit: bool
    ) -> tuple[list[Bag], Bag]:
        """Return the parts' models and what answers new rows, none of which knows of another."""
        inner = [self._uncalibrated(spec, rows, seed + at) for at, (rows, _) in enumerate(parts)]
        if refit:
            return inner, self._uncalibrated(spec, self._all_rows, seed)
        return inner, replace(inner[0], models=tuple(one.models[0] for one in inner))

    def _fitted_together(self, spec: Spec, parts: Parts, seed: int) -> tuple[list[Bag], Bag]:
        """Return the parts' models and one of all rows, between which the learner shares work."""
        sample = self._sample(spec, self._all_rows, seed)
        with _thread_pools(len(sys.modules)).limit(limits=self.threads):
            fitted = spec.build(**spec.chosen).refit(self._renumbered(sample), parts)
        inner = [self._bag_of(model, sample) for model in fitted.inner]
        return inner, self._bag_of(fitted.final, sample)

    def _uncalibrated(self, spec: Spec, rows: Ints, seed: int) -> Bag:
        sample = self._sample(spec, rows, seed)
        if not sample.is_learnable:
            return self._bag_of(None, sample)
        with _thread_pools(len(sys.modules)).limit(limits=self.threads):
            model = spec.build(**spec.chosen).fit(self._renumbered(sample))
        return self._bag_of(model, sample)

    def _renumbered(self, sample: Sample) -> Sample:
        """A learner gets only the classes that are present, numbered from 0."""
        if not self.task.classes:
            return sample
        codes: Any = np.unique(sample.y, return_inverse=True)[1]
        return replace(sample, y=codes)

    def _bag_of(self, model: Predictor | None, sample: Sample) -> Bag:
        """Wrap a model of `sample`, or None if that held nothing to learn."""
        if self.task.classes:
            present, counts = np.unique(sample.y, return_counts=True)
            unchanged = Calibration(np.zeros(self.task.shape), share=0)
            classifier = Calibrated(model, present.astype(int), counts / counts.sum(), unchanged)
            return Bag((classifier,), None, self.threads)
        regressor = model or Constant(sample.loss.best_constant(sample.y))
        if not self.clip:
            return Bag((regressor,), None, self.threads)
        return Bag((regressor,), (self.y.min(), self.y.max()), self.threads, self._trend)


@lru_cache(1)
def _thread_pools(n_modules: int) -> Any:
    """Finding them takes longer than answering a row, and only an import can bring a new one."""
    return ThreadpoolController()
