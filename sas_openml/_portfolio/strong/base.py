"""What the strong learners share: checked settings, and features and target on helpful scales."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from scipy.special import boxcox, inv_boxcox

from sas_openml._core.arrays import Floats
from sas_openml._core.errors import InputError
from sas_openml._core.loss import Loss, Objective
from sas_openml._portfolio import prices
from sas_openml._portfolio.learner import (
    OUR_KEYS,
    SCALE_TARGET,
    Learner,
    Parts,
    Predictor,
    Refitted,
    Sample,
)
from sas_openml._portfolio.strong.linear import Hinges, Ridge
from sas_openml._portfolio.training import Constant
from sas_openml._portfolio.trend import Trend

CHUNK_ROWS = 1024
_WILD = 20
_PROBE_ROWS = 4000
_LEAST_SKEW = 1.0
_LEAST_GAIN = 0.01


class StrongLearner(Learner):
    follows_loss = True

    @abstractmethod
    def fit_scaled(self, sample: Sample, **settings: Any) -> Predictor:
        """Fit a target of about unit spread, or classes that are all present."""

    def fit(self, sample: Sample) -> Predictor:
        scaled, restored = self._scaled(sample)
        if not scaled.is_learnable:  # the trend leaves nothing
            return restored(Constant(scaled.y[0]))
        return restored(self.fit_scaled(scaled, **self._settings))

    def refit_scaled(self, sample: Sample, parts: Parts, **settings: Any) -> Refitted:
        """As `fit_scaled`, for the inner folds and then for all rows."""
        inner = [self.fit_scaled(seen, **settings) for seen, _ in sample.sides(parts)]
        return Refitted(inner, self.fit_scaled(sample, **settings))

    def refit(self, sample: Sample, parts: Parts) -> Refitted:
        scaled, restored = self._scaled(sample)
        if not scaled.can_learn_from(parts):
            return super().refit(sample, parts)
        fitted = self.refit_scaled(scaled, parts, **self._settings)
        return Refitted([restored(model) for model in fitted.inner], restored(fitted.final))

    @property
    def _settings(self) -> dict[str, Any]:
        given = self.defaults | self.chosen
        return {key: value for key, value in given.items() if key not in OUR_KEYS}

    def _scaled(self, sample: Sample) -> tuple[Sample, Callable[[Predictor], Predictor]]:
        """Return the rows on helpful scales, and what makes a model of those answer in units."""
        origins, units = _within_float32(sample)
        moved = replace(sample, X=_moved(sample.X, origins, units))
        if self.has_classes:
            return moved, partial(Rescaled, origins=origins, units=units)
        may_bend = self.chosen.get(SCALE_TARGET, True)
        scale = best_scale(moved) if may_bend else TargetScale.of(sample.y, 1)
        y = _tamed(scale.forward(sample.y), sample.loss)
        restored = partial(Rescaled, scale=scale, origins=origins, units=units)
        trend = Trend.find(sample.X, y, sample.categorical, sample.splitter.times)
        if trend:
            left = y - trend.line(sample.X)
            left_scale = TargetScale.of(left, 1)
            y = _tamed(left_scale.forward(left), sample.loss)
            restored = partial(restored, trend=trend, left_scale=left_scale)
        return replace(moved, y=y), restored

    def check(self, label: str) -> None:
        super().check(label)
        for key in sorted(self.chosen.keys() - OUR_KEYS - {"device"}):
            value, is_count = self.chosen[key], isinstance(self.defaults[key], int)
            most = 1 if key.endswith("_share") else np.finfo(float).max
            is_typed = isinstance(value, Integral if is_count else Real)
            if isinstance(value, bool) or not (is_typed and 0 < value <= most):
                kind = "a whole number" if is_count else "a number"
                raise InputError(
                    f"the learner {label!r}: {key} must be {kind} above 0"
                    f"{' and at most 1' if most == 1 else ''}, not {value!r}."
                )


@dataclass(frozen=True)
class TargetScale:
    """A Box-Cox power of the shifted target, centred and scaled. It keeps order, so quantiles."""

    power: float
    origin: float
    unit: float
    centre: float = 0.0
    spread: float = 1.0
    top: float = np.inf

    @classmethod
    def of(cls, y: Floats, power: float) -> Self:
        middle = np.median(y)
        unit = float(np.abs(y - middle).mean())
        if power == 1:
            # One wild target must not shrink all the others to nothing.
            usual = np.abs(y.clip(*np.quantile(y, [0.01, 0.99])) - middle).mean()
            return cls(power, float(middle), float(1.25 * (usual or unit or 1)))
        excess = np.median(y[y > y.min()]) - y.min()
        is_ratio = 0.01 * excess < y.min() < 10 * excess
        origin = 0.0 if is_ratio else float(y.min() - 0.1 * excess)
        bent = cls(power, origin, float(excess)).forward(y)
        top = bent.max() + np.ptp(bent)
        return cls(power, origin, float(excess), float(bent.mean()), float(bent.std()), float(top))

    def forward(self, y: Floats) -> Floats:
        shifted = (y - self.origin) / self.unit
        bent = shifted if self.power == 1 else boxcox(shifted, self.power)
        return (bent - self.centre) / self.spread

    def back(self, values: Floats) -> Floats:
        bent = values * self.spread + self.centre
        if self.power != 1:
            bent = inv_boxcox(
                bent.clip(-1 / self.power if self.power else None, self.top), self.power
            )
        return bent * self.unit + self.origin


@dataclass(frozen=True, eq=False)
class Rescaled:
    model: Predictor
    scale: TargetScale | None = None
    origins: Floats | float = 0
    units: Floats | float = 1
    trend: Trend | None = None
    """Of the target on its `scale`. The model then knows only what the trend leaves."""
    left_scale: TargetScale | None = None

    def predict(self, X: Floats) -> Floats:
        moved = _moved(self.trend.within(X) if self.trend else X, self.origins, self.units)
        chunks = (moved[at : at + CHUNK_ROWS] for at in range(0, len(X), CHUNK_ROWS))
        found = np.concatenate([self.model.predict(chunk) for chunk in chunks])
        if self.trend and self.left_scale:
            found = self.left_scale.back(found) + self.trend.line(X)
        return self.scale.back(found) if self.scale else found

    @property
    def row_seconds(self) -> float:
        return 50 * prices.CELL + self.model.row_seconds


def best_scale(sample: Sample) -> TargetScale:
    """Take a skewed target's root or logarithm if a spline model's left-out loss falls by it."""
    plain = TargetScale.of(sample.y, 1)
    values = plain.forward(sample.y)
    if len(values) < 20 or np.mean((values - values.mean()) ** 3) < _LEAST_SKEW * values.std() ** 3:
        return plain
    scales = [plain, TargetScale.of(sample.y, 0.5), TargetScale.of(sample.y, 0)]
    probe = sample.at_most(_PROBE_ROWS)
    ridge, costs = Ridge(Hinges.learn(probe, 16, 4)(probe.X), probe.folds()), []
    for scale in scales:
        values = scale.forward(probe.y)
        residuals = ridge.fit(values)[2]
        found = scale.back(values - residuals + sample.loss.best_constant(residuals[ridge.tested]))
        costs.append(sample.loss.costs(probe.y, found)[ridge.tested].mean())
    costs[0] -= _LEAST_GAIN * abs(costs[0])
    return scales[int(np.argmin(np.nan_to_num(costs, nan=np.inf)))]


def _tamed(y: Floats, loss: Loss) -> Floats:
    """A quantile does not care how wild a target is, but least squares on the way do."""
    if loss.objective is Objective.SQUARED:
        return y
    limit = _WILD * np.quantile(np.abs(y), 0.99, method="lower") or np.inf
    return y.clip(-limit, limit)


def _within_float32(sample: Sample) -> tuple[Floats, Floats]:
    """Return an origin and a unit for columns, such as timestamps, that float32 would flatten."""
    origins, units = np.zeros(sample.X.shape[1]), np.ones(sample.X.shape[1])
    for at, column in enumerate(sample.X.T):
        if at not in sample.categorical and len(values := np.unique(column[~np.isnan(column)])) > 1:
            low, middle, high = values[len(values) * np.arange(1, 4) // 4]
            span = high - low
            if abs(middle) > 1e4 * span or not 1e-4 < span < 1e20:
                origins[at], units[at] = middle, span
    return origins, units


def _moved(X: Floats, origins: Floats | float, units: Floats | float) -> Floats:
    with np.errstate(over="ignore"):
        return ((X - origins) / units).clip(-1e30, 1e30)


def around(quantile: float, weights: Floats) -> Floats:
    """Keep the weight of sorted votes near a quantile: steadier than the one vote at it."""
    reach = 0.4 * min(quantile, 1 - quantile)
    kept = (weights.cumsum(axis=-1) - quantile + reach).clip(0, 2 * reach)
    return np.asarray(np.diff(kept, prepend=0) / (2 * reach))
