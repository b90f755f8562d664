"""Selectors built on LightGBM: one model for each algorithm, or one for each two."""

from collections.abc import Callable
from itertools import combinations

import numpy as np

from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.loss import SQUARED
from sas_openml._core.scenario import Rows
from sas_openml.selectors._base import parameters
from sas_openml.selectors._boosted_trees import BoostedTrees, BoostingMethod
from sas_openml.selectors._fallback import GatedSelector
from sas_openml.selectors._scaling import FeatureScaler, regrets


@parameters("gbm_regression")
class BoostingSelector(BoostingMethod, GatedSelector):
    """Predicts how much more each algorithm costs than the single best, and takes the lowest.

    Where cross-validation finds nothing to learn, that leaves the single best.
    """

    fit_inputs = ("groups", "time")

    def _fit(self, rows: Rows) -> None:
        self.scaler_ = FeatureScaler(rows.X, keep_gaps=True)
        features = self.scaler_(rows.X)
        row_regrets = regrets(rows.costs)
        single_best = row_regrets.mean(axis=0).argmin()
        differences = row_regrets - row_regrets[:, [single_best]]

        splitter = rows.splitter
        folds = self._folds(splitter)
        self.models_ = [
            self._boost(features, _softened(column), SQUARED, folds) for column in differences.T
        ]
        if splitter.has_dependent_rows:
            unseen = np.column_stack([model.unseen(features, folds) for model in self.models_])
            self._fall_back_unless_sure(unseen, rows.costs, splitter.units)

    def _learnt_scores(self, X: Floats) -> Floats:
        features = self.scaler_(X)
        return np.column_stack([model(features) for model in self.models_])


def _softened(differences: Floats) -> Floats:
    """Shrink differences far above their mean size, on which squared loss would spend its trees."""
    size = np.abs(differences).mean() or 1.0
    return np.asarray(size * np.arcsinh(differences / size))


@parameters("pairwise")
class PairwiseSelector(BoostingMethod, GatedSelector):
    """One classifier for each two algorithms, weighted by their difference, as in SATzilla.

    It follows Xu et al. (2012). The algorithm that loses the fewest duels wins, and the duels'
    probabilities break ties.
    """

    fit_inputs = ("groups", "time")

    def _fit(self, rows: Rows) -> None:
        self.scaler_ = FeatureScaler(rows.X, keep_gaps=True)
        features = self.scaler_(rows.X)
        row_regrets = regrets(rows.costs)

        splitter = rows.splitter
        folds = self._folds(splitter)
        self.duels_ = {}
        for first, second in combinations(range(self.n_algorithms_), 2):
            lead = row_regrets[:, second] - row_regrets[:, first]
            self.duels_[first, second] = self._fit_duel(features, lead, folds)
        if splitter.has_dependent_rows:
            unseen = self._net_defeats(len(features), lambda duel: duel.unseen(features, folds))
            self._fall_back_unless_sure(unseen, rows.costs, splitter.units)

    def _fit_duel(self, features: Floats, lead: Floats, folds: Ints) -> BoostedTrees:
        """Learn the chance that the first of two algorithms wins, from its `lead` on each row."""
        is_decided = lead != 0
        every_fold_has_one = np.isin(folds, folds[is_decided]).all()
        if not every_fold_has_one:
            # Nothing could stop the trees, so take the first's share of all that is at stake.
            at_stake = np.abs(lead).sum()
            return BoostedTrees([], 0.5 + lead.sum() / (2 * at_stake or 1))
        wins = (lead[is_decided] > 0).astype(float)
        stakes = np.abs(lead[is_decided])
        weights = stakes / stakes.mean()
        return self._boost(features[is_decided], wins, None, folds[is_decided], weights)

    def _learnt_scores(self, X: Floats) -> Floats:
        features = self.scaler_(X)
        return self._net_defeats(len(X), lambda duel: duel(features))

    def _net_defeats(self, n_rows: int, chances_in: Callable[[BoostedTrees], Floats]) -> Floats:
        """Return each algorithm's defeats less its wins, in shape (rows, algorithms)."""
        defeats = np.zeros((n_rows, self.n_algorithms_))
        for (first, second), duel in self.duels_.items():
            edge = chances_in(duel) - 0.5
            # So divided, all of an algorithm's edges together are worth less than one duel.
            outcome = np.sign(edge) + edge / self.n_algorithms_
            defeats[:, first] -= outcome
            defeats[:, second] += outcome
        return defeats
