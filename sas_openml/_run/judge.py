"""From a fold and the methods' decisions to results, wherever the matrix came from."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from sas_openml._core.arrays import Floats
from sas_openml._core.clock import clocked
from sas_openml._core.kinds import Kind, Status
from sas_openml._core.loss import Loss
from sas_openml._core.matrix import FitRecord, Fold
from sas_openml._core.scenario import Scenario
from sas_openml._core.scores import ORACLE, SINGLE_BEST, gap_closed, improvement, unit_of
from sas_openml.selectors._calls import Decision

_FREE = FitRecord(fit_seconds=0, predict_seconds=0, serve_seconds=0)
NO_MATRIX = FitRecord(status=Status.FAILED, error="every learner failed on this fold")


@dataclass(frozen=True)
class Answer:
    """What one method made of a fold's test rows. One that failed has no decision."""

    label: str
    kind: Kind
    seed: int
    record: FitRecord
    decision: Decision | None = None
    uses_features: bool = True
    meta: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Result:
    answer: Answer
    record: FitRecord
    """Its `serve_seconds` includes the learners that ran."""
    costs: Floats | None = None
    predictions: Floats | None = None
    metrics: dict[str, Any] = field(default_factory=dict)


def judge(fold: Fold, answers: Sequence[Answer], loss: Loss | None, seeds: range) -> list[Result]:
    """Score each learner, and under each seed the methods, the single best and the oracle."""
    scenario = fold.scenario

    def fixed(label: str, kind: Kind, seed: int, record: FitRecord, choices: Any) -> Answer:
        choices = np.broadcast_to(choices, len(scenario.test.X))
        decision = Decision.choosing(choices, len(scenario.algorithms))
        return Answer(label, kind, seed, record, decision, uses_features=False)

    def all_answers() -> Iterator[Answer]:
        for label, record in fold.learners.items():
            if label not in scenario.algorithms:
                yield Answer(label, Kind.LEARNER, seeds[0], record)
            else:  # it pays its own time as the one learner that runs
                own = record.model_copy(update={"serve_seconds": 0.0})
                yield fixed(label, Kind.LEARNER, seeds[0], own, scenario.algorithms.index(label))
        for seed in seeds:
            yield from (answer for answer in answers if answer.seed == seed)
            if scenario.algorithms:
                yield fixed(SINGLE_BEST, Kind.SELECTOR, seed, _FREE, scenario.single_best)
                yield fixed(ORACLE, Kind.ORACLE, seed, _FREE, scenario.oracle)
            else:
                yield Answer(SINGLE_BEST, Kind.SELECTOR, seed, NO_MATRIX)
                yield Answer(ORACLE, Kind.ORACLE, seed, NO_MATRIX)

    return [_with_metrics(_scored(fold, answer, loss), scenario) for answer in all_answers()]


def price_curve(
    fold: Fold, answer: Answer, prices: Floats, weights: Floats, loss: Loss | None
) -> Iterator[tuple[float, Result]]:
    """Yield how a selector would have fared, had it added each weight x price to its scores.

    For a combiner's budget, the weight is the share of all learners' time that it must leave.
    """
    given: Any = answer.decision
    for at, (budget, more) in enumerate(answer.meta.get("curve", {}).items()):
        decision = Decision(given.curve_ran[at], predictions=given.curve_predictions[at])
        record = answer.record.model_copy(
            update={"serve_seconds": answer.record.serve_seconds + more}
        )
        point = replace(answer, record=record, decision=decision)
        yield 1 - float(budget), _scored(fold, point, loss)
    if given is None or given.scores is None:
        return
    for weight in weights.tolist():
        choices = (given.scores + weight * prices).argmin(axis=1)
        decision = Decision.choosing(choices, prices.shape[-1]) if weight else given
        yield weight, _scored(fold, replace(answer, decision=decision), None)


@np.errstate(over="ignore", invalid="ignore")
def _scored(fold: Fold, answer: Answer, loss: Loss | None) -> Result:
    """Loss and price follow from the decision, for every kind of method."""
    scenario, test, record = fold.scenario, fold.scenario.test, answer.record
    if (decision := answer.decision) is None:
        return Result(answer, record)
    metrics, predictions = {}, decision.predictions
    if predictions is None:
        costs = test.costs[decision.ran]
        predictions = None if test.predictions is None else test.predictions[decision.ran]
        metrics["selection_accuracy"] = (costs == test.costs.min(axis=1)).mean()  # ties count
    else:
        assert loss and test.target is not None
        costs = loss.costs(test.target, predictions)
    if scenario.cutoff:
        if decision.schedule or (answer.uses_features and test.presolved is not None):
            times = clocked(test, scenario.cutoff, scenario.penalty, decision.schedule)
            costs = times[decision.ran]
        metrics["solved"] = (costs <= scenario.cutoff).mean()
    if not np.isfinite(cost := costs.mean()):
        return Result(answer, FitRecord.not_finite(scenario.measure))
    if test.prices is not None:
        metrics["price"] = (test.prices * decision.ran).sum(axis=1).mean()
    if record.serve_seconds is not None:
        seconds = np.array([fold.learners[one].serve_seconds for one in scenario.algorithms], float)
        shares = decision.ran.mean(axis=0)
        total = record.serve_seconds + shares[shares > 0] @ seconds[shares > 0]
        record = record.model_copy(update={"serve_seconds": total})
    if fold.encode_seconds and (answer.uses_features or scenario.has_predictions):
        own = record.model_dump(include={"predict_seconds", "serve_seconds"}, exclude_none=True)
        record = record.model_copy(update={k: t + fold.encode_seconds for k, t in own.items()})
    metrics |= {"cost": cost, "score": scenario.measure.score(cost)}
    return Result(answer, record, costs, predictions, metrics)


@np.errstate(over="ignore", invalid="ignore")
def _with_metrics(result: Result, scenario: Scenario) -> Result:
    if result.costs is None:
        return result
    test, cost = scenario.test, result.metrics["cost"]
    unit = unit_of(scenario.measure, test.target is not None)
    single_best = test.costs[:, scenario.single_best].copy().mean()  # summed as `cost` is
    gains = {
        "improvement": float(improvement(cost, single_best, unit)),
        "gap_closed": float(gap_closed(cost, single_best, test.costs.min(axis=1).mean(), unit)),
    }
    usual = scenario.task.metrics(test.target, result.predictions)
    return replace(result, metrics=result.metrics | gains | usual)


def choices_table(scenario: Scenario, results: Sequence[Result]) -> pd.DataFrame:
    test, task = scenario.test, scenario.task
    labels = pd.CategoricalDtype(list(dict.fromkeys(result.answer.label for result in results)))

    def columns(answer: Answer, decision: Decision, result: Result) -> dict[str, Any]:
        choices = np.full(len(test.X), -1) if decision.choices is None else decision.choices
        predicted = task.columns(result.predictions)
        return {
            "seed": answer.seed,
            "method": pd.Series(answer.label, range(len(test.X)), labels),
            "row_id": test.row_ids,
            "choice": pd.Categorical.from_codes(choices, scenario.algorithms),
            "cost": result.costs,
            "prediction": predicted["prediction"],
            "truth": task.labels(test.target),
        } | predicted

    return pd.concat(
        pd.DataFrame(columns(result.answer, result.answer.decision, result))
        for result in results
        if result.answer.decision and result.costs is not None
    )
