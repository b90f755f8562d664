"""How each method would have fared on a fold, had it cared more about the algorithms' prices.

A selector adds a weight x price to its expected costs, and a combiner keeps to a smaller budget.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from sas_openml._core.arrays import Floats
from sas_openml._core.loss import Loss
from sas_openml._core.matrix import Fold
from sas_openml._core.scenario import Scenario
from sas_openml._run.answers import Answer
from sas_openml._run.judge import Result, score
from sas_openml.selectors._calls import Decision
from sas_openml.selectors._pricing import PriceModel, price_weights

_POINTS_IN_SECONDS = 12  # enough to draw a curve
_POINTS_IN_MONEY = 64  # the report integrates these curves, so they are finer


@dataclass(frozen=True)
class PricePoint:
    """One point of a method's price curve."""

    weight: float
    """For a selector, the cost that one unit of price is worth.

    For a combiner, the share of all learners' time that it must leave unused.
    """
    result: Result


def curve_weights(scenario: Scenario, prices: Sequence[float]) -> Floats:
    """Return the weights to try, which span the range in which a price changes any choice."""
    n_points = _POINTS_IN_SECONDS if scenario.train.prices is None else _POINTS_IN_MONEY
    return price_weights(scenario.train.costs, np.array(prices), n_points)


def price_curves(
    fold: Fold, answers: Sequence[Answer], prices: Floats, weights: Floats, loss: Loss | None
) -> list[PricePoint]:
    """Return the points of all answers that have a curve. `prices` are the algorithms' means."""
    train = fold.scenario.train
    if train.prices is not None:
        # A selector cannot know what a call will charge, so it goes by a prediction.
        prices = PriceModel(train.X, train.prices)(fold.scenario.test.X)
    points: list[PricePoint] = []
    for answer in answers:
        points += _by_budget(fold, answer, loss)
        points += _by_weight(fold, answer, prices, weights)
    return points


def _by_budget(fold: Fold, answer: Answer, loss: Loss | None) -> Iterator[PricePoint]:
    for point in answer.budget_points:
        assert answer.record.serve_seconds is not None
        seconds = answer.record.serve_seconds + point.extra_seconds
        record = answer.record.model_copy(update={"serve_seconds": seconds})
        other = replace(answer, record=record, decision=point.decision)
        yield PricePoint(1 - point.budget, score(fold, other, loss))


def _by_weight(fold: Fold, answer: Answer, prices: Floats, weights: Floats) -> Iterator[PricePoint]:
    given = answer.decision
    if given is None or given.scores is None:
        return
    for weight in weights.tolist():
        decision = given  # so that the curve starts exactly at the method's own result
        if weight:
            choices = (given.scores + weight * prices).argmin(axis=1)
            decision = Decision.choosing(choices, len(fold.scenario.algorithms))
        yield PricePoint(weight, score(fold, replace(answer, decision=decision), None))
