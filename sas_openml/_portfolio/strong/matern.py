"""The kernel of the Gaussian process, and how well a kernel's settings explain some targets.

The kernel is Matérn's of smoothness 5/2: (1 + d + d**2 / 3) * exp(-d) at the distance d. Sections
are those of Rasmussen and Williams, 2006, "Gaussian Processes for Machine Learning", and this
kernel is in 4.2.1.

A kernel's settings are one vector of logarithms, `logs`: of each input's *stretch*, which is its
inverse length scale, and last of the noise's variance as a share of the signal's.

The matrices are large, so much of the arithmetic here is done in place.
"""

import numpy as np
from scipy.linalg import cho_solve, cholesky, lapack

from sas_openml._core.arrays import Floats

_PIECE_ROWS = 64
"""The kernel's values for this many rows stay in the processor's cache."""
_USUAL_NOISE = 0.1
"""Between an exact target and a very noisy one, so that a short search can reach either."""
_PRIOR_SPREAD = 2
"""The standard deviation of each logarithm's prior. It is wide, and only rules out extremes."""


def kernel(points: Floats, centres: Floats) -> Floats:
    """Return the kernel's value between each of the points and each of the centres."""
    values = np.empty((len(points), len(centres)))
    for start in range(0, len(points), _PIECE_ROWS):
        piece = slice(start, start + _PIECE_ROWS)
        values[piece] = _matern(_distances(points[piece], centres))
    return values


def usual_logs(n_inputs: int) -> Floats:
    """Return the settings that a search starts from, and that the prior centres on."""
    # Inputs of unit spread then put rows about 1 apart, however many inputs there are.
    log_stretch = np.full(n_inputs, -0.5 * np.log(n_inputs))
    return np.append(log_stretch, np.log(_USUAL_NOISE))


class Evidence:
    """The posterior of a kernel's settings, given centred targets (section 5.4.1).

    The signal's variance needs no search, since its likeliest value follows from the others.
    """

    def __init__(self, logs: Floats, points: Floats, y: Floats) -> None:
        self._noise = np.exp(logs[-1])
        self._points = points * np.exp(logs[:-1])
        distances = _distances(self._points, self._points)
        decay = np.exp(-distances)
        # The kernel's first two terms. Its derivative in d is -d / 3 times these.
        self._slope = (1 + distances) * decay
        covariance = np.square(distances, out=distances)
        covariance *= decay
        covariance /= 3
        covariance += self._slope
        diagonal = slice(None, None, len(y) + 1)
        covariance.flat[diagonal] += self._noise

        # LAPACK works in place on columns, and a symmetric matrix is its own transpose.
        self._factor = cholesky(covariance.T, lower=True, overwrite_a=True, check_finite=False)
        self._weights = cho_solve((self._factor, True), y, check_finite=False)
        self._signal = y @ self._weights / len(y) + 1e-12
        half_log_determinant = np.log(self._factor.diagonal()).sum()
        by_targets = len(y) * np.log(self._signal) / 2 + half_log_determinant
        self._straying = (logs - usual_logs(points.shape[1])) / _PRIOR_SPREAD
        by_prior = self._straying @ self._straying / 2
        self.surprise = float(by_targets + by_prior)
        """Minus the logarithm of the posterior, up to a constant."""

    def gradient(self) -> Floats:
        """Return the slope of the `surprise` in each of the `logs`.

        A change of the covariance K by dK changes it by -sum(pull * dK) / 2, where `pull` is
        outer(weights, weights) / signal - inverse(K).
        """
        lower_inverse, _ = lapack.dpotri(self._factor, lower=True)
        pull = np.outer(self._weights, self._weights / self._signal)
        pull -= lower_inverse
        by_noise = -self._noise * pull.trace() / 2
        pull -= lower_inverse.T  # which spoils the diagonal, where distances are 0 anyway
        np.fill_diagonal(pull, 0)
        pull *= self._slope
        # For each input, half the sum over all pairs of their pull times their squared difference.
        squares = pull.sum(axis=1) @ self._points**2
        products = (self._points * (pull @ self._points)).sum(axis=0)
        by_stretch = (squares - products) / 3
        by_prior = self._straying / _PRIOR_SPREAD
        return np.asarray(np.append(by_stretch, by_noise) + by_prior)


def _distances(points: Floats, centres: Floats) -> Floats:
    """Return Euclidean distances, as the root of |p|**2 - 2 p.c + |c|**2."""
    squares: Floats = points @ (-2 * centres.T)
    squares += np.square(points).sum(axis=1)[:, None]
    squares += np.square(centres).sum(axis=1)
    squares.clip(0, out=squares)  # rounding can leave one below 0
    return np.sqrt(squares, out=squares)


def _matern(distances: Floats) -> Floats:
    """Return the kernel's values, with its polynomial in Horner's form."""
    values = distances / 3
    values += 1
    values *= distances
    values += 1
    values *= np.exp(-distances)
    return values
