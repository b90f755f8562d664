"""`sas`: Siamese Algorithm Selection as published, with each of its variants a parameter.

It follows Beel et al. (2020) and Tyrrell's dissertation. Two rows are alike if the algorithms do
alike on them. A network learns to tell that from the features, and a new row gets the algorithm
that did best on its nearest training rows. `_fit` numbers the four steps. The vote on mean cost,
the soft weighting and the loss "vote" are our additions.

`self.loss` is what the network minimises, and `rows.loss` is what made the costs.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, ClassVar, Literal, cast

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field
from scipy.stats import rankdata

from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.errors import InputError
from sas_openml._core.loss import ABSOLUTE
from sas_openml._core.scenario import Rows
from sas_openml.selectors._base import FROM_SPACE, parameters
from sas_openml.selectors._checks import (
    Count,
    Device,
    Positive,
    Seed,
    Size,
    Step,
    finite_array,
    own_step,
)
from sas_openml.selectors._diagnostics import EmbeddingSelector, Snapshots
from sas_openml.selectors._explanation import Explanation
from sas_openml.selectors._neighbour_vote import NeighbourVote
from sas_openml.selectors._neighbours import NeighbourIndex
from sas_openml.selectors._network import Network, whitening
from sas_openml.selectors._performance import (
    best_algorithms,
    check_bounds,
    class_performance,
    relative_performance,
)
from sas_openml.selectors._personas import cluster_by_best, describe_personas, find_personas
from sas_openml.selectors._scaling import FeatureScaler
from sas_openml.selectors._siamese import pairs
from sas_openml.selectors._siamese.checkpoints import PAIR_JUDGE, VOTE_JUDGE, CheckpointScorer
from sas_openml.selectors._siamese.vote import Ballots, Vote, Weighting, neighbour_weights

if TYPE_CHECKING:
    from sas_openml.selectors._siamese.encoder_training import EncoderTrainer

Share = Annotated[float, Field(ge=0, le=1)]
Layers = (
    Annotated[Sequence[Count], Field(min_length=1)]
    | Annotated[str, Field(pattern=r"^[1-9][0-9]*(-[1-9][0-9]*)*$")]
)

# Steps and examples grow with the rows, within bounds: a small table still needs enough to learn
# from, and a large one must fit in time and memory.
_FEWEST_STEPS = 100
_MOST_STEPS = 16_000
_EXAMPLES_PER_ROW = 16
_FEWEST_EXAMPLES = 4096
_MOST_EXAMPLES = 1_000_000
# A vote compares each of its rows with all the others, so it learns noise after fewer steps.
_SHARE_FOR_VOTE = 0.3


@parameters("sas")
class SiameseSelector(EmbeddingSelector, NeighbourVote):
    """Embeds rows so that those on which the algorithms do alike lie close; neighbours then vote.

    Parameters
    ----------
    space, metric : str
        The performance space, and the distance in it.
    mpre_from, bounds : str, and (lower, upper)
        The worst possible error is measured from the target or from each prediction, to the
        farther bound. By default the bounds are the training targets' range.
    pairing : str
        Whether pairs are found by thresholds on distances, or by clusters.
    close_quantile, far_quantile, feature_quantile : float
        The thresholds of distance pairing.
    positive_share, hard_positive_share, hard_negative_share : float
        The share of positive pairs, and of hard ones among the positive and among the negative.
    n_clusters, cluster_positive, cluster_negative : int, str and str
        The k-means of cluster pairing, and its two rules.
    loss, margin, layers : str, float and sizes
        The network. `layers` ends with the embedding's size. The loss "vote" needs no pairs, as
        the rows of a batch vote for one another, and so it needs batches of a hundred or more.
        Set `weighting="soft"` and `vote="mean_cost"` with it, since it trains for that vote.
    whiten : bool
        Train the first layer on decorrelated features. It is the same network, learnt sooner.
    steps, steps_per_row, batch_size, learning_rate : numbers
        The budget. If `steps` is None, it is `steps_per_row` for each training row (0.3 of that
        under the loss "vote"), kept between 100 and 16,000. With 0, the network stays untrained.
    k, weighting, vote, within_margin : int, str, str and bool
        The vote. These can be changed after fitting. A "soft" weight is exp(-distance).
    device : str
        Where to train; "auto" is a CUDA GPU if there is one.

    Notes
    -----
    Four parameters also take a function, or its import path as "module:name":

    - `space(costs)` maps shape (rows, algorithms) to points of shape (rows, any).
    - `pairing(points, features, rng)` returns `left, right, alike`, each of shape (pairs,).
    - `loss(left, right, alike)` maps torch embeddings of shape (pairs, size) to one number.
    - `vote(costs, distances)` maps the neighbours' (rows, k, algorithms) and (rows, k) to scores
      of shape (rows, algorithms). `weighting` and `within_margin` then have no effect.
    """

    fit_inputs = ("target", "predictions", "groups", "time")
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
    loss: Literal["contrastive", "triplet", "vote"] | Step = FROM_SPACE
    margin: Positive = FROM_SPACE
    layers: Layers = FROM_SPACE
    whiten: bool = FROM_SPACE
    steps: Size | None = None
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

    def _fit(self, rows: Rows) -> None:
        rng = np.random.default_rng(self.random_state)
        self.scaler_ = FeatureScaler(rows.X)
        features = self.scaler_(rows.X)
        self.ballots_ = Ballots(rows.costs)
        self._remember(rows.costs)

        # 1. Each row becomes a point in the performance space.
        performance = self._performance(rows)
        points = self._points(rows.costs, performance)
        best = best_algorithms(rows.costs)

        # 2. Some rows are held out for step 3. The kept ones become the network's examples.
        scorer = CheckpointScorer(features, self.ballots_, rows.splitter, rng)
        basis = whitening(features) if self.whiten else None
        inputs = features if basis is None else features @ basis
        if self.loss == "vote":
            trainer = self._vote_trainer(inputs, points, rows.splitter.units, scorer.kept, rng)
            judge = VOTE_JUDGE
        else:
            examples = self._examples(points, features, best, scorer.kept, rng)
            trainer = self._pair_trainer(inputs, examples, rng)
            judge = PAIR_JUDGE

        # 3. The network learns from them. Of its checkpoints, the one whose vote does best on the
        # held-out rows is kept, and among equals the latest.
        trained = trainer.train(self._steps(len(inputs)), self.batch_size, self.learning_rate, rng)
        self.history_ = trainer.history
        # With the whitening folded into its first layer, a network takes the features themselves.
        checkpoints = {step: network.after(basis) for step, network in trained.items()}
        regrets = {step: scorer.regret(network, judge) for step, network in checkpoints.items()}
        self.best_step_ = min(reversed(checkpoints), key=regrets.__getitem__)
        self.encoder_ = checkpoints[self.best_step_]

        # 4. All training rows take their places in the embedding, to vote.
        self.index_ = NeighbourIndex(self.encoder_(features))

        # The rest only describes the fit, and changes no choice.
        groups, best_of_group = find_personas(performance, best, rng)
        self.personas_ = describe_personas(rows, performance, groups, best_of_group)
        self.snapshots_ = Snapshots.take(features, rows.costs, checkpoints[0], self.encoder_, rng)

    def _performance(self, rows: Rows) -> Floats:
        """Return each algorithm's performance on each row, from 0 to 1, as `riip_mpre` defines it.

        Record in `inputs_used_` what the pairs rest on. In any other `space` that is the costs.
        """
        has_classes = rows.loss is not None and rows.loss.is_for_classes
        # The target's range bounds an absolute error, but no other cost.
        target = rows.target if has_classes or rows.loss == ABSOLUTE else None
        predictions = None
        if target is not None and (has_classes or self.mpre_from == "prediction"):
            predictions = rows.predictions
            if predictions is None:
                raise InputError("mpre_from='prediction' needs fit(..., predictions=...).")
        read = {"target": target, "predictions": predictions} if self.space == "riip_mpre" else {}
        self.inputs_used_ = [name for name, values in read.items() if values is not None]
        if has_classes and target is not None and predictions is not None:
            return class_performance(target, predictions)
        return relative_performance(rows.costs, target, self.bounds, predictions)

    def _points(self, costs: Floats, performance: Floats) -> Floats:
        """Return one point per row, whose Euclidean distances order pairs as `metric` does."""
        own_space = own_step("space", self.space)
        if own_space:
            returned = own_space(costs.copy())
            points = finite_array("What `space` returned", returned, (len(costs), None))
        elif self.space == "rank":
            points = rankdata(costs, axis=1)
        elif self.space == "error":
            points = costs / (np.abs(costs).mean() or 1.0)
        else:
            points = performance
        if self.metric == "cosine":
            length = np.linalg.norm(points, axis=1, keepdims=True)
            points = points / np.where(length > 0, length, 1)
        return points.astype(np.float32, copy=False)

    def _examples(
        self, points: Floats, features: Floats, best: Ints, kept: Ints, rng: np.random.Generator
    ) -> pairs.Pairs:
        """Return pairs or triplets of `kept` rows: close points are positive, distant negative."""
        examples = self._pairs(points[kept], features[kept], best[kept], rng)
        if self.loss == "triplet":
            examples = pairs.as_triplets(examples, rng)
        among_all_rows = kept[examples.rows]  # So far they were positions among the kept rows.
        return pairs.Pairs(among_all_rows, examples.positive)

    def _pairs(
        self, points: Floats, features: Floats, best: Ints, rng: np.random.Generator
    ) -> pairs.Pairs:
        """Return the pairs to learn from. `best` is the algorithm that did best on each row."""
        own_pairing = own_step("pairing", self.pairing)
        if own_pairing:
            return pairs.own_pairs(own_pairing, points, features, rng)
        if self.pairing == "distance":
            quantiles = [self.close_quantile, self.far_quantile, self.feature_quantile]
            rule = pairs.distance_rule(points, features, best, quantiles, rng)
            shares = _shares(
                self.positive_share, self.hard_positive_share, self.hard_negative_share
            )
        else:
            cluster = cluster_by_best(points, best, lambda _: self.n_clusters, rng)
            alike = cluster if self.cluster_positive == "same_cluster" else best
            unlike = cluster if self.cluster_negative == "different_cluster" else best
            rule = pairs.label_rule(alike, unlike)
            shares = _shares(self.positive_share, hard_positive=0.0, hard_negative=0.0)
        n_rows = len(points)
        n_pairs = int(np.clip(_EXAMPLES_PER_ROW * n_rows, _FEWEST_EXAMPLES, _MOST_EXAMPLES))
        return pairs.draw_pairs(rule, n_rows, shares, n_pairs, rng)

    def _pair_trainer(
        self, inputs: Floats, examples: pairs.Pairs, rng: np.random.Generator
    ) -> "EncoderTrainer":
        from sas_openml.selectors._siamese.pair_training import PairTrainer, pair_loss

        start = self._untrained(inputs, rng)
        criterion = pair_loss(own_step("loss", self.loss) or self.loss)
        return PairTrainer(start, inputs, examples, criterion, self.margin, self.device)

    def _vote_trainer(
        self, inputs: Floats, points: Floats, units: Ints, kept: Ints, rng: np.random.Generator
    ) -> "EncoderTrainer":
        from sas_openml.selectors._siamese.vote_training import VoteTrainer

        start = self._untrained(inputs, rng)
        if own_step("space", self.space) is None:
            # The columns are algorithms, and what they all share on a row bears on no choice.
            points = points - points.mean(axis=1, keepdims=True)
        # Each pass over the rows has another order, so that a row meets other voters.
        n_passes = int(np.clip(_MOST_EXAMPLES // len(kept), 1, _EXAMPLES_PER_ROW))
        order = np.concatenate([rng.permutation(kept) for _ in range(n_passes)])
        return VoteTrainer(start, inputs, order, points, units, self.device)

    def _untrained(self, inputs: Floats, rng: np.random.Generator) -> Network:
        layers = self.layers.split("-") if isinstance(self.layers, str) else self.layers
        return Network.untrained([inputs.shape[1], *map(int, layers)], rng)

    def _steps(self, n_rows: int) -> int:
        if self.steps is not None:
            return self.steps
        share = _SHARE_FOR_VOTE if self.loss == "vote" else 1
        steps = round(share * self.steps_per_row * n_rows)
        return int(np.clip(steps, _FEWEST_STEPS, _MOST_STEPS))

    def predict_scores(self, X: ArrayLike) -> Floats:
        """Return rows x algorithms scores for rows x features `X`. Lower is better."""
        by_chunk = self.index_.chunks(self._embed(self._known_features(X)), self.k)
        return np.concatenate([self._vote(distances, found) for distances, found in by_chunk])

    def neighbours(self, X: ArrayLike) -> Ints:
        """Return the nearest training rows, nearest first, in shape (rows, k)."""
        _, found = self.index_.query(self._embed(self._known_features(X)), self.k)
        return found

    def explain(self, X: ArrayLike) -> Explanation:
        """Name each row's `neighbours`."""
        return Explanation(neighbours=self.neighbours(X))

    def _embed(self, X: Floats) -> Floats:
        return self.encoder_(self.scaler_(X))

    def _vote(self, distances: Floats, neighbours: Ints) -> Floats:
        """Return rows x algorithms scores from each row's neighbours, which are nearest first."""
        own_vote = own_step("vote", self.vote)
        if own_vote:
            costs = self.ballots_.costs[neighbours]
            shape = (len(costs), self.n_algorithms_)
            return finite_array("What `vote` returned", own_vote(costs, distances), shape)
        radius = self.margin if self.within_margin else np.inf
        weights = neighbour_weights(distances, self.weighting, radius)
        return self.ballots_.scores(neighbours, weights, cast(Vote, self.vote))

    def _take_in(self, costs: Floats) -> None:
        self.ballots_ = Ballots(costs)

    def _choices_by_k(self, X: Floats, ks: Sequence[int]) -> list[Ints]:
        distances, found = self.index_.query(self._embed(X), max(ks))
        return [self._vote(distances[:, :k], found[:, :k]).argmin(axis=1) for k in ks]


def _shares(positive: float, hard_positive: float, hard_negative: float) -> list[float]:
    """Return the shares of easy positive, hard positive, easy negative and hard negative pairs."""
    negative = 1 - positive
    return [
        positive * (1 - hard_positive),
        positive * hard_positive,
        negative * (1 - hard_negative),
        negative * hard_negative,
    ]
