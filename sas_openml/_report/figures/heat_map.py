"""Each method's improvement on each dataset."""

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.colors import BoundaryNorm, ListedColormap
from matplotlib.figure import Figure

from sas_openml._analysis import CONSTANT, Question
from sas_openml._analysis.wording import fixed
from sas_openml._report.figures.looks import INK, PALE
from sas_openml._report.figures.style import ROW, label, name_ticks, new_figure, widest

# Fixed steps, so that a colour means the same in every report and no outlier washes out the rest.
_STEPS = [-25, -10, -5, -2, -0.5, 0.5, 2, 5, 10, 25]
_TINTS = np.array([8, 16, 27, 36, 43, 50, 57, 64, 73, 84, 92]) / 100
_COLOURS = ListedColormap(colormaps["RdBu"](_TINTS)).with_extremes(bad=PALE)
_WIDEST = 4.9  # what two columns of a paper leave for the cells


def heat_map(
    gains: pd.DataFrame, failed: pd.DataFrame, selectors: pd.Index, question: Question, unit: str
) -> Figure:
    rivals = gains[selectors.difference(CONSTANT)]
    lead = gains.get(question.focus, rivals.max(axis=1))
    order = lead.sort_values(ascending=False, kind="stable").index
    summary = gains.agg(["median", "mean"]).rename(str.capitalize) if len(gains) > 1 else None
    table = pd.concat([gains.loc[order], summary])
    best = rivals.eq(rivals.max(axis=1), axis=0) & (rivals > 0) & (rivals.shape[1] > 1)
    bold, crossed = (marks.reindex_like(table).eq(True) for marks in (best, failed))
    typical = np.nan_to_num(gains.abs().stack().quantile(0.9))
    scale = 1 if unit == "%" or not typical else 10 ** np.round(np.log10(typical / 10))
    table /= scale
    texts = table.map(_number).mask(crossed, "\N{MULTIPLICATION SIGN}")
    cell = max(0.27, widest(set(texts.to_numpy().flat)))
    gaps = [len(gains), len(selectors)]  # before the summary, and before the combiners
    if table.shape[1] > max(len(table), _WIDEST / cell):
        table, texts, bold, gaps = table.T, texts.T, bold.T, gaps[::-1]

    left, top = (widest(map(label, names)) for names in table.axes)
    width = left + cell * table.shape[1] + 0.65 * top
    figure = new_figure(ROW * len(table) + 0.8 * top + 0.65, width=width)
    axes, bar = figure.subplots(2, height_ratios=[ROW * len(table), 0.07])
    norm = BoundaryNorm(_STEPS, _COLOURS.N, extend="both")
    places = (np.arange(size + 1) - 0.5 for size in reversed(table.shape))
    shown = table.round(1)  # so that equal numbers have one colour
    mesh = axes.pcolormesh(*places, shown, cmap=_COLOURS, norm=norm, ec="white", lw=0.4)
    for (y, x), gain in np.ndenumerate(shown):
        colour = "white" if abs(gain) >= 10 else INK
        style = {"color": colour, "weight": "bold" if bold.iat[y, x] else "normal", "size": "small"}
        axes.text(x, y, texts.iat[y, x], style, ha="center", va="center_baseline", in_layout=False)
    axes.axhline(gaps[0] - 0.5, color="white", lw=2.5)
    axes.axvline(gaps[1] - 0.5, color="white", lw=2.5)
    axes.set(frame_on=False, ylim=(len(table) - 0.5, -0.5))
    axes.xaxis.tick_top()
    slanted = {"rotation": 50, "ha": "left", "rotation_mode": "anchor"}
    name_ticks(axes.xaxis, table.columns, question.focus, **slanted)
    name_ticks(axes.yaxis, table.index, question.focus)
    figure.colorbar(mesh, bar, orientation="horizontal", format="{x:g}")
    bar.tick_params(labelsize="small")
    scaled = "" if scale == 1 else f", in units of {scale:g}"
    figure.supxlabel(f"Improvement in {label(unit, 1)}{scaled}")
    return figure


def _number(gain: float) -> str:
    return "" if np.isnan(gain) else fixed(gain, 1 if abs(gain) < 9.95 else 0)
