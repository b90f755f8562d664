"""Siamese Algorithm Selection with a graded loss, corrected votes and a held-out safety net."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np
from ConfigSpace import ConfigurationSpace
from pydantic import Field

from sas_openml._config.spaces import load_space, space_defaults
from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.loss import ABSOLUTE, Loss
from sas_openml.selectors._base import checked
from sas_openml.selectors._parts.network import Network, silu
from sas_openml.selectors._parts.scaling import FeatureScaler
from sas_openml.selectors._parts.settings import Count, Device, Positive, Seed, Weight
from sas_openml.selectors._plus.folds import FEWEST_ROWS, Fold, block_folds, cross_folds
from sas_openml.selectors._plus.inputs import Inputs
from sas_openml.selectors._plus.mixing import mixing_weights
from sas_openml.selectors._plus.outcomes import (
    EMBEDDING_SIZE,
    Chances,
    SignedErrors,
    Widened,
    describe_outcomes,
)
from sas_openml.selectors._plus.voters import Voters
from sas_openml.selectors._siamese.adding import NeighbourVote, cost_totals
from sas_openml.selectors._siamese.inspection import Snapshots, snapshot_rows
from sas_openml.selectors._siamese.performance import best_algorithms, relative_performance
from sas_openml.selectors._siamese.personas import find_personas
from sas_openml.selectors._validation import Blocks

Size = Annotated[int, Field(ge=0)]

_DEFAULT = space_defaults("sas_plus")
_ROWS_PER_STEP, _FEWEST_STEPS, _MOST_STEPS = 25, 60, 1500
# From the first on, a second cycle starts to pay, and further trees no longer do.
_MANY_ROWS, _VERY_MANY_ROWS = 12_000, 100_000
_MOST_HELD_OUT = 6000
_ENCODED_ROWS = 1024
_QUERY_ROWS = 8192


@dataclass(kw_only=True, eq=False, repr=False)
class SiamesePlusSelector(NeighbourVote):
    """Cross-fitted Siamese encoders find a row's neighbours, whose corrected costs then vote.

    Parameters
    ----------
    n_encoders, width, waves : the networks, their two hidden layers, and waves for each feature.
    siamese_weight, head_weight : the two parts of the loss. Without the first, the embedding is
        the head's principal components.
    steps, second_cycle : the first cycle's length and the second's as a multiple of it, which is
        reached at 100,000 rows, from none at 12,000. If `steps` is None, it is one for every 25
        rows, between 60 and 1,500.
    batch_size, learning_rate, weight_decay : the optimiser.
    k, n_trees : the size of each encoder's neighbourhoods. Large tables get half the trees.
    device : where to train; "auto" is a CUDA GPU if there is one.
    """

    for_runtimes = True

    n_encoders: Annotated[int, Field(ge=2, le=FEWEST_ROWS)] = _DEFAULT["n_encoders"]
    width: Count = _DEFAULT["width"]
    waves: Size = _DEFAULT["waves"]
    siamese_weight: Weight = _DEFAULT["siamese_weight"]
    head_weight: Weight = _DEFAULT["head_weight"]
    steps: Count | None = None
    second_cycle: Size = _DEFAULT["second_cycle"]
    batch_size: Count = _DEFAULT["batch_size"]
    learning_rate: Positive = _DEFAULT["learning_rate"]
    weight_decay: Weight = _DEFAULT["weight_decay"]
    k: Count = _DEFAULT["k"]
    n_trees: Count = _DEFAULT["n_trees"]
    device: Device = "auto"
    random_state: Seed = None

    @classmethod
    def config_space(cls) -> ConfigurationSpace:
        return load_space("sas_plus")

    @checked
    def fit(
        self,
        X: Floats,
        costs: Floats,
        *,
        target: Floats | None,
        predictions: Floats | None,
        loss: Loss,
        groups: Ints | None,
        time: Ints | None,
    ) -> Self:
        rng = np.random.default_rng(self.random_state)
        self.scaler_ = FeatureScaler(X)
        features = self.scaler_(X)
        self.inputs_ = Inputs(features, self.waves)
        self.outcomes_ = describe_outcomes(costs, target, predictions, loss)
        self.n_rows_, self.cost_totals_ = len(X), cost_totals(costs)
        self.score_unit_ = self.outcomes_.unit
        reads_both = isinstance(self.outcomes_, SignedErrors | Chances)
        self.inputs_used_ = ["target", "predictions"] if reads_both else []
        blocks = Blocks.of(groups, time) if len(X) >= FEWEST_ROWS else None
        if blocks:
            folds = block_folds(blocks, self.n_encoders, rng)
        else:
            # A classifier's twins share their costs, and would vouch for each other when held out.
            has_classes = loss.is_for_classes
            twins = np.unique(features, axis=0, return_inverse=True)[1] if has_classes else None
            folds = cross_folds(len(X), self.n_encoders, rng, twins)
        untrained = self._train(features, folds, blocks, rng)
        embeddings, heads = self._encode(features)
        self._gather_voters(features, folds, embeddings, heads, rng)
        self.weights_ = self._weigh(features, folds, blocks, embeddings, heads)

        best = best_algorithms(costs)
        performance = relative_performance(costs, target if loss == ABSOLUTE else None)
        self.personas_ = find_personas(X, performance, best, rng)
        rows = snapshot_rows(len(X), rng)
        first = untrained(self.inputs_(features[rows]))[:, :EMBEDDING_SIZE]
        self.snapshots_ = Snapshots(rows, best[rows], first, embeddings[0, rows])
        return self

    def _train(
        self, features: Floats, folds: list[Fold], blocks: Blocks | None, rng: np.random.Generator
    ) -> Network:
        """Train the encoders, and return the first as it was before."""
        from sas_openml.selectors._plus.training import Recipe, train

        inputs = self.inputs_(features)
        outputs = EMBEDDING_SIZE + self.outcomes_.labels.shape[1]
        sizes = (inputs.shape[1], self.width, self.width, outputs)
        untrained = [Network.untrained(sizes, rng, silu, output_scale=0.3) for _ in folds]
        scaled = min(max(len(features) // _ROWS_PER_STEP, _FEWEST_STEPS), _MOST_STEPS)
        steps = self.steps or scaled
        growth = float(np.interp(len(features), [_MANY_ROWS, _VERY_MANY_ROWS], [0, 1]))
        recipe = Recipe(
            steps=steps,
            second_steps=round(self.second_cycle * steps * growth),
            batch_size=self.batch_size,
            learning_rate=self.learning_rate,
            weight_decay=self.weight_decay,
            siamese_weight=self.siamese_weight,
            head_weight=self.head_weight,
            device=self.device,
        )
        self.networks_, self.history_ = train(
            untrained, folds, blocks, inputs, self.outcomes_, recipe, rng
        )
        return untrained[0]

    def _encode(self, features: Floats) -> tuple[Floats, Floats]:
        """Return the embeddings and the heads' predictions, each encoders x rows x columns."""
        chunks = []
        for start in range(0, len(features), _ENCODED_ROWS):
            inputs = self.inputs_(features[start : start + _ENCODED_ROWS])
            chunks.append(np.stack([network(inputs) for network in self.networks_]))
        outputs = np.hstack(chunks)
        return outputs[..., :EMBEDDING_SIZE], outputs[..., EMBEDDING_SIZE:]

    def _gather_voters(
        self,
        features: Floats,
        folds: list[Fold],
        embeddings: Floats,
        heads: Floats,
        rng: np.random.Generator,
    ) -> None:
        self.head_ = heads.mean(axis=0)
        # Trees that split on the head must see it as it is on new rows, not on learnt ones.
        unseen, self.blind_encoder_ = self.head_.copy(), np.zeros(len(features), dtype=np.int8)
        for at, fold in enumerate(folds):
            unseen[fold.held_out], self.blind_encoder_[fold.held_out] = heads[at, fold.held_out], at
        trees = math.ceil(self.n_trees * np.clip(_MANY_ROWS / len(features), 0.5, 1))
        both = np.hstack([features, unseen])
        logs = np.log1p(self.outcomes_.regrets)
        logs -= logs.mean(axis=1, keepdims=True)
        self.voters_ = [
            Voters(fold.kept, features, embedding, both, logs, self.outcomes_, self.k, trees, rng)
            for fold, embedding in zip(folds, embeddings, strict=True)
        ]
        self.mean_regret_ = self.outcomes_.regrets.mean(axis=0, dtype=np.float64)

    def _weigh(
        self,
        features: Floats,
        folds: list[Fold],
        blocks: Blocks | None,
        embeddings: Floats,
        heads: Floats,
    ) -> Floats:
        """Return each vote's weight. The last is the single best's, which needs no evidence."""
        held_out = [fold.held_out[:_MOST_HELD_OUT] for fold in folds]
        if len(held_out[0]) == 0 or self.mean_regret_.min() == 0:
            # Observed costs never speak against an algorithm that always wins, and they still
            # tell a price weight by how much it wins on a row.
            observed = [
                len(held_out[0]) * (ballot == "observed") for ballot in self.outcomes_.ballots
            ]
            counts = np.append(np.tile(observed, Voters.NEIGHBOURHOODS), 1.0)
            shares: Floats = counts / counts.sum()
            return shares
        members = zip(self.voters_, held_out, embeddings, heads, strict=True)
        votes = [
            voters(features[rows], embedding[rows], head[rows], np.ascontiguousarray(head))
            for voters, rows, embedding, head in members
        ]
        judged, every_vote = np.hstack(held_out), self._with_single_best(np.hstack(votes))
        regrets = self.outcomes_.regrets[judged]
        weights = mixing_weights(every_vote, regrets)
        scores = np.tensordot(weights, every_vote, 1)
        if blocks and blocks.take(judged).gain_on_single_best(scores, regrets) <= 0:
            return np.eye(len(weights))[-1]
        return weights

    def _with_single_best(self, votes: Floats) -> Floats:
        return np.concatenate([votes, np.tile(self.mean_regret_, (1, votes.shape[1], 1))])

    def _votes(self, X: Floats) -> Floats:
        """Return votes x rows x algorithms, averaged over the encoders."""
        features = self.scaler_(X)
        embeddings, heads = self._encode(features)
        members = zip(self.voters_, embeddings, strict=True)
        head = heads.mean(axis=0)
        votes = [voters(features, embedding, head, self.head_) for voters, embedding in members]
        return self._with_single_best(np.mean(votes, axis=0))

    def _take_in(self, costs: Floats) -> None:
        widened = Widened(self.voters_[0].outcomes, costs)
        self.mean_regret_ = widened.regrets.mean(axis=0, dtype=np.float64)
        for voters in self.voters_:
            voters.outcomes = widened

    def ask(self, features: Floats, encoders: Ints) -> tuple[Floats, Floats]:
        """Return scores and the head for scaled features, each row's from one encoder's voters."""
        scores = np.empty((len(features), len(self.mean_regret_)), dtype=np.float32)
        head = np.empty((len(features), self.head_.shape[1]), dtype=np.float32)
        for at, voters in enumerate(self.voters_):
            own = np.flatnonzero(encoders == at)
            for rows in (
                own[start : start + _QUERY_ROWS] for start in range(0, len(own), _QUERY_ROWS)
            ):
                embeddings, heads = self._encode(features[rows])
                head[rows] = heads.mean(axis=0)
                votes = voters(features[rows], embeddings[at], head[rows], self.head_)
                scores[rows] = np.tensordot(self.weights_, self._with_single_best(votes), 1)
        return scores, head

    @checked
    def predict_scores(self, X: Floats) -> Floats:
        chunks = (X[start : start + _QUERY_ROWS] for start in range(0, len(X), _QUERY_ROWS))
        return np.concatenate([np.tensordot(self.weights_, self._votes(x), 1) for x in chunks])

    @checked
    def neighbours(self, X: Floats) -> Ints:
        """Return the first encoder's nearest training rows, nearest first, in shape (rows, k)."""
        return self._nearest(X, self.k)

    def _choices_by_k(self, X: Floats, ks: Sequence[int]) -> list[Ints]:
        found = self._nearest(X, max(ks))
        regrets = self.voters_[0].outcomes.regrets
        return [regrets[found[:, :k]].mean(axis=1).argmin(axis=1) for k in ks]

    def _nearest(self, X: Floats, k: int) -> Ints:
        return self.voters_[0].by_embedding.nearest(self._embed(X), k)

    def _embed(self, X: Floats) -> Floats:
        return self.networks_[0](self.inputs_(self.scaler_(X)))[:, :EMBEDDING_SIZE]
