"""A finished figure: vector PDF, PNG, and what the page shows."""

import base64
import io
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from matplotlib import style
from matplotlib.backends.backend_agg import FigureCanvasAgg
from PIL import Image

from sas_openml._report.figures.looks import INK
from sas_openml._report.figures.sheet import COLUMN, FONT, FONT_SIZE, Sheet
from sas_openml._report.figures.sketch import Sketch

_DPI = 300
_MOST_PIXELS = 30_000
_SETTINGS: dict[str, Any] = {
    "font.family": FONT,
    "font.size": FONT_SIZE,
    "text.color": INK,
    "text.hinting": "no_hinting",  # so that a label is as wide as it was measured
    "text.parse_math": False,  # a name may hold dollar signs
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "pdf.compression": 3,
    "axes.linewidth": 0.5,
    "axes.titley": 1,  # a fixed place saves measuring the axes
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    **{f"{axis}tick.major.{key}": 2 for axis in "xy" for key in ("size", "pad")},
    **{f"{axis}tick.major.width": 0.5 for axis in "xy"},
}


class Chart(NamedTuple):
    path: str
    """Below `figures/`, without a suffix."""
    caption: str
    draw: Callable[[type[Sheet]], Sheet]


@dataclass(frozen=True)
class Picture:
    path: str
    caption: str
    width: float
    shown: str
    """An SVG element, or the data URL of an image."""
    contents: dict[str, bytes]
    """By suffix."""

    @property
    def is_wide(self) -> bool:
        return self.width > COLUMN

    def files(self) -> dict[str, bytes]:
        return {f"figures/{self.path}.{suffix}": data for suffix, data in self.contents.items()}


def figure_style() -> AbstractContextManager[None]:
    """Whatever a user's own Matplotlib settings are, and leaving them as they were."""
    return style.context(["default", _SETTINGS])


def render(charts: list[Chart], surface: type[Sheet]) -> list[Picture]:
    with figure_style():
        return [_picture(chart, chart.draw(surface)) for chart in charts]


def _picture(chart: Chart, sheet: Sheet) -> Picture:
    pdf, png = io.BytesIO(), io.BytesIO()
    svg = sheet.finish() if isinstance(sheet, Sketch) else None
    sheet.figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
    sheet.figure.set_dpi(dpi := min(_DPI, _MOST_PIXELS / sheet.height))
    pixels, size = FigureCanvasAgg(sheet.figure).print_to_buffer()  # type: ignore[no-untyped-call]
    image = Image.frombytes("RGB", size, pixels, "raw", "RGBX")
    _with_palette(image).save(light := io.BytesIO(), "png", dpi=(dpi, dpi), compress_level=3)
    if not svg:
        image.save(png, "png", dpi=(dpi, dpi), compress_level=3)
    shown = svg or f"data:image/png;base64,{base64.b64encode(light.getvalue()).decode()}"
    files = {"pdf": pdf.getvalue(), "png": png.getvalue() or light.getvalue()}
    return Picture(chart.path, chart.caption, sheet.width, shown, files)


def _with_palette(image: Image.Image) -> Image.Image:
    """256 colours take a third of the time and room, though the palest tints turn white."""
    reduced = image.quantize(method=Image.Quantize.FASTOCTREE)
    palette = np.array(reduced.getpalette(), dtype=np.uint8).reshape(-1, 3)
    palette[palette.min(axis=1) > 250] = 255  # averaging leaves the paper off-white
    reduced.putpalette(palette.tobytes())
    return reduced
