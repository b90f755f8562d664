"""One fold of a matrix: what the learners answered, and what that took."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from sas_openml._core.arrays import Floats
from sas_openml._core.kinds import Failure, Status
from sas_openml._core.loss import Loss, Measure
from sas_openml._core.printing import Brief
from sas_openml._core.scenario import Scenario
from sas_openml._core.seeds import digest, hash_array


class FitRecord(Brief, frozen=True):
    """How a learner or a method fared on a fold. A time that is not known is None."""

    status: Status = Status.OK
    error: str | None = None
    failure: Failure | None = None
    """The kind of its error. Stored formats from before it had one leave it None."""
    fit_seconds: float | None = None
    predict_seconds: float | None = None
    serve_seconds: float | None = None
    """CPU time of its own work on the test rows."""
    row_seconds: float | None = None
    """A learner's CPU time for one row: stated, or estimated from its size. No clock enters it."""

    @classmethod
    def failed(cls, failure: Failure, error: str, status: Status = Status.FAILED) -> Self:
        """Return the record of a fit that gave no usable answer."""
        return cls(status=status, error=error, failure=failure)

    @classmethod
    def not_finite(cls, measure: Measure) -> Self:
        """Return the record of answers that `measure` cannot judge."""
        error = f"its {measure.cost_name} is infinite or undefined on some rows"
        return cls.failed(Failure.NOT_FINITE, error)


@dataclass(frozen=True)
class Refit:
    """The single best learner, fitted again on all training rows."""

    learner: str
    record: FitRecord
    predictions: Floats = field(repr=False)
    """For the test rows. They are NaN if it failed."""


@dataclass(frozen=True)
class Fold:
    """A scenario, with the times and failures of the learners behind it."""

    scenario: Scenario
    learners: dict[str, FitRecord] = field(default_factory=dict)
    """Failed ones too, which the scenario lacks. By default they are its algorithms, untimed."""
    refit: Refit | None = None
    encode_seconds: float = 0.0
    """CPU time to turn the test rows into features, which a method that reads them pays."""

    def __post_init__(self) -> None:
        if not self.learners:
            untimed = dict.fromkeys(self.scenario.algorithms, FitRecord())
            object.__setattr__(self, "learners", untimed)

    def __repr__(self) -> str:
        return f"<Fold {self.scenario.outline}>"

    @property
    def id(self) -> str:
        """A hash of all that a method can be shown. Costs count unless a loss made them."""
        scenario = self.scenario
        arrays = scenario.arrays()
        rules: object
        if scenario.has_predictions:
            del arrays["train.costs"], arrays["test.costs"]
            rules = scenario.classes or None
        else:
            rules = (vars(scenario.measure), scenario.cutoff)
        names = (scenario.algorithms, scenario.feature_names, scenario.categories)
        hashes = {name: hash_array(array) for name, array in arrays.items()}
        return digest(scenario.repeat, scenario.fold, names, rules, hashes)

    @property
    def mean_prices(self) -> Floats | None:
        """Each algorithm's price for a training row: in money if known, else in CPU seconds."""
        prices = self.scenario.train.prices
        if prices is not None:
            return np.asarray(prices.mean(axis=0))
        seconds = [self.learners[name].row_seconds for name in self.scenario.algorithms]
        return None if None in seconds else np.array(seconds, float)

    def under(self, loss: Loss | None) -> Self:
        """Judge the predictions by `loss`. A learner with a cost that is not finite has failed."""
        scenario = self.scenario.under(loss)
        with np.errstate(over="ignore", invalid="ignore"):
            totals = scenario.train.costs.sum(axis=0) + scenario.test.costs.sum(axis=0)
        learners = dict(self.learners)
        usable = []
        for name, total in zip(scenario.algorithms, totals, strict=True):
            if np.isfinite(total):
                usable.append(name)
            else:
                learners[name] = FitRecord.not_finite(scenario.measure)
        return replace(self, scenario=scenario.only(usable), learners=learners)


def matrix_id(fold_ids: Iterable[str]) -> str:
    """Return the id of the matrix whose folds have these ids."""
    return digest("matrix", list(fold_ids))
