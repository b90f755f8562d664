"""Selectors that learn nothing from a row's features."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.scenario import Rows
from sas_openml.selectors._base import Selector, parameters
from sas_openml.selectors._chance import row_hashes
from sas_openml.selectors._checks import Seed

_UNKNOWN_SEGMENT = -1


class SingleBestSelector(Selector):
    """Always chooses the algorithm with the lowest mean training cost."""

    keeps_rows = False
    uses_features = False

    def _fit(self, rows: Rows) -> None:
        self.mean_costs_ = rows.costs.mean(axis=0)
        self.score_unit_ = 1.0
        self.called_ = np.arange(self.n_algorithms_) == self.mean_costs_.argmin()

    def predict_scores(self, X: ArrayLike) -> Floats:
        n_rows = len(self._known_features(X))
        return np.tile(self.mean_costs_, (n_rows, 1))


class SegmentSelector(Selector):
    """Chooses the lowest mean cost of the row's segment, and the single best for an unknown one."""

    fit_inputs = ("observed", "segments")
    keeps_rows = False
    uses_features = False
    uses_segments = True

    def _fit(self, rows: Rows) -> None:
        measured = rows.costs
        if rows.observed is not None:
            measured = np.where(rows.observed, rows.costs, np.nan)
        segments = _or_unknown(rows.segments, len(measured))
        means = pd.DataFrame(measured).groupby(segments).mean()
        means = means.drop(index=_UNKNOWN_SEGMENT, errors="ignore")

        # An algorithm that a segment never tried is as far from its usual cost as the others are.
        overall = pd.Series(rows.costs.mean(axis=0))
        offsets = means - overall
        offsets = offsets.T.fillna(offsets.mean(axis=1)).T
        means = overall + offsets

        self.segments_ = means.index
        self.mean_costs_ = np.vstack([means[overall.index], overall])
        self.score_unit_ = 1.0

    def predict_scores(self, X: ArrayLike, segments: Ints | None = None) -> Floats:
        n_rows = len(self._known_features(X))
        # A segment that is not found gets the position -1, where the overall means are.
        positions = self.segments_.get_indexer(_or_unknown(segments, n_rows))
        return np.asarray(self.mean_costs_[positions])


def _or_unknown(segments: Ints | None, n_rows: int) -> Ints:
    return np.full(n_rows, _UNKNOWN_SEGMENT) if segments is None else segments


@parameters()
class RandomSelector(Selector):
    """Chooses uniformly, by a seeded hash of the row, so that batch and order do not matter."""

    keeps_rows = False

    random_state: Seed = None

    def _fit(self, rows: Rows) -> None:
        self.key_ = np.random.default_rng(self.random_state).bytes(16)

    def predict_scores(self, X: ArrayLike) -> Floats:
        features = self._known_features(X)
        hashes = row_hashes(features, 4 * self.n_algorithms_, self.key_)
        draws = np.frombuffer(hashes, dtype="<u4").reshape(len(features), -1)
        return np.asarray(draws / 2.0**32)
