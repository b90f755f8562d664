"""Turn a chart, which is a figure yet to be drawn, into a picture with its files."""

import base64
import io
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from matplotlib import style
from matplotlib.figure import Figure

from sas_openml._report.figures.gain_axis import arrowhead_note
from sas_openml._report.figures.style import COLUMN, SETTINGS, named

_DPI = 300  # what publishers ask for
_MOST_PIXELS = 30_000  # in height, so that a figure of very many datasets can still be saved
# Without a date, the same results give the same bytes.
_METADATA: dict[str, Any] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}, "png": None}


class Chart(NamedTuple):
    """A figure that is yet to be drawn. It can be sent to another process."""

    path: str
    """Where its files go below `figures/`, without a suffix."""
    caption: str
    draw: Callable[[], Figure]
    latex_names: Mapping[str, str] = {}
    """The names to draw in place of some labels."""


class Picture(NamedTuple):
    """A chart that has been drawn, in every format."""

    path: str
    caption: str
    width: float
    """Its width in inches."""
    svg: bytes
    pdf: bytes
    png: bytes

    @property
    def is_wide(self) -> bool:
        """Whether it needs both columns of a paper."""
        return self.width > COLUMN

    @property
    def data_url(self) -> str:
        """The image as the page holds it, so that the page needs no other file."""
        return "data:image/svg+xml;base64," + base64.b64encode(self.svg).decode()

    def files(self) -> dict[str, bytes]:
        return {f"figures/{self.path}.pdf": self.pdf, f"figures/{self.path}.png": self.png}


@style.context(SETTINGS, after_reset=True)
def figure_of(chart: Chart) -> Figure:
    """Draw a chart whatever the user's own Matplotlib settings are, and leave those unchanged."""
    with named(chart.latex_names):
        figure = chart.draw()
    engine = figure.get_layout_engine()
    if engine:
        engine.execute(figure)
    return figure


@style.context(SETTINGS, after_reset=True)
def render(charts: Iterable[Chart]) -> list[Picture]:
    """Draw each chart, and save it in every format."""
    pictures = []
    for chart in charts:
        figure = figure_of(chart)
        figure.set_layout_engine(None)  # or each format would lay it out again
        picture = Picture(
            path=chart.path,
            caption=chart.caption + arrowhead_note(figure),
            width=figure.get_figwidth(),
            svg=_saved(figure, "svg"),
            pdf=_saved(figure, "pdf"),
            png=_saved(figure, "png"),
        )
        pictures.append(picture)
    return pictures


def _saved(figure: Figure, suffix: str) -> bytes:
    dpi = min(_DPI, _MOST_PIXELS / figure.get_figheight())
    file = io.BytesIO()
    figure.savefig(file, format=suffix, dpi=dpi, metadata=_METADATA[suffix])
    return file.getvalue()
