"""How boosted trees stop early and still learn from every row, whatever their library.

A *pilot* is a quick fit with longer steps, which is watched on rows that it does not train on. It
tells how many rounds to take, and the real fit then takes them on all rows, unwatched.
"""

import math
from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np

from sas_openml._core.arrays import Floats
from sas_openml._core.loss import SQUARED, Loss, Objective
from sas_openml._portfolio.learner import Predictor, Refitted
from sas_openml._portfolio.protocols import Parts
from sas_openml._portfolio.sample import Sample
from sas_openml._portfolio.strong.base import StrongLearner

PATIENCE = 20
"""A pilot stops after this many rounds without a gain. Its steps are long, so few suffice."""
FEW_ROWS = 5000
"""Below this, scanning the bins takes most of the time, and a pilot does as well with few."""
_ROUNDS_GROWTH = 0.8
"""The best number of rounds grows with about this power of the rows."""
_MORE_ROUNDS = 1.2
"""That growth, from a pilot on four fifths of the rows to all of them."""
_CLEARLY = 0.97
"""Another loss than the run's is fitted only if its pilot's misfit is below this share."""
_PILOT_RATE = 0.3
"""The learning rate that a pilot for numbers aims at."""
_MOST_HASTE = 3
"""Its steps are lengthened by this factor at most, as longer ones would foretell little."""
_HASTE_FOR_CLASSES = 2.5
"""For classes, a pilot's steps are always so many times as long."""
_SIZING_ROWS = 1000
"""The usual error is measured in every round, so on this many rows at most."""


class Trees(Predictor, Protocol):
    """A boosted model."""

    @property
    def rounds(self) -> int:
        """How many it has or, if it was watched on check rows, how many did best on those."""

    def cut(self, rounds: int) -> "Trees":
        """Return the model of its first rounds."""


@dataclass(frozen=True)
class Pace:
    """The settings in which a pilot and the real fit differ."""

    learning_rate: float
    most_rounds: int
    expected_misfit: float | None
    """What earlier pilots reached, if there were any."""


@dataclass(frozen=True)
class _Pilot:
    trees: Trees
    loss: Loss
    """What it was fitted to."""
    misfit: float
    """On its check rows at its best round, under the run's loss."""


class Booster(StrongLearner):
    """A learner of boosted trees. A subclass only has to call its library."""

    @abstractmethod
    def boost(self, sample: Sample, check: Sample | None, pace: Pace) -> Trees:
        """Boost for the pace's `most_rounds`, or until the `check` rows have stopped gaining."""

    def fit_scaled(self, sample: Sample) -> Predictor:
        train, check = sample.renumbered_split()
        pilot = self._first_pilot(train, check)
        return self._real_fit(sample, [pilot], _MORE_ROUNDS)

    def refit_scaled(self, sample: Sample, parts: Parts) -> Refitted:
        """Let the inner folds' models be the pilots, each watched on its unseen rows."""
        (first_seen, first_unseen), *later = sample.seen_and_unseen(parts)
        first = self._first_pilot(first_seen, first_unseen)
        pilots = [first]
        pilots += [self._pilot(seen, unseen, first.loss, first.misfit) for seen, unseen in later]

        # To stop where its own unseen rows do best would flatter a model, so the others say where.
        total_rounds = sum(pilot.trees.rounds for pilot in pilots)
        inner = []
        for pilot in pilots:
            mean_of_others = (total_rounds - pilot.trees.rounds) / (len(pilots) - 1)
            inner.append(pilot.trees.cut(round(mean_of_others)))

        more_rows = sample.n_rows / np.mean([len(seen) for seen, _ in parts])
        return Refitted(inner, self._real_fit(sample, pilots, more_rows**_ROUNDS_GROWTH))

    @property
    def _haste(self) -> float:
        """How many times as long a pilot's steps are as those of the real fit."""
        if self.has_classes:
            return _HASTE_FOR_CLASSES
        return float(np.clip(_PILOT_RATE / self.settings["learning_rate"], 1, _MOST_HASTE))

    def _first_pilot(self, train: Sample, check: Sample) -> _Pilot:
        """Return a pilot of the loss that all later fits are to use.

        With little noise, squared error can be the quicker way to a low absolute error.
        """
        if train.loss.objective is not Objective.ABSOLUTE:
            return self._pilot(train, check, train.loss)
        squared = self._pilot(train, check, SQUARED)
        absolute = self._pilot(train, check, train.loss, squared.misfit)
        return squared if squared.misfit < _CLEARLY * absolute.misfit else absolute

    def _pilot(
        self, train: Sample, check: Sample, loss: Loss, expected_misfit: float | None = None
    ) -> _Pilot:
        pace = Pace(
            learning_rate=min(1, self.settings["learning_rate"] * self._haste),
            most_rounds=max(1, round(self.settings["most_rounds"] / self._haste)),
            expected_misfit=expected_misfit,
        )
        trees = self.boost(replace(train, loss=loss), check, pace)
        predictions = trees.cut(trees.rounds).predict(check.X)
        return _Pilot(trees, loss, check.misfit(predictions))

    def _real_fit(self, sample: Sample, pilots: list[_Pilot], more_rounds: float) -> Trees:
        """Fit all rows, which bear `more_rounds` times as much boosting as the pilots' rows."""
        pilot_rounds = float(np.mean([pilot.trees.rounds for pilot in pilots]))
        rounds = round(more_rounds * self._haste * pilot_rounds)
        pace = Pace(
            learning_rate=self.settings["learning_rate"],
            most_rounds=min(self.settings["most_rounds"], rounds),
            expected_misfit=float(np.mean([pilot.misfit for pilot in pilots])),
        )
        return self.boost(replace(sample, loss=pilots[0].loss), None, pace)


def rounded_pinball(
    quantile: float, kink_share: float, predictions: Floats, dataset: Any
) -> tuple[Floats, Floats]:
    """Return each row's slope and a bound on its curvature, as a LightGBM or XGBoost objective.

    LightGBM's own pinball loss splits on the errors' signs alone, and so learns smooth targets
    badly. Here the kink is rounded over a `width` that shrinks with the errors. An error e costs
    width * (sqrt(e**2 + width**2) + (1 - 2 * quantile) * e), a tilted pseudo-Huber loss
    (Charbonnier et al., 1994).
    """
    errors = predictions - dataset.get_label()
    stride = math.ceil(len(errors) / _SIZING_ROWS)
    sizes = np.sort(np.abs(errors[::stride]))
    # A wild error must not widen the kink for all rows.
    last_decile = sizes[len(sizes) * 9 // 10]
    usual_error = sizes.clip(max=10 * last_decile + 1e-3).mean()
    width = kink_share * usual_error + 1e-6
    curvatures = width / np.sqrt(errors**2 + width**2)
    slopes = errors * curvatures + (1 - 2 * quantile) * width
    return slopes, curvatures
