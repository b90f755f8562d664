"""Draw each method's improvement on each dataset, as a table of coloured cells."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import QuadMesh
from matplotlib.colors import BoundaryNorm, ListedColormap
from matplotlib.figure import Figure

from sas_openml._analysis import CONSTANT
from sas_openml._analysis.wording import fixed
from sas_openml._core.scores import PERCENT
from sas_openml._report.figures.looks import INK, PALE
from sas_openml._report.figures.style import ROW, label, name_ticks, new_figure, widest

# Fixed steps, so that a colour means the same in every report and no outlier washes out the rest.
_STEPS = [-25, -10, -5, -2, -0.5, 0.5, 2, 5, 10, 25]
_TINTS = np.array([8, 16, 27, 36, 43, 50, 57, 64, 73, 84, 92]) / 100  # from dark red to dark blue
_COLOURS = ListedColormap(colormaps["RdBu"](_TINTS)).with_extremes(bad=PALE)
_DARK_FROM = 10  # From this step on, a cell is so dark that its text is white.
_WIDEST = 4.9  # what two columns of a paper leave for the cells
_NARROWEST_CELL = 0.27
_BAR_FOR_ALL_STEPS = 2.2  # A shorter colour bar has room to label only a few.
_FEW_STEPS = [-10, -2, 2, 10]


class _Grid(NamedTuple):
    """The cells, as three tables of one shape, and the places of the two dividing lines."""

    values: pd.DataFrame
    texts: pd.DataFrame
    is_bold: pd.DataFrame
    line_above_row: int
    line_before_column: int

    def transposed(self) -> "_Grid":
        return _Grid(
            self.values.T,
            self.texts.T,
            self.is_bold.T,
            line_above_row=self.line_before_column,
            line_before_column=self.line_above_row,
        )


def heat_map(
    gains: pd.DataFrame, failed: pd.DataFrame, selectors: pd.Index, focus: str | None, unit: str
) -> Figure:
    """Draw `gains`, which has a row for each dataset, and the selectors before the combiners."""
    scale = _scale(gains, unit)
    grid = _grid(gains, failed, selectors, focus, scale)
    cell_width = max(_NARROWEST_CELL, widest(set(grid.texts.to_numpy().flat)))
    n_rows, n_columns = grid.values.shape
    if n_columns > max(n_rows, _WIDEST / cell_width):
        grid = grid.transposed()
        n_rows, n_columns = grid.values.shape

    row_names = widest(map(label, grid.values.index))
    column_names = widest(map(label, grid.values.columns))
    # The columns' names slant by 50 degrees, whose cosine is about 0.65 and whose sine about 0.8.
    width = row_names + cell_width * n_columns + 0.65 * column_names
    height = ROW * n_rows + 0.8 * column_names + 0.65
    figure = new_figure(height, key={}, width=width)
    axes, bar = figure.subplots(2, height_ratios=[ROW * n_rows, 0.07])

    mesh = _draw_cells(axes, grid)
    axes.xaxis.tick_top()
    slanted = {"rotation": 50, "ha": "left", "rotation_mode": "anchor"}
    name_ticks(axes.xaxis, grid.values.columns, focus, **slanted)
    name_ticks(axes.yaxis, grid.values.index, focus)
    has_room = figure.get_figwidth() - row_names > _BAR_FOR_ALL_STEPS
    ticks = _STEPS if has_room else _FEW_STEPS
    figure.colorbar(mesh, bar, orientation="horizontal", format="{x:g}", ticks=ticks)
    bar.tick_params(labelsize="small")
    in_units = "" if scale == 1 else f", in units of {scale:g}"
    figure.supxlabel(f"Improvement in {label(unit, 1)}{in_units}")
    return figure


def _scale(gains: pd.DataFrame, unit: str) -> float:
    """Return the power of ten that brings large gains near 10, since the steps suit percentages."""
    large = np.nan_to_num(gains.abs().stack().quantile(0.9))
    if unit == PERCENT or not large:
        return 1
    return float(10 ** np.round(np.log10(large / 10)))


def _grid(
    gains: pd.DataFrame, failed: pd.DataFrame, selectors: pd.Index, focus: str | None, scale: float
) -> _Grid:
    """Sort the datasets by the gain of the focus or their best selector, and add a summary."""
    rivals = gains[selectors.difference(CONSTANT)]
    best_gain = rivals.max(axis=1)
    lead = gains.get(focus, best_gain)
    table = gains.loc[lead.sort_values(ascending=False, kind="stable").index]
    if len(gains) > 1:
        summary = gains.agg(["median", "mean"]).rename(str.capitalize)
        table = pd.concat([table, summary])
    values = table / scale

    has_contest = len(rivals.columns) > 1
    is_best = rivals.eq(best_gain, axis=0) & (rivals > 0) & has_contest
    # `eq(True)` leaves unmarked the cells that reindexing adds.
    is_bold = is_best.reindex_like(values).eq(True)
    is_crossed = failed.reindex_like(values).eq(True)
    texts = values.map(_number).mask(is_crossed, "\N{MULTIPLICATION SIGN}")
    return _Grid(
        values, texts, is_bold, line_above_row=len(gains), line_before_column=len(selectors)
    )


def _number(gain: float) -> str:
    """Write a gain in about two digits, so that the cells stay narrow."""
    if np.isnan(gain):
        return ""
    return fixed(gain, 1 if abs(gain) < 9.95 else 0)


def _draw_cells(axes: Axes, grid: _Grid) -> QuadMesh:
    n_rows, n_columns = grid.values.shape
    rounded = grid.values.round(1)  # so that equal numbers have one colour
    x_edges = np.arange(n_columns + 1) - 0.5
    y_edges = np.arange(n_rows + 1) - 0.5
    norm = BoundaryNorm(_STEPS, _COLOURS.N, extend="both")
    mesh = axes.pcolormesh(x_edges, y_edges, rounded, cmap=_COLOURS, norm=norm, ec="white", lw=0.4)
    for (y, x), gain in np.ndenumerate(rounded):
        axes.text(
            x,
            y,
            grid.texts.iat[y, x],
            color="white" if abs(gain) >= _DARK_FROM else INK,
            weight="bold" if grid.is_bold.iat[y, x] else "normal",
            size="small",
            ha="center",
            va="center_baseline",
            in_layout=False,  # Measuring every cell would be slow.
        )
    axes.axhline(grid.line_above_row - 0.5, color="white", lw=2.5)
    axes.axvline(grid.line_before_column - 0.5, color="white", lw=2.5)
    axes.set(frame_on=False, ylim=(n_rows - 0.5, -0.5))
    return mesh
