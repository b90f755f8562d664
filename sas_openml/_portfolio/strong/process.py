"""A Gaussian process with a length scale for each input, on a bounded number of centres."""

import math
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy.linalg import cho_solve, cholesky, lapack, solve_triangular
from scipy.optimize import minimize

from sas_openml._core.arrays import Floats, Ints
from sas_openml._portfolio import prices
from sas_openml._portfolio.learner import Mean, Parts, Predictor, Refitted, Sample
from sas_openml._portfolio.strong.base import StrongLearner
from sas_openml._portfolio.strong.linear import (
    MOST_ROWS,
    Basis,
    NumericInputs,
    logistic,
    logistic_refit,
)
from sas_openml._portfolio.strong.neighbours import WeightedInputs

_VARIANCES = (0.3, 3, 30, 300)
_INNER_SEARCH_SHARE = 0.43
_INNER_CENTRES_SHARE = 0.5
_EMPHASIS = 0.25
_PIECE_ROWS = 64
_SEARCH_STEPS = 20
_MOST_LOGARITHMS = 4
_LEAST_EVIDENCE = 5
"""How far a column's logarithm must raise the log likelihood."""


@dataclass(frozen=True, eq=False)
class _LogInputs:
    """Takes the logarithm of some columns first, in a form that any value has."""

    inputs: NumericInputs
    columns: Ints
    origins: Floats
    units: Floats

    @classmethod
    def learn(cls, sample: Sample, plain: NumericInputs, columns: list[int]) -> Self:
        origins = np.nanmin(sample.X[:, columns], axis=0)
        units = [np.quantile(c[c > 0], 0.1) for c in (sample.X[:, columns] - origins).T]
        draft = cls(plain, np.array(columns), origins, np.maximum(units, 1e-100))
        return replace(draft, inputs=plain.rescaled(draft._logged(sample.X)))

    def _logged(self, X: Floats) -> Floats:
        X = X.copy()
        X[:, self.columns] = np.arcsinh((X[:, self.columns] - self.origins) / self.units)
        return X

    def __call__(self, X: Floats) -> Floats:
        return self.inputs(self._logged(X))

    @property
    def row_seconds(self) -> float:
        return self.inputs.row_seconds


@dataclass(frozen=True, eq=False)
class _Posterior:
    inputs: Basis
    stretch: Floats
    centres: Floats
    weights: Floats
    offset: float

    def predict(self, X: Floats) -> Floats:
        return _kernel(self.inputs(X) * self.stretch, self.centres) @ self.weights + self.offset

    @property
    def row_seconds(self) -> float:
        return self.inputs.row_seconds + prices.of_kernel(self.centres)


@dataclass(frozen=True, eq=False)
class _Kernel:
    """Features on which a unit Gaussian prior is a Gaussian process through the centres."""

    points: WeightedInputs
    centres: Floats
    whitening: Floats

    def __call__(self, X: Floats) -> Floats:
        return _kernel(self.points(X), self.centres) @ self.whitening

    @property
    def row_seconds(self) -> float:
        whitening = prices.MULTIPLY * self.whitening.size
        return self.points.row_seconds + prices.of_kernel(self.centres) + whitening


@dataclass(frozen=True, eq=False)
class _Shape:
    """What a search settles about the kernel."""

    inputs: Basis
    logged: list[int]
    """The columns that `inputs` takes the logarithm of."""
    logs: Floats
    """Logarithms: of each input's inverse length scale, and then of the noise."""


class GaussianProcess(StrongLearner, name="gaussian_process"):
    """A sparse Gaussian process."""

    keeps_rows = True

    def fit_scaled(self, sample: Sample, **settings: Any) -> Predictor:
        if self.has_classes:
            points = WeightedInputs.learn(sample, _EMPHASIS)
            return logistic(sample, _kernel_basis(sample, points, settings["centres"]), _VARIANCES)
        shape = _most_likely(sample, NumericInputs.learn(sample, 32), settings["search_rows"])
        return _posterior(sample, shape, settings["centres"])

    def refit_scaled(self, sample: Sample, parts: Parts, **settings: Any) -> Refitted:
        if self.has_classes:
            weighted = WeightedInputs.learn_for_refit(sample, parts, _EMPHASIS)
            samples = [*(seen for seen, _ in sample.sides(parts)), sample]
            bases = [
                _kernel_basis(rows, points, settings["centres"])
                for rows, points in zip(samples, weighted, strict=True)
            ]
            return logistic_refit(sample, parts, bases, _VARIANCES)
        # The inner folds search fewer rows and have fewer centres than the model that answers.
        plain = NumericInputs.learn(sample, 32)
        n_rows = math.ceil(_INNER_SEARCH_SHARE * settings["search_rows"])
        n_centres = math.ceil(_INNER_CENTRES_SHARE * settings["centres"])
        samples = [seen for seen, _ in sample.sides(parts)]
        shapes = [_most_likely(one, plain, n_rows) for one in samples]
        inner = [
            _posterior(one, shape, n_centres) for one, shape in zip(samples, shapes, strict=True)
        ]
        # With many inputs, a search from the usual start would not arrive in the steps it has.
        start = np.mean([shape.logs for shape in shapes], axis=0)
        shape = _most_likely(sample, plain, settings["search_rows"], start)
        final = _posterior(sample, shape, settings["centres"])
        if len(samples[0].y) > n_centres:
            return Refitted(inner, final)
        # On few rows one search overfits, and the inner models, which are exact there, steady it.
        return Refitted(inner, Mean((final, Mean(tuple(inner)))))


def _kernel_basis(sample: Sample, points: WeightedInputs, n_centres: int) -> _Kernel:
    points = replace(points, stretch=2 * points.stretch)
    centres = np.unique(points(sample.at_most(n_centres).X), axis=0)
    identity = np.eye(len(centres))
    factor = np.linalg.cholesky(_kernel(centres, centres) + 1e-6 * identity)
    whitening = solve_triangular(factor, identity, lower=True).T
    return _Kernel(points, centres, whitening)


def _posterior(sample: Sample, shape: _Shape, n_centres: int) -> _Posterior:
    sample = sample.at_most(MOST_ROWS)
    stretch = np.exp(shape.logs[:-1])
    noise = float(np.exp(shape.logs[-1]))
    points = shape.inputs(sample.X) * stretch
    y = sample.y - sample.y.mean()
    centres = np.unique(shape.inputs(sample.at_most(n_centres).X) * stretch, axis=0)
    jitter = 1e-11 * len(points) * np.eye(len(centres))
    prior = noise * (_kernel(centres, centres) + jitter) + jitter
    kernel = _kernel(points, centres)

    def solved(kernel: Floats, y: Floats) -> tuple[Floats, Floats]:
        # LAPACK works in place on columns, and a symmetric matrix is its own transpose.
        factor = cholesky((kernel.T @ kernel + prior).T, True, True, check_finite=False)
        return factor, cho_solve((factor, True), y @ kernel, check_finite=False)

    factor, weights = solved(kernel, y)
    left_out = [y[b] - kernel[b] @ solved(kernel[a], y[a])[1] for a, b in sample.folds()]
    if not left_out:
        some = slice(None, None, -(-len(points) // 1000))
        leverage = np.square(
            solve_triangular(factor, kernel[some].T, lower=True, check_finite=False)
        ).sum(axis=0)
        left_out = [(y[some] - kernel[some] @ weights) / (1 - leverage).clip(1e-6)]
    offset = sample.y.mean() + sample.loss.best_constant(np.concatenate(left_out))
    return _Posterior(shape.inputs, stretch, centres, weights, float(offset))


def _most_likely(
    sample: Sample, plain: NumericInputs, n_rows: int, start: Floats | None = None
) -> _Shape:
    """Return the shape under which `n_rows` of the targets are most likely.

    One length scale cannot suit both ends of a column that acts by ratios, as a frequency does.
    So a skewed column gives way to its logarithm where that makes the targets clearly more likely.
    """
    few = sample.at_most(n_rows)
    y = few.y - few.y.mean()
    points = plain(few.X)
    count = points.shape[1]
    start = _usual(count) if start is None else start
    shape = _Shape(plain, [], _searched(points, y, start, _SEARCH_STEPS))

    def likeliest(inputs: Basis, at: int) -> tuple[float, Floats]:
        """A column's crowded end had called for a short length scale, so try a longer one too."""
        starts = [shape.logs, shape.logs - (np.arange(count + 1) == at)]
        own_points = inputs(few.X)
        values = [_Evidence(start, own_points, y).surprise for start in starts]
        return min(values), starts[np.argmin(values)]

    spans = [np.nanquantile(sample.X[:, at], [0.05, 0.5, 0.95]) for at in plain.numbers]
    low, middle, high = np.reshape(spans, (-1, 3)).T
    skewed = np.flatnonzero(high - middle > 2 * (middle - low))
    least = _Evidence(shape.logs, points, y).surprise
    for at in skewed[np.argsort(-shape.logs[skewed], kind="stable")][:_MOST_LOGARITHMS]:
        logged = [*shape.logged, int(plain.numbers[at])]
        trial = _LogInputs.learn(sample, plain, logged)
        value, start = likeliest(trial, at)
        asked = value + _LEAST_EVIDENCE
        if asked < least and asked < likeliest(shape.inputs, at)[0]:
            shape = _Shape(trial, logged, start)
            least = value
    if not shape.logged:
        return shape
    return replace(shape, logs=_searched(shape.inputs(few.X), y, shape.logs, _SEARCH_STEPS // 2))


def _usual(n_inputs: int) -> Floats:
    """Return the logarithms that a search starts from, and that the prior centres on."""
    return np.append(np.full(n_inputs, -0.5 * np.log(n_inputs)), np.log(0.1))


def _searched(points: Floats, y: Floats, start: Floats, steps: int) -> Floats:
    def for_ten_rows(logs: Floats) -> tuple[float, Floats]:
        """On this scale, the search's first step has a fitting length."""
        evidence = _Evidence(logs, points, y)
        return evidence.surprise * 10 / len(y), evidence.gradient() * 10 / len(y)

    bounds = [(-8, 4)] * points.shape[1] + [(-14, 4)]
    options = {"maxfun": steps, "maxiter": steps, "ftol": 1e-4}
    return np.asarray(minimize(for_ten_rows, start, jac=True, bounds=bounds, options=options).x)


class _Evidence:
    """How well a kernel's settings explain the targets."""

    def __init__(self, logs: Floats, points: Floats, y: Floats) -> None:
        self._noise = np.exp(logs[-1])
        self._points = points * np.exp(logs[:-1])
        distances = _distances(self._points, self._points)
        decay = np.exp(-distances)
        self._slope = (1 + distances) * decay
        kernel = np.square(distances, out=distances)
        kernel *= decay
        kernel /= 3
        kernel += self._slope
        kernel.flat[:: len(y) + 1] += self._noise
        self._factor = cholesky(kernel.T, lower=True, overwrite_a=True, check_finite=False)
        self._solved = cho_solve((self._factor, True), y, check_finite=False)
        self._signal = y @ self._solved / len(y) + 1e-12
        self._straying = (logs - _usual(points.shape[1])) / 2
        misfit = len(y) * np.log(self._signal) / 2 + np.log(self._factor.diagonal()).sum()
        self.surprise = float(misfit + self._straying @ self._straying / 2)
        """Minus the log posterior."""

    def gradient(self) -> Floats:
        lower_inverse = lapack.dpotri(self._factor, lower=True)[0]
        pull = np.outer(self._solved, self._solved / self._signal)
        pull -= lower_inverse
        by_noise = -self._noise * pull.trace() / 2
        pull -= lower_inverse.T  # which spoils the diagonal, where distances are 0 anyway
        np.fill_diagonal(pull, 0)
        pull *= self._slope
        points = self._points
        by_stretch = pull.sum(axis=1) @ points**2 - (points * (pull @ points)).sum(axis=0)
        return np.asarray(np.append(by_stretch / 3, by_noise) + self._straying / 2)


def _kernel(points: Floats, centres: Floats) -> Floats:
    """Return the Matern kernel's values, in pieces that stay in the processor's cache."""
    values = np.empty((len(points), len(centres)))
    for at in range(0, len(points), _PIECE_ROWS):
        piece = slice(at, at + _PIECE_ROWS)
        values[piece] = _matern(_distances(points[piece], centres))
    return values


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
