"""Ridge regression of every algorithm's cost at once. It has a closed form and tunes itself."""

from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field
from scipy.sparse import csr_array

from sas_openml._core.arrays import Floats
from sas_openml.selectors._base import Selector, checked, parameters
from sas_openml.selectors._checks import Positive, Seed
from sas_openml.selectors._scaling import FeatureScaler, chunks, regret_unit
from sas_openml.selectors._validation import Blocks

_CHUNK_ROWS = 8192
_FEWEST_MEMBERS = 3
_CLUSTERED_ROWS = 20_000
_PENALTIES = np.geomspace(1e-4, 1e4, 49)
_ROUNDS = 8


class Basis:
    """Scaled features, or with `n_centres` their likeness to that many cluster centres.

    A feature counts by how much of `outcomes` it explains alone, and none counts for nothing.
    """

    def __init__(
        self, X: Floats, outcomes: Floats, n_centres: int, sharpness: float, seed: int | None
    ) -> None:
        self.scaler, outcomes = FeatureScaler(X), outcomes - outcomes.mean(axis=0)
        features = self.scaler(X)
        explained = np.square(features.T @ outcomes).sum(axis=1) / (np.sum(outcomes**2) or 1)
        self.scales, self.centres = (1 + explained) ** 0.4, None
        sample = np.random.default_rng(seed).permutation(features)[:_CLUSTERED_ROWS] * self.scales
        if n_centres and len(centres := _cluster_centres(sample, n_centres)) > 1:
            unit = np.sqrt(sharpness / (2 * sample.var(axis=0).sum()))
            self.scales, self.centres = self.scales * unit, centres * unit

    def __call__(self, X: Floats) -> Floats:
        points = self.scaler(X) * self.scales
        return points if self.centres is None else np.exp(-_distances(points, self.centres))

    def whitening(self) -> Floats:
        """Return the map after which a plain ridge penalty is the kernel's own (Nyström)."""
        if self.centres is None:
            return np.eye(len(self.scales))
        sizes, axes = np.linalg.eigh(np.exp(-_distances(self.centres, self.centres)))
        return np.asarray(axes / np.sqrt(sizes.clip(1e-4)))


def _distances(points: Floats, centres: Floats) -> Floats:
    squares = np.square(points).sum(axis=1)[:, None] + np.square(centres).sum(axis=1)
    return np.asarray(squares - 2 * points @ centres.T)


def _cluster_centres(points: Floats, count: int) -> Floats:
    """Three steps of k-means from the first points. No centre is left that is a single row."""
    centres = np.unique(points[: min(count, len(points) // _FEWEST_MEMBERS + 1)], axis=0)
    for _ in range(3):
        nearest = np.unique(_distances(points, centres).argmin(axis=1), return_inverse=True)[1]
        sizes = np.bincount(nearest)
        centres = csr_array((1 / sizes[nearest], (nearest, np.arange(len(points))))) @ points
    return np.asarray(centres[sizes >= _FEWEST_MEMBERS])


class MultiRidge:
    """Predicts rows x algorithms `values` from `basis(X)`.

    Each way in which algorithms differ gets the penalty under which the rows are likeliest, so
    what the features say nothing of is predicted by its mean.
    """

    def __init__(self, basis: Basis, X: Floats, values: Floats, observed: Any = None) -> None:
        self.basis, inputs = basis, np.vstack(list(map(basis, chunks(X, _CHUNK_ROWS))))
        inputs -= (centre := inputs.mean(axis=0))
        whitening = basis.whitening()
        sizes, axes = np.linalg.eigh(whitening.T @ (inputs.T @ inputs) @ whitening)
        sizes, axes = sizes.clip(1e-9)[:, None], whitening @ axes
        share = 1.0 if observed is None else observed.mean()
        if share < 1:
            values = _completed(values, observed, np.mean(values, axis=0))
        products = axes.T @ (inputs.T @ values)
        ways = _ways_to_differ(products / np.sqrt(sizes + sizes.mean()))
        penalties = share * _likeliest_penalties(sizes, products @ ways, values @ ways)
        for _ in range(_ROUNDS if share < 1 else 1):
            self.weights = (
                axes @ (axes.T @ (inputs.T @ values) @ ways / (sizes + penalties)) @ ways.T
            )
            self.offsets = values.mean(axis=0) - centre @ self.weights
            if share < 1:
                values = _completed(values, observed, inputs @ self.weights + values.mean(axis=0))

    def __call__(self, X: Floats) -> Floats:
        parts = [self.basis(part) @ self.weights for part in chunks(X, _CHUNK_ROWS)]
        return np.asarray(np.vstack(parts) + self.offsets)


def _ways_to_differ(products: Floats) -> Floats:
    """Return orthogonal columns: the level that all share, and the axes of their differences."""
    means = np.full((products.shape[1],) * 2, 1 / products.shape[1])
    differences = products - products @ means
    return np.linalg.eigh(differences.T @ differences - (1 + np.sum(products**2)) * means)[1]


def _likeliest_penalties(sizes: Floats, products: Floats, values: Floats) -> Floats:
    tried = sizes.mean() * _PENALTIES
    totals = len(values) * values.var(axis=0)
    left = totals - (1 / (sizes + tried)).T @ products**2
    deviances = len(values) * np.log(left.clip(1e-12)) + np.log1p(sizes / tried).sum(0)[:, None]
    return np.asarray(tried[deviances.argmin(axis=0)])


def _completed(values: Floats, observed: Any, expected: Floats) -> Floats:
    """Fill the gaps with what is expected, moved by most of how the row's other cells did."""
    surprise = np.sum(values - expected, axis=1, where=observed) / (observed.sum(axis=1) + 1)
    return np.where(observed, values, expected + surprise[:, None])


@parameters()
class RidgeSelector(Selector):
    """Chooses the lowest cost that a linear model predicts."""

    keeps_rows = False

    @checked
    def fit(self, X: Floats, costs: Floats, *, observed: Any, groups: Any, time: Any) -> Self:
        self.score_unit_ = regret_unit(costs)
        values = (costs - costs.mean()) / self.score_unit_

        def fitted(rows: Any) -> MultiRidge:
            own, seen = values[rows], None if observed is None else observed[rows]
            basis = self._basis(X[rows], own - own.mean(axis=1, keepdims=True))
            return MultiRidge(basis, X[rows], own, seen)

        self.ridge_, blocks = fitted(slice(None)), Blocks.of(groups, time)
        # Its penalties take rows for independent, which a few copies among them do not spoil.
        if blocks and blocks.of_row.max() < 0.9 * len(X):
            unseen = np.empty_like(values)
            for kept, held_out in blocks.splits(4, np.random.default_rng(0)):
                unseen[held_out] = fitted(kept)(X[held_out])
            if blocks.gain_on_single_best(unseen, values) <= 0:
                self.ridge_.weights[:], self.ridge_.offsets = 0, values.mean(axis=0)
        self.best_ = int(values.mean(axis=0).argmin())
        leads = values[:, [self.best_]] - values
        self.widest_leads_ = leads.max(axis=0) if observed is None else np.inf
        return self

    def _basis(self, X: Floats, differences: Floats) -> Basis:
        return Basis(X, differences, 0, 1, 0)

    @checked
    def predict_scores(self, X: Floats) -> Floats:
        scores = self.ridge_(X)
        # A line runs on beyond the data. None may lead the single best by more than it ever did.
        return np.asarray(np.maximum(scores, scores[:, [self.best_]] - self.widest_leads_).round(9))


@parameters()
class KernelRidgeSelector(RidgeSelector):
    """Ridge regression with a Gaussian kernel, which finds kinds of row that it was not told of.

    It keeps up to `n_centres` means of rows. With more `sharpness`, each reaches less far.
    """

    n_centres: Annotated[int, Field(ge=2)] = 512
    sharpness: Positive = 2.0
    random_state: Seed = None

    def _basis(self, X: Floats, differences: Floats) -> Basis:
        return Basis(X, differences, self.n_centres, self.sharpness, self.random_state)
