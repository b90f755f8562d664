"""The contract of a selector or combiner, as checks that each say what to change."""

import pickle
from collections.abc import Callable, Iterator
from copy import deepcopy
from dataclasses import astuple

import numpy as np
from sklearn.base import clone

from sas_openml._core.arrays import Floats
from sas_openml._core.errors import describe
from sas_openml._core.loss import ABSOLUTE
from sas_openml.selectors import Combiner, Selector
from sas_openml.selectors._calls import TrainingData, keywords_for
from sas_openml.testing._problems import Problem, awkward, planted

_Checked = Selector | Combiner

_TRAINING_ROWS, _TEST_ROWS = 600, 90
_FEWEST_WINNERS = 0.8


def check_selector(selector: _Checked | type[_Checked], *, learns: bool = True) -> None:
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
    yield from _attempt(
        lambda: clone(method),
        "It cannot be cloned: __init__ must only store each argument under its own name",
    )
    fitted: list[_Subject] = []
    yield from _attempt(lambda: fitted.append(_Subject(method)), "It fails on a plain problem")
    if not fitted:
        return
    subject = fitted[0]
    if learns:
        yield from _attempt(subject.finds_the_winner, "It fails when predicting")
    yield from _attempt(subject.predicts_the_lowest_score, "predict fails")
    yield from _attempt(subject.ignores_row_order, "It fails on reordered rows")
    yield from _attempt(subject.ignores_the_batch, "It fails on a small batch")
    yield from _attempt(
        subject.pickles, "It cannot be pickled once fitted: keep no lambda, lock or open file"
    )
    yield from _attempt(subject.follows_its_seed, "It fails when fitted a second time")
    for name, problem in awkward(subject.train, with_costs_alone=isinstance(method, Selector)):
        yield from _attempt(subject.copes_with(problem), f"It fails on {name}")


def _attempt(check: Callable[[], object], if_it_raises: str) -> Iterator[str]:
    try:
        check()
    except _Fault as fault:
        yield str(fault)
    except Exception as error:
        yield f"{if_it_raises} ({describe(error)})."


class _Subject:
    """A seeded copy of the method, fitted on a planted problem, and its answers on new rows."""

    def __init__(self, method: _Checked) -> None:
        self.unfitted = deepcopy(method)
        if hasattr(method, "random_state"):
            self.unfitted.random_state = 0
        self.train, _ = planted(_TRAINING_ROWS, seed=0)
        self.test, self.winners = planted(_TEST_ROWS, seed=1)
        self.fitted = _fit(deepcopy(self.unfitted), self.train)
        self.answers = _answers(self.fitted, self.test)

    def finds_the_winner(self) -> None:
        if isinstance(self.fitted, Combiner):
            assert self.test.target is not None
            error = np.abs(self.answers - self.test.target).mean()
            if error >= (alone := self.test.costs.mean(axis=0).min()):
                raise _Fault(f"Its MAE of {error:.2f} misses a planted gain on {alone:.2f}.")
        elif (found := (self.answers.argmin(axis=1) == self.winners).mean()) < _FEWEST_WINNERS:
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
        if not self._agrees(pickle.loads(pickle.dumps(self.fitted)), slice(None)):
            raise _Fault("Its answers change when it is pickled and loaded.")

    def follows_its_seed(self) -> None:
        again = _fit(deepcopy(self.unfitted), self.train.head(20, algorithms=2))
        if self._agrees(_fit(again, self.train), slice(None)):
            return
        if self._agrees(_fit(deepcopy(self.unfitted), self.train), slice(None)):
            raise _Fault("It remembers an earlier fit: fit must start afresh.")
        raise _Fault(
            "It ignores its seed: two fits differ. Take a random_state parameter, and draw from "
            "np.random.default_rng(self.random_state) in fit."
        )

    def copes_with(self, problem: Problem) -> Callable[[], None]:
        def check() -> None:
            try:
                _answers(_fit(deepcopy(self.unfitted), problem), problem)
            except _Fault as fault:
                raise ValueError(str(fault)) from None

        return check

    def _agrees(self, method: _Checked, rows: slice | np.ndarray) -> bool:
        tolerance = 1e-6 * np.abs(self.answers).mean()
        return np.allclose(_answers(method, self.test, rows), self.answers[rows], atol=tolerance)


def _fit(method: _Checked, problem: Problem) -> _Checked:
    given = deepcopy(problem)
    result = method.fit(
        given.X,
        given.costs,
        **keywords_for(
            method, TrainingData(*astuple(given)[:2], given.target, given.predictions, ABSOLUTE)
        ),
    )
    if result is not method:
        raise _Fault("fit must return self.")
    for before, after in zip(astuple(problem), astuple(given), strict=True):
        if before is not None and not np.array_equal(before, after, equal_nan=True):
            raise _Fault("fit changes its arguments, which other methods share: work on a copy.")
    return method


def _answers(method: _Checked, problem: Problem, rows: slice | np.ndarray = slice(None)) -> Floats:
    X = problem.X[rows].copy()
    if isinstance(method, Combiner):
        assert problem.predictions is not None
        name, shape = "combine", X.shape[:1]
        answers = method.combine(X, problem.predictions[rows].copy())
    else:
        name, shape = "predict_scores", problem.costs[rows].shape
        answers = method.predict_scores(X)
    if np.shape(answers) != shape:
        raise _Fault(f"{name} must return shape {shape}, not {np.shape(answers)}.")
    if not np.isfinite(answers).all():
        raise _Fault(f"{name} returns NaN or infinity.")
    return np.asarray(answers, dtype=np.float64)
