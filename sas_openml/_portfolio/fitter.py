"""Fit one learner on the training rows of a fold, to fill its column of the matrix.

This is what all learners get alike: the protocol, a constant where there is nothing to learn, and
afterwards clipping for numbers or calibration for classes.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import cast

import numpy as np

from sas_openml._config.spec import Need, Spec
from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.loss import LOG_LOSS, SQUARED, Loss
from sas_openml._core.scenario import Rows
from sas_openml._core.task import Task
from sas_openml._portfolio.bag import Bag, thread_limit
from sas_openml._portfolio.calibration import Calibrated, Calibration
from sas_openml._portfolio.learner import Constant, Learner, Predictor
from sas_openml._portfolio.protocols import Parts, selector_rows
from sas_openml._portfolio.sample import Sample
from sas_openml._portfolio.trend import Trend

_SEEN_SHARE = 0.8
"""Where a model is fitted only to calibrate another, it sees this share of the rows."""


@dataclass(frozen=True)
class Fitter:
    """Fits learners on some or all of a fold's training `rows`. Test rows never get here."""

    rows: Rows
    categorical: list[int]
    """The columns of the features that hold the codes of labels."""
    task: Task
    loss: Loss
    clip: bool = True
    """Whether answers are kept within the range of the training targets."""
    threads: int = 1

    def fit(self, spec: Spec, positions: Ints, seed: int) -> Bag:
        """Fit one model on the rows at `positions`. Of the others, only its clipping knows."""
        bag = self._fit_one(spec, positions, seed)
        if not self.task.classes:
            return bag
        calibration = Calibration.plain(self._y[positions], len(self.task.classes))
        return calibrated(bag, calibration)

    def bag(self, spec: Spec, parts: Parts, seed: int, refit: bool = False) -> tuple[Bag, Floats]:
        """Return what answers new rows, and the unseen predictions for `selector_rows(parts)`.

        With `refit`, a model of all rows answers. Otherwise the parts' models do.
        """
        n_selector_rows = len(selector_rows(parts))
        if self.task.classes and not n_selector_rows:
            # The protocol holds no row out. A calibration needs unseen rows all the same.
            n_seen = round(_SEEN_SHARE * len(self._y))
            parts = [self.rows.splitter.cut(n_seen, seed)]
            inner = self.fit_apart(spec, parts, seed)
            answering = self._fit_one(spec, self._all_positions, seed)
        else:
            inner, answering = self._inner_and_answering(spec, parts, seed, refit)

        predictions = self._unseen_predictions(inner, parts)
        if not self.task.classes:
            return answering, predictions
        unseen = self._sample(spec, selector_rows(parts), seed)
        plain = Calibration.plain(self._y, len(self.task.classes))
        calibration = plain.improved(predictions, unseen)
        for_selectors = predictions[:n_selector_rows]  # all of them, or none in the case above
        return calibrated(answering, calibration), calibration(for_selectors)

    def validation_cost(self, model: Bag, positions: Ints) -> float:
        """Return a model's mean loss on the training rows at `positions`."""
        predictions = model.predict(self.rows.X[positions])
        return float(self.loss.costs(self._y[positions], predictions).mean())

    def fit_apart(self, spec: Spec, parts: Parts, seed: int) -> list[Bag]:
        """Return an uncalibrated model for each part, none of which knows of another."""
        return [self._fit_one(spec, seen, seed + number) for number, (seen, _) in enumerate(parts)]

    def fit_together(self, spec: Spec, parts: Parts, seed: int) -> tuple[list[Bag], Bag]:
        """Return the parts' models and one of all rows, between which the learner shares work."""
        sample = self._sample(spec, self._all_positions, seed)
        with thread_limit(self.threads):
            models = _learner(spec).refit(self._renumbered(sample), parts)
        inner = [self._bag_of(model, sample) for model in models.inner]
        return inner, self._bag_of(models.final, sample)

    def _inner_and_answering(
        self, spec: Spec, parts: Parts, seed: int, refit: bool
    ) -> tuple[list[Bag], Bag]:
        """Return the parts' models, and what answers new rows."""
        # In order of time, nothing that is shared with a later part may reach an earlier one. Each
        # part also lacks the latest rows, which tell most about the next, so none can answer.
        is_in_time = self.rows.times is not None and len(parts) > 1
        if refit and not is_in_time:
            sample = self._sample(spec, self._all_positions, seed)
            if sample.can_learn_from(parts):
                return self.fit_together(spec, parts, seed)
        inner = self.fit_apart(spec, parts, seed)
        if refit or is_in_time:
            return inner, self._fit_one(spec, self._all_positions, seed)
        all_models = tuple(bag.models[0] for bag in inner)
        return inner, replace(inner[0], models=all_models)

    def _unseen_predictions(self, inner: list[Bag], parts: Parts) -> Floats:
        """Return each part's predictions for its unseen rows, in the order of the rows."""
        positions = [unseen for _, unseen in parts]
        predictions = [
            bag.predict(self.rows.X[unseen]) for bag, unseen in zip(inner, positions, strict=True)
        ]
        order = np.concatenate(positions).argsort()
        return np.concatenate(predictions)[order]

    def _fit_one(self, spec: Spec, positions: Ints, seed: int) -> Bag:
        sample = self._sample(spec, positions, seed)
        if not sample.is_learnable:
            return self._bag_of(None, sample)
        with thread_limit(self.threads):
            model = _learner(spec).fit(self._renumbered(sample))
        return self._bag_of(model, sample)

    def _sample(self, spec: Spec, positions: Ints, seed: int) -> Sample:
        """Return a copy of some rows, so that a learner that writes into them harms no other."""
        # A learner that does not declare the need cannot come to depend on the run's loss.
        usual_loss = LOG_LOSS if self.task.classes else SQUARED
        loss = self.loss if Need.LOSS in spec.needs else usual_loss
        return Sample(self.rows.take(positions), self.categorical, loss, seed, self.threads)

    def _renumbered(self, sample: Sample) -> Sample:
        """Return the sample with the classes that are present in it numbered from 0."""
        if not self.task.classes:
            return sample
        _, codes = np.unique(sample.y, return_inverse=True)
        return sample.with_target(codes)

    def _bag_of(self, model: Predictor | None, sample: Sample) -> Bag:
        """Wrap a model of `sample`, or None if that held nothing to learn."""
        if self.task.classes:
            classifier = Calibrated.unchanged(model, sample.y, len(self.task.classes))
            return Bag((classifier,), None, self.threads)
        regressor = model or Constant(sample.loss.best_constant(sample.y))
        if not self.clip:
            return Bag((regressor,), None, self.threads)
        bounds = (self._y.min(), self._y.max())
        return Bag((regressor,), bounds, self.threads, self._trend)

    @cached_property
    def _trend(self) -> Trend | None:
        return Trend.find(self.rows.X, self._y, self.categorical, self.rows.times)

    @property
    def _y(self) -> Floats:
        assert self.rows.target is not None
        return self.rows.target

    @property
    def _all_positions(self) -> Ints:
        return np.arange(len(self._y))


def calibrated(bag: Bag, calibration: Calibration) -> Bag:
    """Return a bag of classifiers with the same calibration on each of them."""
    classifiers = cast("tuple[Calibrated, ...]", bag.models)
    models = tuple(replace(classifier, calibration=calibration) for classifier in classifiers)
    return replace(bag, models=models)


def _learner(spec: Spec) -> Learner:
    learner: Learner = spec.build(**spec.chosen)
    return learner
