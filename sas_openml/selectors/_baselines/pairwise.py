"""Selection as duels between each two algorithms."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations
from typing import Self

import numpy as np
from ConfigSpace import ConfigurationSpace

from sas_openml._config.spaces import load_space, space_defaults
from sas_openml._core.arrays import Floats, Ints
from sas_openml.selectors._base import Selector, checked
from sas_openml.selectors._parts.boosted_trees import BoostedTrees, BoostingMethod
from sas_openml.selectors._parts.scaling import FeatureScaler, regrets
from sas_openml.selectors._parts.settings import Count, Fraction, Leaves, Seed
from sas_openml.selectors._validation import Blocks

_DEFAULT = space_defaults("pairwise")


@dataclass(kw_only=True, eq=False, repr=False)
class PairwiseSelector(BoostingMethod, Selector):
    """One classifier for each two algorithms, weighted by their difference, as in SATzilla.

    The algorithm that loses the fewest duels wins; the duels' probabilities break ties.
    """

    n_estimators: Count = _DEFAULT["n_estimators"]
    learning_rate: Fraction = _DEFAULT["learning_rate"]
    num_leaves: Leaves = _DEFAULT["num_leaves"]
    min_child_samples: Count = _DEFAULT["min_child_samples"]
    max_features: Fraction = _DEFAULT["max_features"]
    random_state: Seed = None

    @classmethod
    def config_space(cls) -> ConfigurationSpace:
        return load_space("pairwise")

    @checked
    def fit(self, X: Floats, costs: Floats, *, groups: Ints | None, time: Ints | None) -> Self:
        self.scaler_, self.n_algorithms_ = FeatureScaler(X, keep_gaps=True), costs.shape[1]
        features, excess, blocks = self.scaler_(X), regrets(costs), Blocks.of(groups, time)
        folds = self._folds(blocks)
        pairs = list(combinations(range(costs.shape[1]), 2))
        self.duels_ = {
            (a, b): self._duel(features, excess[:, b] - excess[:, a], folds) for a, b in pairs
        }
        if blocks and folds is not None:
            unseen = self._losses(len(X), lambda duel: duel.unseen(features, folds))
            if blocks.gain_on_single_best(unseen, excess) <= 0:
                self.duels_ = {(a, b): _constant(excess[:, b] - excess[:, a]) for a, b in pairs}
        return self

    def _duel(self, features: Floats, lead: Floats, folds: Ints | None) -> BoostedTrees:
        decided = lead != 0
        if not decided.any() or (folds is not None and not np.isin(folds, folds[decided]).all()):
            return _constant(lead)
        wins, stakes = (lead[decided] > 0).astype(float), np.abs(lead[decided])
        folds = None if folds is None else folds[decided]
        return self._boost(features[decided], wins, None, folds, stakes / stakes.mean())

    @checked
    def predict_scores(self, X: Floats) -> Floats:
        features = self.scaler_(X)
        return self._losses(len(X), lambda duel: duel(features))

    def _losses(self, n_rows: int, chances: Callable[[BoostedTrees], Floats]) -> Floats:
        losses = np.zeros((n_rows, self.n_algorithms_))
        for (first, second), duel in self.duels_.items():
            edge = chances(duel) - 0.5
            outcome = np.sign(edge) + edge / self.n_algorithms_
            losses[:, first] -= outcome
            losses[:, second] += outcome
        return losses


def _constant(lead: Floats) -> BoostedTrees:
    """The first algorithm's share of all that is at stake."""
    return BoostedTrees([], 0.5 + lead.sum() / (2 * np.abs(lead).sum() or 1))
