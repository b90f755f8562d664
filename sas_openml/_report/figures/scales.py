"""Axes with few, short tick labels, whatever the size of the numbers."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from matplotlib.scale import scale_factory
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from sas_openml._core.arrays import Floats

_LINEAR_UP_TO = 10


@dataclass(frozen=True)
class Scale:
    low: float
    high: float
    title: str = ""
    ticks: tuple[float, ...] = ()
    name: str = "linear"
    """Of one of Matplotlib's scales, which takes `options`."""
    options: dict[str, Any] = field(default_factory=dict)

    def place(self, values: ArrayLike) -> Floats:
        """0 at the low end, and 1 at the high end."""
        places: Floats = self._transform.transform_non_affine(
            np.append([self.low, self.high], values)
        )
        return np.asarray((places[2:] - places[0]) / (places[1] - places[0]))

    @cached_property
    def _transform(self) -> Any:
        return scale_factory(self.name, None, **self.options).get_transform()  # type: ignore[arg-type]

    def ticked(self, wanted: Iterable[float], most: int) -> "Scale":
        """Take ticks in the order of preference, passing over those that would crowd another."""
        wanted = list(wanted)
        taken: dict[float, float] = {}
        for tick, place in zip(wanted, self.place(wanted), strict=True):
            if 0 <= place <= 1 and all(abs(place - other) >= 1 / most for other in taken.values()):
                taken[tick] = place
        return replace(self, ticks=tuple(sorted(taken)))


def short(value: float) -> str:
    text = f"{value:z.3g}"
    for size, suffix in ((1e3, "k"), (1e6, "M"), (1e9, "G")):
        if size <= abs(value) < size * 1000:
            text = f"{value / size:.3g}{suffix}"
    return text.replace("e-0", "e-").replace("e+", "e").replace("-", "\N{MINUS SIGN}")


def linear_scale(values: ArrayLike, title: str = "", most: int = 3) -> Scale:
    low, high = _ends(values)
    pad = 0.07 * (high - low) or 1
    ticks = MaxNLocator(most, steps=[1, 2, 5, 10]).tick_values(low - pad, high + pad)
    return Scale(low - pad, high + pad, title).ticked(ticks, 2 * most)


def log_scale(values: ArrayLike, title: str, most: int) -> Scale:
    """Linear after all, if a value is not above zero."""
    low, high = _ends(values)
    if low <= 0:
        return linear_scale(values, title, most)
    pad = max(1.5, (high / low) ** 0.06)
    powers = 10.0 ** np.arange(np.floor(np.log10(low / pad)), np.log10(high * pad))
    scale = Scale(low / pad, high * pad, title, name="log")
    return scale.ticked(np.outer([1, 3, 2, 5], powers).flat, most)


def improvement_scale(values: ArrayLike) -> Scale:
    """A method at -500% would squeeze the rest onto a line, so the axis then turns logarithmic."""
    low, high = _ends(np.append(np.asarray(values, dtype=float), 0))
    if low > -max(4 * _LINEAR_UP_TO, high):
        return linear_scale([low, high], "Improvement, %", most=5)
    decades = np.log10(-low / _LINEAR_UP_TO)
    title = f"Improvement, % (log beyond \N{PLUS-MINUS SIGN}{_LINEAR_UP_TO})"
    options = {"linthresh": _LINEAR_UP_TO, "linscale": max(0.6, decades / 2)}
    powers = _LINEAR_UP_TO * 10.0 ** np.arange(decades + 1)
    sizes = [*powers, *3 * powers, _LINEAR_UP_TO / 2]
    scale = Scale(1.4 * low, max(1.4 * high, high + 2), title, (), "symlog", options)
    return scale.ticked([0, *np.outer(sizes, [1, -1]).flat], most=7)


def _ends(values: ArrayLike) -> tuple[float, float]:
    known = np.ma.masked_invalid(np.asarray(values, dtype=float)).compressed()
    return (known.min(), known.max()) if known.size else (0.0, 0.0)
