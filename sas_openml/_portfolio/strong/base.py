"""What the strong learners share: checked settings, and the target on a helpful scale."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any

import numpy as np

from sas_openml._core.arrays import Floats
from sas_openml._core.errors import InputError
from sas_openml._portfolio.learner import SCALE_TARGET, Learner, Model, Sample, refuse_unknown
from sas_openml._portfolio.strong.target import Scale, best_scale

_CHUNK_ROWS = 1024


@dataclass(frozen=True)
class _Rescaled:
    model: Model
    scale: Scale

    def predict(self, X: Floats) -> Floats:
        chunks = range(0, len(X), _CHUNK_ROWS)
        found = [self.model.predict(X[start : start + _CHUNK_ROWS]) for start in chunks]
        return self.scale.back(np.concatenate(found))


class StrongLearner(Learner):
    @abstractmethod
    def fit_scaled(self, sample: Sample, **settings: Any) -> Model:
        """Fit a target of about unit spread."""

    def fit(self, sample: Sample) -> Model:
        settings = self.defaults | self.chosen
        scale = best_scale(sample) if settings.pop(SCALE_TARGET, True) else Scale.of(sample.y, 1)
        model = self.fit_scaled(replace(sample, y=scale.forward(sample.y)), **settings)
        return _Rescaled(model, scale)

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


def around(quantile: float, weights: Floats) -> Floats:
    """Keep the weight of sorted votes near a quantile: steadier than the one vote at it."""
    reach = 0.4 * min(quantile, 1 - quantile)
    kept = (weights.cumsum(axis=-1) - quantile + reach).clip(0, 2 * reach)
    return np.asarray(np.diff(kept, prepend=0) / (2 * reach))
