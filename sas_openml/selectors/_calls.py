"""Train any method on the same rows, and get the same kind of answer from it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import clone

from sas_openml._core.arrays import Floats, Ints, Mask
from sas_openml._core.clock import Schedule
from sas_openml._core.scenario import Rows
from sas_openml.selectors._base import Combiner, Method, Selector
from sas_openml.selectors._plugins import ANSWERS, chooses_lowest_score, keywords_for, wanted_inputs


@dataclass(frozen=True, eq=False)
class Decision:
    """A method's answer on some rows: a selector's choices, or a combiner's predictions."""

    ran: Mask
    """Rows x algorithms: those that the answer needs, apart from the schedule."""
    choices: Ints | None = None
    predictions: Floats | None = None
    scores: Floats | None = None
    """Rows x algorithms, from a selector that chooses its lowest score."""
    schedule: Schedule = ()

    @classmethod
    def choosing(cls, choices: Ints, n_algorithms: int, scores: Floats | None = None) -> Self:
        """Return the decision to run one algorithm on each row."""
        ran = choices[:, None] == np.arange(n_algorithms)
        return cls(ran, choices.astype(np.int32), scores=scores)


def train(method: Method, rows: Rows) -> None:
    """Fit `method`, which gets each part of `rows` that it asks for."""
    method.fit(rows.X, rows.costs, **keywords_for(method, rows))
    method.n_algorithms_ = rows.costs.shape[1]  # so that `decide` can check a plugin's answers


def inputs_used(method: Method, rows: Rows) -> list[str]:
    """Return which of "target" and "predictions" a method read, once it is trained on `rows`."""
    declared = method.inputs_used_
    used = wanted_inputs(type(method)) if declared is None else set(declared)
    if method.is_combiner:
        used.add("predictions")
    return [name for name in ANSWERS if name in used and getattr(rows, name) is not None]


def decide(
    method: Any,
    X: Floats,
    predictions: Floats | None = None,
    segments: Ints | None = None,
    fill: Callable[[Mask], None] = lambda cells: None,
) -> Decision:
    """Ask a trained method about new rows. Only a combiner is shown `predictions`.

    Where the learners have yet to run, `fill` writes the cells that it asks for into them.
    """
    if method.is_combiner:
        assert predictions is not None
        return _blend(method, X, predictions, fill)
    return _choose(method, X, segments)


@dataclass(frozen=True, eq=False)
class CurvePoint:
    """A combiner's answer under one of its `curve_budgets`."""

    budget: float
    decision: Decision
    extra_seconds: float
    """How much more time of its own it takes for all the rows than under its usual budget."""


def budget_curve(method: Any, rows: Rows, test: Rows) -> list[CurvePoint]:
    """Answer `test` under each of the `curve_budgets` of a method that is trained on `rows`."""
    points = []
    for budget in method.curve_budgets:
        variant = method
        if budget != method.budget:
            variant = clone(method).set_params(budget=budget)
            train(variant, rows)
        decision = decide(variant, test.X, test.predictions)
        extra_seconds = len(test.X) * (variant.own_seconds_ - method.own_seconds_)
        points.append(CurvePoint(budget, decision, extra_seconds))
    return points


def _blend(
    combiner: Combiner, X: Floats, predictions: Floats, fill: Callable[[Mask], None]
) -> Decision:
    ran = np.zeros((len(X), combiner.n_algorithms_), bool)

    def run(wanted: Mask) -> Floats:
        fill(wanted & ~ran)
        ran[...] |= wanted
        return predictions

    blended = np.asarray(combiner.call_and_combine(X, run), dtype=np.float64)
    if blended.shape != predictions[:, 0].shape or not np.isfinite(blended).all():
        raise ValueError("combine must return one prediction per row, and no NaN or infinity")
    has_classes = blended.ndim > 1
    if has_classes and (blended.min() < 0 or not np.allclose(blended.sum(axis=1), 1)):
        raise ValueError("combine must return probabilities that add up to 1")
    return Decision(ran, predictions=blended)


def _choose(selector: Selector, X: Floats, segments: Ints | None) -> Decision:
    n_algorithms = selector.n_algorithms_
    if chooses_lowest_score(selector):
        scores = selector._valid_scores(X, segments)
        return Decision.choosing(scores.argmin(axis=1), n_algorithms, scores)
    choices = np.asarray(selector.predict(X))
    if choices.shape != (len(X),) or not np.isin(choices, np.arange(n_algorithms)).all():
        raise ValueError(f"predict must return one index below {n_algorithms} per row, and no NaN")
    return Decision.choosing(choices, n_algorithms)
