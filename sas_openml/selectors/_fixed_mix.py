"""The best few learners within a budget, blended and corrected."""

import re
from dataclasses import dataclass, fields
from typing import ClassVar, Self

import numpy as np

from sas_openml._core.arrays import Floats, Ints, Mask
from sas_openml._core.errors import InputError
from sas_openml._core.loss import LOG_LOSS, Loss
from sas_openml.selectors._base import Combiner, Run, checked, parameters
from sas_openml.selectors._blending import best_weights, blend, needed
from sas_openml.selectors._boosting import BoostingMethod, StackingCombiner
from sas_openml.selectors._checks import Weight, finite_array
from sas_openml.selectors._scaling import thinned
from sas_openml.selectors._validation import Blocks

MARGIN = 0.5
"""The standard errors by which a step must gain on rows that it did not see, to be kept."""
_SEARCH_ROWS, _SEARCH_ROUNDS, _RUNNERS_UP = 10_000, 4, 4
# Measured once on one core. A clock would make the result differ from run to run.
_SECONDS_PER_LEVEL, SECONDS_PER_INPUT = 12e-9, 30e-9


@dataclass(frozen=True, eq=False)
class MixData:
    """A mix's training rows."""

    X: Floats
    target: Floats
    predictions: Floats
    loss: Loss
    blocks: Blocks
    prices: Floats
    single_best: int

    def with_cheapest(self, subset: Mask, spare: float) -> Mask:
        """Add the cheapest others that `spare` pays for: they tell where the blend is wrong."""
        order = self.prices.argsort(stable=True)
        totals: Floats = (self.prices * ~subset)[order].cumsum()[order.argsort()]
        return subset | (totals <= spare)

    def costs(self, blended: Floats) -> Floats:
        """Classes are judged by log loss, which unlike an error rate is smooth."""
        return (LOG_LOSS if self.loss.is_for_classes else self.loss).costs(self.target, blended)

    def blends(self) -> tuple[Floats, Floats]:
        """Return the weights and mean costs of the subsets worth having, the single best first.

        Subsets grow by one learner at a time, from those that no cheaper one beats and a few more.
        """
        sample = thinned(self.target, _SEARCH_ROWS), thinned(self.predictions, _SEARCH_ROWS)
        alone = np.eye(len(self.prices), dtype=bool)
        subsets = np.roll(alone, -self.single_best, axis=0)
        found: dict[bytes, tuple[Floats, float]] = {}
        while len(subsets):
            weights = np.zeros(subsets.shape)
            for row, used in zip(weights, subsets, strict=True):
                row[used] = best_weights(sample[0], sample[1][:, used], self.loss, _SEARCH_ROUNDS)
            means = np.array([self.costs(blend(self.predictions, row)).mean() for row in weights])
            for row, mean in zip(weights, means, strict=True):
                found.setdefault((row > 0).tobytes(), (row, mean))
            prices = subsets @ self.prices
            beaten_by = ((means < means[:, None]) & (prices <= prices[:, None])).sum(axis=1)
            kept = subsets[(beaten_by == 0) | (means.argsort().argsort() < _RUNNERS_UP)]
            subsets = np.unique((kept[:, None] | alone)[~kept], axis=0)
        weights, means = map(np.array, zip(*found.values(), strict=True))
        return weights, means


@dataclass(frozen=True, eq=False)
class Blend:
    """Subsets of the learners and their weights, both of shape (subsets, algorithms)."""

    subsets: Mask
    weights: Floats

    def choices(self, X: Floats) -> Ints:
        return np.zeros(len(X), np.intp)

    def columns(self, predictions: Floats, choices: Ints) -> Floats:
        """Return the blend, then each learner that is ever called: the blend where it is not."""
        by_class = (..., *[None] * (predictions.ndim - 2))
        ran = self.subsets[choices][by_class]
        blended = (np.where(ran, predictions, 0) * self.weights[choices][by_class]).sum(axis=1)
        filled = np.where(ran, predictions, blended[:, None])[:, self.subsets.any(axis=0)]
        return np.concatenate([blended[:, None], filled], axis=1)

    def __call__(self, X: Floats, run: Run) -> Floats:
        choices = self.choices(X)
        return self.columns(run(self.subsets[choices]), choices)

    def seconds(self) -> float:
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

    curve_budgets: ClassVar[tuple[float, ...]] = (1.0, 0.5, 0.25, 0.125, 0.0)

    budget: Weight = 0.25

    @checked
    def fit(
        self,
        X: Floats,
        costs: Floats,
        *,
        target: Floats,
        predictions: Floats,
        loss: Loss,
        prices: Floats | None,
        groups: Ints | None,
        time: Ints | None,
    ) -> Self:
        if prices is None or not np.any(prices):
            prices = np.ones(costs.shape[1])
        prices = finite_array("prices", prices, (None,))
        if len(prices) != costs.shape[1] or prices.min() < 0:
            raise InputError(f"prices needs {costs.shape[1]} numbers, none of them negative.")
        blocks = Blocks.of(groups, time) or Blocks(np.arange(len(X)), is_ordered=False)
        answers = needed(self, target), needed(self, predictions)
        data = MixData(X, *answers, loss, blocks, prices, int(costs.mean(axis=0).argmin()))
        blends, allowance, reserve = data.blends(), self.budget * prices.sum(), self._reserve(data)
        shared = {field.name: getattr(self, field.name) for field in fields(BoostingMethod)}
        # Its own time is known only once it is fitted, and may leave too little for the learners.
        while True:
            self.blend_, columns = self._fit_blend(data, *blends, allowance - reserve)
            self.stack_ = StackingCombiner(**shared)
            self.stack_.weights_ = np.eye(columns.shape[1])[0]
            self.stack_.fit_correction(X, data.target, columns, loss, blocks, MARGIN)
            self.called_ = self.blend_.subsets.any(axis=0)
            self.own_seconds_ = self.blend_.seconds() + _seconds(self.stack_)
            spent = (self.blend_.subsets @ prices)[self.blend_.choices(X)].mean()
            if self.own_seconds_ <= max(reserve, allowance - spent) or spent > allowance:
                return self
            reserve = 1.1 * self.own_seconds_

    def _reserve(self, data: MixData) -> float:
        return 0.0

    def _fit_blend(
        self, data: MixData, weights: Floats, means: Floats, left: float
    ) -> tuple[Blend, Floats]:
        """Return a blend that spends at most `left`, and its columns for the training rows."""
        prices = (weights > 0) @ data.prices
        allowed = (prices <= left) | (np.arange(len(prices)) == 0)
        best = np.where(allowed, means, np.inf).argmin()
        subset = data.with_cheapest(weights[best] > 0, left - prices[best])
        found = Blend(subset[None], weights[[best]])
        return found, found(data.X, lambda _: data.predictions)

    @checked
    def combine(self, X: Floats, predictions: Floats) -> Floats:
        return self.call_and_combine(X, lambda _: predictions)

    @checked
    def call_and_combine(self, X: Floats, run: Run) -> Floats:
        return self.stack_.corrected_blend(X, self.blend_(X, run))


def blend_of(method: object) -> Blend | None:
    """Return the learners and weights of a fitted mix or stack, before its correction."""
    if isinstance(method, StackingCombiner):
        called = np.broadcast_to(getattr(method, "called_", True), method.weights_.shape)
        return Blend(called[None], method.weights_[None])
    return method.blend_ if isinstance(method, FixedMixCombiner) else None


def _seconds(stack: StackingCombiner) -> float:
    # The text gives each tree's size sooner than `dump_model` does.
    texts = "".join(booster.model_to_string() for booster in stack.correction_.boosters)
    levels = sum(np.log2(int(leaves)) for leaves in re.findall(r"\nnum_leaves=(\d+)", texts))
    return float(_SECONDS_PER_LEVEL * levels + SECONDS_PER_INPUT * len(stack.scaler_.centre))
