"""Put features and target on scales that suit a learner, and its answers back in the user's unit.

Features are moved only where single precision would flatten them. A numeric target is centred and
scaled, bent by a power if it is skewed and that helps, and freed of any `Trend`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
from scipy.special import boxcox, inv_boxcox

from sas_openml._core.arrays import Floats
from sas_openml._core.loss import Loss, Objective
from sas_openml._portfolio import prices
from sas_openml._portfolio.learner import Predictor
from sas_openml._portfolio.sample import Sample
from sas_openml._portfolio.strong.inputs import Hinges
from sas_openml._portfolio.strong.weighted_ridge import Ridge
from sas_openml._portfolio.trend import Trend

Restore = Callable[[Predictor], Predictor]
"""Wraps a model of scaled rows, so that it takes plain rows and answers in the target's unit."""

CHUNK_ROWS = 1024
"""A model answers this many rows at a time, which bounds the memory that it takes."""
_DEVIATION_TO_SPREAD = 1.25
"""A normal target's standard deviation is this many times its mean absolute deviation."""
_WILD = 20
"""A target is wild if it is this many times as large as 99% of the targets."""

# Whether to bend the target.
_FEWEST_ROWS = 20
"""Fewer cannot tell one power from another."""
_LEAST_SKEW = 1.0
"""A target that is less skewed is left as it is, which saves the trial."""
_PROBE_ROWS = 4000
"""The trial sees no more rows, so that it stays quick beside the fit."""
_LEAST_GAIN = 0.01
"""A power must lower the loss by this share, so that it does not win by chance."""


@dataclass(frozen=True)
class TargetScale:
    """A power of the shifted target (Box and Cox, 1964), centred and scaled.

    It keeps the targets' order, so a quantile on this scale is one in the target's unit too.
    """

    power: float
    """1 leaves the shape as it is, 0.5 takes the root, and 0 the logarithm."""
    origin: float
    unit: float
    """With `origin`, what is applied before the power."""
    centre: float = 0.0
    spread: float = 1.0
    """With `centre`, what is applied after the power."""
    top: float = np.inf
    """The largest bent answer, since undoing the power would blow up a wild one."""

    @classmethod
    def straight(cls, y: Floats) -> Self:
        """Return the scale that only centres and divides."""
        middle = np.median(y)
        # One wild target must not shrink all the others to nothing.
        low, high = np.quantile(y, [0.01, 0.99])
        usual_deviation = np.abs(y.clip(low, high) - middle).mean()
        mean_deviation = np.abs(y - middle).mean()
        deviation = usual_deviation or float(mean_deviation) or 1
        return cls(power=1, origin=float(middle), unit=float(_DEVIATION_TO_SPREAD * deviation))

    @classmethod
    def bent(cls, y: Floats, power: float) -> Self:
        """Return the scale that takes a power, which needs an origin below every target."""
        lowest = y.min()
        usual_excess = np.median(y[y > lowest]) - lowest
        # Zero is the natural origin of prices or sizes, unless it is very near them or far away.
        is_ratio = 0.01 * usual_excess < lowest < 10 * usual_excess
        origin = 0.0 if is_ratio else float(lowest - 0.1 * usual_excess)
        unit = float(usual_excess)
        bent = cls(power, origin, unit).forward(y)
        top = bent.max() + np.ptp(bent)
        return cls(power, origin, unit, float(bent.mean()), float(bent.std()), float(top))

    def forward(self, y: Floats) -> Floats:
        """Put targets on this scale."""
        shifted = (y - self.origin) / self.unit
        bent = shifted if self.power == 1 else boxcox(shifted, self.power)
        return (bent - self.centre) / self.spread

    def back(self, values: Floats) -> Floats:
        """Put values of this scale in the target's unit."""
        bent = values * self.spread + self.centre
        if self.power == 1:
            return bent * self.unit + self.origin
        # No target has a root below this, whereas a logarithm can be as low as it likes.
        bottom = -1 / self.power if self.power else None
        shifted: Floats = inv_boxcox(bent.clip(bottom, self.top), self.power)
        return shifted * self.unit + self.origin


@dataclass(frozen=True, eq=False)
class Rescaled:
    """A model of scaled rows, which takes plain rows and answers in the target's unit."""

    model: Predictor
    scale: TargetScale | None = None
    origins: Floats | float = 0
    units: Floats | float = 1
    """With `origins`, the scales of the features."""
    trend: Trend | None = None
    """Of the target on its `scale`. The model then knows only what the trend leaves."""
    left_scale: TargetScale | None = None
    """The scale of what the trend leaves."""

    def predict(self, X: Floats) -> Floats:
        familiar = self.trend.within(X) if self.trend else X
        moved = _moved(familiar, self.origins, self.units)
        chunks = (moved[start : start + CHUNK_ROWS] for start in range(0, len(X), CHUNK_ROWS))
        answers = np.concatenate([self.model.predict(chunk) for chunk in chunks])
        if self.trend and self.left_scale:
            answers = self.left_scale.back(answers) + self.trend.line(X)
        return self.scale.back(answers) if self.scale else answers

    @property
    def row_seconds(self) -> float:
        return 50 * prices.CELL + self.model.row_seconds


def on_helpful_scales(sample: Sample, may_bend: bool) -> tuple[Sample, Restore]:
    """Return the scaled rows, and what makes a model of those answer in the target's unit."""
    origins, units = _feature_scales(sample)
    moved = sample.with_features(_moved(sample.X, origins, units))
    restore = partial(Rescaled, origins=origins, units=units)
    if sample.loss.is_for_classes:
        return moved, restore

    scale = best_scale(moved) if may_bend else TargetScale.straight(sample.y)
    y = _tamed(scale.forward(sample.y), sample.loss)
    trend = Trend.find(sample.X, y, sample.categorical, sample.rows.times)
    if not trend:
        return moved.with_target(y), partial(restore, scale=scale)

    left = y - trend.line(sample.X)
    left_scale = TargetScale.straight(left)
    y = _tamed(left_scale.forward(left), sample.loss)
    return moved.with_target(y), partial(restore, scale=scale, trend=trend, left_scale=left_scale)


def best_scale(sample: Sample) -> TargetScale:
    """Take a skewed target's root or logarithm if a spline model's left-out loss falls by it."""
    straight = TargetScale.straight(sample.y)
    if sample.n_rows < _FEWEST_ROWS or not _is_skewed(straight.forward(sample.y)):
        return straight
    probe = sample.at_most(_PROBE_ROWS)
    hinges = Hinges.learn(probe, most_labels=16, knots=4)
    ridge = Ridge(hinges(probe.X), probe.check_folds())

    def left_out_cost(scale: TargetScale) -> float:
        target = scale.forward(probe.y)
        residuals = ridge.fit(target).residuals
        # The ridge fits a mean, and this shift makes a median or a quantile of that.
        shift = sample.loss.best_constant(residuals[ridge.tested])
        predictions = scale.back(target - residuals + shift)
        costs = sample.loss.costs(probe.y, predictions)
        return float(costs[ridge.tested].mean())

    scales = [straight, TargetScale.bent(sample.y, 0.5), TargetScale.bent(sample.y, 0)]
    costs = [left_out_cost(scale) for scale in scales]
    costs[0] -= _LEAST_GAIN * abs(costs[0])
    best = np.argmin(np.nan_to_num(costs, nan=np.inf))
    return scales[int(best)]


def _is_skewed(values: Floats) -> bool:
    """Say whether the values have a long upper tail, by their third standardised moment."""
    third_moment = np.mean((values - values.mean()) ** 3)
    return not third_moment < _LEAST_SKEW * values.std() ** 3  # so one that overflows is skewed


def _tamed(y: Floats, loss: Loss) -> Floats:
    """Clip wild targets, which move no quantile but would spoil least squares on the way to it."""
    if loss.objective is Objective.SQUARED:
        return y
    usual_size = np.quantile(np.abs(y), 0.99, method="lower")
    if not usual_size:
        return y
    return y.clip(-_WILD * usual_size, _WILD * usual_size)


def _feature_scales(sample: Sample) -> tuple[Floats, Floats]:
    """Return an origin and a unit for each column, which are 0 and 1 where float32 can hold it."""
    n_columns = sample.X.shape[1]
    origins = np.zeros(n_columns)
    units = np.ones(n_columns)
    for position, column in enumerate(sample.X.T):
        if position in sample.categorical:
            continue
        values = np.unique(column[~np.isnan(column)])
        if len(values) < 2:
            continue
        quartile_positions = len(values) * np.arange(1, 4) // 4
        low, middle, high = values[quartile_positions]
        span = high - low
        # Of the seven digits that float32 has, such an offset, as a timestamp has, leaves three.
        is_far_from_zero = abs(middle) > 1e4 * span
        is_of_usual_size = 1e-4 < span < 1e20
        if is_far_from_zero or not is_of_usual_size:
            origins[position] = middle
            units[position] = span
    return origins, units


def _moved(X: Floats, origins: Floats | float, units: Floats | float) -> Floats:
    """Return the features on their scales, and within what float32 can hold."""
    with np.errstate(over="ignore"):
        return ((X - origins) / units).clip(-1e30, 1e30)
