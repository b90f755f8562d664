"""The search for subsets of the learners whose blend is good for its price."""

from dataclasses import dataclass

import numpy as np

from sas_openml._core.arrays import Floats, Mask
from sas_openml._core.loss import LOG_LOSS
from sas_openml._core.scenario import Rows
from sas_openml.selectors._blending import answers_of, best_weights, blend
from sas_openml.selectors._scaling import thinned

# Weights are fitted for many subsets, so each gets only a sample of the rows and a few rounds.
_SAMPLE_ROWS = 10_000
_ROUNDS = 4
_RUNNERS_UP = 4  # A subset that is beaten now may still be the best one to add to.


@dataclass(frozen=True, eq=False)
class Candidates:
    """The blends that are worth having at some budget. The first is the single best alone."""

    weights: Floats
    """Blends x algorithms. A learner that is not in the subset has the weight 0."""
    mean_costs: Floats
    """For each blend, on the training rows."""
    learner_prices: Floats
    """For each algorithm, its CPU seconds for a row."""

    def with_cheapest(self, subset: Mask, spare: float) -> Mask:
        """Add the cheapest others that `spare` pays for: they tell where the blend is wrong."""
        cheapest_first = self.learner_prices.argsort(stable=True)
        extra_prices = self.learner_prices * ~subset
        running_total = np.empty_like(extra_prices)
        running_total[cheapest_first] = extra_prices[cheapest_first].cumsum()
        return subset | (running_total <= spare)


def search_subsets(rows: Rows, learner_prices: Floats) -> Candidates:
    """Add one learner at a time to the subsets that no cheaper one beats, and to a few more."""
    n_algorithms = len(learner_prices)
    each_alone = np.eye(n_algorithms, dtype=bool)
    single_best = int(rows.costs.mean(axis=0).argmin())
    subsets = np.roll(each_alone, -single_best, axis=0)
    # A fit may give some members no weight, so different subsets can end as the same blend.
    found: dict[bytes, tuple[Floats, float]] = {}
    while len(subsets):
        weights = np.array([_fitted_weights(rows, subset) for subset in subsets])
        mean_costs = np.array([blend_costs(rows, one).mean() for one in weights])
        for one, mean_cost in zip(weights, mean_costs, strict=True):
            members = (one > 0).tobytes()
            found.setdefault(members, (one, mean_cost))

        promising = subsets[_are_promising(mean_costs, subsets @ learner_prices)]
        with_each_learner = promising[:, None] | each_alone  # subsets x added learner x members
        subsets = np.unique(with_each_learner[~promising], axis=0)

    all_weights, all_costs = zip(*found.values(), strict=True)
    return Candidates(np.array(all_weights), np.array(all_costs), learner_prices)


def blend_costs(rows: Rows, weights: Floats) -> Floats:
    """Return a blend's cost on each row. Classes get log loss, as an error rate is not smooth."""
    target, predictions, loss = answers_of(rows)
    smooth_loss = LOG_LOSS if loss.is_for_classes else loss
    return smooth_loss.costs(target, blend(predictions, weights))


def _fitted_weights(rows: Rows, subset: Mask) -> Floats:
    target, predictions, loss = answers_of(rows)
    sampled_target = thinned(target, _SAMPLE_ROWS)
    sampled_predictions = thinned(predictions, _SAMPLE_ROWS)[:, subset]
    weights = np.zeros(len(subset))
    weights[subset] = best_weights(sampled_target, sampled_predictions, loss, _ROUNDS)
    return weights


def _are_promising(mean_costs: Floats, prices: Floats) -> Mask:
    # In both tables, a line stands for a subset and a column for its rival.
    rival_is_better = mean_costs < mean_costs[:, None]
    rival_is_no_dearer = prices <= prices[:, None]
    is_beaten = (rival_is_better & rival_is_no_dearer).any(axis=1)
    ranks = mean_costs.argsort().argsort()
    return np.asarray(~is_beaten | (ranks < _RUNNERS_UP))
