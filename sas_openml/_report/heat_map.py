"""Each method's improvement on each dataset."""

import math

import numpy as np
import pandas as pd
from matplotlib import colormaps

from sas_openml._core.arrays import Floats
from sas_openml._report.colours import INK, PALE
from sas_openml._report.font import FULL_FONT
from sas_openml._report.scales import short
from sas_openml._report.sheet import (
    COLUMN,
    MARGIN,
    SMALL,
    TWO_COLUMNS,
    Sheet,
    label,
    widest,
    width_of,
)
from sas_openml._report.wording import MISSING, fixed

# Fixed steps, so that a colour means the same in every report and no outlier washes out the rest.
_STEPS = np.array([-25, -10, -5, -2, -0.5, 0.5, 2, 5, 10, 25])
_COLOURS = colormaps["RdBu"](0.5 + np.array([-42, -34, -23, -14, -7, 0, 7, 14, 23, 34, 42]) / 100)
_DARK = 10
_ROW, _NUMBER_WIDTH, _WIDEST_CELL = 0.145, 0.25, 0.55
_GAP, _SCALE_WIDTH = 0.06, 2.8
_SLANT = math.radians(40)
_FAILED = "\N{MULTIPLICATION SIGN}"


def heat_map(gains: pd.DataFrame, failed: pd.DataFrame, is_combiner: pd.Series) -> Sheet:
    """Datasets with most to gain come first. Each one's best selector is bold, if it gains."""
    best = gains.loc[:, ~is_combiner].max(axis=1)
    gains = gains.loc[best.sort_values(ascending=False, kind="stable").index]
    summary = gains.agg(["median", "mean"]).rename(str.capitalize)[: 2 * (len(gains) > 1)]
    values = np.vstack([gains, summary])
    rows = [label(name) for name in (*gains.index, *summary.index)]
    columns = [label(name) + " \N{DAGGER}" * int(is_combiner[name]) for name in gains.columns]

    left = MARGIN + widest(rows) + 0.05
    width = COLUMN if _cell_width(COLUMN - left, columns) >= _NUMBER_WIDTH else TWO_COLUMNS
    cell = _cell_width(width - left, columns)
    top = MARGIN + widest(columns) * math.sin(_SLANT) + 0.12
    xs = left + cell * np.arange(len(columns)) + _GAP * is_combiner.to_numpy()
    ys = top + _ROW * np.arange(len(rows)) + _GAP * (np.arange(len(rows)) >= len(gains))
    sheet = Sheet(width, ys[-1] + _ROW + 0.5)

    sheet.boxes([(x, y, cell, _ROW) for y in ys for x in xs], _colours(values.ravel()), gap=0.008)
    for y, text in zip(ys, rows, strict=True):
        sheet.row_labels(left, y, [text], _ROW)
    for x, text in zip(xs, columns, strict=True):
        slant = {"rotation": math.degrees(_SLANT), "rotation_mode": "anchor"}
        sheet.text(x + cell / 2 - 0.03, top - 0.06, text, **slant)
    padding = [(0, len(summary)), (0, 0)]
    is_failed = np.pad(failed.loc[gains.index], padding)
    is_best = np.pad(gains.eq(best[gains.index], axis=0) & (gains > 0) & ~is_combiner, padding)
    for (row, place), value in np.ndenumerate(values):
        if cell >= _NUMBER_WIDTH or np.isnan(value):
            text = _FAILED if is_failed[row, place] else _cell_text(value)
            style = {"color": "white" if value >= _DARK or value < -_DARK else INK, "size": SMALL}
            if is_best[row, place]:
                style |= {"family": FULL_FONT, "weight": "bold"}
            sheet.text(xs[place] + cell / 2, ys[row] + _ROW / 2, text, "center", **style)
    centred = (xs[0] + xs[-1] + cell - _SCALE_WIDTH) / 2
    _draw_scale(sheet, np.clip(centred, 0.1, width - _SCALE_WIDTH - 0.1), ys[-1] + _ROW + 0.1)
    return sheet


def _cell_width(room: float, titles: list[str]) -> float:
    """Every slanted title must end before the right edge."""
    room -= MARGIN + _GAP
    ends = (
        (room - width_of(title) * math.cos(_SLANT)) / (place + 0.5)
        for place, title in enumerate(titles)
    )
    return min(*ends, room / len(titles), _WIDEST_CELL)


def _colours(values: Floats) -> list[object]:
    return [PALE if np.isnan(value) else _COLOURS[np.digitize(value, _STEPS)] for value in values]


def _cell_text(value: float) -> str:
    if np.isnan(value):
        return MISSING
    if abs(value) >= 999.5:
        return short(float(f"{value:.1g}"))
    return fixed(value, 1 if abs(value) < 9.95 else 0)


def _draw_scale(sheet: Sheet, left: float, top: float) -> None:
    swatch = _SCALE_WIDTH / len(_COLOURS)
    edges = left + swatch * np.arange(len(_COLOURS))
    sheet.boxes([(x, top, swatch, 0.08) for x in edges], list(_COLOURS), gap=0.008)
    for x, step in zip(edges[1:], _STEPS, strict=True):
        sheet.text(x, top + 0.15, short(step), "center", size=SMALL)
    title = "Improvement over the single best learner, %"
    sheet.text(left + _SCALE_WIDTH / 2, top + 0.29, title, "center")
