"""Define what all figures share: sizes in inches, type, legends and axes."""

from collections.abc import Iterable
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

from sas_openml._analysis.wording import MINUS
from sas_openml._report.escaping import code_point, one_line
from sas_openml._report.figures.looks import INK, Looks

COLUMN = 3.3
"""The width of one column of a paper that has two."""
ROW = 0.14
"""The height of a line of text."""
_POINTS_PER_INCH = 72
_LEGEND_MARK = 0.28  # the width of a legend's marker with its padding
_LEGEND_NAME = COLUMN / 2 - 0.35  # so that two entries always fit side by side
_MOST_LETTERS_AT_AN_END = 29  # of a name that is cut, since more never fit

_FONT = FontProperties(family=["DejaVu Sans"], size=6.5)
SETTINGS: dict[str, Any] = {
    "font.size": _FONT.get_size(),
    "text.color": INK,
    "text.hinting": "no_hinting",  # so that one layout fits every format
    "text.parse_math": False,  # a name may hold dollar signs
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "svg.hashsalt": "",  # so that the same figure gives the same bytes
    "axes.linewidth": 0.5,
    "axes.titlesize": "medium",
    "figure.titlesize": "medium",
    "figure.labelsize": "medium",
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
    "xtick.major.size": 2,
    "xtick.major.pad": 2,
    "ytick.major.size": 2,
    "ytick.major.pad": 2,
}


def new_figure(height: float, key: Looks, width: float = COLUMN) -> Figure:
    """Return an empty figure. Any legend, for `key`, goes below, and adds to the height."""
    names = [label(name, _LEGEND_NAME) for name in key]
    n_columns = _legend_columns(names, width)
    legend_height = ROW * np.ceil(len(key) / n_columns)
    figure = Figure((max(COLUMN, width), height + legend_height), dpi=200, layout="constrained")
    if key:
        handles = [Line2D([], [], **look.style) for look in key.values()]
        figure.legend(handles, names, loc="outside lower center", ncols=n_columns, frameon=False)
    return figure


def _legend_columns(names: list[str], width: float) -> int:
    """Return the most columns of a legend that fit the width."""
    widths = [widest([name]) + _LEGEND_MARK for name in names]
    for n_columns in range(len(names), 1, -1):
        columns = np.array_split(widths, n_columns)
        if sum(column.max() for column in columns) <= width:
            return n_columns
    return 1


def widest(texts: Iterable[str]) -> float:
    """Return the width of the widest text, in inches."""
    sizes = [text_to_path.get_text_width_height_descent(text, _FONT, False) for text in texts]
    return max((width for width, _, _ in sizes), default=0) / _POINTS_PER_INCH


@cache
def label(name: str, room: float = 1.5) -> str:
    """Return a user's name as the font can draw it, with its middle cut to fit `room` inches."""
    font = get_font(findfont(_FONT))
    letters = []
    for character in one_line(name):
        can_be_drawn = character.isprintable() and font.get_char_index(ord(character))
        letters.append(character if can_be_drawn else code_point(character))

    shown = "".join(letters)
    n_kept = min(len(letters) // 2, _MOST_LETTERS_AT_AN_END)
    while widest([shown]) > room and n_kept > 0:
        shown = "".join([*letters[:n_kept], "\N{HORIZONTAL ELLIPSIS}", *letters[-n_kept:]])
        n_kept -= 1
    return shown


def name_ticks(axis: Axis, names: Iterable[str], bold: str | None = None, **style: Any) -> None:
    """Put the names at 0, 1, 2 and so on, with the one that equals `bold` in bold."""
    names = list(names)
    axis.set_ticks(range(len(names)), [label(name) for name in names], **style)
    axis.set_tick_params(length=0)
    for name, text in zip(names, axis.get_ticklabels(), strict=True):
        text.set_fontweight("bold" if name == bold else "normal")


def log_x(axes: Axes, values: ArrayLike) -> None:
    """Make the x axis logarithmic, if the values are positive and span over a factor of ten."""
    axes.locator_params("x", nbins=4)
    lowest = np.min(values)
    highest = np.max(values)
    if 0 < lowest < highest / 10:
        axes.set_xscale("log")
        steps = [1, 3] if highest < 200 * lowest else [1]  # A short axis needs ticks in between.
        _plain_ticks(axes.xaxis, LogLocator(subs=steps, numticks=6))


def gain_axis(axes: Axes, side: Literal["x", "y"], gains: ArrayLike, unit: str) -> None:
    """Scale and name the axis that shows improvements.

    A method far below the rest would squeeze them onto a line, so the axis then turns logarithmic
    beyond the usual gains.
    """
    axis = axes.xaxis if side == "x" else axes.yaxis
    title = f"Improvement in {label(unit, 0.8)}"
    values = np.asarray(gains, dtype=float)
    known = values[np.isfinite(values)]
    sizes = np.abs(known[known != 0])
    # The lower quartile of the sizes stands in for the best gain where hardly any method gains.
    usual = max(known.max(), np.quantile(sizes, 0.25)) if len(sizes) else 0
    worst = known.min(initial=0)

    if worst < -5 * usual:
        linear_up_to = 10 ** np.floor(np.log10(usual))
        set_scale = axes.set_xscale if side == "x" else axes.set_yscale
        set_scale("symlog", linthresh=linear_up_to)
        title += f" (log beyond \N{PLUS-MINUS SIGN}{linear_up_to:g})"
        steps = [1, 3] if worst > -20 * linear_up_to else [1]
        _plain_ticks(axis, SymmetricalLogLocator(axis.get_transform(), steps))
        axes.locator_params(side, numticks=4 if side == "x" else 8)
    elif side == "x":
        axes.locator_params("x", nbins=5)
    axis.set_label_text(title)
    axes.grid()


def _plain_ticks(axis: Axis, locator: Locator) -> None:
    """Label a logarithmic axis with plain numbers, since Matplotlib's own labels need mathtext."""
    axis.set_major_formatter(lambda value, _: f"{value:g}".replace("-", MINUS))
    axis.set(major_locator=locator, minor_locator=NullLocator())
