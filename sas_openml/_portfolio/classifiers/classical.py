"""The strong classifiers that need only scikit-learn: trees, neighbours, a kernel and splines."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, Self

import numpy as np
from scipy.linalg import solve_triangular
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import NearestNeighbors

from sas_openml._core.arrays import Floats
from sas_openml._portfolio.classifiers.base import StrongClassifier, count_classes, split_off
from sas_openml._portfolio.learner import Model, Sample
from sas_openml._portfolio.strong.inputs import Inputs
from sas_openml._portfolio.strong.process import _distances, _matern
from sas_openml._portfolio.strong.ridge import Hinges

_MOST_ROWS = 30_000
Basis = Callable[[Floats], Floats]


@dataclass(frozen=True, eq=False)
class _OnBasis:
    basis: Basis
    model: Any

    def predict(self, X: Floats) -> Floats:
        return np.asarray(self.model.predict_proba(self.basis(X)))


@dataclass(frozen=True, eq=False)
class _Stretched:
    """The inputs, each weighed by its use to a forest, so that rows are about 1 apart."""

    inputs: Inputs
    stretch: Floats

    @classmethod
    def learn(cls, sample: Sample, emphasis: float) -> Self:
        inputs, few = Inputs.learn(sample, 32), sample.at_most(5000)
        points = inputs(few.X)
        forest = ExtraTreesClassifier(32, min_samples_leaf=3, random_state=sample.seed)
        use = np.nan_to_num(forest.fit(points, few.y).feature_importances_) + 1e-6
        stretch = use**emphasis / (points.std(axis=0) + 0.1)
        return cls(inputs, stretch / (np.sqrt(2 * (points * stretch).var(axis=0).sum()) or 1))

    def __call__(self, X: Floats) -> Floats:
        return self.inputs(X) * self.stretch


class ExtraTrees(StrongClassifier):
    def fit_scaled(self, sample: Sample, **settings: Any) -> Model:
        inputs, is_large = Inputs.learn(sample, 32), len(sample.y) > _MOST_ROWS
        forest = ExtraTreesClassifier(
            settings["trees"],
            criterion="entropy",
            min_samples_split=max(2, settings["split_rows"]),
            max_features=float(settings["feature_share"]),
            bootstrap=is_large,
            max_samples=_MOST_ROWS if is_large else None,
            random_state=sample.seed,
        )
        return _OnBasis(inputs, forest.fit(inputs(sample.X), sample.y))


@dataclass(frozen=True, eq=False)
class _Vote:
    points: _Stretched
    index: NearestNeighbors
    ballots: Floats
    count: int = 1
    sharpness: float = 0

    def predict(self, X: Floats) -> Floats:
        return self.among(*self.index.kneighbors(self.points(X), self.count))

    def among(self, distances: Floats, rows: Any) -> Floats:
        distances, rows = distances[:, : self.count], rows[:, : self.count]
        weights = (distances + 0.05 * distances[:, -1:] + 1e-3) ** -self.sharpness
        votes = np.einsum("rk,rkc->rc", weights, self.ballots[rows])
        return np.asarray(votes / votes.sum(axis=1, keepdims=True))


class Neighbours(StrongClassifier):
    def fit_scaled(self, sample: Sample, **settings: Any) -> Model:
        points, classes = _Stretched.learn(sample, settings["emphasis"]), count_classes(sample)
        ballots = 0.99 * np.eye(classes)[sample.y.astype(int)] + 0.01 / classes
        vote = _Vote(points, NearestNeighbors().fit(points(sample.X)), ballots)
        few, most = sample.at_most(1000), min(settings["most_neighbours"], len(sample.y) - 1)
        # Each row's nearest is itself, or a twin, and is left out.
        others = [part[:, 1:] for part in vote.index.kneighbors(points(few.X), most + 1)]
        counts = {max(1, most >> halvings) for halvings in range(5)}
        options = (
            replace(vote, count=k, sharpness=s) for k, s in product(sorted(counts), (1, 3, 6))
        )
        return min(options, key=lambda one: sample.loss.costs(few.y, one.among(*others)).mean())


@dataclass(frozen=True, eq=False)
class _Kernel:
    """Features on which a unit Gaussian prior is a Gaussian process through the centres."""

    points: _Stretched
    centres: Floats
    whitening: Floats

    def __call__(self, X: Floats) -> Floats:
        return _matern(_distances(self.points(X), self.centres)) @ self.whitening


class GaussianProcess(StrongClassifier):
    def fit_scaled(self, sample: Sample, **settings: Any) -> Model:
        """The mode of the posterior, under the prior's variance that does best on unseen rows."""
        points = _Stretched.learn(sample, 0.25)
        points = replace(points, stretch=2 * points.stretch)
        centres = np.unique(points(sample.at_most(settings["centres"]).X), axis=0)
        identity = np.eye(len(centres))
        factor = np.linalg.cholesky(_matern(_distances(centres, centres)) + 1e-6 * identity)
        whitening = solve_triangular(factor, identity, lower=True).T
        return _logistic(sample, _Kernel(points, centres, whitening), (0.3, 3, 30, 300))


class Splines(StrongClassifier):
    def fit_scaled(self, sample: Sample, **settings: Any) -> Model:
        hinges = Hinges.learn(Inputs.learn(sample, 100), sample.X, settings["knots"])
        return _logistic(sample, hinges, (0.01, 0.1, 1, 10))


def _logistic(sample: Sample, basis: Basis, variances: tuple[float, ...]) -> Model:
    """Loosen the penalty for as long as unseen rows gain by it."""
    train, check = split_off(sample.at_most(_MOST_ROWS)) if len(sample.y) > 10 else (sample, sample)
    X, X_check = basis(train.X), basis(check.X)
    model, best = LogisticRegression(max_iter=150, warm_start=True), (np.inf, variances[0])
    firsts = np.unique(sample.y, return_index=True)[1]  # so that a sample loses no class
    rows = np.union1d(
        firsts, np.random.default_rng(sample.seed).permutation(len(sample.y))[:_MOST_ROWS]
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        for variance in variances:
            found = model.set_params(C=variance).fit(X, train.y).predict_proba(X_check)
            if (cost := sample.loss.costs(check.y, found).mean()) >= best[0]:
                break
            best = cost, variance
        final = LogisticRegression(C=best[1], max_iter=200)
        return _OnBasis(basis, final.fit(basis(sample.X[rows]), sample.y[rows]))
