"""Each method's improvement on each dataset."""

import math
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.collections import PolyCollection
from numpy.typing import NDArray

from sas_openml._analysis.study.question import CONSTANT, Question
from sas_openml._analysis.verdict.wording import fixed
from sas_openml._core.arrays import Floats
from sas_openml._report.figures.looks import INK, PALE, SOFT
from sas_openml._report.figures.scales import short
from sas_openml._report.figures.sheet import (
    COLUMN,
    MARGIN,
    SMALL,
    TWO_COLUMNS,
    Sheet,
    label,
    widest,
    width_of,
)

# Fixed steps, so that a colour means the same in every report and no outlier washes out the rest.
_STEPS = np.array([0.5, 2, 5, 10, 25])
_TINTS = np.array([-42, -34, -23, -14, -7, 0, 7, 14, 23, 34, 42]) / 100
_COLOURS = colormaps["RdBu"](0.5 + _TINTS)
_DARK = 10
_ROW, _NARROWEST_CELL, _WIDEST_CELL = 0.145, 0.25, 0.42
_GAP, _SCALE_WIDTH = 0.06, 2.8
_SLANT = math.radians(50)
_WEIGHTS = ("normal", "bold")
_FAILED = "\N{MULTIPLICATION SIGN}"


class _Side(NamedTuple):
    """The rows or the columns. Those set apart come last, after a gap."""

    titles: list[str]
    is_apart: NDArray[np.bool_]
    bold: str | None = None

    def edges(self, start: float, step: float) -> Floats:
        edges: Floats = start + step * np.arange(len(self.titles)) + _GAP * self.is_apart
        return edges


def heat_map(
    gains: pd.DataFrame,
    failed: pd.DataFrame,
    is_combiner: pd.Series,
    question: Question,
    surface: type[Sheet],
) -> Sheet:
    """The datasets with most to gain come first."""
    selectors = gains.loc[:, ~is_combiner].drop(columns=CONSTANT, errors="ignore")
    order = (
        gains.get(question.focus, selectors.max(axis=1))
        .sort_values(ascending=False, kind="stable")
        .index
    )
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
    titles = {name: label(name) + " \N{DAGGER}" * marked for name, marked in is_combiner.items()}
    methods = _Side(list(titles.values()), is_combiner.to_numpy(), titles.get(question.focus))
    notes = {
        "Bold: a dataset's best selector": is_bold.any(),
        "\N{DAGGER} combiner": is_combiner.any(),
        f"{_FAILED} failed": is_failed.any(),
    }
    note = "     ".join(text for text, applies in notes.items() if applies)
    title = f"Improvement over {label(question.baseline_name, 1.4)}, %"
    if _width(datasets, methods) > max(TWO_COLUMNS, _width(methods, datasets)):
        return _draw(surface, methods, datasets, values.T, is_bold.T, is_failed.T, [title, note])
    return _draw(surface, datasets, methods, values, is_bold, is_failed, [title, note])


def _draw(
    surface: type[Sheet],
    rows: _Side,
    columns: _Side,
    values: Floats,
    is_bold: NDArray[np.bool_],
    is_failed: NDArray[np.bool_],
    legend: list[str],
) -> Sheet:
    # One column if that will do. The cells grow to fill it, or else the sheet ends where they do.
    limit = COLUMN if _width(rows, columns) <= COLUMN else TWO_COLUMNS
    sizes = np.linspace(COLUMN if limit == COLUMN else _WIDEST_CELL, _NARROWEST_CELL, 300)
    cell = next((size for size in sizes if _width(rows, columns, size) <= limit), _NARROWEST_CELL)
    width = max(COLUMN, _width(rows, columns, cell))
    left = MARGIN + widest(rows.titles, rows.bold) + 0.05
    is_level = _is_level(columns, cell)
    top = (
        MARGIN + 0.12 + (0 if is_level else widest(columns.titles, columns.bold) * math.sin(_SLANT))
    )
    xs, ys = columns.edges(left, cell), rows.edges(top, _ROW)
    bottom = ys[-1] + _ROW
    sheet = surface(width, bottom + 0.5 + 0.13 * bool(legend[1]))

    for y, text in zip(ys, rows.titles, strict=True):
        sheet.row_labels(left, y, [text], _ROW, rows.bold)
    for x, text in zip(xs, columns.titles, strict=True):
        slant = {"rotation": math.degrees(_SLANT), "rotation_mode": "anchor"}
        style: dict[str, Any] = {"align": "center"} if is_level else slant
        sheet.text(x + cell / 2, top - 0.07, text, weight=_WEIGHTS[text == columns.bold], **style)
    _boxes(sheet, [(x, y) for y in ys for x in xs], (cell, _ROW), _colours(values.ravel()))
    for (row, place), value in np.ndenumerate(values):
        text = _FAILED if is_failed[row, place] else _cell_text(float(value))
        style = {"color": "white" if abs(value) >= _DARK else INK, "size": SMALL}
        style["weight"] = _WEIGHTS[bool(is_bold[row, place])]
        sheet.text(float(xs[place]) + cell / 2, float(ys[row]) + _ROW / 2, text, "center", **style)

    half = _SCALE_WIDTH / 2 + 0.1
    middle = np.clip((xs[0] + xs[-1] + cell) / 2, half, width - half)
    _draw_scale(sheet, middle, bottom + 0.1)
    sheet.text(middle, bottom + 0.39, legend[0], "center")
    sheet.text(middle, bottom + 0.53, legend[1], "center", color=SOFT, size=SMALL)
    return sheet


def _width(rows: _Side, columns: _Side, cell: float = _NARROWEST_CELL) -> float:
    """Up to the last cell, or to a slanted title that juts out further."""
    slant = 0 if _is_level(columns, cell) else math.cos(_SLANT)
    ends = (
        (place + 0.5) * cell + width_of(title, title == columns.bold) * slant
        for place, title in enumerate(columns.titles)
    )
    return (
        2 * MARGIN
        + widest(rows.titles, rows.bold)
        + 0.05
        + max(*ends, len(columns.titles) * cell)
        + _GAP
    )


def _is_level(columns: _Side, cell: float) -> bool:
    return widest(columns.titles, columns.bold) + 0.04 < cell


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
    _boxes(sheet, [(x, top) for x in edges], (swatch, 0.08), list(_COLOURS))
    for x, step in zip(edges[1:], [*-_STEPS[::-1], *_STEPS], strict=True):
        sheet.text(x, top + 0.15, short(step), "center", size=SMALL)


def _boxes(
    sheet: Sheet,
    corners: list[tuple[float, float]],
    size: tuple[float, float],
    colours: list[object],
) -> None:
    outlines = np.array(corners)[:, None] + np.subtract(size, 0.008) * [
        (0, 0),
        (1, 0),
        (1, 1),
        (0, 1),
    ]
    sheet.figure.add_artist(
        PolyCollection(list(outlines), fc=colours, lw=0, transform=sheet.inches)
    )
