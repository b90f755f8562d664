"""Who votes for a row, what they say, and how much each vote counts."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_array
from scipy.special import softmax
from sklearn.ensemble import ExtraTreesRegressor

from sas_openml._core.arrays import Floats, Ints
from sas_openml.selectors._plus.outcomes import Outcomes

_TREE_ROWS = 100_000
_VOTERS_PER_LEAF = 32
_CHUNK_ROWS = 64
_TEMPERATURE = 0.03
_RETREATS = (0.0, 0.5, 0.75, 0.9, 1.0)


@dataclass(eq=False)
class Voters:
    """One encoder's two neighbourhoods among the rows that it was trained on.

    Each gives a sparse queries x training rows matrix of weights, whose rows sum to one.
    """

    outcomes: Outcomes
    by_features: "SharedLeaves"
    by_head: "SharedLeaves"
    """Its trees see the features and the head."""

    def __call__(self, features: Floats, head: Floats, head_at_training: Floats) -> Floats:
        """Return votes x queries x algorithms mean costs: each ballot in each neighbourhood."""
        neighbourhoods = (
            self.by_features(features),
            self.by_head(np.hstack([features, head])),
        )
        return np.concatenate(
            [vote(weights, self.outcomes, head_at_training, head) for weights in neighbourhoods]
        )


class SharedLeaves:
    """Randomised trees that split `points` so that rows with like `profiles` share a leaf.

    `rows` must be in random order: a very large table or leaf keeps only its first ones.
    """

    def __init__(
        self, forest: ExtraTreesRegressor, points: Floats, profiles: Floats, rows: Ints
    ) -> None:
        rows, trees = rows[:_TREE_ROWS], forest.n_estimators
        sample = points[rows]
        forest.fit(sample, profiles[rows] if profiles.shape[1] > 1 else profiles[rows, 0])
        self.trees = [estimator.tree_ for estimator in forest]
        self.starts = np.cumsum([0, *(tree.node_count for tree in self.trees)])
        leaves = self._leaves(sample).ravel()
        order = np.argsort(leaves, stable=True)
        leaves, members = leaves[order], rows[order // trees]
        kept = np.arange(len(leaves)) - np.searchsorted(leaves, leaves) < _VOTERS_PER_LEAF
        leaves, members = leaves[kept], members[kept]
        shares = (1 / np.bincount(leaves)[leaves]).astype(np.float32)
        self.members = csr_array((shares, (leaves, members)), shape=(self.starts[-1], len(points)))

    def __call__(self, queries: Floats) -> csr_array:
        return equal_weights(self._leaves(queries), self.starts[-1]) @ self.members

    def _leaves(self, points: Floats) -> Ints:
        in_tree = np.column_stack([tree.apply(points) for tree in self.trees])
        return np.asarray(in_tree + self.starts[:-1])


def equal_weights(columns: Ints, width: int) -> csr_array:
    count = columns.shape[1]
    weights = np.full(columns.size, 1 / count, dtype=np.float32)
    starts = np.arange(0, columns.size + 1, count)
    return csr_array((weights, columns.ravel(), starts), shape=(len(columns), width))


def vote(weights: csr_array, outcomes: Outcomes, at_training: Floats, at_queries: Floats) -> Floats:
    """Return ballots x queries x algorithms mean costs, given the head's predictions."""
    means = []
    for start in range(0, len(at_queries), _CHUNK_ROWS):
        rows = slice(start, start + _CHUNK_ROWS)
        chunk = weights[rows]
        repeated = np.repeat(at_queries[rows], np.diff(chunk.indptr), axis=0)
        ballots = outcomes.read(chunk.indices, at_training.take(chunk.indices, axis=0), repeated)
        total = csr_array((chunk.data, np.arange(chunk.nnz), chunk.indptr))
        means.append(np.stack([total @ costs for costs in ballots]))
    return np.concatenate(means, axis=1)


def mixing_weights(votes: Floats, regrets: Floats) -> Floats:
    """Return convex weights for votes x rows x algorithms, whose last vote is the single best's.

    They minimise the total regret of a nearly hard choice, plus a pull towards equal weights that
    only many rows can overcome. Then they move towards the single best as far as the hard choice
    gains by that: a soft choice undervalues a vote that is right by narrow margins.
    """
    votes = votes.astype(np.float64)

    def objective(logits: Floats) -> tuple[float, Floats]:
        weights = softmax(logits)
        choice = softmax(-np.tensordot(weights, votes, 1) / _TEMPERATURE, axis=1)
        regret = (choice * regrets).sum(axis=1, keepdims=True)
        slope = np.tensordot(votes, choice * (regret - regrets), 2) / _TEMPERATURE
        gradient = weights * (slope - weights @ slope) + 2 * logits
        return regret.sum() + logits @ logits, gradient

    def hard_regret(weights: Floats) -> float:
        chosen = np.tensordot(weights, votes, 1).argmin(axis=1)
        return float(regrets[np.arange(len(chosen)), chosen].sum())

    found = softmax(minimize(objective, np.zeros(len(votes)), jac=True).x)
    single_best = np.eye(len(votes))[-1]
    tried: list[Floats] = [(1 - way) * found + way * single_best for way in _RETREATS]
    return min(tried, key=hard_regret)
