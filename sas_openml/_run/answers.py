"""What a method made of a fold's test rows, and how that goes through the store."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from pydantic import BaseModel

from sas_openml._core.kinds import Failure, Kind, Status
from sas_openml._core.matrix import FitRecord
from sas_openml._core.scenario import Scenario
from sas_openml._store import Artefact, Store
from sas_openml.selectors._calls import CurvePoint, Decision

NO_MATRIX = FitRecord.failed(Failure.NO_MATRIX, "every learner failed on this fold")
_DECISION_ARRAYS = ("ran", "choices", "predictions", "scores")


class Details(BaseModel, frozen=True):
    """How a learner or a method was really fitted, for the run's record."""

    trials: list[dict[str, Any]] = []
    """One record for each configuration that its search tried."""
    used: list[str] | None = None
    """Which of `target` and `predictions` a method's fit read."""
    device: str | None = None
    processor: str | None = None


@dataclass(frozen=True)
class Answer:
    """One method's answer on a fold under one seed. One that failed has no decision."""

    label: str
    kind: Kind
    seed: int
    record: FitRecord
    decision: Decision | None = None
    uses_features: bool = True
    """Whether it pays for the rows' features."""
    budget_points: Sequence[CurvePoint] = ()
    """A combiner's decisions under the budgets of its price curve."""
    details: Details = field(default_factory=Details)


@dataclass(frozen=True)
class PendingAnswer:
    """An answer that a job will leave in the store."""

    label: str
    kind: Kind
    seed: int
    key: str | None
    """None if no job is run, because the fold has no matrix."""

    def read(self, store: Store, scenario: Scenario) -> Answer:
        """Return the answer, once its job has ended in whatever way."""
        if self.key is None:
            return Answer(self.label, self.kind, self.seed, NO_MATRIX)
        stored = store.get(self.key)
        record = FitRecord(**stored.meta)
        if record.status is not Status.OK:
            return Answer(self.label, self.kind, self.seed, record)
        return Answer(
            self.label,
            self.kind,
            self.seed,
            record,
            decision=self.decision(stored, scenario),
            uses_features=stored.meta.get("uses_features", True),
            budget_points=_unpack_budget_points(stored),
            details=Details(**stored.meta),
        )

    def decision(self, stored: Artefact, scenario: Scenario) -> Decision:
        """Return the decision that `pack_answer` stored."""
        arrays: dict[str, Any] = {name: stored.arrays.get(name) for name in _DECISION_ARRAYS}
        return Decision(**arrays, schedule=stored.meta.get("schedule", ()))


def pack_answer(
    meta: dict[str, Any], decision: Decision, budget_points: Sequence[CurvePoint]
) -> Artefact:
    """Return an answer as the store keeps it. `meta` has its record and its details."""
    meta = meta | {"schedule": decision.schedule}
    arrays = {name: getattr(decision, name) for name in _DECISION_ARRAYS}
    if budget_points:
        meta["curve"] = {str(point.budget): point.extra_seconds for point in budget_points}
        for name in ("ran", "predictions"):
            parts = [getattr(point.decision, name) for point in budget_points]
            arrays[f"curve_{name}"] = np.stack(parts)
    return Artefact(meta, {name: array for name, array in arrays.items() if array is not None})


def _unpack_budget_points(stored: Artefact) -> list[CurvePoint]:
    points = []
    for number, (budget, extra_seconds) in enumerate(stored.meta.get("curve", {}).items()):
        ran = stored.arrays["curve_ran"][number]
        predictions = stored.arrays["curve_predictions"][number]
        decision = Decision(ran, predictions=predictions)
        points.append(CurvePoint(float(budget), decision, extra_seconds))
    return points
