"""Neighbours' votes, corrected by networks that predict the errors, and mixed on held-out rows."""

import math
from collections.abc import Sequence
from typing import Annotated, Any, NamedTuple, Self

import numpy as np
from pydantic import Field
from sklearn.ensemble import ExtraTreesRegressor

from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.loss import ABSOLUTE, Loss
from sas_openml.selectors._base import FROM_SPACE, checked, parameters
from sas_openml.selectors._checks import Count, Device, Positive, Seed, Weight
from sas_openml.selectors._embedding import NeighbourVote, Snapshots, cost_totals, snapshot_rows
from sas_openml.selectors._neighbours import NeighbourIndex
from sas_openml.selectors._network import Network, silu
from sas_openml.selectors._personas import find_personas
from sas_openml.selectors._plus.inputs import NetworkInputs
from sas_openml.selectors._plus.outcomes import (
    EMBEDDING_SIZE,
    ClassOutcomes,
    ExtendedOutcomes,
    SignedErrors,
    describe_outcomes,
)
from sas_openml.selectors._plus.voting import SharedLeaves, Voters, mixing_weights
from sas_openml.selectors._scaling import FeatureScaler, chunks
from sas_openml.selectors._siamese.performance import best_algorithms, relative_performance
from sas_openml.selectors._validation import FEWEST_ROWS, Blocks, FoldRows, cross_folds

Size = Annotated[int, Field(ge=0)]

_ROWS_PER_STEP, _FEWEST_STEPS, _MOST_STEPS = 25, 60, 1500
# From the first on, a second cycle starts to pay, and further trees no longer do.
_MANY_ROWS, _VERY_MANY_ROWS = 12_000, 100_000
_MOST_HELD_OUT = 6000
_ENCODED_ROWS = 1024
_QUERY_ROWS = 8192


class Encoded(NamedTuple):
    """Each is encoders x rows x columns."""

    embeddings: Floats
    heads: Floats


@parameters("sas_plus")
class SiamesePlusSelector(NeighbourVote):
    """Trees find a row's neighbours, whose costs vote as cross-fitted networks correct them.

    Parameters
    ----------
    n_encoders, width, waves : the networks, their two hidden layers, and waves for each feature.
    steps, second_cycle : the first cycle's length and the second's as a multiple of it, which is
        reached at 100,000 rows, from none at 12,000. If `steps` is None, it is one for every 25
        rows, between 60 and 1,500.
    batch_size, learning_rate, weight_decay : the optimiser.
    n_trees : for each neighbourhood of each encoder. Large tables get half as many.
    k : how many rows `neighbours` shows. It changes no choice.
    device : where to train; "auto" is a CUDA GPU if there is one.
    """

    for_runtimes = True

    n_encoders: Annotated[int, Field(ge=2, le=FEWEST_ROWS)] = FROM_SPACE
    width: Count = FROM_SPACE
    waves: Size = FROM_SPACE
    steps: Count | None = None
    second_cycle: Size = FROM_SPACE
    batch_size: Count = FROM_SPACE
    learning_rate: Positive = FROM_SPACE
    weight_decay: Weight = FROM_SPACE
    k: Count = 48
    n_trees: Count = FROM_SPACE
    device: Device = "auto"
    random_state: Seed = None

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
        self.inputs_ = NetworkInputs(features, self.waves)
        self.outcomes_ = describe_outcomes(costs, target, predictions, loss)
        self.n_rows_, self.cost_totals_ = len(X), cost_totals(costs)
        self.score_unit_ = self.outcomes_.unit
        reads_both = isinstance(self.outcomes_, SignedErrors | ClassOutcomes)
        self.inputs_used_ = ["target", "predictions"] if reads_both else []
        blocks = Blocks.of(groups, time) if len(X) >= FEWEST_ROWS else None
        # A classifier's twins share their costs, and would vouch for each other when held out.
        twins = np.unique(features, axis=0, return_inverse=True)[1] if loss.is_for_classes else None
        count = self.n_encoders
        folds = blocks.splits(count, rng) if blocks else cross_folds(len(X), count, rng, twins)
        untrained = self._train(features, folds, rng)
        outputs = self._encode(features)
        self.head_ = outputs.heads.mean(axis=0)
        self.mean_regret_ = self.outcomes_.regrets.mean(axis=0, dtype=np.float64)
        self._gather_voters(features, folds, outputs, rng)
        self.weights_ = self._weigh(features, folds, blocks, outputs)

        best = best_algorithms(costs)
        performance = relative_performance(costs, target if loss == ABSOLUTE else None)
        self.personas_ = find_personas(X, performance, best, rng)
        rows = snapshot_rows(len(X), rng)
        first = untrained(self.inputs_(features[rows]))[:, :EMBEDDING_SIZE]
        self.snapshots_ = Snapshots(rows, best[rows], first, outputs.embeddings[0, rows])
        return self

    def _train(
        self,
        features: Floats,
        folds: list[FoldRows],
        rng: np.random.Generator,
    ) -> Network:
        """Train the encoders, and return the first as it was before."""
        from sas_openml.selectors._plus.training import HeadTrainer

        inputs = self.inputs_(features)
        outputs = EMBEDDING_SIZE + self.outcomes_.labels.shape[1]
        sizes = (inputs.shape[1], self.width, self.width, outputs)
        untrained = [Network.untrained(sizes, rng, silu, output_scale=0.3) for _ in folds]
        steps = self.steps or min(max(len(features) // _ROWS_PER_STEP, _FEWEST_STEPS), _MOST_STEPS)
        growth = float(np.interp(len(features), [_MANY_ROWS, _VERY_MANY_ROWS], [0, 1]))
        trainer = HeadTrainer(self, untrained, inputs)
        self.networks_ = trainer.train(folds, steps, round(self.second_cycle * steps * growth), rng)
        self._keep_history(trainer.history)
        return untrained[0]

    def _encode(self, features: Floats) -> Encoded:
        inputs = map(self.inputs_, chunks(features, _ENCODED_ROWS))
        outputs = np.hstack([[network(part) for network in self.networks_] for part in inputs])
        return Encoded(outputs[..., :EMBEDDING_SIZE], outputs[..., EMBEDDING_SIZE:])

    def _gather_voters(
        self, features: Floats, folds: list[FoldRows], outputs: Encoded, rng: np.random.Generator
    ) -> None:
        # Trees that split on the head must see it as it is on new rows, not on learnt ones.
        unseen, self.blind_encoder_ = self.head_.copy(), np.zeros(len(features), dtype=np.int8)
        for at, (_, rows) in enumerate(folds):
            unseen[rows], self.blind_encoder_[rows] = outputs.heads[at, rows], at
        trees = math.ceil(self.n_trees * np.clip(_MANY_ROWS / len(features), 0.5, 1))
        both = np.hstack([features, unseen])
        logs = np.log1p(self.outcomes_.regrets)
        logs -= logs.mean(axis=1, keepdims=True)

        def leaves(points: Floats, profiles: Floats, leaf: int, share: float, rows: Ints) -> Any:
            # Rounded down, two features would leave a split no choice.
            tried, seed = math.ceil(share * points.shape[1]), rng.integers(2**31)
            forest = ExtraTreesRegressor(
                trees, min_samples_leaf=leaf, max_features=tried, random_state=seed
            )
            return SharedLeaves(forest, points, profiles, rows)

        self.voters_ = [
            Voters(
                self.outcomes_,
                leaves(features, self.outcomes_.profiles, 3, 0.7, fold.kept),
                leaves(both, logs, 5, 0.33, fold.kept),
            )
            for fold in folds
        ]
        self.indexed_ = folds[0].kept
        self.index_ = NeighbourIndex(outputs.embeddings[0, self.indexed_])

    def _weigh(
        self, features: Floats, folds: list[FoldRows], blocks: Blocks | None, outputs: Encoded
    ) -> Floats:
        """Return each vote's weight. The last is the single best's, which needs no evidence."""
        held_out = [fold.held_out[:_MOST_HELD_OUT] for fold in folds]
        if len(held_out[0]) == 0 or self.mean_regret_.min() == 0:
            # Observed costs never speak against an algorithm that always wins, and they still
            # tell a price weight by how much it wins on a row.
            counts = np.append(len(held_out[0]) * np.array([1, 0, 1, 0]), 1.0)
            return np.asarray(counts / counts.sum())
        members = zip(self.voters_, held_out, outputs.heads, strict=True)
        votes = [
            voters(features[rows], head[rows], np.ascontiguousarray(head))
            for voters, rows, head in members
        ]
        judged, every_vote = np.hstack(held_out), self._with_single_best(np.hstack(votes))
        regrets = self.outcomes_.regrets[judged]
        weights = mixing_weights(every_vote, regrets)
        scores = np.tensordot(weights, every_vote, 1)
        if blocks and blocks.take(judged).gain_on_single_best(scores, regrets) <= 0:
            return np.asarray(np.eye(len(weights))[-1])
        return weights

    def _with_single_best(self, votes: Floats) -> Floats:
        return np.concatenate([votes, np.tile(self.mean_regret_, (1, votes.shape[1], 1))])

    def _votes(self, X: Floats) -> Floats:
        """Return votes x rows x algorithms, averaged over the encoders."""
        features = self.scaler_(X)
        head = self._encode(features).heads.mean(axis=0)
        votes = [voters(features, head, self.head_) for voters in self.voters_]
        return self._with_single_best(np.mean(votes, axis=0))

    def _take_in(self, costs: Floats) -> None:
        extended = ExtendedOutcomes(self.voters_[0].outcomes, costs)
        self.mean_regret_ = extended.regrets.mean(axis=0, dtype=np.float64)
        for voters in self.voters_:
            voters.outcomes = extended

    def ask(self, features: Floats, encoders: Ints) -> tuple[Floats, Floats]:
        """Return scores and the head for scaled features, each row's from one encoder's voters."""
        scores = np.empty((len(features), len(self.mean_regret_)), dtype=np.float32)
        head = np.empty((len(features), self.head_.shape[1]), dtype=np.float32)
        for at, voters in enumerate(self.voters_):
            for rows in chunks(np.flatnonzero(encoders == at), _QUERY_ROWS):
                head[rows] = self._encode(features[rows]).heads.mean(axis=0)
                votes = voters(features[rows], head[rows], self.head_)
                scores[rows] = np.tensordot(self.weights_, self._with_single_best(votes), 1)
        return scores, head

    @checked
    def predict_scores(self, X: Floats) -> Floats:
        votes = map(self._votes, chunks(X, _QUERY_ROWS))
        return np.concatenate([np.tensordot(self.weights_, part, 1) for part in votes])

    @checked
    def neighbours(self, X: Floats) -> Ints:
        """Return the first encoder's nearest training rows, nearest first, in shape (rows, k)."""
        return self._nearest(X, self.k)

    def _choices_by_k(self, X: Floats, ks: Sequence[int]) -> list[Ints]:
        found = self._nearest(X, max(ks))
        regrets = self.voters_[0].outcomes.regrets
        return [regrets[found[:, :k]].mean(axis=1).argmin(axis=1) for k in ks]

    def _nearest(self, X: Floats, k: int) -> Ints:
        embedding = self.networks_[0](self.inputs_(self.scaler_(X)))[:, :EMBEDDING_SIZE]
        return self.indexed_[self.index_.query(embedding, k)[1]]
