"""The selectors that a Siamese one has to beat, but for those built on LightGBM."""

import hashlib
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

from sas_openml._core.arrays import Floats, Ints
from sas_openml.selectors._base import FROM_SPACE, Selector, checked, parameters
from sas_openml.selectors._checks import Count, Fraction, Seed
from sas_openml.selectors._neighbours import NeighbourIndex
from sas_openml.selectors._scaling import FeatureScaler, centred_costs, regret_unit, regrets
from sas_openml.selectors._siamese.performance import best_algorithms
from sas_openml.selectors._validation import Blocks

_PROBES = 2000


class SingleBestSelector(Selector):
    """Always chooses the algorithm with the lowest mean training cost."""

    keeps_rows, uses_features = False, False

    @checked
    def fit(self, X: Floats, costs: Floats) -> Self:
        self.mean_costs_, self.score_unit_ = costs.mean(axis=0), 1.0
        self.called_ = np.arange(costs.shape[1]) == self.mean_costs_.argmin()
        return self

    @checked
    def predict_scores(self, X: Floats) -> Floats:
        return np.tile(self.mean_costs_, (len(X), 1))


class SegmentSelector(Selector):
    """Chooses the lowest mean cost of the row's segment, and the single best for an unknown one."""

    keeps_rows, uses_features, uses_segments = False, False, True

    @checked
    def fit(self, X: Floats, costs: Floats, *, observed: Any, segments: Ints | None) -> Self:
        measured = pd.DataFrame(costs if observed is None else np.where(observed, costs, np.nan))
        means = measured.groupby(np.full(len(X), -1) if segments is None else segments).mean()
        means, overall = means.drop(index=-1, errors="ignore"), pd.Series(costs.mean(axis=0))
        # An algorithm that a segment never tried is as far from its usual cost as the others are.
        means = overall + (means - overall).T.fillna((means - overall).mean(axis=1)).T
        self.segments_, self.score_unit_ = means.index, 1.0
        self.mean_costs_ = np.vstack([means[overall.index], overall])
        return self

    @checked
    def predict_scores(self, X: Floats, segments: Ints | None = None) -> Floats:
        known = np.full(len(X), -1) if segments is None else segments
        return np.asarray(self.mean_costs_[self.segments_.get_indexer(known)])


@parameters()
class RandomSelector(Selector):
    """Chooses uniformly, by a seeded hash of the row, so that batch and order do not matter."""

    keeps_rows = False

    random_state: Seed = None

    @checked
    def fit(self, X: Floats, costs: Floats) -> Self:
        self.key_ = np.random.default_rng(self.random_state).bytes(16)
        return self

    @checked
    def predict_scores(self, X: Floats) -> Floats:
        # NaN and zero each have several bit patterns.
        rows = np.where(np.isnan(X), np.nan, X.astype(np.float64) + 0.0)
        size = 4 * self.n_algorithms_
        draws = b"".join(hashlib.shake_128(self.key_ + row.tobytes()).digest(size) for row in rows)
        return np.asarray(np.frombuffer(draws, dtype="<u4").reshape(len(X), -1) / 2.0**32)


@parameters()
class ForestMethod(Selector):
    n_estimators: Count = FROM_SPACE
    min_samples_leaf: Count = FROM_SPACE
    max_features: Fraction = FROM_SPACE
    random_state: Seed = None

    def _forest(self, kind: type) -> Any:
        return kind(
            n_estimators=self.n_estimators,
            min_samples_leaf=self.min_samples_leaf,
            max_features=float(self.max_features),
            random_state=np.random.default_rng(self.random_state).integers(2**31),
        )


@parameters("rf_regression")
class ForestSelector(ForestMethod):
    """The paper's baseline: a small forest predicts the cost vector, and the lowest wins."""

    @checked
    def fit(self, X: Floats, costs: Floats) -> Self:
        self.scaler_ = FeatureScaler(X)
        labels, self.score_unit_ = self._labels(costs)
        self.forest_ = self._forest(RandomForestRegressor).fit(
            self.scaler_(X), labels if labels.shape[1] > 1 else labels[:, 0]
        )
        return self

    def _labels(self, costs: Floats) -> tuple[Floats, float]:
        # Trees stop splitting at a fixed, tiny variance, so the costs must be free of units.
        above_lowest = costs - costs.min()
        unit = float(above_lowest.mean()) or 1.0
        return (above_lowest / unit).astype(np.float32), unit

    @checked
    def predict_scores(self, X: Floats) -> Floats:
        return np.asarray(self.forest_.predict(self.scaler_(X)).reshape(len(X), -1))


@parameters("rf_tuned")
class TunedForestSelector(ForestSelector):
    """A larger, smoother forest on costs centred by row, so that splits serve the choice."""

    def _labels(self, costs: Floats) -> tuple[Floats, float]:
        return centred_costs(costs), regret_unit(costs)


@parameters("multiclass")
class MulticlassSelector(ForestMethod):
    """A forest classifies rows by their best algorithm; the lowest regret in its leaves wins.

    Taking the likeliest winner instead would favour an erratic algorithm that often wins narrowly.
    """

    @checked
    def fit(self, X: Floats, costs: Floats) -> Self:
        self.scaler_, self.score_unit_ = FeatureScaler(X), regret_unit(costs)
        features, excess = self.scaler_(X), regrets(costs)
        # What the single best would lose on the row, plus the winner's lead over the runner-up.
        lead = np.sort(excess, axis=1)[:, :2].sum(axis=1)
        stakes = excess[:, excess.mean(axis=0).argmin()] + lead + 1e-3
        self.forest_ = self._forest(RandomForestClassifier).fit(
            features, best_algorithms(costs), sample_weight=stakes
        )
        self.leaf_regrets_ = [_leaf_means(tree.apply(features), excess) for tree in self.forest_]
        return self

    @checked
    def predict_scores(self, X: Floats) -> Floats:
        features = self.scaler_(X)
        total = np.zeros((len(X), self.n_algorithms_))
        for tree, means in zip(self.forest_, self.leaf_regrets_, strict=True):
            total += means[tree.apply(features)]
        return total / len(self.forest_)


def _leaf_means(leaves: Ints, values: Floats) -> Floats:
    totals = np.column_stack([np.bincount(leaves, column) for column in values.T])
    return np.asarray((totals / np.maximum(np.bincount(leaves), 1)[:, None]).astype(np.float32))


@parameters("knn")
class NeighbourSelector(Selector):
    """Chooses the lowest mean cost among the nearest training rows, nearer ones counting more.

    With `k=None`, leave-one-out on the training rows picks a power of two up to `max_k`.
    Of a table larger than `max_rows`, only a sample of that size votes.
    """

    k: Count | None = None
    max_k: Count = FROM_SPACE
    max_rows: Count = 50_000
    random_state: Seed = None

    @checked
    def neighbours(self, X: Floats) -> Ints:
        """Return the training rows that vote, nearest first, in shape (rows, k)."""
        return self.voters_[self.index_.query(self.scaler_(X), self.k_)[1]]

    @checked
    def fit(self, X: Floats, costs: Floats, *, groups: Ints | None, time: Ints | None) -> Self:
        rng = np.random.default_rng(self.random_state)
        self.voters_ = rng.permutation(len(X))[: self.max_rows]
        self.scaler_ = FeatureScaler(X)
        features = self.scaler_(X[self.voters_])
        self.regrets_, self.score_unit_ = regrets(costs)[self.voters_], regret_unit(costs)
        self.index_ = NeighbourIndex(features)
        self.k_, most = self.k or 1, min(self.max_k, len(features) - 1)
        if self.k is None and most >= 1:
            own = (None if ids is None else ids[self.voters_] for ids in (groups, time))
            self._tune(features, most, Blocks.of(*own), rng)
        return self

    def _tune(
        self, features: Floats, most: int, blocks: Blocks | None, rng: np.random.Generator
    ) -> None:
        own = np.arange(min(len(features), _PROBES))
        if blocks:
            others = blocks.neighbours(features, len(own), most, rng)
        else:
            found = self.index_.query(features[own], most + 1)[1]
            # Among repeated rows, a probe need not be its own first neighbour.
            others = np.take_along_axis(found, np.argsort(found == own[:, None], stable=True), 1)

        def regret(k: int) -> float:
            return float(self.regrets_[own, self._vote(others[:, :k]).argmin(axis=1)].mean())

        self.k_ = min((1 << power for power in reversed(range(int(most).bit_length()))), key=regret)
        unseen = self._vote(others[:, : self.k_])
        if blocks and blocks.take(own).gain_on_single_best(unseen, self.regrets_[own]) <= 0:
            self.regrets_[:] = self.regrets_.mean(axis=0)

    @checked
    def predict_scores(self, X: Floats) -> Floats:
        chunks = self.index_.chunks(self.scaler_(X), self.k_)
        return np.concatenate([self._vote(found) for _, found in chunks])

    def _vote(self, neighbours: Ints) -> Floats:
        weights = 1 / np.sqrt(np.arange(neighbours.shape[1]) + 1.0)
        means: Floats = np.einsum("rka,k->ra", self.regrets_[neighbours], weights / weights.sum())
        return means
