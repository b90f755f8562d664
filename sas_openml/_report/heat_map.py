"""Each method's improvement on each dataset."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib import colormaps
from numpy.typing import NDArray

from sas_openml._core.arrays import Floats
from sas_openml._report.colours import INK, PALE, SOFT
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
from sas_openml._report.wording import fixed

# Fixed steps, so that a colour means the same in every report and no outlier washes out the rest.
_STEPS = np.array([0.5, 2, 5, 10, 25])
_TINTS = np.array([-42, -34, -23, -14, -7, 0, 7, 14, 23, 34, 42]) / 100
_COLOURS = colormaps["RdBu"](0.5 + _TINTS)
_DARK = 10
_ROW, _NARROWEST_CELL, _WIDEST_CELL = 0.145, 0.25, 0.55
_GAP, _SCALE_WIDTH = 0.06, 2.8
_SLANT = math.radians(40)
_FAILED = "\N{MULTIPLICATION SIGN}"


class _Side(NamedTuple):
    """The rows or the columns. Those set apart come last, after a gap."""

    titles: list[str]
    is_apart: NDArray[np.bool_]

    def edges(self, start: float, step: float) -> Floats:
        edges: Floats = start + step * np.arange(len(self.titles)) + _GAP * self.is_apart
        return edges


def heat_map(gains: pd.DataFrame, failed: pd.DataFrame, is_combiner: pd.Series) -> Sheet:
    """The datasets with most to gain come first."""
    selectors = gains.loc[:, ~is_combiner]
    order = selectors.max(axis=1).sort_values(ascending=False, kind="stable").index
    is_best = selectors.eq(selectors.max(axis=1), axis=0) & (selectors > 0)
    is_best = is_best.reindex(columns=gains.columns, fill_value=False) & (selectors.shape[1] > 1)
    summary = gains.agg(["median", "mean"]).rename(str.capitalize)[: 2 * (len(gains) > 1)]
    values = _as_shown(np.vstack([gains.loc[order], summary]))
    is_bold, is_failed = (
        np.pad(marks.loc[order], [(0, len(summary)), (0, 0)]) for marks in (is_best, failed)
    )
    datasets = _Side(
        [label(name) for name in (*order, *summary.index)], np.arange(len(values)) >= len(order)
    )
    methods = _Side(
        [label(name) + " \N{DAGGER}" * marked for name, marked in is_combiner.items()],
        is_combiner.to_numpy(),
    )
    notes = {
        "Bold: a dataset's best selector": is_bold.any(),
        "\N{DAGGER} combiner": is_combiner.any(),
        f"{_FAILED} failed": is_failed.any(),
    }
    note = "     ".join(text for text, applies in notes.items() if applies)
    if _width(datasets, methods) > max(TWO_COLUMNS, _width(methods, datasets)):
        return _draw(methods, datasets, values.T, is_bold.T, is_failed.T, note)
    return _draw(datasets, methods, values, is_bold, is_failed, note)


def _draw(
    rows: _Side,
    columns: _Side,
    values: Floats,
    is_bold: NDArray[np.bool_],
    is_failed: NDArray[np.bool_],
    note: str,
) -> Sheet:
    needed = _width(rows, columns)
    width = COLUMN if needed <= COLUMN else max(TWO_COLUMNS, needed)
    sizes = np.linspace(_WIDEST_CELL, _NARROWEST_CELL, 61)
    cell = next(size for size in sizes if _width(rows, columns, size) <= width)
    left = MARGIN + widest(rows.titles) + 0.05
    top = MARGIN + widest(columns.titles) * math.sin(_SLANT) + 0.12
    xs, ys = columns.edges(left, cell), rows.edges(top, _ROW)
    bottom = ys[-1] + _ROW
    sheet = Sheet(width, bottom + 0.5 + 0.13 * bool(note))

    for y, text in zip(ys, rows.titles, strict=True):
        sheet.row_labels(left, y, [text], _ROW)
    for x, text in zip(xs, columns.titles, strict=True):
        angle = math.degrees(_SLANT)
        sheet.text(x + cell / 2 - 0.03, top - 0.06, text, rotation=angle, rotation_mode="anchor")
    sheet.boxes([(x, y, cell, _ROW) for y in ys for x in xs], _colours(values.ravel()), gap=0.008)
    for (row, place), value in np.ndenumerate(values):
        text = _FAILED if is_failed[row, place] else _cell_text(float(value))
        bold = {"family": FULL_FONT, "weight": "bold"} if is_bold[row, place] else {}
        style = {"color": "white" if abs(value) >= _DARK else INK, "size": SMALL, **bold}
        sheet.text(float(xs[place]) + cell / 2, float(ys[row]) + _ROW / 2, text, "center", **style)

    half = _SCALE_WIDTH / 2 + 0.1
    middle = np.clip((xs[0] + xs[-1] + cell) / 2, half, width - half)
    _draw_scale(sheet, middle, bottom + 0.1)
    sheet.text(middle, bottom + 0.53, note, "center", color=SOFT, size=SMALL)
    return sheet


def _width(rows: _Side, columns: _Side, cell: float = _NARROWEST_CELL) -> float:
    """Up to the last cell, or to a slanted title that juts out further."""
    ends = (
        (place + 0.5) * cell + width_of(title) * math.cos(_SLANT)
        for place, title in enumerate(columns.titles)
    )
    return 2 * MARGIN + widest(rows.titles) + 0.05 + max(*ends, len(columns.titles) * cell) + _GAP


def _as_shown(values: Floats) -> Floats:
    """Rounded first, so that two cells with the same number have the same colour."""
    return np.where(np.abs(values) < 9.95, values.round(1), values.round())


def _colours(values: Floats) -> list[object]:
    steps = len(_STEPS) + np.copysign(np.digitize(np.abs(values), _STEPS), values).astype(int)
    return [PALE if np.isnan(v) else _COLOURS[step] for v, step in zip(values, steps, strict=True)]


def _cell_text(value: float) -> str:
    if abs(value) >= 1000:
        return short(float(f"{value:.1g}"))
    return fixed(value, 1 if abs(value) < 10 else 0)


def _draw_scale(sheet: Sheet, middle: float, top: float) -> None:
    swatch = _SCALE_WIDTH / len(_COLOURS)
    edges = middle - _SCALE_WIDTH / 2 + swatch * np.arange(len(_COLOURS))
    sheet.boxes([(x, top, swatch, 0.08) for x in edges], list(_COLOURS), gap=0.008)
    for x, step in zip(edges[1:], [*-_STEPS[::-1], *_STEPS], strict=True):
        sheet.text(x, top + 0.15, short(step), "center", size=SMALL)
    sheet.text(middle, top + 0.29, "Improvement over the single best learner, %", "center")
