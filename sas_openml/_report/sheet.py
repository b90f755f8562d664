"""A figure laid out in inches from its top left corner.

Matplotlib's layout engines measure every label several times over, which makes a report on many
datasets take minutes. Here a label is measured once, and cut short if it would not fit.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import Any

from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.textpath import text_to_path
from matplotlib.transforms import Affine2D

from sas_openml._report.colours import INK, Look
from sas_openml._report.escaping import code_point, one_line
from sas_openml._report.font import FULL_FONT, can_draw

COLUMN, TWO_COLUMNS = 3.3, 6.9
MARGIN = 0.05
ROW = 0.135
FONT_SIZE, SMALL = 6.5, 5.7
_PROPERTIES = FontProperties(family=[FULL_FONT], size=FONT_SIZE)
_LONGEST_LABEL = 1.6
_SWATCH = 0.13

Box = tuple[float, float, float, float]
"""Left, top, width and height."""


@cache
def width_of(text: str) -> float:
    return float(text_to_path.get_text_width_height_descent(text, _PROPERTIES, False)[0]) / 72


def widest(texts: Iterable[str]) -> float:
    return max(map(width_of, texts), default=0.0)


@cache
def label(name: str, room: float = _LONGEST_LABEL) -> str:
    """Return a user's name as the font can draw it, with its middle cut if it is too wide."""
    text = "".join(c if can_draw(c) else code_point(c) for c in one_line(name))
    shown, kept = text, min(len(text) // 2, 40)
    while width_of(shown) > room and kept > 1:
        kept -= 1
        shown = f"{text[:kept]}\N{HORIZONTAL ELLIPSIS}{text[-kept:]}"
    return shown


class Key:
    """A legend that flows over as many rows as it needs."""

    def __init__(self, looks: Mapping[str, Look], width: float = COLUMN) -> None:
        self.entries = [(label(name, width / 2 - 0.3), look) for name, look in looks.items()]
        self.pitch = widest(text for text, _ in self.entries) + _SWATCH + 0.1
        self.columns = int((width - 2 * MARGIN) // self.pitch)
        self.height = ROW * -(-len(looks) // self.columns) + MARGIN


class Sheet:
    def __init__(self, width: float, height: float) -> None:
        self.width, self.height = width, height
        self.figure = Figure((width, height))
        self.inches = Affine2D().scale(1, -1).translate(0, height) + self.figure.dpi_scale_trans

    def axes(self, left: float, top: float, width: float, height: float) -> Axes:
        bottom = self.height - top - height
        return self.figure.add_axes(
            (left / self.width, bottom / self.height, width / self.width, height / self.height)
        )

    def text(self, x: float, y: float, text: str, align: str = "left", **style: Any) -> None:
        style = {"va": "center_baseline"} | style
        self.figure.text(x, y, text, ha=align, transform=self.inches, **style)

    def line(self, xs: Iterable[float], ys: Iterable[float], **style: Any) -> None:
        style = {"color": INK, "linewidth": 0.6, **style}
        self.figure.add_artist(Line2D(list(xs), list(ys), transform=self.inches, **style))

    def boxes(self, boxes: Iterable[Box], colours: Sequence[object], gap: float = 0) -> None:
        corners = [
            [
                (x, y),
                (x + width - gap, y),
                (x + width - gap, y + height - gap),
                (x, y + height - gap),
            ]
            for x, y, width, height in boxes
        ]
        self.figure.add_artist(PolyCollection(corners, fc=colours, lw=0, transform=self.inches))

    def mark(self, x: float, y: float, look: Look) -> None:
        self.line([x], [y], color=look.colour, marker=look.marker)

    def row_labels(self, right: float, top: float, texts: Iterable[str], row: float = ROW) -> None:
        for number, text in enumerate(texts):
            self.text(right - 0.04, top + (number + 0.5) * row, text, "right")

    def key(self, key: Key) -> None:
        """Draw `key` along the bottom edge."""
        for number, (text, look) in enumerate(key.entries):
            row, column = divmod(number, key.columns)
            x, y = MARGIN + column * key.pitch, self.height - key.height + (row + 0.5) * ROW
            self.mark(x + 0.05, y, look)
            self.text(x + _SWATCH, y, text)
