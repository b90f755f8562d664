"""A sheet that is quick to draw, for the figures of which each dataset has its own.

Axes, text layout and embedding a font take four fifths of a figure's time. A sketch has none: it
holds a few paths, with letters as outlines. The page gets the same strokes as a small SVG.
"""

from collections import defaultdict
from functools import cache
from html import escape
from typing import Any

import numpy as np
from matplotlib.markers import MarkerStyle
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.textpath import TextPath
from matplotlib.transforms import Affine2D, Transform
from numpy.typing import ArrayLike

from sas_openml._core.arrays import Floats
from sas_openml._report.figures.looks import INK, Look
from sas_openml._report.figures.scales import short
from sas_openml._report.figures.sheet import (
    DOT,
    FONT,
    FONT_SIZE,
    GRID,
    Panel,
    Sheet,
    font,
    marker_of,
    width_of,
)

_UNITS = 288
"""Of the SVG, in an inch."""
_STEPS = 3600
"""Of the PDF, in an inch. It writes round numbers in fewer digits."""
_POINT = _UNITS / 72
_ALIGN = {"left": (0, ""), "center": (0.5, ' class="c"'), "right": (1, ' class="r"')}
_DROP = 0.36 * FONT_SIZE / 72  # from the middle of a line of text to its baseline
_BREAK = np.full((1, 2), np.nan)
_PEN, _DASHES = (" ", "M"), {"--": "12 6", ":": "3 5"}


class Sketch(Sheet):
    def __init__(self, width: float, height: float) -> None:
        super().__init__(width, height)
        self._letters: list[Path] = []
        self._texts: list[str] = []
        self._layers: dict[tuple[str, str, float, str], list[Floats]] = defaultdict(list)
        """By fill, stroke, width and dashes. NaN parts one shape from the next."""

    def text(self, x: float, y: float, text: str, align: str = "left", **style: Any) -> None:
        if not text:
            return
        is_bold, is_turned = style.get("weight") == "bold", style.get("rotation") == 90
        (share, attributes), outline = _ALIGN[align], _outline(text, is_bold)
        points = np.divide(outline.vertices, (72, -72))
        points += (-share * width_of(text, is_bold), _DROP)
        if is_turned:
            points = points[:, ::-1] * (1, -1)
            attributes += f' transform="rotate(-90 {x * _UNITS:.0f} {y * _UNITS:.0f})"'
        attributes += ' font-weight="bold"' * is_bold
        self._letters.append(Path(np.add(points, (x, y)), outline.codes))
        place = f'x="{x * _UNITS:.0f}" y="{(y + _DROP) * _UNITS:.0f}"'
        self._texts.append(f"<text {place}{attributes}>{escape(text)}</text>")

    def line(
        self,
        xs: ArrayLike,
        ys: ArrayLike,
        colour: str = INK,
        width: float = 0.6,
        dashes: str = "-",
        on: Panel | None = None,
    ) -> None:
        self._layers["none", colour, width, dashes] += [_inches(xs, ys, on), _BREAK]

    def marks(self, xs: ArrayLike, ys: ArrayLike, look: Look, on: Panel | None = None) -> None:
        if look.marker == DOT:  # a stroke of no length, with round ends
            style, shape = ("none", look.colour, look.size / 2, DOT), np.array([[0, 0], [1e-3, 0]])
        else:
            style = (look.face, look.edge, look.edge_width, "-")
            shape = _shape(look.marker) * look.size / (72, -72)
        shapes = _inches(xs, ys, on)[:, None] + np.vstack([shape, _BREAK])
        self._layers[style].append(shapes.reshape(-1, 2))

    def finish(self) -> str:
        """Put all that was drawn on `figure`, and return it as SVG."""
        elements = []
        for (fill, stroke, width, dashes), parts in self._layers.items():
            points = np.vstack(parts)
            is_known = np.isfinite(points.sum(axis=1))
            starts, points = ~np.append(False, is_known[:-1])[is_known], points[is_known]
            path = Path(points, np.where(starts, Path.MOVETO, Path.LINETO))
            cap, is_dashed = "round" if dashes == DOT else "butt", dashes not in ("-", DOT)
            self._patch(
                path, fc=fill, ec=stroke, lw=width, capstyle=cap, ls=dashes if is_dashed else "-"
            )
            steps = zip(
                starts.tolist(), (points * _UNITS).round().astype(int).tolist(), strict=True
            )
            elements.append(
                f'<path d="{"".join(f"{_PEN[start]}{x} {y}" for start, (x, y) in steps)}" '
                f'fill="{fill}" stroke="{stroke}" stroke-width="{width * _POINT:.3g}"'
                + ' stroke-linecap="round"' * (dashes == DOT)
                + f' stroke-dasharray="{_DASHES[dashes] if is_dashed else ""}"' * is_dashed
                + "/>"
            )
        self._patch(Path.make_compound_path(*self._letters), fc=INK, lw=0)
        return (
            f'<svg viewBox="0 0 {self.width * _UNITS:.0f} {self.height * _UNITS:.0f}" fill="{INK}" '
            f'font-family="{FONT}, Verdana, sans-serif" font-size="{FONT_SIZE * _POINT:g}">'
            f"{''.join(elements + self._texts)}</svg>"
        )

    def _frame(self, panel: Panel) -> Panel:
        left, top, width, height = panel.box
        for tick, x in zip(panel.x.ticks, left + width * panel.x.place(panel.x.ticks), strict=True):
            self.line([x, x], [top, top + height], GRID, 0.5)
            self.text(x, top + height + 0.09, short(tick), "center")
        bottom = top + height
        for tick, y in zip(
            panel.y.ticks, bottom - height * panel.y.place(panel.y.ticks), strict=True
        ):
            self.line([left, left + width], [y, y], GRID, 0.5)
            self.text(left - 0.04, y, short(tick), "right")
        self.line([left, left, left + width], [top, bottom, bottom], width=0.5)
        return panel

    def _patch(self, path: Path, **style: Any) -> None:
        path = Path(np.round(np.multiply(path.vertices, _STEPS)) / _STEPS, path.codes)
        self.figure.add_artist(PathPatch(path, transform=self.inches, snap=False, **style))


def _inches(xs: ArrayLike, ys: ArrayLike, on: Panel | None) -> Floats:
    return on.inches(xs, ys) if on else np.column_stack([np.ravel(xs), np.ravel(ys)])


@cache
def _outline(text: str, is_bold: bool) -> Path:
    """In points, and with straight edges, which take a third of the room of curves."""
    letters = TextPath((0, 0), text.replace("$", r"\$"), prop=font(is_bold))
    return Path.make_compound_path(*map(Path, _polygons(letters, Affine2D(), 10)))


@cache
def _shape(marker: str) -> Floats:
    """A marker of size 1 as polygons, with NaN between them."""
    style = MarkerStyle(marker_of(marker))
    polygons = _polygons(style.get_path(), style.get_transform(), 20)
    return np.vstack([part for polygon in polygons for part in (polygon, _BREAK)])


def _polygons(path: Path, transform: Transform, fineness: float) -> list[Floats]:
    enlarged = path.to_polygons(transform + Affine2D().scale(fineness))
    return [np.divide(polygon, fineness) for polygon in enlarged]
