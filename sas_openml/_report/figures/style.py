"""What all figures share: sizes in inches, type, legends and axes."""

from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, get_font
from matplotlib.lines import Line2D
from matplotlib.textpath import text_to_path
from matplotlib.ticker import Locator, LogLocator, NullLocator, SymmetricalLogLocator
from numpy.typing import ArrayLike

from sas_openml._report.escaping import code_point, one_line
from sas_openml._report.figures.looks import INK, Look

COLUMN, ROW = 3.3, 0.14
_FONT = FontProperties(family=["DejaVu Sans"], size=6.5)
SETTINGS: dict[str, Any] = {
    "font.size": _FONT.get_size(),
    "text.color": INK,
    "text.hinting": "no_hinting",  # so that one layout fits every format
    "text.parse_math": False,  # a name may hold dollar signs
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "svg.hashsalt": "",
    "axes.linewidth": 0.5,
    **dict.fromkeys(["axes.titlesize", "figure.titlesize", "figure.labelsize"], "medium"),
    "axes.titley": 1,  # a fixed place saves measuring the axes
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.formatter.limits": (-4, 5),
    "legend.columnspacing": 0.9,
    "legend.handlelength": 1.4,
    "legend.handletextpad": 0.4,
    "grid.color": "#ECECEC",
    "lines.linewidth": 1,
    **{f"{axis}tick.major.{key}": 2 for axis in "xy" for key in ("size", "pad")},
}


def new_figure(height: float, key: Mapping[str, Look] = {}, width: float = COLUMN) -> Figure:
    """The legend for `key` goes below, and adds to the height."""
    names = [label(name, COLUMN / 2 - 0.35) for name in key]
    widths = [widest([name]) + 0.28 for name in names]
    columns = len(key) or 1
    while columns > 1 and sum(map(max, np.array_split(widths, columns))) > width:
        columns -= 1
    size = (max(COLUMN, width), height + ROW * np.ceil(len(key) / columns))
    figure = Figure(size, dpi=200, layout="constrained")
    if key:
        handles = [Line2D([], [], **look.style) for look in key.values()]
        figure.legend(handles, names, loc="outside lower center", ncols=columns, frameon=False)
    return figure


def widest(texts: Iterable[str]) -> float:
    widths = (text_to_path.get_text_width_height_descent(text, _FONT, False)[0] for text in texts)
    return max(widths, default=0) / 72


@cache
def label(name: str, room: float = 1.5) -> str:
    """Return a user's name as the font can draw it, with its middle cut if it is too wide."""
    font = get_font(findfont(_FONT))
    letters = [
        c if c.isprintable() and font.get_char_index(ord(c)) else code_point(c)
        for c in one_line(name)
    ]
    shown, kept = "".join(letters), min(len(letters) // 2 + 1, 30)
    while widest([shown]) > room and (kept := kept - 1):
        shown = "".join([*letters[:kept], "\N{HORIZONTAL ELLIPSIS}", *letters[-kept:]])
    return shown


def name_ticks(axis: Axis, names: Iterable[str], bold: str | None = None, **style: Any) -> None:
    """Put the names at 0, 1, 2 and so on."""
    names = list(names)
    axis.set_ticks(range(len(names)), [label(name) for name in names], **style)
    axis.set_tick_params(length=0)
    for name, text in zip(names, axis.get_ticklabels(), strict=True):
        text.set_fontweight("bold" if name == bold else "normal")


def log_x(axes: Axes, values: ArrayLike) -> None:
    """Stay linear if a value is not above zero, or if all are within a factor of ten."""
    axes.locator_params("x", nbins=4)
    if 0 < (low := np.min(values)) < np.max(values) / 10:
        axes.set_xscale("log")
        steps = [1, 3] if np.max(values) < 200 * low else [1]
        _plain_ticks(axes.xaxis, LogLocator(subs=steps, numticks=6))


def gain_axis(axes: Axes, side: Literal["x", "y"], gains: ArrayLike, unit: str) -> None:
    """A method far below the rest would squeeze them onto a line, so the axis turns logarithmic."""
    known = np.ma.masked_invalid(np.asarray(gains, dtype=float)).compressed()
    title, axis = f"Improvement in {label(unit, 0.8)}", axes.xaxis if side == "x" else axes.yaxis
    usual = max(known.max(), np.quantile(np.abs(known[known != 0]), 0.25)) if known.any() else 0
    if known.min(initial=0) < -5 * usual:
        linear = 10 ** np.floor(np.log10(usual))
        getattr(axes, f"set_{side}scale")("symlog", linthresh=linear)
        title += f" (log beyond \N{PLUS-MINUS SIGN}{linear:g})"
        steps = [1, 3] if known.min() > -20 * linear else [1]
        _plain_ticks(axis, SymmetricalLogLocator(axis.get_transform(), steps))
        axes.locator_params(side, numticks=4 if side == "x" else 8)
    elif side == "x":
        axes.locator_params("x", nbins=5)
    axis.set_label_text(title)
    axes.grid()


def _plain_ticks(axis: Axis, locator: Locator) -> None:
    """Matplotlib's own labels for a logarithmic axis need mathtext."""
    axis.set_major_formatter(lambda value, _: f"{value:g}".replace("-", "\N{MINUS SIGN}"))
    axis.set(major_locator=locator, minor_locator=NullLocator())
