"""Dynamic ensemble selection by meta-learning (Cruz, Sabourin, Cavalcanti and Ren, 2015)."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from ConfigSpace import ConfigurationSpace
from sklearn.naive_bayes import MultinomialNB

from sas_openml._config.spaces import load_space, space_defaults
from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.loss import Loss
from sas_openml.selectors._base import Combiner, checked
from sas_openml.selectors._local.region import Nearest, Region, hits
from sas_openml.selectors._local.voting import Voting, is_hard, vote
from sas_openml.selectors._parts.blend import needed, true_chances
from sas_openml.selectors._parts.scaling import regrets
from sas_openml.selectors._parts.settings import Count, Fraction
from sas_openml.selectors._validation import Blocks

_DEFAULT = space_defaults("meta_des")


@dataclass(kw_only=True, eq=False, repr=False)
class MetaDesCombiner(Combiner):
    """META-DES: naive Bayes tells from a learner's local record whether it may vote on a row.

    The record is its hits and its support for the true class on the `k` rows nearest in features,
    its hits on the `profile_k` rows that the learners answered most alike, and its confidence.
    """

    k: Count = _DEFAULT["k"]
    profile_k: Count = _DEFAULT["profile_k"]
    threshold: Fraction = _DEFAULT["threshold"]
    voting: Voting = "auto"

    @classmethod
    def config_space(cls) -> ConfigurationSpace:
        return load_space("meta_des")

    @checked
    def fit(
        self,
        X: Floats,
        costs: Floats,
        *,
        target: Floats,
        predictions: Floats,
        loss: Loss,
        groups: Ints | None,
        time: Ints | None,
    ) -> Self:
        self.hits_ = hits(costs, needed(self, target), needed(self, predictions))
        has_classes = predictions.ndim == 3
        self.support_ = (
            true_chances(target, predictions) if has_classes else np.exp(-regrets(costs))
        )
        self.region_ = Region(X, self.k)
        self.profiles_ = Nearest(predictions.reshape(len(X), -1), self.profile_k)
        if blocks := Blocks.of(groups, time):
            rng = np.random.default_rng(0)
            near = blocks.neighbours(self.region_._scaler(X), len(X), self.region_.k, rng)
            alike = blocks.neighbours(
                predictions.reshape(len(X), -1), len(X), self.profiles_.k, rng
            )
        else:
            near, alike = self.region_.of_own(), self.profiles_.of_own()
        records = self._records(near, alike, predictions)
        self.judge_ = MultinomialNB().fit(records, self.hits_.ravel())
        self.is_hard_ = is_hard(self.voting, loss)
        return self

    @checked
    def combine(self, X: Floats, predictions: Floats) -> Floats:
        alike = self.profiles_(predictions.reshape(len(X), -1))
        chances = self.judge_.predict_proba(self._records(self.region_(X), alike, predictions))
        is_competent = chances[:, -1].reshape(len(X), -1) > self.threshold
        return vote(predictions, is_competent, self.is_hard_)

    def _records(self, near: Ints, alike: Ints, predictions: Floats) -> Floats:
        """Return the meta-features of each row and learner."""
        local = self.hits_[near]
        parts = [local, self.support_[near], local.mean(axis=1, keepdims=True), self.hits_[alike]]
        if predictions.ndim == 3:
            parts.append(predictions.max(axis=2)[:, None])
        records = np.concatenate(parts, axis=1).swapaxes(1, 2)
        return np.asarray(records.reshape(-1, records.shape[2]))
