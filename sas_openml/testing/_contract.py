"""The rules that every selector and combiner must keep, as checks that say what to mend."""

import pickle
from collections.abc import Callable, Iterator
from copy import deepcopy
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import clone

from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.errors import describe
from sas_openml._core.scenario import Rows
from sas_openml.selectors import Combiner, Selector
from sas_openml.selectors._plugins import keywords_for
from sas_openml.testing._problems import awkward, planted

_TRAINING_ROWS = 600
_TEST_ROWS = 90
_FEWEST_WINNERS = 0.8  # of the test rows, where chance finds a third
_TOLERANCE = 1e-6  # of the answers' size, for single precision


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
    faults = list(_faults(method, learns))
    if faults:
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
    faults_of_fit = _attempt(checks.fit, "It fails on a plain problem")
    if faults_of_fit:  # All further checks need the fit.
        yield from faults_of_fit
        return
    if learns:
        check = checks.gains_on_every_learner if method.is_combiner else checks.finds_the_winner
        yield from _attempt(check, "It fails when predicting")
    if not method.is_combiner:
        yield from _attempt(checks.predicts_the_lowest_score, "predict fails")
    yield from _attempt(checks.ignores_row_order, "It fails on reordered rows")
    yield from _attempt(checks.ignores_the_batch, "It fails on a small batch")
    rule = "It cannot be pickled once fitted: keep no lambda, lock or open file"
    yield from _attempt(checks.pickles, rule)
    yield from _attempt(checks.follows_its_seed, "It fails when fitted a second time")
    for name, rows in awkward(with_costs_alone=not method.is_combiner):
        yield from _attempt(partial(checks.copes_with, rows), f"It fails on {name}")


def _attempt(check: Callable[[], object], if_it_raises: str) -> list[str]:
    """Return the fault that a check finds or the error that it meets, or nothing if it passes."""
    try:
        check()
    except _Fault as fault:
        return [str(fault)]
    except Exception as error:
        return [f"{if_it_raises} ({describe(error)})."]
    return []


class _Checks:
    """Each check raises a `_Fault` if its rule is broken. `fit` must come first."""

    def __init__(self, method: Selector | Combiner) -> None:
        self.method = method
        self.train = planted(_TRAINING_ROWS)
        self.test = planted(_TEST_ROWS, seed=1)

    def fit(self) -> None:
        self.fitted = _fit(self._seeded_copy(), self.train)
        self.answers = _answers(self.fitted, self.test)

    def gains_on_every_learner(self) -> None:
        error = np.abs(self.answers - np.asarray(self.test.target)).mean()
        of_single_best = self.test.costs.mean(axis=0).min()
        if error >= of_single_best:
            raise _Fault(f"Its MAE of {error:.2f} misses a planted gain on {of_single_best:.2f}.")

    def finds_the_winner(self) -> None:
        share_right = np.mean(self.answers.argmin(axis=1) == self.test.costs.argmin(axis=1))
        if share_right < _FEWEST_WINNERS:
            raise _Fault(
                f"It misses a planted winner: right on {share_right:.0%} of the rows, where one "
                "feature gives the answer. Lower is better, both in costs and in scores."
            )

    def predicts_the_lowest_score(self) -> None:
        choices = self.fitted.predict(self.test.X)
        if not np.array_equal(choices, self.answers.argmin(axis=1)):
            raise _Fault("predict is not the argmin of predict_scores: inherit it from Selector.")

    def ignores_row_order(self) -> None:
        shuffled = np.random.default_rng(0).permutation(_TEST_ROWS)
        if not self._agrees(self.fitted, shuffled):
            raise _Fault("Its answers depend on row order: draw nothing at random when predicting.")

    def ignores_the_batch(self) -> None:
        batches = (slice(30), slice(1), slice(7, 9))
        if not all(self._agrees(self.fitted, batch) for batch in batches):
            raise _Fault("Its answers depend on the batch: learn all scaling in fit.")

    def pickles(self) -> None:
        loaded = pickle.loads(pickle.dumps(self.fitted))
        if not self._agrees(loaded):
            raise _Fault("Its answers change when it is pickled and loaded.")

    def follows_its_seed(self) -> None:
        # One fit tests two rules. Only if it differs does another have to tell which is broken.
        used_before = _fit(self._seeded_copy(), planted(20, n_algorithms=2))
        if self._agrees(_fit(used_before, self.train)):
            return
        if self._agrees(_fit(self._seeded_copy(), self.train)):
            raise _Fault("It remembers an earlier fit: fit must start afresh.")
        raise _Fault(
            "It ignores its seed: two fits differ. Take a random_state parameter, and draw from "
            "np.random.default_rng(self.random_state) in fit."
        )

    def copes_with(self, rows: Rows) -> None:
        try:
            _answers(_fit(self._seeded_copy(), rows), rows)
        except _Fault as fault:
            # As an error, it is reported together with the name of the problem.
            raise ValueError(str(fault)) from None

    def _seeded_copy(self) -> Any:
        method = deepcopy(self.method)
        if hasattr(method, "random_state"):
            method.random_state = 0
        return method

    def _agrees(self, method: Any, positions: Ints | slice = slice(None)) -> bool:
        """Return whether `method` answers these test rows as the first fit did among all."""
        answers = _answers(method, self.test.take(positions))
        tolerance = _TOLERANCE * np.abs(self.answers).mean()
        return np.allclose(answers, self.answers[positions], atol=tolerance)


def _fit(method: Any, rows: Rows) -> Any:
    given = deepcopy(rows)
    if method.fit(given.X, given.costs, **keywords_for(method, given)) is not method:
        raise _Fault("fit must return self.")
    afterwards = given.arrays()
    for name, array in rows.arrays().items():
        if not np.array_equal(array, afterwards[name], equal_nan=True):
            raise _Fault("fit changes its arguments, which other methods share: work on a copy.")
    return method


def _answers(method: Any, rows: Rows) -> Floats:
    """Return a selector's scores or a combiner's predictions."""
    rows = deepcopy(rows)
    if method.is_combiner:
        name = "combine"
        shape = rows.X.shape[:1]
        answers = method.combine(rows.X, rows.predictions)
    else:
        name = "predict_scores"
        shape = rows.costs.shape
        answers = method.predict_scores(rows.X)
    if np.shape(answers) != shape:
        raise _Fault(f"{name} must return shape {shape}, not {np.shape(answers)}.")
    if not np.isfinite(answers).all():
        raise _Fault(f"{name} returns NaN or infinity.")
    return np.asarray(answers, dtype=np.float64)
