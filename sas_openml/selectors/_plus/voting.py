"""Who votes for a row, and what their ballots add up to.

A *neighbourhood* is a sparse matrix of queries x training rows. It holds each training row's share
of each query's vote, so its rows sum to one.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from sklearn.ensemble import ExtraTreesRegressor

from sas_openml._core.arrays import Floats, Ints
from sas_openml.selectors._plus.outcomes import Ballots

# These two bound the time to fit and to choose, however many rows there are.
_TREE_ROWS = 100_000
_VOTERS_PER_LEAF = 32
_CHUNK_ROWS = 64  # The ballots of so many queries' voters stay in the processor's cache.


class Forest(NamedTuple):
    """How to grow randomised trees."""

    n_trees: int
    leaf_rows: int
    """The fewest rows in a leaf."""
    tried_share: float
    """The share of the columns that each split tries."""
    seed: int


class SharedLeaves:
    """Randomised trees that split `points` so that rows with like `profiles` share a leaf.

    Only the `rows` vote. They must be in random order, since a very large table or leaf keeps only
    its first ones.
    """

    def __init__(self, forest: Forest, points: Floats, profiles: Floats, rows: Ints) -> None:
        rows = rows[:_TREE_ROWS]
        sample = points[rows]
        self.trees = [estimator.tree_ for estimator in _grown(forest, sample, profiles[rows])]
        # All trees' nodes are numbered in one run, and each tree's begin here.
        self.starts = np.cumsum([0, *(tree.node_count for tree in self.trees)])

        leaves = self._leaves(sample).ravel()
        by_leaf = np.argsort(leaves, stable=True)
        leaves = leaves[by_leaf]
        members = rows[by_leaf // forest.n_trees]
        place_in_leaf = np.arange(len(leaves)) - np.searchsorted(leaves, leaves)
        is_kept = place_in_leaf < _VOTERS_PER_LEAF
        leaves = leaves[is_kept]
        members = members[is_kept]
        shares = (1 / np.bincount(leaves)[leaves]).astype(np.float32)
        self.members = csr_array((shares, (leaves, members)), shape=(self.starts[-1], len(points)))

    def __call__(self, queries: Floats) -> csr_array:
        """Return the neighbourhood in which each tree has the same say."""
        return equal_weights(self._leaves(queries), self.starts[-1]) @ self.members

    def _leaves(self, points: Floats) -> Ints:
        """Return rows x trees: the number of the leaf that each row falls in."""
        in_tree = np.column_stack([tree.apply(points) for tree in self.trees])
        return np.asarray(in_tree + self.starts[:-1])


def _grown(forest: Forest, points: Floats, profiles: Floats) -> ExtraTreesRegressor:
    # Rounded down, two features would leave a split no choice.
    n_tried = math.ceil(forest.tried_share * points.shape[1])
    trees = ExtraTreesRegressor(
        forest.n_trees,
        min_samples_leaf=forest.leaf_rows,
        max_features=n_tried,
        random_state=forest.seed,
    )
    has_one_column = profiles.shape[1] == 1  # of which scikit-learn would warn
    return trees.fit(points, profiles[:, 0] if has_one_column else profiles)


@dataclass(eq=False)
class Voters:
    """The rows that one network was trained on, with two ways to find a query's among them."""

    outcomes: Ballots
    by_features: SharedLeaves
    by_head: SharedLeaves
    """Its trees see both the features and the head."""

    def neighbourhoods(self, features: Floats, head: Floats) -> list[csr_array]:
        """Return the two neighbourhoods of the queries that have these features and this head."""
        return [self.by_features(features), self.by_head(np.hstack([features, head]))]

    def votes(
        self, neighbourhoods: list[csr_array], head: Floats, head_at_training: Floats
    ) -> Floats:
        """Return votes x queries x algorithms mean costs: each ballot in each neighbourhood."""
        by_neighbourhood = [
            _vote(shares, self.outcomes, head, head_at_training) for shares in neighbourhoods
        ]
        return np.concatenate(by_neighbourhood)


def _vote(shares: csr_array, ballots: Ballots, head: Floats, head_at_training: Floats) -> Floats:
    """Return ballots x queries x algorithms mean costs in one neighbourhood."""
    means = []
    for start in range(0, len(head), _CHUNK_ROWS):
        rows = slice(start, start + _CHUNK_ROWS)
        chunk = shares[rows]
        voters = chunk.indices  # one for each pair of a query and its voter
        at_voters = head_at_training.take(voters, axis=0)
        at_queries = np.repeat(head[rows], np.diff(chunk.indptr), axis=0)
        by_ballot = ballots.read(voters, at_voters, at_queries)
        summing = csr_array((chunk.data, np.arange(chunk.nnz), chunk.indptr))
        means.append(np.stack([summing @ costs for costs in by_ballot]))
    return np.concatenate(means, axis=1)


def equal_weights(columns: Ints, width: int) -> csr_array:
    """Return a matrix of this `width`, each of whose rows shares 1 among its `columns`."""
    count = columns.shape[1]
    weights = np.full(columns.size, 1 / count, dtype=np.float32)
    starts = np.arange(0, columns.size + 1, count)
    return csr_array((weights, columns.ravel(), starts), shape=(len(columns), width))


def heaviest_voters(shares: csr_array, k: int) -> Ints:
    """Return each query's `k` voters with the largest shares. If it has fewer, they repeat."""
    shares.sort_indices()  # so that equal shares go by the order of the rows
    found = np.empty((shares.shape[0], k), dtype=np.intp)
    for query in range(len(found)):
        own = slice(shares.indptr[query], shares.indptr[query + 1])
        order = np.argsort(-shares.data[own], stable=True)
        found[query] = shares.indices[own].take(order.take(np.arange(k), mode="wrap"))
    return found
