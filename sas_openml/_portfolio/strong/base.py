"""What the strong learners share: checked settings, and the target on a helpful scale."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any

import numpy as np

from sas_openml._core.arrays import Floats
from sas_openml._core.errors import InputError
from sas_openml._core.loss import Objective
from sas_openml._portfolio.learner import SCALE_TARGET, Learner, Model, Sample, refuse_unknown
from sas_openml._portfolio.strong.target import Scale, best_scale

_CHUNK_ROWS = 1024
_WILD = 20


@dataclass(frozen=True, eq=False)
class _Rescaled:
    model: Model
    scale: Scale
    origins: Floats
    units: Floats

    def predict(self, X: Floats) -> Floats:
        X = _moved(X, self.origins, self.units)
        chunks = range(0, len(X), _CHUNK_ROWS)
        found = [self.model.predict(X[start : start + _CHUNK_ROWS]) for start in chunks]
        return self.scale.back(np.concatenate(found))


class StrongLearner(Learner):
    @abstractmethod
    def fit_scaled(self, sample: Sample, **settings: Any) -> Model:
        """Fit a target of about unit spread."""

    def fit(self, sample: Sample) -> Model:
        settings = self.defaults | self.chosen
        frame = _within_float32(sample)
        sample = replace(sample, X=_moved(sample.X, *frame))
        scale = best_scale(sample) if settings.pop(SCALE_TARGET, True) else Scale.of(sample.y, 1)
        y = scale.forward(sample.y)
        if sample.loss.objective is not Objective.SQUARED:
            # A quantile does not care how wild a target is, but least squares on the way there do.
            limit = _WILD * np.quantile(np.abs(y), 0.99, method="lower") or np.inf
            y = y.clip(-limit, limit)
        model = self.fit_scaled(replace(sample, y=y), **settings)
        return _Rescaled(model, scale, *frame)

    def check(self, label: str) -> None:
        given = self.chosen.keys() - {SCALE_TARGET}
        refuse_unknown(label, given, set(self.defaults))
        for key in sorted(given):
            value, is_count = self.chosen[key], isinstance(self.defaults[key], int)
            most = 1 if key.endswith("_share") else np.finfo(float).max
            is_typed = isinstance(value, Integral if is_count else Real)
            if isinstance(value, bool) or not (is_typed and 0 < value <= most):
                kind = "a whole number" if is_count else "a number"
                raise InputError(
                    f"the learner {label!r}: {key} must be {kind} above 0"
                    f"{' and at most 1' if most == 1 else ''}, not {value!r}."
                )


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


def _moved(X: Floats, origins: Floats, units: Floats) -> Floats:
    with np.errstate(over="ignore"):
        return ((X - origins) / units).clip(-1e30, 1e30)


def around(quantile: float, weights: Floats) -> Floats:
    """Keep the weight of sorted votes near a quantile: steadier than the one vote at it."""
    reach = 0.4 * min(quantile, 1 - quantile)
    kept = (weights.cumsum(axis=-1) - quantile + reach).clip(0, 2 * reach)
    return np.asarray(np.diff(kept, prepend=0) / (2 * reach))
