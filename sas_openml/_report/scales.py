"""Axes with few, short tick labels, whatever the size of the numbers."""

from collections.abc import Iterable
from typing import Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import FixedLocator, MaxNLocator, NullLocator
from numpy.typing import ArrayLike

from sas_openml._report.colours import INK

_LINEAR_UP_TO = 10


def short(value: float, _position: object = None) -> str:
    text = f"{value:z.3g}"
    for size, suffix in ((1e3, "k"), (1e6, "M"), (1e9, "G")):
        if size <= abs(value) < size * 1000:
            text = f"{value / size:.3g}{suffix}"
    return text.replace("e-0", "e-").replace("e+", "e").replace("-", "\N{MINUS SIGN}")


def sparse_ticks(*axes: Axis, most: int = 3) -> None:
    for axis in axes:
        axis.set_major_locator(MaxNLocator(most, steps=[1, 2, 5, 10]))
        axis.set_major_formatter(short)


def log_x(axes: Axes, low: float, high: float, most: int) -> None:
    axes.set(xscale="log", xlim=(low, high))
    powers = 10.0 ** np.arange(np.floor(np.log10(low)), np.log10(high))
    _spaced_ticks(axes.xaxis, np.outer([1, 3, 2, 5], powers).flat, most)


def improvement_scale(axes: Axes, which: Literal["x", "y"], values: ArrayLike) -> str:
    """Fit an axis to `values` and mark zero. Return the axis's title.

    One method at -500% would squeeze all others onto a line, so such an axis turns logarithmic.
    """
    known = np.append(np.asarray(values, dtype=float), 0)
    low, high = np.nanmin(known), np.nanmax(known)
    axis = axes.xaxis if which == "x" else axes.yaxis
    (axes.axvline if which == "x" else axes.axhline)(0, color=INK, linewidth=0.6, zorder=1.8)
    axis.grid(True)
    if low > -max(4 * _LINEAR_UP_TO, high):
        pad = 0.07 * (high - low) or 1
        axes.set(**{f"{which}lim": (low - pad, high + pad)})
        sparse_ticks(axis, most=5)
        return "Improvement, %"
    set_scale = axes.set_xscale if which == "x" else axes.set_yscale
    decades = np.log10(-low / _LINEAR_UP_TO)
    set_scale("symlog", linthresh=_LINEAR_UP_TO, linscale=max(0.6, decades / 2))
    axes.set(**{f"{which}lim": (1.4 * low, max(1.4 * high, high + 2))})
    powers = _LINEAR_UP_TO * 10.0 ** np.arange(decades + 1)
    sizes = [*powers, *3 * powers, _LINEAR_UP_TO / 2]
    _spaced_ticks(axis, [0, *np.outer(sizes, [1, -1]).flat], most=7)
    return f"Improvement, % (log beyond \N{PLUS-MINUS SIGN}{_LINEAR_UP_TO})"


def _spaced_ticks(axis: Axis, wanted: Iterable[float], most: int) -> None:
    """Take ticks in the order of preference, passing over those that would crowd another."""
    scale = axis.get_transform()
    low, high = scale.transform(axis.get_view_interval())
    places: dict[float, float] = {}
    for tick in wanted:
        place = (scale.transform([tick])[0] - low) / (high - low)
        if 0 <= place <= 1 and all(abs(place - other) >= 1 / most for other in places.values()):
            places[tick] = place
    axis.set_major_locator(FixedLocator(sorted(places)))
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(short)
