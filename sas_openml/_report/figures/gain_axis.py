"""Choose the range of an axis of improvements, so that the gains that matter fill it.

The axis is always linear. A method far below the rest would squeeze them onto a line, so it is
drawn at the axis's end, as an arrowhead.
"""

from typing import Any, Literal, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from sas_openml._core.arrays import Floats
from sas_openml._report.figures.style import label

# Both are multiples of the best gain, which so takes at least a fifth of the axis.
_FARTHEST_LOSS = 3
_FARTHEST_DETAIL = 2
_MARGIN = 0.07  # as a share of the range
_ARROWHEADS = "_arrowheads"  # the label of their marks
_MARKERS = {"x": "<>", "y": "v^"}

Side = Literal["x", "y"]


class GainAxis(NamedTuple):
    """The ends of an axis."""

    low: float
    high: float

    def pinned(self, gains: ArrayLike) -> Floats:
        """Return where the gains are drawn, which for those off the scale is at an end."""
        return np.asarray(np.clip(gains, self.low, self.high), dtype=float)

    def mark_beyond(
        self,
        axes: Axes,
        side: Side,
        gains: ArrayLike,
        places: ArrayLike,
        colour: str,
        size: float = 4,
    ) -> None:
        """Draw an arrowhead for each gain that is off the scale. `places` are on the other axis."""
        gains, places = np.broadcast_arrays(np.atleast_1d(gains), places)
        style: dict[str, Any] = {"color": colour, "ms": size, "mew": 0, "label": _ARROWHEADS}
        ends = (gains < self.low, gains > self.high)
        for marker, is_beyond in zip(_MARKERS[side], ends, strict=True):
            if is_beyond.any():
                along = self.pinned(gains[is_beyond])
                across = places[is_beyond]
                x, y = (along, across) if side == "x" else (across, along)
                axes.plot(x, y, marker, clip_on=False, in_layout=False, **style)

    def apply(self, axes: Axes, side: Side, unit: str) -> None:
        """Give one side of the axes this range, with a title and a grid."""
        axes.set(**{f"{side}lim": self, f"{side}label": f"Improvement in {label(unit, 0.8)}"})
        axes.locator_params(side, nbins=6, steps=[1, 2, 5, 10])
        axes.grid()


def gain_axis(gains: ArrayLike, bounds: ArrayLike = (), details: ArrayLike = ()) -> GainAxis:
    """Return an axis for zero and for all `gains` but the far losses.

    `bounds` are the ends of the best gain's interval, which are always shown. `details`, such as
    other intervals and single datasets, widen the axis only a little.
    """
    known = _finite(gains)
    needed = np.append(_finite(bounds), 0)
    sizes = np.abs(known[known != 0])
    # The lower quartile of the sizes stands in for the best gain where hardly any method gains.
    quartile = np.quantile(sizes, 0.25) if len(sizes) else 0
    best = max(known.max(initial=0), np.abs(needed).max(), quartile)

    on_scale = known[known >= -_FARTHEST_LOSS * best]
    is_cut = len(on_scale) < len(known)
    if is_cut:  # Otherwise a far loss might be drawn right beside zero.
        needed = np.append(needed, -best / 2)
    extra = _finite(details)
    reach = _FARTHEST_DETAIL * best
    is_near = (extra <= reach) & (extra >= min(-reach, on_scale.min(initial=0) - best))
    near = extra[is_near] if best else extra
    shown = np.concatenate([needed, on_scale, near])
    margin = _MARGIN * np.ptp(shown) or 1
    # What is off the scale gets room of its own, so that it is not taken for the worst on it.
    margin_below = 2 * margin if is_cut else margin
    return GainAxis(shown.min() - margin_below, shown.max() + margin)


def arrowhead_note(figure: Figure) -> str:
    """Return what a figure's caption must add if it has any arrowheads."""
    labels = [line.get_label() for axes in figure.axes for line in axes.lines]
    if _ARROWHEADS not in labels:
        return ""
    return " An arrowhead at the end of the axis stands for a value beyond it."


def _finite(values: ArrayLike) -> Floats:
    flat = np.asarray(values, dtype=float).ravel()
    finite: Floats = flat[np.isfinite(flat)]
    return finite
