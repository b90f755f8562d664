"""Search for the Gaussian process's length scales and noise, and for columns to take logarithms of.

One length scale cannot suit both ends of a column that acts by ratios, as a frequency does. So a
skewed column gives way to its logarithm where that makes the targets clearly more likely.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.optimize import minimize

from sas_openml._core.arrays import Floats, Ints
from sas_openml._portfolio.sample import Sample
from sas_openml._portfolio.strong.inputs import Basis, NumericInputs
from sas_openml._portfolio.strong.matern import Evidence, usual_logs

_SEARCH_STEPS = 20
"""Each step takes time by the cube of the rows, and the first ones gain most."""
_LOG_STRETCHES = (-8, 4)
"""From an input that is ignored, to one that acts within a fiftieth of its spread."""
_LOG_NOISES = (-14, 4)
"""The lowest noise suits exact targets, and still lets the covariance be factorised."""
_MOST_LOGARITHMS = 4
"""Each column that is tried costs a few steps, so only those that matter most are."""
_LEAST_EVIDENCE = 5
"""How far a column's logarithm must raise the log likelihood: the odds are then about 150 to 1."""


@dataclass(frozen=True, eq=False)
class KernelShape:
    """What a search settles about the kernel."""

    inputs: Basis
    logged: list[int]
    """The columns that `inputs` takes the logarithm of."""
    logs: Floats
    """The kernel's settings, as `matern` describes them."""

    @property
    def stretch(self) -> Floats:
        """Each input's inverse length scale."""
        return np.exp(self.logs[:-1])

    @property
    def noise(self) -> float:
        """The noise's variance, as a share of the signal's."""
        return float(np.exp(self.logs[-1]))


@dataclass(frozen=True, eq=False)
class _LogInputs:
    """Takes the logarithm of some columns first, as the arcsinh, which any value has."""

    inputs: NumericInputs
    columns: Ints
    origins: Floats
    units: Floats
    """The arcsinh is straight for about one unit above a column's origin, and then a logarithm."""

    @classmethod
    def learn(cls, sample: Sample, plain: NumericInputs, columns: list[int]) -> Self:
        origins = np.nanmin(sample.X[:, columns], axis=0)
        excesses = sample.X[:, columns] - origins
        first_deciles = [np.quantile(excess[excess > 0], 0.1) for excess in excesses.T]
        units = np.maximum(first_deciles, 1e-100)  # or a quotient could overflow
        unscaled = cls(plain, np.array(columns), origins, units)
        return replace(unscaled, inputs=plain.rescaled(unscaled._logged(sample.X)))

    def _logged(self, X: Floats) -> Floats:
        logged = X.copy()
        logged[:, self.columns] = np.arcsinh((X[:, self.columns] - self.origins) / self.units)
        return logged

    def __call__(self, X: Floats) -> Floats:
        return self.inputs(self._logged(X))

    @property
    def row_seconds(self) -> float:
        return self.inputs.row_seconds


def most_likely_shape(
    sample: Sample, plain: NumericInputs, n_rows: int, start: Floats | None = None
) -> KernelShape:
    """Return the shape under which the targets of `n_rows` random rows are most likely."""
    few = sample.at_most(n_rows)
    y = few.y - few.y.mean()
    points = plain(few.X)
    if start is None:
        start = usual_logs(points.shape[1])
    shape = KernelShape(plain, [], _searched(points, y, start, _SEARCH_STEPS))

    least_surprise = Evidence(shape.logs, points, y).surprise
    for position in _worth_a_logarithm(sample, plain, shape):
        logged = [*shape.logged, int(plain.numbers[position])]
        inputs = _LogInputs.learn(sample, plain, logged)
        surprise, logs = _as_is_or_longer(shape.logs, position, inputs(few.X), y)
        to_beat = surprise + _LEAST_EVIDENCE
        if not to_beat < least_surprise:
            continue
        # The gain must come from the logarithm, and not from the longer scale alone.
        without_logarithm, _ = _as_is_or_longer(shape.logs, position, shape.inputs(few.X), y)
        if to_beat < without_logarithm:
            shape = KernelShape(inputs, logged, logs)
            least_surprise = surprise
    if not shape.logged:
        return shape
    logs = _searched(shape.inputs(few.X), y, shape.logs, _SEARCH_STEPS // 2)
    return replace(shape, logs=logs)


def _worth_a_logarithm(sample: Sample, plain: NumericInputs, shape: KernelShape) -> Ints:
    """Return the positions among the inputs of some skewed numbers, shortest length scale first."""
    spans = [np.nanquantile(sample.X[:, column], [0.05, 0.5, 0.95]) for column in plain.numbers]
    low, middle, high = np.reshape(spans, (-1, 3)).T
    skewed = np.flatnonzero(high - middle > 2 * (middle - low))
    by_stretch = np.argsort(-shape.logs[skewed], kind="stable")
    return skewed[by_stretch][:_MOST_LOGARITHMS]


def _as_is_or_longer(
    logs: Floats, position: int, points: Floats, y: Floats
) -> tuple[float, Floats]:
    """Return the least surprise, and its settings: `logs`, or those with one input's scale longer.

    A column's crowded end had called for a short length scale, and the logarithm spreads it out.
    """
    longer = logs.copy()
    longer[position] -= 1
    trials = [logs, longer]
    surprises = [Evidence(trial, points, y).surprise for trial in trials]
    return min(surprises), trials[np.argmin(surprises)]


def _searched(points: Floats, y: Floats, start: Floats, steps: int) -> Floats:
    """Return the likeliest settings that L-BFGS reaches in so many steps."""

    def surprise_of_ten_rows(logs: Floats) -> tuple[float, Floats]:
        # On this scale, the search's first step has a fitting length.
        evidence = Evidence(logs, points, y)
        return evidence.surprise * 10 / len(y), evidence.gradient() * 10 / len(y)

    bounds = [_LOG_STRETCHES] * points.shape[1] + [_LOG_NOISES]
    options = {"maxfun": steps, "maxiter": steps, "ftol": 1e-4}
    found = minimize(surprise_of_ten_rows, start, jac=True, bounds=bounds, options=options)
    return np.asarray(found.x)
