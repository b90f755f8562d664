"""Combiners that give each learner the same weight on every row."""

import numpy as np
from numpy.typing import ArrayLike

from sas_openml._core.arrays import Floats
from sas_openml._core.scenario import Rows
from sas_openml.selectors._base import FROM_SPACE, Combiner, parameters
from sas_openml.selectors._blending import answers_of, blend
from sas_openml.selectors._checks import Count


class AverageCombiner(Combiner):
    """The plain mean of the predictions."""

    keeps_rows = False

    def _fit(self, rows: Rows) -> None:
        """There is nothing to learn."""

    def combine(self, X: ArrayLike, predictions: ArrayLike) -> Floats:
        X = self._known_features(X)
        predictions = self._known_predictions(predictions, len(X))
        return np.asarray(predictions.mean(axis=1))


@parameters("greedy_ensemble")
class GreedyEnsembleCombiner(Combiner):
    """Caruana's ensemble selection: keep adding the learner that lowers the training loss most.

    A learner may be added several times. Of the ensembles of up to `size` members, the best is
    kept (Caruana et al., 2004).
    """

    fit_inputs = ("target", "predictions")
    keeps_rows = False

    size: Count = FROM_SPACE

    def _fit(self, rows: Rows) -> None:
        target, predictions, loss = answers_of(rows, self)
        by_learner = predictions.swapaxes(0, 1).copy()  # The copy is quicker to read.
        counts = np.zeros(len(by_learner))
        total = np.zeros_like(by_learner[0])
        lowest_cost = np.inf
        for n_members in range(1, self.size + 1):
            candidates = ((total + added) / n_members for added in by_learner)
            mean_costs = [loss.costs(target, candidate).mean() for candidate in candidates]
            best = np.argmin(mean_costs)
            counts[best] += 1
            total += by_learner[best]
            if mean_costs[best] < lowest_cost:
                lowest_cost = mean_costs[best]
                self.weights_ = counts / n_members
        self.called_ = self.weights_ > 0

    def combine(self, X: ArrayLike, predictions: ArrayLike) -> Floats:
        X = self._known_features(X)
        predictions = self._known_predictions(predictions, len(X))
        return blend(predictions, self.weights_)
