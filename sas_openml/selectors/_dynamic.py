"""Dynamic classifier selection: judge each learner by its hits among the nearest training rows.

Those rows are a new row's region of competence. For classes the methods follow DESlib, and
`_hits` extends them to numbers.
"""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from sklearn.naive_bayes import MultinomialNB

from sas_openml._core.arrays import Floats, Ints, Mask
from sas_openml._core.loss import Loss, Objective
from sas_openml._core.scenario import Rows
from sas_openml._core.splits import Splitter
from sas_openml.selectors._base import FROM_SPACE, Combiner, Selector, parameters
from sas_openml.selectors._blending import answers_of, true_chances
from sas_openml.selectors._checks import Count, Fraction
from sas_openml.selectors._neighbours import NeighbourIndex
from sas_openml.selectors._scaling import FeatureScaler, regrets
from sas_openml.selectors._unseen_neighbours import unseen_neighbours

Voting = Literal["auto", "hard", "soft"]


class Region:
    """Finds the `k` training rows nearest to a row, by `points` as they are or scaled."""

    def __init__(self, points: Floats, k: int, scaler: FeatureScaler | None = None) -> None:
        self.scaler = scaler
        self.k = min(k, max(1, len(points) - 1))  # A training row has only so many others.
        self.index = NeighbourIndex(self._scaled(points))

    def __call__(self, points: Floats) -> Ints:
        _, found = self.index.query(self._scaled(points), self.k)
        return found

    def of_training_rows(self, points: Floats, splitter: Splitter) -> Ints:
        """Return the regions of its own points, which leave out each point and its group."""
        if len(points) == 1:
            return np.zeros((1, 1), int)
        scaled = self._scaled(points)
        return unseen_neighbours(self.index, scaled, splitter, len(points), self.k, seed=0)

    def _scaled(self, points: Floats) -> Floats:
        return self.scaler(points) if self.scaler else points.reshape(len(points), -1)


@parameters("ola")
class OlaSelector(Selector):
    """Overall local accuracy: the learner that is right most often on the k nearest rows.

    It follows Woods et al. (1997).
    """

    fit_inputs = ("target", "predictions")

    k: Count = FROM_SPACE

    def _fit(self, rows: Rows) -> None:
        self.region_ = Region(rows.X, self.k, FeatureScaler(rows.X))
        self.hits_ = _hits(rows)
        self.inputs_used_ = ["target", "predictions"] if self._classes else []

    def predict_scores(self, X: ArrayLike) -> Floats:
        region = self.region_(self._known_features(X))
        local_accuracy = self.hits_[region].mean(axis=1)
        return np.asarray(1 - local_accuracy)


@parameters("knora_u")
class KnoraUnionCombiner(Combiner):
    """KNORA-U: each learner has a vote for each of the k nearest training rows that it gets right.

    It follows Ko et al. (2008). `voting` is "hard" to vote for a class, and "soft" to average the
    probabilities. "auto" is hard under zero-one loss alone.
    """

    fit_inputs = ("target", "predictions")

    k: Count = FROM_SPACE
    voting: Voting = "auto"

    def _fit(self, rows: Rows) -> None:
        loss = answers_of(rows, self).loss
        self.region_ = Region(rows.X, self.k, FeatureScaler(rows.X))
        self.hits_ = _hits(rows)
        self.is_hard_ = _is_hard(self.voting, loss)

    def combine(self, X: ArrayLike, predictions: ArrayLike) -> Floats:
        X = self._known_features(X)
        predictions = self._known_predictions(predictions, len(X))
        votes = self.hits_[self.region_(X)].sum(axis=1)
        return _vote(predictions, votes, self.is_hard_)


@parameters("meta_des")
class MetaDesCombiner(Combiner):
    """META-DES: naive Bayes tells from a learner's local record whether it may vote on a row.

    It follows Cruz et al. (2015). The record is its hits and its support for the true class on the
    `k` rows nearest in features, its hits on the `profile_k` rows that the learners answered most
    alike, and its confidence. It may vote if its chance of a hit is above `threshold`.
    """

    fit_inputs = ("target", "predictions", "groups", "time")

    k: Count = FROM_SPACE
    profile_k: Count = FROM_SPACE
    threshold: Fraction = FROM_SPACE
    voting: Voting = "auto"

    def _fit(self, rows: Rows) -> None:
        target, predictions, loss = answers_of(rows, self)
        self.is_hard_ = _is_hard(self.voting, loss)
        self.hits_ = _hits(rows)
        if self._classes:
            self.support_ = true_chances(target, predictions)
        else:  # Like a probability, this is 1 for the row's best and falls towards 0.
            self.support_ = np.exp(-regrets(rows.costs))
        self.region_ = Region(rows.X, self.k, FeatureScaler(rows.X))
        self.profiles_ = Region(predictions, self.profile_k)

        near = self.region_.of_training_rows(rows.X, rows.splitter)
        alike = self.profiles_.of_training_rows(predictions, rows.splitter)
        records = self._records(near, alike, predictions)
        self.judge_ = MultinomialNB().fit(records, self.hits_.ravel())

    def combine(self, X: ArrayLike, predictions: ArrayLike) -> Floats:
        X = self._known_features(X)
        predictions = self._known_predictions(predictions, len(X))
        records = self._records(self.region_(X), self.profiles_(predictions), predictions)
        chances_of_hit = self.judge_.predict_proba(records)[:, -1].reshape(len(X), -1)
        return _vote(predictions, chances_of_hit > self.threshold, self.is_hard_)

    def _records(self, near: Ints, alike: Ints, predictions: Floats) -> Floats:
        """Return the paper's meta-features, with a line for each row and learner."""
        local_hits = self.hits_[near]  # rows x k x learners, as all parts are
        local_accuracy = local_hits.mean(axis=1, keepdims=True)
        parts = [local_hits, self.support_[near], local_accuracy, self.hits_[alike]]
        if predictions.ndim == 3:
            confidence = predictions.max(axis=2)
            parts.append(confidence[:, None])
        by_learner = np.concatenate(parts, axis=1).swapaxes(1, 2)
        return np.asarray(by_learner.reshape(-1, by_learner.shape[2]))


def _hits(rows: Rows) -> Mask:
    """Return where each learner is right, in shape (rows, algorithms).

    A classifier is right if its likeliest class is. Any other is if it is no worse than the median.
    """
    if rows.target is not None and rows.predictions is not None and rows.predictions.ndim == 3:
        return np.asarray(rows.predictions.argmax(axis=2) == rows.target[:, None])
    return np.asarray(rows.costs <= np.median(rows.costs, axis=1, keepdims=True))


def _is_hard(voting: Voting, loss: Loss) -> bool:
    """Return whether each learner votes for one class alone."""
    if voting == "auto":
        # Such votes leave the other classes no chance, which only zero-one loss forgives.
        return loss.objective is Objective.ZERO_ONE
    return voting == "hard" and loss.is_for_classes


def _vote(predictions: Floats, votes: Ints | Mask, is_hard: bool) -> Floats:
    """Average each row's predictions by the learners' votes. If none has any, all count alike."""
    has_votes = votes.any(axis=1, keepdims=True)
    weights = np.where(has_votes, votes, 1).astype(np.float64)
    if is_hard:
        n_classes = predictions.shape[2]
        predictions = np.eye(n_classes)[predictions.argmax(axis=2)]
    if predictions.ndim == 3:
        weights = weights[:, :, None]
    return np.asarray((weights * predictions).sum(axis=1) / weights.sum(axis=1))
