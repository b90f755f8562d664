"""Dynamic classifier selection: judge each learner by its hits among the nearest training rows."""

from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.naive_bayes import MultinomialNB
from sklearn.neighbors import NearestNeighbors

from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.loss import Loss, Objective
from sas_openml.selectors._base import FROM_SPACE, Combiner, Selector, checked, parameters
from sas_openml.selectors._blending import needed, true_chances
from sas_openml.selectors._checks import Count, Fraction
from sas_openml.selectors._scaling import FeatureScaler, regrets
from sas_openml.selectors._validation import Blocks

Voting = Literal["auto", "hard", "soft"]


def hits(costs: Floats, target: Floats | None, predictions: Floats | None) -> NDArray[np.bool_]:
    """A classifier is right if its likeliest class is. Any other is if no worse than the median."""
    if target is not None and predictions is not None and predictions.ndim == 3:
        return np.asarray(predictions.argmax(axis=2) == target[:, None])
    return np.asarray(costs <= np.median(costs, axis=1, keepdims=True))


class ExactNeighbours:
    """Euclidean neighbours as DESlib finds them, by `points` as they are or scaled."""

    def __init__(self, points: Floats, k: int, scaler: FeatureScaler | None = None) -> None:
        self.scaler, self.k = scaler, min(k, max(1, len(points) - 1))
        self.index = NearestNeighbors().fit(self._scaled(points))

    def __call__(self, points: Floats) -> Ints:
        return np.asarray(
            self.index.kneighbors(self._scaled(points), self.k, return_distance=False)
        )

    def of_own(self, points: Floats, blocks: Blocks | None, rng: np.random.Generator) -> Ints:
        """Return the neighbours of its own points, which leave out each point or its block."""
        if blocks:
            return blocks.neighbours(self._scaled(points), len(points), self.k, rng)
        if len(points) == 1:
            return np.zeros((1, 1), int)
        return np.asarray(self.index.kneighbors(None, self.k, return_distance=False))

    def _scaled(self, points: Floats) -> Floats:
        return self.scaler(points) if self.scaler else points.reshape(len(points), -1)


@parameters("ola")
class OlaSelector(Selector):
    """Overall local accuracy: the learner that is right most often on the k nearest rows."""

    k: Count = FROM_SPACE

    @checked
    def fit(
        self, X: Floats, costs: Floats, *, target: Floats | None, predictions: Floats | None
    ) -> Self:
        self.region_ = ExactNeighbours(X, self.k, FeatureScaler(X))
        self.hits_ = hits(costs, target, predictions)
        has_classes = predictions is not None and predictions.ndim == 3
        self.inputs_used_ = ["target", "predictions"] if has_classes else []
        return self

    @checked
    def predict_scores(self, X: Floats) -> Floats:
        return np.asarray(1 - self.hits_[self.region_(X)].mean(axis=1))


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


@parameters("knora_u")
class KnoraUnionCombiner(Combiner):
    """KNORA-U: each learner has a vote for each of the k nearest training rows that it gets right.

    `voting` is "hard" to vote for a class, and "soft" to average the probabilities.
    """

    k: Count = FROM_SPACE
    voting: Voting = "auto"

    @checked
    def fit(
        self, X: Floats, costs: Floats, *, target: Floats, predictions: Floats, loss: Loss
    ) -> Self:
        self.region_ = ExactNeighbours(X, self.k, FeatureScaler(X))
        self.hits_ = hits(costs, needed(self, target), needed(self, predictions))
        self.is_hard_ = is_hard(self.voting, loss)
        return self

    @checked
    def combine(self, X: Floats, predictions: Floats) -> Floats:
        return vote(predictions, self.hits_[self.region_(X)].sum(axis=1), self.is_hard_)


@parameters("meta_des")
class MetaDesCombiner(Combiner):
    """META-DES: naive Bayes tells from a learner's local record whether it may vote on a row.

    The record is its hits and its support for the true class on the `k` rows nearest in features,
    its hits on the `profile_k` rows that the learners answered most alike, and its confidence.
    """

    k: Count = FROM_SPACE
    profile_k: Count = FROM_SPACE
    threshold: Fraction = FROM_SPACE
    voting: Voting = "auto"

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
        self.region_ = ExactNeighbours(X, self.k, FeatureScaler(X))
        self.profiles_ = ExactNeighbours(predictions, self.profile_k)
        blocks, rng = Blocks.of(groups, time), np.random.default_rng(0)
        near = self.region_.of_own(X, blocks, rng)
        alike = self.profiles_.of_own(predictions, blocks, rng)
        records = self._records(near, alike, predictions)
        self.judge_ = MultinomialNB().fit(records, self.hits_.ravel())
        self.is_hard_ = is_hard(self.voting, loss)
        return self

    @checked
    def combine(self, X: Floats, predictions: Floats) -> Floats:
        alike = self.profiles_(predictions)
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
