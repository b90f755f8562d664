"""Siamese Algorithm Selection as published, with each of its variants a parameter."""

from collections.abc import Sequence
from typing import Annotated, ClassVar, Literal, Self, cast

import numpy as np
from pydantic import Field
from scipy.stats import rankdata

from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.errors import InputError
from sas_openml._core.loss import ABSOLUTE, Loss
from sas_openml.selectors._base import FROM_SPACE, checked, parameters
from sas_openml.selectors._checks import Count, Device, Positive, Seed, Step, finite_array, own_step
from sas_openml.selectors._embedding import NeighbourVote, Snapshots, cost_totals, snapshot_rows
from sas_openml.selectors._neighbours import NeighbourIndex
from sas_openml.selectors._network import Network, whitening
from sas_openml.selectors._personas import cluster_by_best, find_personas
from sas_openml.selectors._scaling import FeatureScaler
from sas_openml.selectors._siamese import pairs
from sas_openml.selectors._siamese.performance import (
    best_algorithms,
    check_bounds,
    class_performance,
    relative_performance,
)
from sas_openml.selectors._siamese.vote import (
    Ballots,
    CheckpointScorer,
    Vote,
    Weighting,
    neighbour_weights,
)
from sas_openml.selectors._validation import Blocks

Share = Annotated[float, Field(ge=0, le=1)]
Layers = (
    Annotated[Sequence[Count], Field(min_length=1)]
    | Annotated[str, Field(pattern=r"^[1-9][0-9]*(-[1-9][0-9]*)*$")]
)

_FEWEST_STEPS, _MOST_STEPS = 100, 16_000
_PAIRS_PER_ROW, _FEWEST_PAIRS, _MOST_PAIRS = 16, 4096, 1_000_000


@parameters("sas")
class SiameseSelector(NeighbourVote):
    """Embeds rows so that those on which the algorithms do alike lie close; neighbours then vote.

    Parameters
    ----------
    space, metric : the performance space and its distance.
    mpre_from, bounds : measure the worst possible error from the target or from each prediction,
        to the farther of (lower, upper); by default these are the training targets' range.
    pairing : find pairs by thresholds on distances, or by clusters.
    close_quantile, far_quantile, feature_quantile : distance pairing's thresholds.
    positive_share, hard_positive_share, hard_negative_share : the share of positive pairs, and of
        hard ones among the positive and among the negative.
    n_clusters, cluster_positive, cluster_negative : cluster pairing's k-means and its two rules.
    loss, margin, layers : the network; `layers` ends with the embedding's size.
    whiten : train the first layer on decorrelated features: the same network, learnt sooner.
    steps, steps_per_row, batch_size, learning_rate : the budget. If `steps` is None, it is
        `steps_per_row` for each training row, kept between 100 and 16,000.
    k, weighting, vote, within_margin : the vote. These can be changed after fitting.
    device : where to train; "auto" is a CUDA GPU if there is one.

    Notes
    -----
    Four parameters also take a function, or its import path as "module:name":

    - `space(costs)` maps shape (rows, algorithms) to points of shape (rows, any).
    - `pairing(points, features, rng)` returns `left, right, alike`, each of shape (pairs,).
    - `loss(left, right, alike)` maps torch embeddings of shape (pairs, size) to one number.
    - `vote(costs, distances)` maps the neighbours' (rows, k, algorithms) and (rows, k) to scores
      of shape (rows, algorithms). `weighting` and `within_margin` then have no effect.
    """

    predict_params: ClassVar[tuple[str, ...]] = ("k", "weighting", "vote", "within_margin")

    space: Literal["riip_mpre", "error", "rank"] | Step = FROM_SPACE
    metric: Literal["euclidean", "cosine"] = FROM_SPACE
    mpre_from: Literal["target", "prediction"] = FROM_SPACE
    bounds: Sequence[float] | None = None
    pairing: Literal["distance", "cluster"] | Step = FROM_SPACE
    close_quantile: Share = FROM_SPACE
    far_quantile: Share = FROM_SPACE
    feature_quantile: Share = FROM_SPACE
    positive_share: Share = FROM_SPACE
    hard_positive_share: Share = FROM_SPACE
    hard_negative_share: Share = FROM_SPACE
    n_clusters: Count = FROM_SPACE
    cluster_positive: Literal["same_cluster", "same_best"] = FROM_SPACE
    cluster_negative: Literal["different_cluster", "different_best"] = FROM_SPACE
    loss: Literal["contrastive", "triplet"] | Step = FROM_SPACE
    margin: Positive = FROM_SPACE
    layers: Layers = FROM_SPACE
    whiten: bool = FROM_SPACE
    steps: Count | None = None
    steps_per_row: Positive = FROM_SPACE
    batch_size: Count = FROM_SPACE
    learning_rate: Positive = FROM_SPACE
    k: Count = FROM_SPACE
    weighting: Weighting = FROM_SPACE
    vote: Vote | Step = FROM_SPACE
    within_margin: bool = FROM_SPACE
    device: Device = "auto"
    random_state: Seed = None

    def _check_settings(self) -> None:
        super()._check_settings()
        check_bounds(self.bounds)
        for name in ("space", "pairing", "loss", "vote"):
            own_step(name, getattr(self, name))
        if self.close_quantile >= self.far_quantile:
            raise InputError(
                f"close_quantile={self.close_quantile} must be below "
                f"far_quantile={self.far_quantile}."
            )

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
        has_classes = loss.is_for_classes
        if loss != ABSOLUTE and not has_classes:  # The target's range bounds no other cost.
            target = None
        if target is None or (self.mpre_from == "target" and not has_classes):
            predictions = None
        elif predictions is None:
            raise InputError("mpre_from='prediction' needs fit(..., predictions=...).")
        read = {"target": target, "predictions": predictions} if self.space == "riip_mpre" else {}
        self.inputs_used_ = [name for name, values in read.items() if values is not None]
        rng = np.random.default_rng(self.random_state)
        self.scaler_ = FeatureScaler(X)
        self.ballots_, self.cost_totals_ = Ballots(costs), cost_totals(costs)
        self.n_rows_ = len(X)
        features = self.scaler_(X)
        best = best_algorithms(costs)
        if has_classes and target is not None and predictions is not None:
            performance = class_performance(target, predictions)
        else:
            performance = relative_performance(costs, target, self.bounds, predictions)
        points = self._points(costs, performance)

        scorer = CheckpointScorer(features, self.ballots_, rng, Blocks.of(groups, time))
        kept = scorer.kept
        examples = self._pairs(points[kept], features[kept], best[kept], rng)
        if self.loss == "triplet":
            examples = pairs.as_triplets(examples, rng)
        checkpoints = self._train(
            features, pairs.Pairs(kept[examples.rows], examples.positive), rng
        )
        self.best_step_ = min(reversed(checkpoints), key=lambda at: scorer.regret(checkpoints[at]))
        self.encoder_, untrained = checkpoints[self.best_step_], checkpoints[0]

        embedding = self.encoder_(features)
        self.index_ = NeighbourIndex(embedding)
        self.personas_ = find_personas(X, performance, best, rng)
        rows = snapshot_rows(len(X), rng)
        self.snapshots_ = Snapshots(rows, best[rows], untrained(features[rows]), embedding[rows])
        return self

    def _points(self, costs: Floats, performance: Floats) -> Floats:
        """Return one point per row, whose Euclidean distances order pairs as `metric` does."""
        points = performance
        if space := own_step("space", self.space):
            points = finite_array("What `space` returned", space(costs.copy()), (len(costs), None))
        elif self.space == "rank":
            points = rankdata(costs, axis=1)
        elif self.space == "error":
            points = costs / (np.abs(costs).mean() or 1.0)
        if self.metric == "cosine":
            length = np.linalg.norm(points, axis=1, keepdims=True)
            points = points / np.where(length > 0, length, 1)
        return points.astype(np.float32, copy=False)

    def _pairs(
        self, points: Floats, features: Floats, best: Ints, rng: np.random.Generator
    ) -> pairs.Pairs:
        if pairing := own_step("pairing", self.pairing):
            return pairs.own_pairs(pairing, points, features, rng)
        if self.pairing == "distance":
            quantiles = [self.close_quantile, self.far_quantile, self.feature_quantile]
            rule = pairs.distance_rule(points, features, best, quantiles, rng)
            hard = (self.hard_positive_share, self.hard_negative_share)
        else:
            cluster = cluster_by_best(points, best, lambda _: self.n_clusters, rng)
            alike = cluster if self.cluster_positive == "same_cluster" else best
            unlike = cluster if self.cluster_negative == "different_cluster" else best
            rule, hard = pairs.label_rule(alike, unlike), (0.0, 0.0)
        signs = zip((self.positive_share, 1 - self.positive_share), hard, strict=True)
        mix = [share * part for share, hardness in signs for part in (1 - hardness, hardness)]
        size = min(max(_PAIRS_PER_ROW * len(best), _FEWEST_PAIRS), _MOST_PAIRS)
        return pairs.draw_pairs(rule, len(best), mix, size, rng)

    def _train(
        self, features: Floats, examples: pairs.Pairs, rng: np.random.Generator
    ) -> dict[int, Network]:
        """Run the whole budget, and return some checkpoints by their step."""
        from sas_openml.selectors._siamese.training import PairTrainer

        layers = self.layers.split("-") if isinstance(self.layers, str) else self.layers
        start = Network.untrained([features.shape[1], *map(int, layers)], rng)
        basis = whitening(features) if self.whiten else None
        scaled = round(self.steps_per_row * len(features))
        steps = self.steps or min(max(scaled, _FEWEST_STEPS), _MOST_STEPS)
        trainer = PairTrainer(
            self, start, features if basis is None else features @ basis, examples
        )
        checkpoints = trainer.train(steps, rng) if len(examples.positive) else {0: start}
        self._keep_history(trainer.history)
        return {step: network.after(basis) for step, network in checkpoints.items()}

    @checked
    def predict_scores(self, X: Floats) -> Floats:
        chunks = self.index_.chunks(self.encoder_(self.scaler_(X)), self.k)
        return np.concatenate([self._vote(distances, found) for distances, found in chunks])

    def _take_in(self, costs: Floats) -> None:
        self.ballots_ = Ballots(costs)

    @checked
    def neighbours(self, X: Floats) -> Ints:
        """Return the nearest training rows, nearest first, in shape (rows, k)."""
        return self.index_.query(self.encoder_(self.scaler_(X)), self.k)[1]

    def _choices_by_k(self, X: Floats, ks: Sequence[int]) -> list[Ints]:
        by_chunk = [
            [self._vote(distances[:, :k], found[:, :k]).argmin(axis=1) for k in ks]
            for distances, found in self.index_.chunks(self.encoder_(self.scaler_(X)), max(ks))
        ]
        return list(np.hstack(by_chunk))

    def _vote(self, distances: Floats, neighbours: Ints) -> Floats:
        if vote := own_step("vote", self.vote):
            costs = self.ballots_.costs[neighbours]
            return finite_array("What `vote` returned", vote(costs, distances), costs.shape[::2])
        radius = self.margin if self.within_margin else np.inf
        weights = neighbour_weights(distances, self.weighting, radius)
        return self.ballots_.scores(neighbours, weights, cast(Vote, self.vote))
