"""Each method's improvement on each dataset."""

import math

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.colors import ListedColormap

from sas_openml._report.colours import INK, PALE
from sas_openml._report.scales import short
from sas_openml._report.sheet import COLUMN, MARGIN, TWO_COLUMNS, Sheet, label, widest, width_of
from sas_openml._report.wording import MISSING, fixed

# Fixed steps, so that a colour means the same in every report and no outlier washes out the rest.
_STEPS = np.array([-25, -10, -5, -2, -0.5, 0.5, 2, 5, 10, 25])
_COLOURS = ListedColormap(colormaps["RdBu"](np.linspace(0.05, 0.95, len(_STEPS) + 1)))
_ROW, _NUMBER_WIDTH, _WIDEST_CELL = 0.15, 0.23, 0.5
_SLANT = 50
_FAILED = "\N{MULTIPLICATION SIGN}"


def heat_map(gains: pd.DataFrame, failed: pd.DataFrame, is_combiner: pd.Series) -> Sheet:
    n_rows, n_columns = gains.shape
    rows = [label(name) for name in gains.index]
    columns = [label(name) + " \N{DAGGER}" * int(is_combiner[name]) for name in gains.columns]
    left = MARGIN + widest(rows) + 0.05
    reach = [width_of(text) * math.cos(math.radians(_SLANT)) + 0.04 for text in columns]

    def widest_cell(width: float) -> float:
        """Every slanted title must end before the right edge."""
        ends = ((width - MARGIN - left - r) / (place + 0.5) for place, r in enumerate(reach))
        return min(*ends, (width - MARGIN - left) / n_columns, _WIDEST_CELL)

    width = COLUMN if widest_cell(COLUMN) >= _NUMBER_WIDTH else TWO_COLUMNS
    cell = widest_cell(width)
    top = MARGIN + widest(columns) * math.sin(math.radians(_SLANT)) + 0.12
    bottom = top + n_rows * _ROW
    sheet = Sheet(width, bottom + 0.5)

    steps = np.ma.masked_array(np.digitize(gains, _STEPS), gains.isna())
    _draw_cells(sheet, steps, left, top, cell * n_columns, _ROW * n_rows)
    sheet.row_labels(left, top, rows, _ROW)
    for place, text in enumerate(columns):
        x = left + (place + 0.5) * cell
        sheet.text(x, top - 0.06, text, rotation=_SLANT, rotation_mode="anchor")
    for (row, place), value in np.ndenumerate(gains.to_numpy()):
        if cell >= _NUMBER_WIDTH or np.isnan(value):
            text = _FAILED if failed.iat[row, place] else _cell_text(value)
            x, y = left + (place + 0.5) * cell, top + (row + 0.5) * _ROW
            sheet.text(x, y, text, "center", size=5.2, color="white" if abs(value) >= 10 else INK)
    if is_combiner.any() and not is_combiner.all():
        sheet.line([left + (~is_combiner).sum() * cell] * 2, [top, bottom], linewidth=1)
    _draw_scale(sheet, min(left + (n_columns * cell - 2.8) / 2, width - 3.05), bottom + 0.1)
    return sheet


def _cell_text(value: float) -> str:
    if np.isnan(value):
        return MISSING
    if abs(value) >= 999.5:
        return short(float(f"{value:.1g}"))
    return fixed(value, 1 if abs(value) < 9.95 else 0)


def _draw_cells(
    sheet: Sheet, steps: np.ndarray, left: float, top: float, width: float, height: float
) -> None:
    axes = sheet.axes(left, top, width, height)
    colours = _COLOURS.with_extremes(bad=PALE)
    axes.pcolormesh(steps, cmap=colours, vmin=0, vmax=len(_STEPS), edgecolors="white", lw=0.3)
    axes.invert_yaxis()
    axes.set_axis_off()


def _draw_scale(sheet: Sheet, left: float, top: float) -> None:
    left, width = max(left, 0.25), 2.8
    _draw_cells(sheet, np.arange(_COLOURS.N)[None], left, top, width, 0.08)
    for place, step in enumerate(_STEPS, start=1):
        sheet.text(left + place * width / _COLOURS.N, top + 0.15, short(step), "center", size=5.5)
    sheet.text(left + width / 2, top + 0.29, "Improvement over the single best, %", "center")
