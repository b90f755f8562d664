"""Siamese Algorithm Selection as published, with each of its variants a parameter."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal, Self, cast

import numpy as np
from ConfigSpace import ConfigurationSpace
from pydantic import Field

from sas_openml._config.spaces import load_space, space_defaults
from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.errors import InputError
from sas_openml._core.loss import ABSOLUTE, Loss
from sas_openml.selectors._base import checked
from sas_openml.selectors._parts.neighbours import NeighbourIndex
from sas_openml.selectors._parts.network import Network, whitening
from sas_openml.selectors._parts.scaling import FeatureScaler
from sas_openml.selectors._parts.settings import Count, Device, Positive, Seed
from sas_openml.selectors._siamese import pairs
from sas_openml.selectors._siamese.adding import NeighbourVote, cost_totals
from sas_openml.selectors._siamese.checkpoints import Judge
from sas_openml.selectors._siamese.inspection import Snapshots, snapshot_rows
from sas_openml.selectors._siamese.performance import (
    Metric,
    Space,
    best_algorithms,
    check_bounds,
    class_performance,
    performance_space,
    relative_performance,
    under_metric,
)
from sas_openml.selectors._siamese.personas import cluster_by_best, find_personas
from sas_openml.selectors._siamese.steps import Step, own_pairs, own_points, own_scores, own_step
from sas_openml.selectors._siamese.vote import Ballots, Vote, Weighting, neighbour_weights
from sas_openml.selectors._validation import Blocks

Share = Annotated[float, Field(ge=0, le=1)]
Layers = (
    Annotated[Sequence[Count], Field(min_length=1)]
    | Annotated[str, Field(pattern=r"^[1-9][0-9]*(-[1-9][0-9]*)*$")]
)

_DEFAULT = space_defaults("sas")
_FEWEST_STEPS, _MOST_STEPS = 100, 16_000
_PAIRS_PER_ROW, _FEWEST_PAIRS, _MOST_PAIRS = 16, 4096, 1_000_000
_HISTORY_POINTS, _CHECKPOINTS = 40, 5


@dataclass(kw_only=True, eq=False, repr=False)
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

    space: Space | Step = _DEFAULT["space"]
    metric: Metric = _DEFAULT["metric"]
    mpre_from: Literal["target", "prediction"] = _DEFAULT["mpre_from"]
    bounds: Sequence[float] | None = None
    pairing: Literal["distance", "cluster"] | Step = _DEFAULT["pairing"]
    close_quantile: Share = _DEFAULT["close_quantile"]
    far_quantile: Share = _DEFAULT["far_quantile"]
    feature_quantile: Share = _DEFAULT["feature_quantile"]
    positive_share: Share = _DEFAULT["positive_share"]
    hard_positive_share: Share = _DEFAULT["hard_positive_share"]
    hard_negative_share: Share = _DEFAULT["hard_negative_share"]
    n_clusters: Count = _DEFAULT["n_clusters"]
    cluster_positive: pairs.ClusterPositive = _DEFAULT["cluster_positive"]
    cluster_negative: pairs.ClusterNegative = _DEFAULT["cluster_negative"]
    loss: Literal["contrastive", "triplet"] | Step = _DEFAULT["loss"]
    margin: Positive = _DEFAULT["margin"]
    layers: Layers = _DEFAULT["layers"]
    whiten: bool = _DEFAULT["whiten"]
    steps: Count | None = None
    steps_per_row: Positive = _DEFAULT["steps_per_row"]
    batch_size: Count = _DEFAULT["batch_size"]
    learning_rate: Positive = _DEFAULT["learning_rate"]
    k: Count = _DEFAULT["k"]
    weighting: Weighting = _DEFAULT["weighting"]
    vote: Vote | Step = _DEFAULT["vote"]
    within_margin: bool = _DEFAULT["within_margin"]
    device: Device = "auto"
    random_state: Seed = None

    @classmethod
    def config_space(cls) -> ConfigurationSpace:
        return load_space("sas")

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
        if space := own_step("space", self.space):
            points = under_metric(own_points(space, costs), self.metric)
        else:
            points = performance_space(costs, performance, cast(Space, self.space), self.metric)

        judge = Judge(features, self.ballots_, rng, Blocks.of(groups, time))
        kept = judge.kept
        examples = self._pairs(points[kept], features[kept], best[kept], rng)
        if self.loss == "triplet":
            examples = pairs.as_triplets(examples, rng)
        examples = pairs.Examples(kept[examples.rows], examples.positive)
        untrained = self._train(features, examples, judge, rng)

        embedding = self.encoder_(features)
        self.index_ = NeighbourIndex(embedding)
        self.personas_ = find_personas(X, performance, best, rng)
        rows = snapshot_rows(len(X), rng)
        self.snapshots_ = Snapshots(rows, best[rows], untrained(features[rows]), embedding[rows])
        return self

    def _pairs(
        self, points: Floats, features: Floats, best: Ints, rng: np.random.Generator
    ) -> pairs.Examples:
        if pairing := own_step("pairing", self.pairing):
            return own_pairs(pairing, points, features, rng)
        rule: pairs.Rule
        if self.pairing == "distance":
            quantiles = (self.close_quantile, self.far_quantile, self.feature_quantile)
            rule = pairs.DistanceRule.from_sample(points, features, best, quantiles, rng)
            hard = (self.hard_positive_share, self.hard_negative_share)
        else:
            cluster = cluster_by_best(points, best, lambda _: self.n_clusters, rng)
            rule = pairs.ClusterRule(cluster, best, self.cluster_positive, self.cluster_negative)
            hard = (0.0, 0.0)
        signs = zip((self.positive_share, 1 - self.positive_share), hard, strict=True)
        mix = [share * part for share, hardness in signs for part in (1 - hardness, hardness)]
        size = min(max(_PAIRS_PER_ROW * len(best), _FEWEST_PAIRS), _MOST_PAIRS)
        return pairs.draw_pairs(rule, len(best), mix, size, rng)

    def _train(
        self, features: Floats, examples: pairs.Examples, judge: Judge, rng: np.random.Generator
    ) -> Network:
        """Run the whole budget, keep the checkpoint that selects best, and return the first."""
        from sas_openml.selectors._parts.devices import small_network_mode
        from sas_openml.selectors._siamese.training import Trainer

        layers = self.layers.split("-") if isinstance(self.layers, str) else self.layers
        start = Network.untrained([features.shape[1], *map(int, layers)], rng)
        basis = whitening(features) if self.whiten else None
        self.encoder_, self.best_step_ = start.after(basis), 0
        self.history_ = {"step": [], "loss": [], "pair_accuracy": []}
        if len(examples.positive) == 0:
            return self.encoder_
        scaled = round(self.steps_per_row * len(features))
        steps = self.steps or min(max(scaled, _FEWEST_STEPS), _MOST_STEPS)
        judged = set(np.linspace(0, steps, _CHECKPOINTS + 1).round())
        recorded = judged | set(np.linspace(0, steps, _HISTORY_POINTS + 1).round())
        inputs = features if basis is None else features @ basis
        trainer = Trainer(
            start, inputs, examples, loss=self.loss, margin=self.margin, device=self.device
        )
        lowest = np.inf
        with small_network_mode():
            for step in trainer.run(steps, self.batch_size, self.learning_rate, rng):
                if step in recorded:
                    self._record(step, *trainer.measure())
                if step in judged:
                    checkpoint = trainer.encoder().after(basis)
                    if (regret := judge.regret(checkpoint)) <= lowest:
                        lowest, self.encoder_, self.best_step_ = regret, checkpoint, step
        return start.after(basis)

    def _record(self, step: int, loss: float, pair_accuracy: float) -> None:
        if not np.isfinite(loss):
            raise InputError("Training diverged. Lower learning_rate or margin.")
        self.history_["step"].append(step)
        self.history_["loss"].append(loss)
        self.history_["pair_accuracy"].append(pair_accuracy)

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
            return own_scores(vote, self.ballots_.costs[neighbours], distances)
        radius = self.margin if self.within_margin else np.inf
        weights = neighbour_weights(distances, self.weighting, radius)
        return self.ballots_.scores(neighbours, weights, cast(Vote, self.vote))
