"""The scale on which a learner sees the target."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import boxcox, inv_boxcox

from sas_openml._core.arrays import Floats
from sas_openml._portfolio.learner import Sample
from sas_openml._portfolio.strong.inputs import Inputs
from sas_openml._portfolio.strong.ridge import Hinges, Ridge

_PROBE_ROWS = 4000
_LEAST_SKEW = 1.0
_LEAST_GAIN = 0.01


@dataclass(frozen=True)
class Scale:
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
            return cls(power, float(middle), float(1.25 * (usual or unit)))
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


def best_scale(sample: Sample) -> Scale:
    """Take a skewed target's root or logarithm if a spline model's left-out loss falls by it."""
    plain = Scale.of(sample.y, 1)
    values = plain.forward(sample.y)
    if len(values) < 20 or np.mean((values - values.mean()) ** 3) < _LEAST_SKEW * values.std() ** 3:
        return plain
    scales = [plain, Scale.of(sample.y, 0.5), Scale.of(sample.y, 0)]
    probe = sample.at_most(_PROBE_ROWS)
    ridge = Ridge(Hinges.learn(Inputs.learn(probe, 16), probe.X, 4)(probe.X))
    costs = []
    for scale in scales:
        values = scale.forward(probe.y)
        residuals = ridge.fit(values)[2]
        found = scale.back(values - residuals + sample.loss.best_constant(residuals))
        costs.append(sample.loss.costs(probe.y, found).mean())
    costs[0] -= _LEAST_GAIN * abs(costs[0])
    return scales[int(np.argmin(np.nan_to_num(costs, nan=np.inf)))]
