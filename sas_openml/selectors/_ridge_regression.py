"""Ridge regression of every algorithm's cost or price at once, which tunes its own penalties.

`Basis` turns features into inputs, and `MultiRidge` fits a line to those in closed form.
"""

import numpy as np
from scipy.sparse import csr_array

from sas_openml._core.arrays import Floats, Mask
from sas_openml.selectors._scaling import FeatureScaler, chunks

_CHUNK_ROWS = 8192  # bounds the memory of the distances to the centres
_RELEVANCE_POWER = 0.4  # At 0.5, a feature would count in proportion to its correlation.
_CLUSTERED_ROWS = 20_000  # enough to place the centres
_CLUSTERING_STEPS = 3  # The centres need only cover the rows, so k-means need not converge.
_FEWEST_MEMBERS = 3  # A centre of fewer rows would keep a training row in the model.
_RELATIVE_PENALTIES = np.geomspace(1e-4, 1e4, 49)
_FILLING_ROUNDS = 8  # of fitting, and filling a log's gaps with what the fit expects


class Basis:
    """Scaled features, or with `n_centres` their likeness to that many cluster centres.

    A feature is stretched by how much of `outcomes` it explains alone, and none is dropped.
    Likeness is a Gaussian kernel, which reaches less far with more `sharpness`.
    """

    def __init__(
        self, X: Floats, outcomes: Floats, n_centres: int, sharpness: float, seed: int | None
    ) -> None:
        self.scaler = FeatureScaler(X)
        features = self.scaler(X)
        self.scales = _relevance(features, outcomes)
        self.centres: Floats | None = None
        if not n_centres:
            return

        shuffled = np.random.default_rng(seed).permutation(features)
        sample = shuffled[:_CLUSTERED_ROWS] * self.scales
        centres = _cluster_centres(sample, n_centres)
        if len(centres) > 1:
            # In this unit, the mean squared distance between two rows is `sharpness`.
            mean_squared_distance = 2 * sample.var(axis=0).sum()
            unit = np.sqrt(sharpness / mean_squared_distance)
            self.scales = self.scales * unit
            self.centres = centres * unit

    def __call__(self, X: Floats) -> Floats:
        points = self.scaler(X) * self.scales
        if self.centres is None:
            return points
        return _likeness(points, self.centres)

    def whitening(self) -> Floats:
        """Return the map after which a plain ridge penalty is the kernel's own.

        This is the Nyström method (Williams and Seeger, 2001).
        """
        if self.centres is None:
            return np.eye(len(self.scales))
        eigenvalues, axes = np.linalg.eigh(_likeness(self.centres, self.centres))
        # Centres that nearly coincide give eigenvalues near 0.
        return np.asarray(axes / np.sqrt(eigenvalues.clip(1e-4)))


def _relevance(features: Floats, outcomes: Floats) -> Floats:
    """Return a factor of at least 1 for each standardised feature."""
    centred = outcomes - outcomes.mean(axis=0)
    covariances = features.T @ centred
    # This is about the number of rows times the squared correlation, and so 1 by chance.
    explained = np.square(covariances).sum(axis=1) / (np.sum(centred**2) or 1)
    return np.asarray((1 + explained) ** _RELEVANCE_POWER)


def _likeness(points: Floats, centres: Floats) -> Floats:
    return np.asarray(np.exp(-_squared_distances(points, centres)))


def _squared_distances(points: Floats, centres: Floats) -> Floats:
    squared_lengths = np.square(points).sum(axis=1)[:, None] + np.square(centres).sum(axis=1)
    return np.asarray(squared_lengths - 2 * points @ centres.T)


def _cluster_centres(points: Floats, most: int) -> Floats:
    """Take a few steps of k-means, starting from the first points."""
    count = min(most, len(points) // _FEWEST_MEMBERS + 1)
    centres = np.unique(points[:count], axis=0)
    for _ in range(_CLUSTERING_STEPS):
        nearest = _squared_distances(points, centres).argmin(axis=1)
        _, clusters = np.unique(nearest, return_inverse=True)  # which drops the empty ones
        sizes = np.bincount(clusters)
        shares = 1 / sizes[clusters]
        averaging = csr_array((shares, (clusters, np.arange(len(points)))))
        centres = averaging @ points
    return np.asarray(centres[sizes >= _FEWEST_MEMBERS])


class MultiRidge:
    """Predicts rows x algorithms `values` from `basis(X)`.

    The values are turned into contrasts: the level that all algorithms share, and the ways in which
    they differ. Each contrast gets the penalty under which the rows are likeliest, so what the
    features say nothing of is predicted by its mean. Where only the `observed` values were
    measured, it takes turns to fit and to fill in the others.
    """

    def __init__(
        self, basis: Basis, X: Floats, values: Floats, observed: Mask | None = None
    ) -> None:
        self.basis = basis
        inputs = np.vstack([basis(part) for part in chunks(X, _CHUNK_ROWS)])
        mean_input = inputs.mean(axis=0)
        inputs -= mean_input
        eigenvalues, axes = _principal_axes(inputs, basis.whitening())

        observed_share = 1.0 if observed is None else observed.mean()
        if observed is not None and observed_share < 1:
            values = _filled(values, observed, expected=np.mean(values, axis=0))
        covariances = axes.T @ (inputs.T @ values)  # axes x algorithms
        contrasts = _contrasts(covariances / np.sqrt(eigenvalues + eigenvalues.mean()))
        penalties = _likeliest_penalties(eigenvalues, covariances @ contrasts, values @ contrasts)
        # Filled cells hold no signal yet, which made the penalties too high.
        penalties = observed_share * penalties

        def solve(values: Floats) -> Floats:
            # Along the principal axes, ridge regression is one division for each.
            covariances = axes.T @ (inputs.T @ values)
            slopes = covariances @ contrasts / (eigenvalues + penalties)
            return np.asarray(axes @ slopes @ contrasts.T)

        self.weights = solve(values)
        if observed is not None and observed_share < 1:
            for _ in range(_FILLING_ROUNDS - 1):
                expected = inputs @ self.weights + values.mean(axis=0)
                values = _filled(values, observed, expected)
                self.weights = solve(values)
        self.offsets = values.mean(axis=0) - mean_input @ self.weights

    def __call__(self, X: Floats) -> Floats:
        parts = [self.basis(part) @ self.weights for part in chunks(X, _CHUNK_ROWS)]
        return np.asarray(np.vstack(parts) + self.offsets)


def _principal_axes(inputs: Floats, whitening: Floats) -> tuple[Floats, Floats]:
    """Return, as a column, the centred inputs' sum of squares along each axis, and the axes."""
    scatter = whitening.T @ (inputs.T @ inputs) @ whitening
    eigenvalues, axes = np.linalg.eigh(scatter)
    positive = eigenvalues.clip(1e-9)  # Rounding can leave one below 0.
    return positive[:, None], whitening @ axes


def _contrasts(covariances: Floats) -> Floats:
    """Return orthogonal columns: the level that all share, and the axes of their differences."""
    n_algorithms = covariances.shape[1]
    averaging = np.full((n_algorithms, n_algorithms), 1 / n_algorithms)
    differences = covariances - covariances @ averaging
    # This gives the shared level an eigenvalue far from all others, so that it mixes with none.
    set_apart = (1 + np.sum(covariances**2)) * averaging
    _, axes = np.linalg.eigh(differences.T @ differences - set_apart)
    return axes


def _likeliest_penalties(eigenvalues: Floats, covariances: Floats, values: Floats) -> Floats:
    """Return, for each column of `values`, the penalty with the highest marginal likelihood.

    This is the evidence of Bayesian linear regression (MacKay, 1992), with the noise fitted too.
    """
    n_rows = len(values)
    candidates = eigenvalues.mean() * _RELATIVE_PENALTIES
    total_squares = n_rows * values.var(axis=0)
    explained = (1 / (eigenvalues + candidates)).T @ covariances**2  # candidates x columns
    unexplained = (total_squares - explained).clip(1e-12)
    complexity = np.log1p(eigenvalues / candidates).sum(axis=0)
    deviances = n_rows * np.log(unexplained) + complexity[:, None]
    return np.asarray(candidates[deviances.argmin(axis=0)])


def _filled(values: Floats, observed: Mask, expected: Floats) -> Floats:
    """Fill the gaps with what is expected, moved by most of how the row's other cells did."""
    total_surprise = np.sum(values - expected, axis=1, where=observed)
    # Counting one more cell shrinks the mean of a few towards 0.
    surprise = total_surprise / (observed.sum(axis=1) + 1)
    return np.where(observed, values, expected + surprise[:, None])
