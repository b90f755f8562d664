"""A figure that is yet to be drawn, and the files of one that has been."""

import base64
import io
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from matplotlib import style
from matplotlib.figure import Figure

from sas_openml._report.figures.style import COLUMN, SETTINGS

FEW_DATASETS = 3
"""A report on more draws each dataset's own figures only on request."""
_DPI, _MOST_PIXELS = 300, 30_000
# Without a date, the same results give the same bytes.
_METADATA: dict[str, Any] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}, "png": None}


class Chart(NamedTuple):
    path: str
    """Below `figures/`, without a suffix."""
    caption: str
    draw: Callable[[], Figure]


class Picture(NamedTuple):
    path: str
    caption: str
    width: float
    shown: str
    """The data URL of an SVG image."""
    contents: dict[str, bytes]

    @property
    def is_wide(self) -> bool:
        return self.width > COLUMN

    def files(self) -> dict[str, bytes]:
        return {f"figures/{self.path}.{suffix}": data for suffix, data in self.contents.items()}


@style.context(SETTINGS, after_reset=True)
def figure_of(chart: Chart) -> Figure:
    """Draw it whatever the user's own Matplotlib settings are, and leave those as they were."""
    figure = chart.draw()
    if engine := figure.get_layout_engine():
        engine.execute(figure)
    return figure


@style.context(SETTINGS, after_reset=True)
def render(charts: Iterable[Chart]) -> list[Picture]:
    pictures = []
    for chart in charts:
        figure, contents = figure_of(chart), {}
        figure.set_layout_engine(None)  # or each format would lay it out again
        dpi = min(_DPI, _MOST_PIXELS / figure.get_figheight())
        for suffix, metadata in _METADATA.items():
            figure.savefig(file := io.BytesIO(), format=suffix, dpi=dpi, metadata=metadata)
            contents[suffix] = file.getvalue()
        shown = f"data:image/svg+xml;base64,{base64.b64encode(contents.pop('svg')).decode()}"
        pictures.append(Picture(chart.path, chart.caption, figure.get_figwidth(), shown, contents))
    return pictures
