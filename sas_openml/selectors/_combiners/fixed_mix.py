"""The best few learners within a budget of time, blended and then corrected.

A mix works in two steps. Its `Blend` runs some learners and returns *columns*: their blend first,
and then each learner's own prediction. A `StackingCombiner` then corrects the first column.
"""

from dataclasses import dataclass, fields, replace
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from sas_openml._core.arrays import Floats, Ints, Mask
from sas_openml._core.errors import InputError
from sas_openml._core.lightgbm_leaves import leaf_counts
from sas_openml._core.scenario import Rows
from sas_openml.selectors._base import Combiner, Run, parameters
from sas_openml.selectors._blending import answers_of
from sas_openml.selectors._boosted_trees import BoostingMethod
from sas_openml.selectors._checks import Weight, finite_array
from sas_openml.selectors._combiners.stacking import StackingCombiner
from sas_openml.selectors._combiners.subsets import Candidates, search_subsets
from sas_openml.selectors._explanation import Explanation

MARGIN = 0.5
"""The standard errors by which a step must gain on rows that it did not see, to be kept."""
# Measured once on one core. A clock would make the result differ from run to run.
SECONDS_PER_INPUT = 30e-9
_SECONDS_PER_TREE_LEVEL = 12e-9
_HEADROOM = 1.1  # A new fit's own time differs a little, and should not need yet another fit.


@dataclass(frozen=True, eq=False)
class Blend:
    """Subsets of the learners and their weights, both of shape (subsets, algorithms)."""

    subsets: Mask
    weights: Floats

    def __call__(self, X: Floats, run: Run) -> Floats:
        """Run the learners of each row's subset, and return the `columns`."""
        choices = self.choices(X)
        predictions = run(self.subsets[choices])
        return self.columns(predictions, choices)

    def choices(self, X: Floats) -> Ints:
        """Return the position of each row's subset. Here there is only one."""
        return np.zeros(len(X), np.intp)

    def columns(self, predictions: Floats, choices: Ints) -> Floats:
        """Return the blend, and then each learner that any subset has.

        On a row where a learner did not run, the blend stands in for it.
        """
        ran = self.subsets[choices]
        weights = self.weights[choices]
        if predictions.ndim == 3:
            ran = ran[:, :, None]
            weights = weights[:, :, None]
        known = np.where(ran, predictions, 0)
        blended = (known * weights).sum(axis=1, keepdims=True)
        filled = np.where(ran, predictions, blended)
        is_ever_called = self.subsets.any(axis=0)
        return np.concatenate([blended, filled[:, is_ever_called]], axis=1)

    def seconds(self) -> float:
        """Return an estimate of its own time for a row, without the learners'."""
        return 0.0


@parameters("stacking")
class FixedMixCombiner(BoostingMethod, Combiner):
    """Blends the same few learners on every row, and corrects the blend as `stacking` does.

    Parameters
    ----------
    budget : float
        The share of all learners' time that it may spend, its own included. It spends more only on
        the single best, where no blend within the budget is as good: at 0 it is the corrected
        single best. `prices` are seconds for a row; without them, all learners cost the same.

    Attributes
    ----------
    blend_ : Blend
        Its `subsets`, and their `weights` before the correction.
    own_seconds_ : float
        Its own time for a row, estimated from its size.
    """

    fit_inputs = ("target", "predictions", "prices", "groups", "time")
    curve_budgets: ClassVar[tuple[float, ...]] = (1.0, 0.5, 0.25, 0.125, 0.0)

    budget: Weight = 0.25

    def combine(self, X: ArrayLike, predictions: ArrayLike) -> Floats:
        X = self._known_features(X)
        known = self._known_predictions(predictions, len(X))
        return self.call_and_combine(X, lambda cells: known)

    def call_and_combine(self, X: Floats, run: Run) -> Floats:
        X = self._known_features(X)
        columns = self.blend_(X, run)
        return self.stack_.corrected_blend(X, columns)

    def explain(self, X: ArrayLike) -> Explanation:
        """Name the learners that it runs on each row, their weights, and any persona."""
        choices = self.blend_.choices(self._known_features(X))
        return Explanation(
            personas=choices if self.personas_ else None,
            learners=self.blend_.subsets[choices],
            weights=self.blend_.weights[choices],
        )

    def _fit(self, rows: Rows) -> None:
        prices = _learner_prices(rows)
        answers_of(rows, self)  # raises if there is nothing to blend
        candidates = search_subsets(rows, prices)
        allowance = self.budget * prices.sum()
        # Its own time is known only once it is fitted, and may leave too little for the learners.
        reserved = self._seconds_to_reserve(rows)
        while True:
            self.blend_, columns = self._fit_blend(rows, candidates, allowance - reserved)
            self.stack_ = self._fit_correction(rows, columns)
            self.own_seconds_ = self.blend_.seconds() + _correction_seconds(self.stack_)

            subset_prices = self.blend_.subsets @ prices
            spent = subset_prices[self.blend_.choices(rows.X)].mean()
            has_time_enough = self.own_seconds_ <= max(reserved, allowance - spent)
            is_over_anyway = spent > allowance  # as the single best may be
            if has_time_enough or is_over_anyway:
                break
            reserved = _HEADROOM * self.own_seconds_
        self.called_ = np.asarray(self.blend_.subsets.any(axis=0))

    def _seconds_to_reserve(self, rows: Rows) -> float:
        """Return a first guess at its own time for a row."""
        return 0.0

    def _fit_blend(
        self, rows: Rows, candidates: Candidates, seconds: float
    ) -> tuple[Blend, Floats]:
        """Return a blend whose learners take at most `seconds`, and its columns for `rows`."""
        subsets = candidates.weights > 0
        prices = subsets @ candidates.learner_prices
        is_allowed = prices <= seconds
        is_allowed[0] = True  # the single best, whatever it costs
        best = np.where(is_allowed, candidates.mean_costs, np.inf).argmin()
        subset = candidates.with_cheapest(subsets[best], spare=seconds - prices[best])
        blend = Blend(subset[None], candidates.weights[[best]])
        return blend, blend.columns(answers_of(rows).predictions, blend.choices(rows.X))

    def _fit_correction(self, rows: Rows, columns: Floats) -> StackingCombiner:
        settings = {field.name: getattr(self, field.name) for field in fields(BoostingMethod)}
        stack = StackingCombiner(**settings)
        first_column_alone = np.eye(columns.shape[1])[0]
        stack.fit_correction(replace(rows, predictions=columns), first_column_alone, MARGIN)
        return stack


def _learner_prices(rows: Rows) -> Floats:
    """Return each learner's seconds for a row, or the same for all if they are unknown."""
    n_algorithms = rows.costs.shape[1]
    if rows.mean_prices is None or not np.any(rows.mean_prices):
        return np.ones(n_algorithms)
    prices = finite_array("prices", rows.mean_prices, (None,))
    if len(prices) != n_algorithms or prices.min() < 0:
        raise InputError(f"prices needs {n_algorithms} numbers, none of them negative.")
    return prices


def _correction_seconds(stack: StackingCombiner) -> float:
    """Estimate the correction's time for a row, as if its trees were balanced."""
    boosters = stack.correction_.boosters
    n_levels = sum(np.log2(count) for booster in boosters for count in leaf_counts(booster))
    n_inputs = len(stack.scaler_.centre)
    return float(_SECONDS_PER_TREE_LEVEL * n_levels + SECONDS_PER_INPUT * n_inputs)
