"""`sas_plus` and `sas_fast` as formats 1 and 2 hold them. They answer, but cannot be fitted.

In that `sas_plus`, networks predicted each learner's error, which is called their *head*. Trees
found a row's voters, whose costs voted as they were and as the head adjusted them. That
`sas_fast` was a small network that had learnt to choose as `sas_plus` did.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array

from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.loss import Objective
from sas_openml.selectors._base import Selector
from sas_openml.selectors._explanation import Explanation
from sas_openml.selectors._neighbours import NeighbourIndex
from sas_openml.selectors._network import Network
from sas_openml.selectors._scaling import FeatureScaler, chunks
from sas_openml.selectors._soft_vote.inputs import NetworkInputs
from sas_openml.selectors._soft_vote.outcomes import error_costs

_EMBEDDING_SIZE = 8  # A network's first outputs; the rest are its head.
_ADJUSTMENT = 0.8
_CHUNK_ROWS = 256


class _Costs:
    """Ballots from costs alone. The head predicts each algorithm's regret."""

    regrets: Floats

    def read(self, voters: Ints, at_voters: Floats, at_queries: Floats) -> list[Floats]:
        """Return pairs x algorithms costs for each ballot, given the head at both of each pair."""
        observed = self.regrets[voters]
        return [observed, observed + _ADJUSTMENT * (at_queries - at_voters)]


class _SignedErrors(_Costs):
    """Ballots from a regression. The head predicts each learner's offset, and then the residual."""

    errors: Floats
    spread: Floats
    objective: Objective
    quantile: float
    cost_unit: float

    def read(self, voters: Ints, at_voters: Floats, at_queries: Floats) -> list[Floats]:
        adjusted = self._adjusted(voters, at_voters, at_queries)
        return [self._costs(self.errors[voters]), self._costs(adjusted)]

    def _adjusted(self, voters: Ints, at_voters: Floats, at_queries: Floats) -> Floats:
        count = len(self.spread)
        change = _ADJUSTMENT * (at_queries - at_voters)
        moved = self.errors[voters] + change[:, :count] * self.spread
        return np.asarray(moved - change[:, count, None])

    def _costs(self, errors: Floats) -> Floats:
        return np.asarray(error_costs(errors, self.objective, self.quantile) / self.cost_unit)


class _DenoisedErrors(_SignedErrors):
    """Format 1 had a third ballot: the mean over both signs of what no learner explains."""

    residual: Floats

    def read(self, voters: Ints, at_voters: Floats, at_queries: Floats) -> list[Floats]:
        observed, moved = super().read(voters, at_voters, at_queries)
        luck = self.residual[voters] - _ADJUSTMENT * at_voters[:, len(self.spread)]
        adjusted = self._adjusted(voters, at_voters, at_queries)
        mirrored = self._costs(adjusted + 2 * luck[:, None])
        return [observed, moved, (moved + mirrored) / 2]


class _Leaves:
    """Randomised trees. The training rows in a query's leaves are its voters."""

    trees: list[Any]
    starts: Ints
    members: csr_array

    def __call__(self, queries: Floats) -> csr_array:
        """Return queries x training rows weights."""
        in_tree = np.column_stack([tree.apply(queries) for tree in self.trees])
        return _equal_weights(in_tree + self.starts[:-1], self.starts[-1]) @ self.members


class _Voters:
    """One network's ballots, and its ways to find voters."""

    outcomes: _Costs
    by_features: _Leaves
    by_head: _Leaves
    by_embedding: Any  # in format 1 only


class _PlusWithTrees(Selector):
    """The `sas_plus` of format 2."""

    for_runtimes = True

    k: int
    scaler_: FeatureScaler
    inputs_: NetworkInputs
    networks_: list[Network]
    head_: Floats
    voters_: list[_Voters]
    mean_regret_: Floats
    weights_: Floats
    index_: NeighbourIndex
    indexed_: Ints

    def predict_scores(self, X: ArrayLike) -> Floats:
        scores = []
        for part in chunks(self._known_features(X), _CHUNK_ROWS):
            single_best = np.tile(self.mean_regret_, (1, len(part), 1))
            votes = np.concatenate([self._votes(self.scaler_(part)), single_best])
            scores.append(np.tensordot(self.weights_, votes, 1))
        return np.concatenate(scores)

    def neighbours(self, X: ArrayLike) -> Ints:
        """Return the training rows that are nearest in the first network's embedding."""
        inputs = self.inputs_(self.scaler_(self._known_features(X)))
        embedding = self.networks_[0](inputs)[:, :_EMBEDDING_SIZE]
        _, found = self.index_.query(embedding, self.k)
        return self.indexed_[found]

    def explain(self, X: ArrayLike) -> Explanation:
        return Explanation(neighbours=self.neighbours(X))

    def _votes(self, features: Floats) -> Floats:
        """Return votes x rows x algorithms: each ballot in each neighbourhood."""
        inputs = self.inputs_(features)
        outputs = np.stack([network(inputs) for network in self.networks_])
        head = outputs[..., _EMBEDDING_SIZE:].mean(axis=0)
        by_network = []
        for voters, output in zip(self.voters_, outputs, strict=True):
            found = self._neighbourhoods(voters, features, head, output[:, :_EMBEDDING_SIZE])
            votes = [_vote(weights, voters.outcomes, self.head_, head) for weights in found]
            by_network.append(np.concatenate(votes))
        return np.asarray(np.mean(by_network, axis=0))

    def _neighbourhoods(
        self, voters: _Voters, features: Floats, head: Floats, embedding: Floats
    ) -> Sequence[csr_array]:
        return [voters.by_features(features), voters.by_head(np.hstack([features, head]))]


class _PlusWithEmbeddingVotes(_PlusWithTrees):
    """In format 1, the nearest rows in each network's embedding vote too, and come first."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        first = state["voters_"][0].by_embedding
        self.__dict__.update(state, index_=first.index, indexed_=first.rows)

    def _neighbourhoods(
        self, voters: _Voters, features: Floats, head: Floats, embedding: Floats
    ) -> Sequence[csr_array]:
        near = voters.by_embedding
        _, found = near.index.query(embedding, near.k)
        weights = _equal_weights(near.rows[found], near.size)
        return [weights, *super()._neighbourhoods(voters, features, head, embedding)]


def _equal_weights(columns: Ints, width: int) -> csr_array:
    count = columns.shape[1]
    weights = np.full(columns.size, 1 / count, dtype=np.float32)
    starts = np.arange(0, columns.size + 1, count)
    return csr_array((weights, columns.ravel(), starts), shape=(len(columns), width))


def _vote(weights: csr_array, outcomes: _Costs, at_training: Floats, at_queries: Floats) -> Floats:
    """Return ballots x queries x algorithms mean costs, given the head's predictions."""
    voters = weights.indices
    for_each_voter = np.repeat(at_queries, np.diff(weights.indptr), axis=0)
    ballots = outcomes.read(voters, at_training[voters], for_each_voter)
    summing = csr_array((weights.data, np.arange(weights.nnz), weights.indptr))
    return np.stack([summing @ costs for costs in ballots])


class _Student:
    """An encoder, and personas with their places in its embedding and their regrets."""

    encoder: Network
    places: Floats
    regrets: Floats


class _FastWithTeacher(Selector):
    """The `sas_fast` of formats 1 and 2."""

    for_runtimes = True

    scaler_: FeatureScaler
    inputs_: NetworkInputs
    student_: _Student

    def predict_scores(self, X: ArrayLike) -> Floats:
        closeness = self._closeness(X).astype(np.float32)
        weights = np.exp(np.maximum(closeness, -60)).astype(np.float64)
        regrets = self.student_.regrets
        totals = weights @ np.column_stack([regrets, np.ones(len(regrets))])
        return np.asarray(totals[:, :-1] / totals[:, -1:], dtype=np.float32)

    def nearest_persona(self, X: ArrayLike) -> Ints:
        """Return each row's index in `personas_`."""
        return np.asarray(self._closeness(X).argmax(axis=1))

    def explain(self, X: ArrayLike) -> Explanation:
        return Explanation(personas=self.nearest_persona(X))

    def _closeness(self, X: ArrayLike) -> Floats:
        """Return rows x personas negative squared distances, less each row's highest."""
        inputs = self.inputs_(self.scaler_(self._known_features(X)))
        places = self.student_.places.astype(np.float64)
        closeness: Floats = self.student_.encoder(inputs) @ (2 * places.T)
        closeness -= np.square(places).sum(axis=1)
        closeness -= closeness.max(axis=1, keepdims=True)
        return closeness


_IN = "sas_openml.selectors."
FORMAT_1: dict[str, Any] = {
    _IN + "_plus.neighbourhoods:Nearest": "types:SimpleNamespace",
    _IN + "_plus.outcomes:SignedErrors": f"{__name__}:_DenoisedErrors",
    _IN + "_plus.selector:SiamesePlusSelector": f"{__name__}:_PlusWithEmbeddingVotes",
}
FORMAT_2: dict[str, Any] = {
    _IN + "_fast.selector:SiameseFastSelector": f"{__name__}:_FastWithTeacher",
    _IN + "_fast.student:Student": f"{__name__}:_Student",
    _IN + "_plus.outcomes:ClassOutcomes": f"{__name__}:_Costs",
    _IN + "_plus.outcomes:CostOutcomes": f"{__name__}:_Costs",
    _IN + "_plus.outcomes:SignedErrors": f"{__name__}:_SignedErrors",
    _IN + "_plus.selector:SiamesePlusSelector": f"{__name__}:_PlusWithTrees",
    _IN + "_plus.voting:SharedLeaves": f"{__name__}:_Leaves",
    _IN + "_plus.voting:Voters": f"{__name__}:_Voters",
}
