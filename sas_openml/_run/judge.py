"""From a fold and the methods' decisions to results, wherever the matrix came from."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.clock import clocked
from sas_openml._core.kinds import Kind
from sas_openml._core.loss import Loss
from sas_openml._core.matrix import FitRecord, Fold
from sas_openml._core.scenario import Scenario
from sas_openml._core.scores import ORACLE, SINGLE_BEST, gap_closed, improvement, unit_of
from sas_openml._run.answers import NO_MATRIX, Answer
from sas_openml.selectors._calls import Decision

_TAKES_NO_TIME = FitRecord(fit_seconds=0, predict_seconds=0, serve_seconds=0)


@dataclass(frozen=True)
class Result:
    """An answer with what it cost. One that failed has only its record."""

    answer: Answer
    record: FitRecord
    """Unlike the answer's own, its times include the learners that ran and the features."""
    costs: Floats | None = None
    """The cost of each test row."""
    predictions: Floats | None = None
    metrics: dict[str, Any] = field(default_factory=dict)
    """Its numbers, under the names of their columns in the results."""


def judge(fold: Fold, answers: Sequence[Answer], loss: Loss | None, seeds: range) -> list[Result]:
    """Score each learner, and under each seed the methods, the single best and the oracle."""
    everyone = list(_learners_alone(fold, seeds[0]))
    for seed in seeds:
        everyone += [answer for answer in answers if answer.seed == seed]
        everyone += _references(fold.scenario, seed)
    return [_with_gains(score(fold, answer, loss), fold.scenario) for answer in everyone]


@np.errstate(over="ignore", invalid="ignore")
def score(fold: Fold, answer: Answer, loss: Loss | None) -> Result:
    """Return the cost and the price that follow from a decision, for every kind of method."""
    scenario = fold.scenario
    test = scenario.test
    decision = answer.decision
    if decision is None:
        return Result(answer, answer.record)

    metrics = {}
    predictions = decision.predictions
    if predictions is None:  # it chose one algorithm for each row
        costs = test.costs[decision.ran]
        if test.predictions is not None:
            predictions = test.predictions[decision.ran]
        chose_a_best = costs == test.costs.min(axis=1)
        metrics["selection_accuracy"] = chose_a_best.mean()
    else:
        assert loss and test.target is not None
        costs = loss.costs(test.target, predictions)

    if scenario.cutoff:
        pays_for_features = answer.uses_features and test.presolved is not None
        if decision.schedule or pays_for_features:
            times = clocked(test, scenario.cutoff, scenario.penalty, decision.schedule)
            costs = times[decision.ran]
        metrics["solved"] = (costs <= scenario.cutoff).mean()

    mean_cost = costs.mean()
    if not np.isfinite(mean_cost):
        return Result(answer, FitRecord.not_finite(scenario.measure))
    metrics["cost"] = mean_cost
    metrics["score"] = scenario.measure.score(mean_cost)
    if test.prices is not None:
        metrics["price"] = (test.prices * decision.ran).sum(axis=1).mean()
    return Result(answer, _with_all_times(fold, answer, decision), costs, predictions, metrics)


def _learners_alone(fold: Fold, seed: int) -> Iterator[Answer]:
    """Yield for each learner the answer that always chooses it."""
    scenario = fold.scenario
    for label, record in fold.learners.items():
        if label not in scenario.algorithms:
            yield Answer(label, Kind.LEARNER, seed, record)
            continue
        # `score` adds its time, as that of the one learner that runs.
        own = record.model_copy(update={"serve_seconds": 0.0})
        decision = _choosing(scenario.algorithms.index(label), scenario)
        yield Answer(label, Kind.LEARNER, seed, own, decision, uses_features=False)


def _references(scenario: Scenario, seed: int) -> list[Answer]:
    """Return the answers of the single best and the oracle, which need no fit."""
    if not scenario.algorithms:
        return [
            Answer(SINGLE_BEST, Kind.SELECTOR, seed, NO_MATRIX),
            Answer(ORACLE, Kind.ORACLE, seed, NO_MATRIX),
        ]
    single_best = _choosing(scenario.single_best, scenario)
    oracle = _choosing(scenario.oracle, scenario)
    return [
        Answer(SINGLE_BEST, Kind.SELECTOR, seed, _TAKES_NO_TIME, single_best, uses_features=False),
        Answer(ORACLE, Kind.ORACLE, seed, _TAKES_NO_TIME, oracle, uses_features=False),
    ]


def _choosing(choices: int | Ints, scenario: Scenario) -> Decision:
    for_each_row = np.broadcast_to(choices, len(scenario.test.X))
    return Decision.choosing(for_each_row, len(scenario.algorithms))


def _with_all_times(fold: Fold, answer: Answer, decision: Decision) -> FitRecord:
    """Add to a method's own times those of the learners that it ran, and of the features."""
    scenario = fold.scenario
    times = answer.record.model_dump(
        include={"predict_seconds", "serve_seconds"}, exclude_none=True
    )
    if "serve_seconds" in times:
        records = [fold.learners[name] for name in scenario.algorithms]
        seconds = np.array([record.serve_seconds for record in records], float)
        shares = decision.ran.mean(axis=0)
        did_run = shares > 0  # the time of another may be unknown, which is NaN
        times["serve_seconds"] += shares[did_run] @ seconds[did_run]
    # Learners read the features, so where there are any, every method pays for them.
    if answer.uses_features or scenario.has_predictions:
        times = {name: own + fold.encode_seconds for name, own in times.items()}
    return answer.record.model_copy(update=times)


@np.errstate(over="ignore", invalid="ignore")
def _with_gains(result: Result, scenario: Scenario) -> Result:
    """Add how a result compares with the single best and the oracle, and the task's metrics."""
    if result.costs is None:
        return result
    test = scenario.test
    cost = result.metrics["cost"]
    unit = unit_of(scenario.measure, test.target is not None)
    # A copy is contiguous, and so is summed in the same order as `cost` was.
    single_best = test.costs[:, scenario.single_best].copy().mean()
    oracle = test.costs.min(axis=1).mean()
    gains = {
        "improvement": float(improvement(cost, single_best, unit)),
        "gap_closed": float(gap_closed(cost, single_best, oracle, unit)),
    }
    usual = scenario.task.metrics(test.target, result.predictions)
    return replace(result, metrics=result.metrics | gains | usual)
