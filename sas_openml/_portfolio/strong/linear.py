"""Features as numbers of one size, bases that are made of those, and linear models on a basis."""

import warnings
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any, Protocol, Self

import numpy as np
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from sas_openml._core.arrays import Floats, Ints
from sas_openml._portfolio import prices
from sas_openml._portfolio.learner import Parts, Predictor, Refitted, Sample, last_to_gain

MOST_ROWS = 30_000
_PENALTIES = np.logspace(-4, 3, 15)
_MOST_COLUMNS = 600
_CHECK_ROWS = 5000


class Basis(Protocol):
    """Turns features into other columns."""

    def __call__(self, X: Floats) -> Floats: ...

    @property
    def row_seconds(self) -> float: ...


@dataclass(frozen=True, eq=False)
class NumericInputs:
    """Gives the numbers, scaled and softly clipped, then 0 or 1 for each gap and common label."""

    numbers: Ints
    centre: Floats
    spread: Floats
    gappy: Ints
    label_columns: Ints
    labels: Floats

    @classmethod
    def learn(cls, sample: Sample, most_labels: int) -> Self:
        numbers: list[int] = []
        label_columns: list[int] = []
        labels: list[float] = []
        for at, column in enumerate(sample.X.T):
            known = column[~np.isnan(column)]
            values, counts = np.unique(known, return_counts=True)
            if len(values) < 2:
                continue
            if at in sample.categorical or len(values) == 2:
                common = np.argsort(-counts, kind="stable")[: most_labels if len(values) > 2 else 1]
                label_columns += [at] * len(common)
                labels += list(values[common])
            else:
                numbers.append(at)
        is_gap = np.isnan(sample.X)
        return cls(
            np.array(numbers, dtype=int),
            *_centres_and_spreads(sample.X[:, numbers]),
            np.flatnonzero(is_gap.any(axis=0) & ~is_gap.all(axis=0)),
            np.array(label_columns, dtype=int),
            np.array(labels),
        )

    def rescaled(self, X: Floats) -> Self:
        """Return the same columns, on the scales that the numbers have in `X`."""
        centre, spread = _centres_and_spreads(X[:, self.numbers])
        return replace(self, centre=centre, spread=spread)

    def __call__(self, X: Floats) -> Floats:
        scaled = (X[:, self.numbers] - self.centre) / self.spread
        scaled[np.isnan(scaled)] = 0
        clipped = 4 * scaled / np.hypot(4, scaled)
        marks = [np.isnan(X[:, self.gappy]), X[:, self.label_columns] == self.labels]
        return np.concatenate([clipped, *marks], axis=1)

    @property
    def row_seconds(self) -> float:
        return prices.CELL * (12 * len(self.numbers) + 2 * (len(self.gappy) + len(self.labels)))


def _centres_and_spreads(numbers: Floats) -> tuple[Floats, Floats]:
    centres = np.zeros(numbers.shape[1])
    spreads = np.ones(numbers.shape[1])
    for at, column in enumerate(numbers.T):
        known = column[~np.isnan(column)]
        if len(known):
            low, centres[at], high = np.quantile(known, [0.1, 0.5, 0.9])
            # For a normal column, either is its standard deviation.
            spreads[at] = (high - low) / 2.56 or known.std() or 1.0
    return centres, spreads


@dataclass(frozen=True, eq=False)
class Hinges:
    """A basis of linear splines: the inputs, and each number's excess over each of its knots."""

    inputs: NumericInputs
    knots: Floats
    """Shape (knots, numbers)."""

    @classmethod
    def learn(cls, sample: Sample, most_labels: int, knots: int) -> Self:
        inputs = NumericInputs.learn(sample, most_labels)
        count = len(inputs.numbers)
        knots = min(knots, _MOST_COLUMNS // max(count, 1))
        shares = np.arange(1, knots + 1) / (knots + 1)
        return cls(inputs, np.quantile(inputs(sample.X), shares, axis=0)[:, :count])

    def __call__(self, X: Floats) -> Floats:
        plain = self.inputs(X)
        excess = np.maximum(plain[:, None, : self.knots.shape[1]] - self.knots, 0)
        return np.concatenate([plain, excess.reshape(len(X), -1)], axis=1)

    @property
    def row_seconds(self) -> float:
        return self.inputs.row_seconds + 2 * prices.CELL * self.knots.size


class Ridge:
    """Chooses its penalty on what it leaves out: the `folds`, or without any, each single row."""

    def __init__(
        self, basis: Floats, folds: Sequence[tuple[Ints, Ints]] = (), weights: Floats | None = None
    ) -> None:
        self._weights = np.ones(len(basis)) if weights is None else weights / weights.mean()
        self._centre = np.average(basis, axis=0, weights=self._weights)
        centred = (basis - self._centre) * np.sqrt(self._weights)[:, None]
        variances, self._axes = np.linalg.eigh(centred.T @ centred)
        self._scores = centred @ self._axes
        self._shrinkage = 1 / (variances.clip(0)[:, None] + _PENALTIES)
        self._leverage = self._scores**2 @ self._shrinkage + self._weights[:, None] / len(basis)
        self._folds = [
            (train, test, Ridge(basis[train], (), self._weights[train]), basis[test])
            for train, test in folds
        ]
        self.tested = np.concatenate([test for _, test in folds] or [np.arange(len(basis))])

    def fit(self, target: Floats) -> tuple[Floats, float, Floats]:
        """Return the slopes, the intercept, and each row's residual had it been left out."""
        (mean, slopes), root = self._solved(target), np.sqrt(self._weights)
        residuals = ((target - mean) * root)[:, None] - self._scores @ slopes
        residuals /= (1 - self._leverage).clip(1e-9)
        for train, test, part, basis in self._folds:
            level, part_slopes = part._solved(target[train])
            found = level + (basis - part._centre) @ (part._axes @ part_slopes)
            residuals[test] = (target[test, None] - found) * root[test, None]
        best = np.square(residuals[self.tested]).sum(axis=0).argmin()
        chosen = self._axes @ slopes[:, best]
        return chosen, float(mean - self._centre @ chosen), residuals[:, best] / root

    def _solved(self, target: Floats) -> tuple[float, Floats]:
        """Return the target's mean, and for each penalty the slopes along the principal axes."""
        mean = float(np.average(target, weights=self._weights))
        centred = (target - mean) * np.sqrt(self._weights)
        return mean, (centred @ self._scores)[:, None] * self._shrinkage


@dataclass(frozen=True, eq=False)
class ClassifierOnBasis:
    basis: Basis
    model: Any

    def predict(self, X: Floats) -> Floats:
        return np.asarray(self.model.predict_proba(self.basis(X)))

    @property
    def row_seconds(self) -> float:
        return self.basis.row_seconds + prices.of_estimator(self.model)


def logistic(sample: Sample, basis: Basis, variances: tuple[float, ...]) -> Predictor:
    """Fit a logistic regression, under the penalty that suits some rows set aside."""
    size = len(sample.y)
    train, check = sample.at_most(MOST_ROWS).renumbered_split() if size > 10 else (sample, sample)
    variance = _loosened(_on(basis, train), _on(basis, check), variances).C
    model = _logistic(_on(basis, _bounded(sample)), LogisticRegression(C=variance))
    return ClassifierOnBasis(basis, model)


def logistic_refit(
    sample: Sample, parts: Parts, bases: Sequence[Basis], variances: tuple[float, ...]
) -> Refitted:
    """As `logistic`, with a basis for each inner fold and then one for all rows.

    The first fold chooses the penalty for all.
    """
    (seen, unseen), *later = sample.sides(parts)
    check = _on(bases[0], unseen.at_most(_CHECK_ROWS))
    first = _loosened(_on(bases[0], _bounded(seen)), check, variances)
    models = [ClassifierOnBasis(bases[0], first)]
    for rows, basis in zip([*(seen for seen, _ in later), sample], bases[1:], strict=True):
        model = _logistic(_on(basis, _bounded(rows)), clone(first))
        models.append(ClassifierOnBasis(basis, model))
    return Refitted(models[:-1], models[-1])


def _loosened(train: Sample, check: Sample, variances: tuple[float, ...]) -> Any:
    """Loosen the penalty for as long as the `check` rows gain by it, and return that model."""
    model = LogisticRegression()
    fitted = {}

    def cost(variance: float) -> float:
        fitted[variance] = deepcopy(_logistic(train, model.set_params(C=variance)))
        return check.misfit(model.predict_proba(check.X).astype(float))

    return fitted[last_to_gain(variances, cost)]


def _logistic(sample: Sample, model: Any) -> Any:
    model.set_params(max_iter=120, warm_start=True)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return model.fit(sample.X, sample.y)


def _on(basis: Basis, sample: Sample) -> Sample:
    """In single precision, the fit takes a third less time."""
    return replace(sample, X=basis(sample.X).astype(np.float32))


def _bounded(sample: Sample) -> Sample:
    """Draw about `MOST_ROWS` rows, and lose no class."""
    firsts = np.unique(sample.y, return_index=True)[1]
    drawn = np.random.default_rng(sample.seed).permutation(len(sample.y))[:MOST_ROWS]
    return sample.subset(np.union1d(firsts, drawn))
