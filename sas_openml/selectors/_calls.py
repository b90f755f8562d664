"""Train any method on the same data, and get the same kind of answer from it."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from sas_openml._core.arrays import Floats, Ints, Mask
from sas_openml._core.clock import Schedule
from sas_openml._core.loss import Loss
from sas_openml._core.scenario import Rows
from sas_openml._core.splits import Splitter
from sas_openml.selectors._base import BY_ROW, OPTIONAL_INPUTS, Combiner, Method, Selector

_ANSWERS = ("target", "predictions")


@dataclass(frozen=True, eq=False)
class TrainingData:
    """All that a method may learn from. The fields are named as the arguments of `fit`."""

    X: Floats
    costs: Floats
    target: Floats | None = None
    predictions: Floats | None = None
    loss: Loss | None = None
    """None where the costs were measured."""
    prices: Floats | None = None
    """Each algorithm's mean price for a row."""
    groups: Ints | None = None
    time: Ints | None = None
    observed: Any = None
    segments: Ints | None = None
    row_prices: Floats | None = None

    @classmethod
    def of(cls, rows: Rows, loss: Loss | None = None, prices: Floats | None = None) -> Self:
        loss = None if rows.predictions is None else loss
        known = rows.groups, rows.times, rows.observed, rows.segments, rows.prices
        return cls(rows.X, rows.costs, rows.target, rows.predictions, loss, prices, *known)

    def take(self, rows: Ints | slice) -> Self:
        by_row = {name: getattr(self, name) for name in ("X", "costs", *BY_ROW)}
        return replace(self, **{k: array[rows] for k, array in by_row.items() if array is not None})

    @property
    def splitter(self) -> Splitter:
        """Keeps to groups and time, and spreads classes evenly."""
        has_classes = self.target is not None and self.loss and self.loss.is_for_classes
        strata = np.asarray(self.target, int) if has_classes else None
        return Splitter(len(self.X), self.groups, self.time, strata)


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
    curve_ran: Mask | None = None
    curve_predictions: Floats | None = None
    """A combiner's answers under other budgets, along a first axis."""

    @classmethod
    def choosing(cls, choices: Ints, n_algorithms: int, scores: Floats | None = None) -> Self:
        ran = choices[:, None] == np.arange(n_algorithms)
        return cls(ran, choices.astype(np.int32), scores=scores)


def train(method: Method, data: TrainingData) -> None:
    """Fit `method`, which gets each part of `data` that its `fit` names."""
    method.fit(data.X, data.costs, **keywords_for(method, data))
    method.n_algorithms_ = data.costs.shape[1]  # lets `decide` check a plugin's answers
    method._absent = [name for name in _ANSWERS if getattr(data, name) is None]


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
    n_rows, n_algorithms = len(X), method.n_algorithms_
    if isinstance(method, Combiner):
        assert predictions is not None
        ran = np.zeros((n_rows, n_algorithms), bool)

        def run(wanted: Mask) -> Floats:
            fill(wanted & ~ran)
            ran[...] |= wanted
            return predictions

        blend = np.asarray(method.call_and_combine(X, run), dtype=np.float64)
        if blend.shape != predictions[:, 0].shape or not np.isfinite(blend).all():
            raise ValueError("combine must return one prediction per row, and no NaN or infinity")
        if blend.ndim > 1 and (blend.min() < 0 or not np.allclose(blend.sum(axis=1), 1)):
            raise ValueError("combine must return probabilities that add up to 1")
        return Decision(ran, predictions=blend)
    if type(method).predict is Selector.predict:
        scores = method._valid_scores(X, segments)
        return Decision.choosing(scores.argmin(axis=1), n_algorithms, scores)
    choices = np.asarray(method.predict(X))
    if choices.shape != (n_rows,) or not np.isin(choices, np.arange(n_algorithms)).all():
        raise ValueError(f"predict must return one index below {n_algorithms} per row, and no NaN")
    return Decision.choosing(choices, n_algorithms)


def keywords_for(method: Method, data: TrainingData) -> dict[str, Any]:
    """Return what `fit` names. An unknown loss or prices leave its own default in place."""
    named = named_by_fit(type(method))
    if inspect.getfullargspec(inspect.unwrap(method.fit)).varkw:
        named.update(_ANSWERS)
    named -= {name for name in ("loss", "prices") if getattr(data, name) is None}
    return {name: getattr(data, name) for name in OPTIONAL_INPUTS if name in named}


def named_by_fit(cls: type) -> set[str]:
    """A `fit` that takes `**kwargs` hands them on, so its parent's names count too."""
    named: set[str] = set()
    for fit in (vars(owner)["fit"] for owner in cls.__mro__ if "fit" in vars(owner)):
        parameters = inspect.signature(fit).parameters
        named.update(parameters)
        if not any(entry.kind is entry.VAR_KEYWORD for entry in parameters.values()):
            break
    return named


def inputs_used(method: Method) -> list[str]:
    """Return which of "target" and "predictions" a trained method was given and asked for.

    Its own `inputs_used_` decides, or else the signature of its `fit`.
    """
    used = set(getattr(method, "inputs_used_", named_by_fit(type(method))))
    if isinstance(method, Combiner):
        used.add("predictions")
    return [
        name for name in _ANSWERS if name in used and name not in getattr(method, "_absent", ())
    ]
