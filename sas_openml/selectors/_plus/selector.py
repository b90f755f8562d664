"""Siamese Algorithm Selection with a graded loss, corrected votes and a held-out safety net."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np
from pydantic import Field

from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.spaces import space_defaults
from sas_openml.selectors._plus.inputs import Inputs
from sas_openml.selectors._plus.mixing import mixing_weights
from sas_openml.selectors._plus.neighbourhoods import Leaves, Nearest
from sas_openml.selectors._plus.network import Network
from sas_openml.selectors._plus.outcomes import describe_outcomes
from sas_openml.selectors._plus.vote import vote
from sas_openml.selectors._scaling import FeatureScaler
from sas_openml.selectors._settings import Count, Device, Positive, Seed, Weight
from sas_openml.selectors._siamese.inspection import EmbeddingSelector, Snapshots, snapshot_rows
from sas_openml.selectors._siamese.performance import best_algorithms, relative_performance
from sas_openml.selectors._siamese.personas import find_personas

Size = Annotated[int, Field(ge=0)]

_DEFAULT = space_defaults("sas_plus")
_FEWEST_ROWS = 12
_MOST_HELD_OUT = 6000
_QUERY_ROWS = 8192


class SiamesePlusSelector(EmbeddingSelector):
    """Cross-fitted Siamese encoders find a row's neighbours, whose corrected costs then vote."""

    def __init__(
        self,
        *,
        n_encoders: Annotated[int, Field(ge=2, le=_FEWEST_ROWS)] = _DEFAULT["n_encoders"],
        width: Count = _DEFAULT["width"],
        waves: Size = _DEFAULT["waves"],
        siamese_weight: Weight = _DEFAULT["siamese_weight"],
        head_weight: Weight = _DEFAULT["head_weight"],
        steps: Count | None = None,
        batch_size: Count = _DEFAULT["batch_size"],
        learning_rate: Positive = _DEFAULT["learning_rate"],
        weight_decay: Weight = _DEFAULT["weight_decay"],
        k: Count = _DEFAULT["k"],
        n_trees: Size = _DEFAULT["n_trees"],
        device: Device = "auto",
        random_state: Seed = None,
    ) -> None:
        self.n_encoders = n_encoders
        self.width = width
        self.waves = waves
        self.siamese_weight = siamese_weight
        self.head_weight = head_weight
        self.steps = steps
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.weight_decay = weight_decay
        self.k = k
        self.n_trees = n_trees
        self.device = device
        self.random_state = random_state

    def _fit(
        self, X: Floats, costs: Floats, target: Floats | None, predictions: Floats | None
    ) -> None:
        from sas_openml.selectors._plus.training import Recipe, train

        rng = np.random.default_rng(self.random_state)
        self.scaler_ = FeatureScaler(X)
        features = self.scaler_(X)
        self.inputs_ = Inputs(features, self.waves)
        inputs = self.inputs_(features)
        self.outcomes_ = outcomes = describe_outcomes(costs, target, predictions)
        order = rng.permutation(len(X))
        size = len(X) // self.n_encoders if len(X) >= _FEWEST_ROWS else 0
        spans = [slice(at * size, (at + 1) * size) for at in range(self.n_encoders)]
        kept = [rng.permutation(np.delete(order, span)) for span in spans]
        shape = (inputs.shape[1], self.width, outcomes.labels.shape[1])
        untrained = [Network.untrained(*shape, rng) for _ in spans]
        recipe = Recipe(
            self.steps or int(np.clip(len(X) / 20, 60, 4000)),
            self.batch_size,
            self.learning_rate,
            self.weight_decay,
            self.siamese_weight,
            self.head_weight,
            self.device,
        )
        self.networks_, self.history_ = train(untrained, kept, inputs, outcomes, recipe, rng)
        embeddings, heads = zip(*(network(inputs) for network in self.networks_), strict=True)
        self.head_ = np.mean(heads, axis=0)
        unseen = self.head_.copy()
        for span, head in zip(spans, heads, strict=True):
            unseen[order[span]] = head[order[span]]
        both = np.hstack([features, unseen])
        logs = np.log1p(outcomes.regrets)
        logs -= logs.mean(axis=1, keepdims=True)
        self.spaces_ = [
            (
                Nearest(embedding, rows, self.k),
                Leaves(
                    features,
                    outcomes.profiles,
                    rows,
                    trees=self.n_trees,
                    leaf_size=3,
                    max_features=0.7,
                    rng=rng,
                ),
                Leaves(
                    both, logs, rows, trees=self.n_trees, leaf_size=5, max_features=0.33, rng=rng
                ),
            )
            for embedding, rows in zip(embeddings, kept, strict=True)
        ]
        self.mean_regret_ = outcomes.regrets.mean(axis=0, dtype=np.float64)
        self.weights_ = np.r_[np.zeros(3 * len(outcomes.ballots)), 1.0]
        if size and self.mean_regret_.min() > 0:
            held = [order[span][:_MOST_HELD_OUT] for span in spans]
            votes = [
                self._votes(at, features[rows], embeddings[at][rows], heads[at], heads[at][rows])
                for at, rows in enumerate(held)
            ]
            self.weights_ = mixing_weights(np.hstack(votes), outcomes.regrets[np.hstack(held)])

        best = best_algorithms(costs)
        self.personas_ = find_personas(X, relative_performance(costs, target), best, rng)
        rows = snapshot_rows(len(X), rng)
        first = untrained[0](inputs[rows])[0]
        self.snapshots_ = Snapshots(rows, best[rows], first, embeddings[0][rows])

    def _votes(
        self, member: int, features: Floats, embedding: Floats, at_training: Floats, head: Floats
    ) -> Floats:
        queries = (embedding, features, np.hstack([features, head]))
        votes = [
            vote(space(points), self.outcomes_, at_training, head)
            for space, points in zip(self.spaces_[member], queries, strict=True)
        ]
        return np.concatenate([*votes, np.tile(self.mean_regret_, (1, len(features), 1))])

    def _scores(self, X: Floats) -> Floats:
        scores = []
        for start in range(0, len(X), _QUERY_ROWS):
            features = self.scaler_(X[start : start + _QUERY_ROWS])
            inputs = self.inputs_(features)
            embeddings, heads = zip(*(network(inputs) for network in self.networks_), strict=True)
            head = np.mean(heads, axis=0)
            votes = [
                self._votes(at, features, z, self.head_, head) for at, z in enumerate(embeddings)
            ]
            scores.append(np.tensordot(self.weights_, np.mean(votes, axis=0), 1))
        return np.concatenate(scores)

    def _neighbours(self, X: Floats) -> Ints:
        return self._nearest(X, self.k)

    def _choices_by_k(self, X: Floats, ks: Sequence[int]) -> list[Ints]:
        found = self._nearest(X, max(ks))
        return [self.outcomes_.regrets[found[:, :k]].mean(axis=1).argmin(axis=1) for k in ks]

    def _nearest(self, X: Floats, k: int) -> Ints:
        return self.spaces_[0][0].nearest(self.networks_[0](self.inputs_(self.scaler_(X)))[0], k)
