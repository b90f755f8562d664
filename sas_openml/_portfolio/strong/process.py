"""A Gaussian process with a length scale for each input, on a bounded number of centres."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.linalg import cho_factor, cho_solve, lapack, solve_triangular
from scipy.optimize import minimize

from sas_openml._core.arrays import Floats
from sas_openml._portfolio.learner import Predictor, Sample
from sas_openml._portfolio.strong.base import StrongLearner
from sas_openml._portfolio.strong.linear import MOST_ROWS, NumericInputs, logistic
from sas_openml._portfolio.strong.neighbours import WeightedInputs

_SEARCH_STEPS = 20


@dataclass(frozen=True, eq=False)
class _Posterior:
    inputs: NumericInputs
    stretch: Floats
    centres: Floats
    weights: Floats
    offset: float

    def predict(self, X: Floats) -> Floats:
        distances = _distances(self.inputs(X) * self.stretch, self.centres)
        return _matern(distances) @ self.weights + self.offset


@dataclass(frozen=True, eq=False)
class _Kernel:
    """Features on which a unit Gaussian prior is a Gaussian process through the centres."""

    points: WeightedInputs
    centres: Floats
    whitening: Floats

    def __call__(self, X: Floats) -> Floats:
        return _matern(_distances(self.points(X), self.centres)) @ self.whitening


class GaussianProcess(StrongLearner, name="gaussian_process"):
    """A sparse Gaussian process."""

    keeps_rows = True

    def fit_scaled(self, sample: Sample, **settings: Any) -> Predictor:
        return (_posterior_mode if self.has_classes else _posterior_mean)(sample, settings)


def _posterior_mode(sample: Sample, settings: dict[str, Any]) -> Predictor:
    points = WeightedInputs.learn(sample, 0.25)
    points = replace(points, stretch=2 * points.stretch)
    centres = np.unique(points(sample.at_most(settings["centres"]).X), axis=0)
    identity = np.eye(len(centres))
    factor = np.linalg.cholesky(_matern(_distances(centres, centres)) + 1e-6 * identity)
    whitening = solve_triangular(factor, identity, lower=True).T
    return logistic(sample, _Kernel(points, centres, whitening), (0.3, 3, 30, 300))


def _posterior_mean(sample: Sample, settings: dict[str, Any]) -> Predictor:
    inputs, sample = NumericInputs.learn(sample, 32), sample.at_most(MOST_ROWS)
    few = sample.at_most(settings["search_rows"])
    stretch, noise = _most_likely(inputs(few.X), few.y - few.y.mean())
    points, y = inputs(sample.X) * stretch, sample.y - sample.y.mean()
    centres = np.unique(inputs(sample.at_most(settings["centres"]).X) * stretch, axis=0)
    jitter = 1e-11 * len(points) * np.eye(len(centres))
    prior = noise * (_matern(_distances(centres, centres)) + jitter)
    kernel = _matern(_distances(points, centres))

    def solved(kernel: Floats, y: Floats) -> tuple[Floats, Floats]:
        factor = np.linalg.cholesky(kernel.T @ kernel + prior + jitter)
        return factor, cho_solve((factor, True), y @ kernel)

    factor, weights = solved(kernel, y)
    left_out = [y[b] - kernel[b] @ solved(kernel[a], y[a])[1] for a, b in sample.folds()]
    if not left_out:
        some = slice(None, None, -(-len(points) // 1000))
        leverage = np.square(solve_triangular(factor, kernel[some].T, lower=True)).sum(axis=0)
        left_out = [(y[some] - kernel[some] @ weights) / (1 - leverage).clip(1e-6)]
    offset = sample.y.mean() + sample.loss.best_constant(np.concatenate(left_out))
    return _Posterior(inputs, stretch, centres, weights, float(offset))


def _most_likely(points: Floats, y: Floats) -> tuple[Floats, float]:
    """Return each input's inverse length scale, and the noise as a share of the signal."""
    count = points.shape[1]
    start = np.append(np.full(count, -0.5 * np.log(count)), np.log(0.1))
    bounds = [(-8, 4)] * count + [(-14, 4)]
    options = {"maxfun": _SEARCH_STEPS, "maxiter": _SEARCH_STEPS, "ftol": 1e-4}
    found = minimize(surprise, start, (points, y, start), jac=True, bounds=bounds, options=options)
    return np.exp(found.x[:-1]), float(np.exp(found.x[-1]))


def surprise(logs: Floats, points: Floats, y: Floats, usual: Floats) -> tuple[float, Floats]:
    """Minus the log posterior of the kernel's settings, for ten rows, and its gradient."""
    rows, noise, points = len(y), np.exp(logs[-1]), points * np.exp(logs[:-1])
    distances = _distances(points, points)
    decay = np.exp(-distances)
    slope = (1 + distances) * decay / 3
    kernel = 3 * slope + distances**2 * decay / 3
    kernel.flat[:: rows + 1] += noise
    factor = cho_factor(kernel, lower=True, check_finite=False)
    solved = cho_solve(factor, y, check_finite=False)
    signal = y @ solved / rows + 1e-12
    value = rows * np.log(signal) / 2 + np.log(factor[0].diagonal()).sum()
    inverse = np.tril(lapack.dpotri(factor[0], lower=True)[0])
    pull = np.outer(solved, solved / signal) - inverse - np.tril(inverse, -1).T
    by_noise = -noise * pull.trace() / 2
    pull *= slope
    by_stretch = pull.sum(axis=1) @ points**2 - (points * (pull @ points)).sum(axis=0)
    straying = (logs - usual) / 2
    gradient = np.append(by_stretch, by_noise) + straying / 2
    return (value + straying @ straying / 2) / rows * 10, gradient / rows * 10


def _distances(points: Floats, centres: Floats) -> Floats:
    squares: Floats = points @ (-2 * centres.T)
    squares += np.square(points).sum(axis=1)[:, None]
    squares += np.square(centres).sum(axis=1)
    return np.sqrt(squares.clip(0, out=squares), out=squares)


def _matern(distances: Floats) -> Floats:
    kernel = distances / 3
    kernel += 1
    kernel *= distances
    kernel += 1
    kernel *= np.exp(-distances)
    return kernel
