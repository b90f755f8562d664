"""K-nearest oracles, union (Ko, Sabourin and Britto, 2008), and the vote of competent learners."""

from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
from ConfigSpace import ConfigurationSpace

from sas_openml._config.spaces import load_space, space_defaults
from sas_openml._core.arrays import Floats
from sas_openml._core.loss import Loss, Objective
from sas_openml.selectors._base import Combiner, checked
from sas_openml.selectors._local.region import Region, hits
from sas_openml.selectors._parts.blend import needed
from sas_openml.selectors._parts.settings import Count

Voting = Literal["auto", "hard", "soft"]
_DEFAULT = space_defaults("knora_u")


def is_hard(voting: Voting, loss: Loss) -> bool:
    """Votes for one class leave the others no chance, which only zero-one loss forgives."""
    is_wanted = voting == "hard" or (voting == "auto" and loss.objective is Objective.ZERO_ONE)
    return is_wanted and loss.is_for_classes


def vote(predictions: Floats, weights: Any, hard: bool) -> Floats:
    """Average each row's predictions by its weights. Where no learner has any, all count alike."""
    weights = np.where(weights.any(axis=1, keepdims=True), weights, 1).astype(np.float64)
    if hard:
        predictions = np.eye(predictions.shape[2])[predictions.argmax(axis=2)]
    weights = weights.reshape(*weights.shape, *[1] * (predictions.ndim - 2))
    return np.asarray((weights * predictions).sum(axis=1) / weights.sum(axis=1))


@dataclass(kw_only=True, eq=False, repr=False)
class KnoraUnionCombiner(Combiner):
    """KNORA-U: each learner has a vote for each of the k nearest training rows that it gets right.

    `voting` is "hard" to vote for a class, and "soft" to average the probabilities.
    """

    k: Count = _DEFAULT["k"]
    voting: Voting = "auto"

    @classmethod
    def config_space(cls) -> ConfigurationSpace:
        return load_space("knora_u")

    @checked
    def fit(
        self, X: Floats, costs: Floats, *, target: Floats, predictions: Floats, loss: Loss
    ) -> Self:
        self.region_ = Region(X, self.k)
        self.hits_ = hits(costs, needed(self, target), needed(self, predictions))
        self.is_hard_ = is_hard(self.voting, loss)
        return self

    @checked
    def combine(self, X: Floats, predictions: Floats) -> Floats:
        return vote(predictions, self.hits_[self.region_(X)].sum(axis=1), self.is_hard_)
