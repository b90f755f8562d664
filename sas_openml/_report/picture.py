"""A finished figure, as vector PDF and as PNG."""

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

from sas_openml._report.colours import INK
from sas_openml._report.font import font_families
from sas_openml._report.sheet import COLUMN, FONT_SIZE, Sheet

_DPI = 300
_MOST_PIXELS = 30_000
_SETTINGS: dict[str, Any] = {
    "font.size": FONT_SIZE,
    "text.color": INK,
    "text.hinting": "no_hinting",  # so that a label is as wide as it was measured
    "text.parse_math": False,  # a name may hold dollar signs
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "axes.linewidth": 0.5,
    "axes.titley": 1,  # a fixed place saves measuring the axes
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#E8E8E8",
    "grid.linewidth": 0.5,
    "lines.linewidth": 1,
    "lines.markersize": 4.5,
    "lines.markeredgewidth": 0,
    **{f"{axis}tick.major.{key}": 2 for axis in "xy" for key in ("size", "pad")},
    **{f"{axis}tick.major.width": 0.5 for axis in "xy"},
}


class Chart(NamedTuple):
    path: str
    """Below `figures/`, without a suffix."""
    caption: str
    draw: Callable[[], Sheet]


@dataclass(frozen=True)
class Picture:
    path: str
    caption: str
    is_wide: bool
    pdf: bytes
    png: bytes

    @property
    def data_url(self) -> str:
        return f"data:image/png;base64,{base64.b64encode(self.png).decode()}"

    def files(self) -> dict[str, bytes]:
        return {f"figures/{self.path}.pdf": self.pdf, f"figures/{self.path}.png": self.png}


def figure_style() -> AbstractContextManager[None]:
    """Whatever a user's own Matplotlib settings are, and leaving them as they were."""
    return style.context(["default", _SETTINGS | {"font.family": font_families()}])


def render(chart: Chart, is_one_of_many: bool = False) -> Picture:
    pdf, png = io.BytesIO(), io.BytesIO()
    with figure_style():
        sheet = chart.draw()
        sheet.figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
        dpi = min(_DPI, _MOST_PIXELS / sheet.height)
        sheet.figure.set_dpi(dpi)
        pixels, size = FigureCanvasAgg(sheet.figure).print_to_buffer()  # type: ignore[no-untyped-call]
    image = Image.frombytes("RGBA", size, pixels).convert("RGB")
    (_with_palette(image) if is_one_of_many else image).save(png, "png", dpi=(dpi, dpi))
    return Picture(chart.path, chart.caption, sheet.width > COLUMN, pdf.getvalue(), png.getvalue())


def _with_palette(image: Image.Image) -> Image.Image:
    """256 colours make the page a third of the size, though the palest tints turn white."""
    reduced = image.quantize(method=Image.Quantize.FASTOCTREE)
    palette = np.array(reduced.getpalette(), dtype=np.uint8).reshape(-1, 3)
    palette[palette.min(axis=1) > 250] = 255  # averaging leaves the paper off-white
    reduced.putpalette(palette.tobytes())
    return reduced
