"""How a booster stops early and still learns from every row."""

from abc import abstractmethod
from dataclasses import replace
from typing import Any, Protocol

from sas_openml._core.loss import SQUARED, Loss, Objective
from sas_openml._portfolio.learner import Model, Sample
from sas_openml._portfolio.strong.base import StrongLearner

PATIENCE = 40
_HASTE = 3
_MORE_ROWS = 1.2
_CLEARLY = 0.97


class Boosted(Model, Protocol):
    @property
    def rounds(self) -> int: ...


class Booster(StrongLearner):
    @abstractmethod
    def boost(self, sample: Sample, check: Sample | None, **settings: Any) -> Boosted:
        """Boost for `most_rounds`, or until the `check` rows stop gaining."""

    def fit_scaled(self, sample: Sample, **settings: Any) -> Model:
        """A pilot with longer steps finds where to stop, at a fraction of the real fit's cost."""
        rate, most = settings["learning_rate"], settings["most_rounds"]
        haste = max(1, min(_HASTE, 0.3 / rate))
        train, check = sample.stopping_split()
        hasty = {"learning_rate": rate * haste, "most_rounds": max(1, round(most / haste))}

        def piloted(loss: Loss, **known: float) -> tuple[float, Loss, int]:
            pilot = self.boost(replace(train, loss=loss), check, **settings | hasty | known)
            return check.misfit(pilot.predict(check.X)), loss, pilot.rounds

        if sample.loss.objective is Objective.ABSOLUTE:
            # With little noise, squared error can be the quicker way to a low absolute error.
            squared = piloted(SQUARED)
            own = piloted(sample.loss, misfit=squared[0])
            misfit, loss, rounds = squared if squared[0] < _CLEARLY * own[0] else own
        else:
            misfit, loss, rounds = piloted(sample.loss)
        found = {"most_rounds": min(most, round(_MORE_ROWS * haste * rounds)), "misfit": misfit}
        return self.boost(replace(sample, loss=loss), None, **settings | found)
