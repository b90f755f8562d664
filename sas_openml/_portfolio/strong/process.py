"""A Gaussian process with a length scale for each input, on a bounded number of centres."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy.linalg import cho_factor, cho_solve, lapack, solve_triangular
from scipy.optimize import minimize

from sas_openml._core.arrays import Floats, Ints
from sas_openml._portfolio import prices
from sas_openml._portfolio.learner import Mean, Parts, Predictor, Refitted, Sample
from sas_openml._portfolio.strong.base import StrongLearner
from sas_openml._portfolio.strong.linear import MOST_ROWS, Basis, NumericInputs, logistic
from sas_openml._portfolio.strong.neighbours import WeightedInputs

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
        logged = replace(sample, X=draft._logged(sample.X))
        return replace(draft, inputs=NumericInputs.learn(logged, 32))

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
        distances = _distances(self.inputs(X) * self.stretch, self.centres)
        return _matern(distances) @ self.weights + self.offset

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
        return _matern(_distances(self.points(X), self.centres)) @ self.whitening

    @property
    def row_seconds(self) -> float:
        whitening = prices.MULTIPLY * self.whitening.size
        return self.points.row_seconds + prices.of_kernel(self.centres) + whitening


class GaussianProcess(StrongLearner, name="gaussian_process"):
    """A sparse Gaussian process."""

    keeps_rows = True

    def fit_scaled(self, sample: Sample, **settings: Any) -> Predictor:
        return (_posterior_mode if self.has_classes else _posterior_mean)(sample, settings)

    def refit_scaled(self, sample: Sample, parts: Parts, **settings: Any) -> Refitted:
        """One model depends much on its seed, so the inner ones answer with it."""
        fitted = super().refit_scaled(sample, parts, **settings)
        return Refitted(fitted.inner, Mean((*fitted.inner, fitted.final)))


def _posterior_mode(sample: Sample, settings: dict[str, Any]) -> Predictor:
    points = WeightedInputs.learn(sample, 0.25)
    points = replace(points, stretch=2 * points.stretch)
    centres = np.unique(points(sample.at_most(settings["centres"]).X), axis=0)
    identity = np.eye(len(centres))
    factor = np.linalg.cholesky(_matern(_distances(centres, centres)) + 1e-6 * identity)
    whitening = solve_triangular(factor, identity, lower=True).T
    return logistic(sample, _Kernel(points, centres, whitening), (0.3, 3, 30, 300))


def _posterior_mean(sample: Sample, settings: dict[str, Any]) -> Predictor:
    inputs, logs = _most_likely(sample, sample.at_most(MOST_ROWS).at_most(settings["search_rows"]))
    sample, stretch, noise = sample.at_most(MOST_ROWS), np.exp(logs[:-1]), float(np.exp(logs[-1]))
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


def _most_likely(sample: Sample, few: Sample) -> tuple[Basis, Floats]:
    """Return the inputs, and logarithms: of each one's inverse length scale, then of the noise.

    One length scale cannot suit both ends of a column that acts by ratios, as a frequency does.
    So a skewed column gives way to its logarithm where that makes the targets clearly more likely.
    """
    plain, y = NumericInputs.learn(sample, 32), few.y - few.y.mean()
    count = (points := plain(few.X)).shape[1]
    usual = np.append(np.full(count, -0.5 * np.log(count)), np.log(0.1))

    def search(points: Floats, start: Floats, steps: int) -> Any:
        bounds = [(-8, 4)] * count + [(-14, 4)]
        options = {"maxfun": steps, "maxiter": steps, "ftol": 1e-4}
        given = points, y, usual
        return minimize(surprise, start, given, jac=True, bounds=bounds, options=options)

    def likeliest(inputs: Basis, at: int) -> tuple[float, Floats]:
        """A column's crowded end had called for a short length scale, so try a longer one too."""
        points, starts = inputs(few.X), [logs, logs - (np.arange(count + 1) == at)]
        values = [surprise(start, points, y, usual)[0] * len(y) / 10 for start in starts]
        return min(values), starts[np.argmin(values)]

    found = search(points, usual, _SEARCH_STEPS)
    spans = [np.nanquantile(sample.X[:, at], [0.05, 0.5, 0.95]) for at in plain.numbers]
    low, middle, high = np.reshape(spans, (-1, 3)).T
    skewed = np.flatnonzero(high - middle > 2 * (middle - low))
    inputs: Basis = plain
    least, logs, columns = found.fun * len(y) / 10, found.x, list[int]()
    for at in skewed[np.argsort(-logs[skewed], kind="stable")][:_MOST_LOGARITHMS]:
        trial = _LogInputs.learn(sample, plain, [*columns, plain.numbers[at]])
        if trial(few.X).shape[1] == count:  # rounding may have merged a column's values
            value, start = likeliest(trial, at)
            if (asked := value + _LEAST_EVIDENCE) < least and asked < likeliest(inputs, at)[0]:
                inputs, columns, least, logs = trial, list(trial.columns), value, start
    return inputs, search(inputs(few.X), logs, _SEARCH_STEPS // 2).x if columns else logs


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
