"""One fold of a matrix: what the learners answered, and what that took."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from pydantic import BaseModel

from sas_openml._core.arrays import Floats
from sas_openml._core.kinds import Status
from sas_openml._core.loss import Loss
from sas_openml._core.scenario import Scenario
from sas_openml._core.seeds import digest, hash_array


class FitRecord(BaseModel, frozen=True):
    """How a learner or a method fared on a fold. A time that is not known is None."""

    status: Status = Status.OK
    error: str | None = None
    fit_seconds: float | None = None
    predict_seconds: float | None = None
    serve_seconds: float | None = None
    """CPU time of its own work on the test rows."""
    row_seconds: float | None = None
    """A learner's CPU time for one row: stated, or estimated from its size. No clock enters it."""


@dataclass(frozen=True)
class Refit:
    """The single best learner, fitted again on all training rows."""

    learner: str
    record: FitRecord
    predictions: Floats
    """For the test rows. NaN if it failed."""


@dataclass(frozen=True)
class Fold:
    scenario: Scenario
    learners: dict[str, FitRecord] = field(default_factory=dict)
    """Failed ones too, which the scenario lacks. By default its algorithms, untimed."""
    refit: Refit | None = None
    encode_seconds: float = 0.0
    """CPU time to turn the test rows into features, which a method that reads them pays."""

    def __post_init__(self) -> None:
        if not self.learners:
            object.__setattr__(
                self, "learners", dict.fromkeys(self.scenario.algorithms, FitRecord())
            )

    @property
    def id(self) -> str:
        """A hash of all that a method can be shown. Costs count unless a loss made them."""
        scenario = self.scenario
        arrays = {
            name: hash_array(array)
            for name, array in scenario.arrays().items()
            if not (scenario.has_predictions and name.endswith(".costs"))
        }
        names = scenario.algorithms, scenario.feature_names, scenario.categories
        measured = vars(scenario.measure), scenario.cutoff
        rules = scenario.classes or None if scenario.has_predictions else measured
        return digest(scenario.repeat, scenario.fold, names, rules, arrays)

    def under(self, loss: Loss | None) -> Self:
        """Price the predictions by `loss`. A learner with a cost that is not finite has failed."""
        scenario = self.scenario.under(loss)
        with np.errstate(over="ignore", invalid="ignore"):
            totals = scenario.train.costs.sum(axis=0) + scenario.test.costs.sum(axis=0)
        names = np.array(scenario.algorithms, dtype=object)
        failed = dict.fromkeys(names[~np.isfinite(totals)], not_finite(scenario))
        scenario = scenario.only(set(names) - set(failed))
        return replace(self, scenario=scenario, learners=self.learners | failed)


def not_finite(scenario: Scenario) -> FitRecord:
    return FitRecord(
        status=Status.FAILED,
        error=f"its {scenario.measure.cost_name} is infinite or undefined on some rows",
    )


def matrix_id(fold_ids: Iterable[str]) -> str:
    return digest("matrix", list(fold_ids))
