"""A figure laid out in inches from its top left corner.

Matplotlib's layout engines measure every label several times over, which makes a report on many
datasets take minutes. Here a label is measured once, and cut short if it would not fit.
"""

from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, get_font
from matplotlib.lines import Line2D
from matplotlib.path import Path
from matplotlib.textpath import TextPath, text_to_path
from matplotlib.transforms import Affine2D
from numpy.typing import ArrayLike

from sas_openml._core.arrays import Floats
from sas_openml._report.figures.looks import INK, Look
from sas_openml._report.figures.scales import Scale, short
from sas_openml._report.text.escaping import code_point, one_line

COLUMN, TWO_COLUMNS = 3.3, 6.9
MARGIN = 0.05
ROW = 0.135
FONT, FONT_SIZE, SMALL = "DejaVu Sans", 6.5, 5.7
GRID = "#E8E8E8"
DOT = "."
_LONGEST_LABEL = 1.6
_SWATCH = 0.16

Box = tuple[float, float, float, float]
"""Left, top, width and height."""


@cache
def font(is_bold: bool = False) -> FontProperties:
    return FontProperties(family=[FONT], weight="bold" if is_bold else "normal", size=FONT_SIZE)


@cache
def width_of(text: str, is_bold: bool = False) -> float:
    return float(text_to_path.get_text_width_height_descent(text, font(is_bold), False)[0]) / 72


def widest(texts: Iterable[str], bold: str | None = None) -> float:
    return max((width_of(text, text == bold) for text in texts), default=0.0)


@cache
def label(name: str, room: float = _LONGEST_LABEL) -> str:
    """Return a user's name as the font can draw it, with its middle cut if it is too wide."""
    letters = get_font(findfont(font()))
    text = "".join(
        c if c.isprintable() and letters.get_char_index(ord(c)) else code_point(c)
        for c in one_line(name)
    )
    shown, kept = text, min(len(text) // 2, 40)
    while width_of(shown) > room and kept > 1:
        kept -= 1
        shown = f"{text[:kept]}\N{HORIZONTAL ELLIPSIS}{text[-kept:]}"
    return shown


@cache
def marker_of(name: str) -> str | Path:
    """Letters between dollar signs are a marker of their own."""
    if name[0] != "$":
        return name
    letters = TextPath((0, 0), name.strip("$"), prop=font(is_bold=True))
    return letters.transformed(
        Affine2D().translate(*-letters.get_extents().get_points().mean(axis=0))
    )


class Key:
    """A legend that flows over as many rows as it needs."""

    def __init__(self, looks: Mapping[str, Look]) -> None:
        self.entries: list[tuple[float, int, str, Look]] = []
        x, row = MARGIN, 0
        for name, look in looks.items():
            text = label(name, COLUMN / 2 - 0.3)
            width = _SWATCH + width_of(text, look.is_focus)
            if x + width > COLUMN - MARGIN:
                x, row = MARGIN, row + 1
            self.entries.append((x, row, text, look))
            x += width + 0.1
        self.height = ROW * (row + 1) + MARGIN


class Panel(NamedTuple):
    """A plot area. What is drawn `on` it is given in its own units, and not in inches."""

    box: Box
    x: Scale
    y: Scale
    axes: Axes | None

    def inches(self, xs: ArrayLike, ys: ArrayLike) -> Floats:
        """Where points lie on the sheet, in shape (points, 2)."""
        left, top, width, height = self.box
        across, up = self.x.place(xs), self.y.place(ys)
        return np.column_stack([left + width * across, top + height * (1 - up)])


class Sheet:
    def __init__(self, width: float, height: float) -> None:
        self.width, self.height = width, height
        self.figure = Figure((width, height), dpi=200)
        self.inches = Affine2D().scale(1, -1).translate(0, height) + self.figure.dpi_scale_trans

    def text(self, x: float, y: float, text: str, align: str = "left", **style: Any) -> None:
        style = {"va": "center" if style.get("rotation") == 90 else "center_baseline"} | style
        self.figure.text(x, y, text, ha=align, transform=self.inches, **style)

    def line(
        self,
        xs: ArrayLike,
        ys: ArrayLike,
        colour: str = INK,
        width: float = 0.6,
        dashes: str = "-",
        on: Panel | None = None,
    ) -> None:
        """NaN breaks the line."""
        self._add(xs, ys, on, color=colour, lw=width, ls=dashes, solid_capstyle="butt")

    def marks(self, xs: ArrayLike, ys: ArrayLike, look: Look, on: Panel | None = None) -> None:
        style = {
            "marker": marker_of(look.marker),
            "ms": look.size,
            "mfc": look.face,
            "mec": look.edge,
        }
        self._add(
            xs,
            ys,
            on,
            color=look.colour,
            ls="",
            mew=look.edge_width,
            zorder=2 + look.is_focus,
            **style,
        )

    def panel(self, box: Box, x: Scale, y: Scale) -> Panel:
        """Draw the axes, with a grid and a title for each scale that has ticks."""
        left, top, width, height = box
        panel = self._frame(Panel(box, x, y, None))
        self.text(left + width / 2, top + height + 0.24, x.title, "center")
        self.text(left - 0.41, top + height / 2, y.title, "center", rotation=90)
        return panel

    def axes(self, left: float, top: float, width: float, height: float) -> Axes:
        bottom = self.height - top - height
        return self.figure.add_axes(
            (left / self.width, bottom / self.height, width / self.width, height / self.height)
        )

    def row_labels(
        self,
        right: float,
        top: float,
        texts: Iterable[str],
        row: float = ROW,
        bold: str | None = None,
    ) -> None:
        for number, text in enumerate(texts):
            weight = "bold" if text == bold else "normal"
            self.text(right - 0.04, top + (number + 0.5) * row, text, "right", weight=weight)

    def key(self, key: Key) -> None:
        """Draw `key` along the bottom edge."""
        for x, row, text, look in key.entries:
            y = self.height - key.height + (row + 0.5) * ROW
            if look.marker[0] in "-:":
                self.line([x, x + 0.12], [y, y], look.colour, 0.9, look.marker)
            else:
                self.marks(x + 0.06, y, look)
            self.text(x + _SWATCH, y, text, weight="bold" if look.is_focus else "normal")

    def _frame(self, panel: Panel) -> Panel:
        axes = self.axes(*panel.box)
        axes.set_xscale(panel.x.name, **panel.x.options)
        axes.set_yscale(panel.y.name, **panel.y.options)
        for axis, scale in ((axes.xaxis, panel.x), (axes.yaxis, panel.y)):
            axis.set_ticks(scale.ticks, [*map(short, scale.ticks)])
        axes.minorticks_off()
        axes.set(xlim=(panel.x.low, panel.x.high), ylim=(panel.y.low, panel.y.high))
        axes.grid(color=GRID, linewidth=0.5)
        axes.spines["left"].set_visible(bool(panel.y.ticks))
        return panel._replace(axes=axes)

    def _add(self, xs: ArrayLike, ys: ArrayLike, on: Panel | None, **style: Any) -> None:
        line = Line2D(np.ravel(xs), np.ravel(ys), **style)
        if on and on.axes:
            on.axes.add_line(line)
        else:
            line.set_transform(self.inches)
            self.figure.add_artist(line)
