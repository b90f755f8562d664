"""Draw each sweep as curves of the improvement against one of its parameters."""

from itertools import cycle
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from sas_openml._analysis.sweeps import Sweep
from sas_openml._report.figures.gain_axis import GainAxis, gain_axis
from sas_openml._report.figures.interval_charts import INTERVAL
from sas_openml._report.figures.looks import CURVES, GREY, INK, Look
from sas_openml._report.figures.style import ROW, label, log_x, new_figure, widest

_PANEL = 1.7  # the height of one sweep, without its legend
_MOST_TICKS = 8
_AXIS_WIDTH = 2.6  # what a column leaves for the names of the values

Curves = dict[str, dict[str, Any]]
"""For each setting of the other parameters, in words: each point's label and its value on x."""


def sweep_figure(sweeps: list[Sweep], board: pd.DataFrame, unit: str) -> Figure:
    """Draw a panel for each sweep. `board` is the leaderboard, which has a row for each point."""
    curves = [_curves(sweep) for sweep in sweeps]
    heights = [_PANEL + ROW * len(_key(own)) for own in curves]
    figure = new_figure(sum(heights), key={})
    panels = figure.subplots(len(sweeps), squeeze=False)
    for axes, sweep, own in zip(panels.flat, sweeps, curves, strict=True):
        _draw_sweep(axes, sweep, own, board, unit)
    return figure


def _along(sweep: Sweep) -> str:
    """Return the parameter for the x axis: a number if there is one, and with the most values."""

    def fitness(parameter: str) -> tuple[bool, int]:
        values = [setting[parameter] for setting in sweep.points.values()]
        n_values = len(set(map(str, values)))
        return _are_numbers(values) and n_values > 1, n_values

    return max(sweep.parameters, key=fitness)


def _are_numbers(values: list[Any]) -> bool:
    return all(type(value) in (int, float) for value in values)


def _curves(sweep: Sweep) -> Curves:
    along = _along(sweep)
    curves: Curves = {}
    for point, setting in sweep.points.items():
        others = [f"{key}={value}" for key, value in setting.items() if key != along]
        curve = curves.setdefault(" ".join(others), {})
        curve[point] = setting[along]
    return curves


def _key(curves: Curves) -> dict[str, Look]:
    """Return the curves' looks. One curve needs no legend, and very many cannot have one."""
    return dict(zip(curves, CURVES, strict=False)) if 1 < len(curves) <= len(CURVES) else {}


def _draw_sweep(axes: Axes, sweep: Sweep, curves: Curves, board: pd.DataFrame, unit: str) -> None:
    means = board.loc[list(sweep.points), INTERVAL]
    full = board["mean"].reindex([sweep.label]).dropna()
    best = means.loc[means["mean"].idxmax()]
    axis = gain_axis(means["mean"], bounds=[*best, *full], details=means)

    values = [value for curve in curves.values() for value in curve.values()]
    places = _x_axis(axes, values)
    lines = []
    for curve, look in zip(curves.values(), cycle(CURVES)):
        rows = means.loc[list(curve)].assign(x=[places[str(value)] for value in curve.values()])
        if not _are_numbers(values):  # Nothing lies between two such values.
            look = look._replace(line="none")
        lines.append(_draw_curve(axes, rows.sort_values("x"), look, axis))
    axes.axhline(0, color=INK, lw=0.5)
    for gain in full:
        axes.axhline(gain, color=GREY, lw=0.8, linestyle="--")
    axis.apply(axes, "y", unit)
    axes.set(title=label(sweep.label, 2.5), xlabel=label(_along(sweep), 2.5))

    names = [label(name, 2.3) for name in _key(curves)]
    if names:
        # The padding, in lines of text, takes the legend below the axis's title.
        axes.legend(
            lines,
            names,
            loc="upper center",
            frameon=False,
            borderaxespad=3.2,
            bbox_to_anchor=(0.5, 0),
        )


def _x_axis(axes: Axes, values: list[Any]) -> dict[str, float]:
    """Set up the x axis, and return the place on it of each value, by its text."""
    if _are_numbers(values):
        places = {str(value): value for value in values}
        log_x(axes, values)
        texts = [f"{value:g}" for value in places.values()]
    else:
        distinct = dict.fromkeys(map(str, values))
        places = {text: place for place, text in enumerate(distinct)}
        texts = [label(text, 0.8) for text in distinct]
        axes.set_xlim(-0.5, len(places) - 0.5)
    if len(places) <= _MOST_TICKS or not _are_numbers(values):
        is_crowded = widest(texts) * len(texts) > _AXIS_WIDTH
        axes.set_xticks(list(places.values()), texts, rotation=90 if is_crowded else 0)
    return places


def _draw_curve(axes: Axes, rows: pd.DataFrame, look: Look, axis: GainAxis) -> Line2D:
    axes.vlines(rows["x"], rows["mean_low"], rows["mean_high"], look.colour, lw=0.6)
    for column in INTERVAL:
        axis.mark_beyond(axes, "y", rows[column], rows["x"], look.colour)
    (line,) = axes.plot(rows["x"], rows["mean"], **look.style)
    return line
