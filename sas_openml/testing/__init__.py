"""Tells the author of a selector or combiner what is wrong with it."""

import pickle
from collections.abc import Callable, Iterator
from copy import deepcopy
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import clone

from sas_openml._core.arrays import Floats
from sas_openml._core.errors import describe
from sas_openml._core.loss import ABSOLUTE
from sas_openml.selectors import Combiner, Selector
from sas_openml.selectors._calls import TrainingData, keywords_for

__all__ = ["check_selector"]

_TRAINING_ROWS, _TEST_ROWS = 600, 90
_FEWEST_WINNERS = 0.8


def check_selector(
    selector: Selector | Combiner | type[Selector | Combiner], *, learns: bool = True
) -> None:
    """Raise an `AssertionError` that lists every way in which `selector` breaks the contract.

    Parameters
    ----------
    selector : Selector or Combiner
        A class or an instance, which is left unchanged.
    learns : bool, default True
        False for a baseline that is not meant to find a planted winner.
    """
    method = selector() if isinstance(selector, type) else selector
    if faults := list(_faults(method, learns)):
        listing = "".join(f"\n- {fault}" for fault in faults)
        raise AssertionError(f"{type(method).__name__} breaks the selector contract:{listing}")


class _Fault(Exception):
    """A broken rule, already worded for the author."""


def _faults(method: object, learns: bool) -> Iterator[str]:
    if not isinstance(method, Selector | Combiner):
        yield "It must derive from sas_openml.selectors.Selector or Combiner."
        return
    rule = "It cannot be cloned: __init__ must only store each argument under its own name"
    yield from _attempt(partial(clone, method), rule)
    checks = _Checks(method)
    if faults := _attempt(checks.fit, "It fails on a plain problem"):
        yield from faults
        return
    if learns:
        yield from _attempt(checks.finds_the_winner, "It fails when predicting")
    yield from _attempt(checks.predicts_the_lowest_score, "predict fails")
    yield from _attempt(checks.ignores_row_order, "It fails on reordered rows")
    yield from _attempt(checks.ignores_the_batch, "It fails on a small batch")
    rule = "It cannot be pickled once fitted: keep no lambda, lock or open file"
    yield from _attempt(checks.pickles, rule)
    yield from _attempt(checks.follows_its_seed, "It fails when fitted a second time")
    for name, data in _awkward(with_costs_alone=isinstance(method, Selector)):
        yield from _attempt(partial(checks.copes_with, data), f"It fails on {name}")


def _attempt(check: Callable[[], object], if_it_raises: str) -> list[str]:
    try:
        check()
    except _Fault as fault:
        return [str(fault)]
    except Exception as error:
        return [f"{if_it_raises} ({describe(error)})."]
    return []


class _Checks:
    def __init__(self, method: Selector | Combiner) -> None:
        self.method, self.train = method, _planted(_TRAINING_ROWS)
        self.test = _planted(_TEST_ROWS, seed=1)

    def fit(self) -> None:
        self.fitted = _fit(self._seeded(), self.train)
        self.answers = _answers(self.fitted, self.test)

    def finds_the_winner(self) -> None:
        costs = self.test.costs
        if isinstance(self.fitted, Combiner):
            error = np.abs(np.subtract(self.answers, np.asarray(self.test.target))).mean()
            if error >= (alone := costs.mean(axis=0).min()):
                raise _Fault(f"Its MAE of {error:.2f} misses a planted gain on {alone:.2f}.")
        elif (found := np.mean(self.answers.argmin(1) == costs.argmin(1))) < _FEWEST_WINNERS:
            raise _Fault(
                f"It misses a planted winner: right on {found:.0%} of the rows, where one feature "
                "gives the answer. Lower is better, both in costs and in scores."
            )

    def predicts_the_lowest_score(self) -> None:
        if isinstance(self.fitted, Selector) and not np.array_equal(
            self.fitted.predict(self.test.X), self.answers.argmin(axis=1)
        ):
            raise _Fault("predict is not the argmin of predict_scores: inherit it from Selector.")

    def ignores_row_order(self) -> None:
        if not self._agrees(self.fitted, np.random.default_rng(0).permutation(_TEST_ROWS)):
            raise _Fault("Its answers depend on row order: draw nothing at random when predicting.")

    def ignores_the_batch(self) -> None:
        if not all(self._agrees(self.fitted, rows) for rows in (slice(30), slice(1), slice(7, 9))):
            raise _Fault("Its answers depend on the batch: learn all scaling in fit.")

    def pickles(self) -> None:
        if not self._agrees(pickle.loads(pickle.dumps(self.fitted))):
            raise _Fault("Its answers change when it is pickled and loaded.")

    def follows_its_seed(self) -> None:
        if self._agrees(_fit(_fit(self._seeded(), _planted(20, algorithms=2)), self.train)):
            return
        if self._agrees(_fit(self._seeded(), self.train)):
            raise _Fault("It remembers an earlier fit: fit must start afresh.")
        raise _Fault(
            "It ignores its seed: two fits differ. Take a random_state parameter, and draw from "
            "np.random.default_rng(self.random_state) in fit."
        )

    def copes_with(self, data: TrainingData) -> None:
        try:
            _answers(_fit(self._seeded(), data), data)
        except _Fault as fault:
            raise ValueError(str(fault)) from None

    def _seeded(self) -> Any:
        method = deepcopy(self.method)
        if hasattr(method, "random_state"):
            method.random_state = 0
        return method

    def _agrees(self, method: Any, rows: Any = slice(None)) -> bool:
        answers, tolerance = _answers(method, self.test.take(rows)), 1e-6 * abs(self.answers).mean()
        return np.allclose(answers, self.answers[rows], atol=tolerance)


def _fit(method: Any, data: TrainingData) -> Any:
    given = deepcopy(data)
    if method.fit(given.X, given.costs, **keywords_for(method, given)) is not method:
        raise _Fault("fit must return self.")
    for before, after in zip(vars(data).values(), vars(given).values(), strict=True):
        if isinstance(before, np.ndarray) and not np.array_equal(before, after, equal_nan=True):
            raise _Fault("fit changes its arguments, which other methods share: work on a copy.")
    return method


def _answers(method: Any, data: TrainingData) -> Floats:
    data = deepcopy(data)
    if isinstance(method, Combiner):
        name, shape = "combine", data.X.shape[:1]
        answers = method.combine(data.X, np.asarray(data.predictions))
    else:
        name, shape, answers = "predict_scores", data.costs.shape, method.predict_scores(data.X)
    if np.shape(answers) != shape:
        raise _Fault(f"{name} must return shape {shape}, not {np.shape(answers)}.")
    if not np.isfinite(answers).all():
        raise _Fault(f"{name} returns NaN or infinity.")
    return np.asarray(answers, dtype=np.float64)


def _planted(rows: int, seed: int = 0, algorithms: int = 3, size: float = 1) -> TrainingData:
    """Return a problem whose first feature tells which algorithm wins, with errors of `size`."""
    rng = np.random.default_rng(seed)
    X = rng.uniform(-1, 1, (rows, 3))
    errors = size * rng.uniform(1, 2, (rows, 3)) * np.array([1, -1, 1])
    errors[np.arange(rows), np.digitize(X[:, 0], [-1 / 3, 1 / 3])] *= 0.1
    errors, target = errors[:, :algorithms], 10 * X[:, 1] + rng.normal(size=rows)
    return TrainingData(X, np.abs(errors), target, target[:, None] + errors, ABSOLUTE)


def _awkward(with_costs_alone: bool) -> Iterator[tuple[str, TrainingData]]:
    """Yield small problems of kinds that a run can hand to any method."""
    small = _planted(20)
    X = small.X.copy()
    X[::3, 0], X[:, 1], X[:, 2] = np.nan, np.nan, 1.0
    yield "missing values, an empty column and a constant column", replace(small, X=X)
    yield "a single algorithm", _planted(20, algorithms=1)
    yield "costs that are all zero", _planted(20, size=0)
    if with_costs_alone:
        yield "negative costs and no target", TrainingData(small.X, -small.costs)
