"""Ensemble selection (Caruana et al., 2004)."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from ConfigSpace import ConfigurationSpace

from sas_openml._config.spaces import load_space, space_defaults
from sas_openml._core.arrays import Floats
from sas_openml._core.loss import Loss
from sas_openml.selectors._base import Combiner, checked
from sas_openml.selectors._parts.blend import blend, needed
from sas_openml.selectors._parts.settings import Count

_DEFAULT = space_defaults("greedy_ensemble")


@dataclass(kw_only=True, eq=False, repr=False)
class GreedyEnsembleCombiner(Combiner):
    """Caruana's ensemble selection: keep adding the learner that lowers the training loss most."""

    keeps_rows = False

    size: Count = _DEFAULT["size"]

    @classmethod
    def config_space(cls) -> ConfigurationSpace:
        return load_space("greedy_ensemble")

    @checked
    def fit(
        self, X: Floats, costs: Floats, *, target: Floats, predictions: Floats, loss: Loss
    ) -> Self:
        target, columns = needed(self, target), needed(self, predictions).swapaxes(0, 1).copy()
        counts, total, lowest = np.zeros(len(columns)), np.zeros_like(columns[0]), np.inf
        for members in range(1, self.size + 1):
            means = [loss.costs(target, (total + one) / members).mean() for one in columns]
            best = np.argmin(means)
            counts[best] += 1
            total += columns[best]
            if means[best] < lowest:
                lowest, self.weights_ = means[best], counts / members
        self.called_ = self.weights_ > 0
        return self

    @checked
    def combine(self, X: Floats, predictions: Floats) -> Floats:
        return blend(predictions, self.weights_)
