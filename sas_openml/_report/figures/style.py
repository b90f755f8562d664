"""Define what all figures share: sizes in inches, type, legends and axes."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.cbook import is_math_text
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, get_font
from matplotlib.lines import Line2D
from matplotlib.textpath import text_to_path
from matplotlib.ticker import Locator, LogLocator, NullLocator
from numpy.typing import ArrayLike

from sas_openml._analysis.wording import MINUS
from sas_openml._report.escaping import code_point, one_line
from sas_openml._report.figures.looks import INK, Looks
from sas_openml._report.figures.typesetting import drawable

COLUMN = 3.3
"""The width of one column of a paper that has two."""
ROW = 0.15
"""The height of a line of text."""
_POINTS_PER_INCH = 72
_LEGEND_MARK = 0.28  # the width of a legend's marker with its padding
_LEGEND_NAME = COLUMN / 2 - 0.35  # so that two entries always fit side by side
_MOST_LETTERS_AT_AN_END = 29  # of a name that is cut, since more never fit

# It comes with Matplotlib and suits a paper's text. The default font also takes three times as
# long to embed in a PDF.
_FONT = FontProperties(family=["STIXGeneral"], size=8, math_fontfamily="stix")
_LATEX_NAMES: ContextVar[Mapping[str, str]] = ContextVar("latex_names")
SETTINGS: dict[str, Any] = {
    "font.family": _FONT.get_family(),
    "mathtext.fontset": "stix",
    "font.size": _FONT.get_size(),
    "text.color": INK,
    "text.hinting": "no_hinting",  # so that one layout fits every format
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
    "ytick.major.pad": 3,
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
    return max((_width(text, is_math_text(text)) for text in texts), default=0)


def _width(text: str, is_maths: bool) -> float:
    width, _, _ = text_to_path.get_text_width_height_descent(text, _FONT, is_maths)
    return width / _POINTS_PER_INCH


@contextmanager
def named(latex_names: Mapping[str, str]) -> Iterator[None]:
    """Make `label` use these names. Like the style, they hold for all that a figure draws."""
    token = _LATEX_NAMES.set(latex_names)
    try:
        yield
    finally:
        _LATEX_NAMES.reset(token)


def label(name: str, room: float = 1.5) -> str:
    """Return a user's name, or its name in LaTeX, as Matplotlib can draw it in `room` inches."""
    latex = _LATEX_NAMES.get({}).get(name)
    text = drawable(latex) if latex else None
    if text and is_math_text(text) and widest([text]) <= room:
        return text
    if text and not is_math_text(text):
        name = text
    plain = _cut(name, room)
    return plain.replace("$", r"\$")  # or Matplotlib would read maths into it


@cache
def _cut(name: str, room: float) -> str:
    """Return a text in the characters that the font has, with its middle cut to fit."""
    font = get_font(findfont(_FONT))
    letters = []
    for character in one_line(name):
        can_be_drawn = character.isprintable() and font.get_char_index(ord(character))
        letters.append(character if can_be_drawn else code_point(character))

    shown = "".join(letters)
    n_kept = min(len(letters) // 2, _MOST_LETTERS_AT_AN_END)
    while _width(shown, is_maths=False) > room and n_kept > 0:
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


def _plain_ticks(axis: Axis, locator: Locator) -> None:
    """Label a logarithmic axis with plain numbers, since Matplotlib's own labels need mathtext."""
    axis.set_major_formatter(lambda value, _: f"{value:g}".replace("-", MINUS))
    axis.set(major_locator=locator, minor_locator=NullLocator())
