"""Draw the figures that have a row for each method or dataset, with a gain and its interval."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sas_openml._analysis.wording import signed
from sas_openml._core.scores import ORACLE
from sas_openml._report.figures.gain_axis import GainAxis, gain_axis
from sas_openml._report.figures.looks import GREY, INK, Look, Looks
from sas_openml._report.figures.style import ROW, label, name_ticks, new_figure

INTERVAL = ["mean", "mean_low", "mean_high"]
_CONTROL = Look(INK, "|", is_hollow=True)
_AXIS_HEIGHT = 0.5  # of the ticks and the title below the rows


def methods_figure(
    means: pd.DataFrame, gains: pd.DataFrame, blocks: pd.Series, looks: Looks, unit: str
) -> Figure:
    """Draw a row for each method of `means`, with its interval and its `gains` on each dataset.

    A line parts each of the `blocks` from the next.
    """
    figure = new_figure(_AXIS_HEIGHT + ROW * len(means), key={})
    axes = figure.subplots()
    bold = next((name for name in means.index if looks[name].is_focus), None)
    _as_rows(axes, means.index, bold)
    best = means.loc[means["mean"].idxmax(), INTERVAL]
    details = [*means[INTERVAL].to_numpy().flat, *gains[means.index].to_numpy().flat]
    axis = gain_axis(means["mean"], best, details)

    for y, name in enumerate(means.index):
        if means.at[name, "mean"] >= axis.low and len(gains) > 1:
            _draw_datasets(axes, y, gains[name], axis)
        _draw_interval(axes, y, means.loc[name, INTERVAL], looks[name], axis, unit)
    for y in range(1, len(blocks)):
        if blocks.iloc[y] != blocks.iloc[y - 1]:
            axes.axhline(y - 0.5, color=GREY, lw=0.5)
    axis.apply(axes, "x", unit)
    return figure


def room_figure(room: pd.DataFrame, looks: Looks, unit: str) -> Figure:
    """Draw a row for each dataset, with its best selector and the control.

    The oracle gains many times as much, and so has a panel of its own.
    """
    winners = {name: looks[name] for name in room["best_selector"].dropna()}
    has_control = room["control"].notna().any()
    key = winners | ({"control": _CONTROL} if has_control else {})
    figure = new_figure(_AXIS_HEIGHT + ROW * len(room), key)
    axes, of_oracle = figure.subplots(1, 2, width_ratios=[3, 1])
    _as_rows(axes, room.index)
    _as_rows(of_oracle, room.index)

    intervals = room[["improvement", "low", "high"]]
    axis = gain_axis(room[["improvement", "control"]], bounds=room["high"], details=room["low"])
    for y, name in enumerate(room["best_selector"]):
        if name in winners:
            _draw_interval(axes, y, intervals.iloc[y], winners[name], axis, unit)
    for y, gain in enumerate(room["control"]):
        _draw_point(axes, y, gain, _CONTROL, axis)
    axis.apply(axes, "x", unit)

    of_oracle.barh(range(len(room)), room[ORACLE], height=0.5, color=looks[ORACLE].colour)
    of_oracle.set(xlabel=label(ORACLE, 0.5), yticks=[])
    of_oracle.locator_params("x", nbins=2)
    return figure


def _as_rows(axes: Axes, names: pd.Index, bold: str | None = None) -> None:
    """Give the axes a row for each name, from the top down, and a line at no gain."""
    name_ticks(axes.yaxis, names, bold)
    axes.tick_params("y", pad=4)  # room for an arrowhead
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.spines["left"].set_visible(False)
    axes.axvline(0, color=INK, lw=0.5)


def _draw_datasets(axes: Axes, y: int, gains: pd.Series, axis: GainAxis) -> None:
    axes.plot(gains, [y] * len(gains), ".", color=GREY, ms=3, alpha=0.6, mew=0)
    axis.mark_beyond(axes, "x", gains, y, GREY, size=3)


def _draw_interval(
    axes: Axes, y: int, interval: pd.Series, look: Look, axis: GainAxis, unit: str
) -> None:
    """Draw a gain with its interval or, if it is off the scale, with its value in digits."""
    middle, low, high = interval
    if middle < axis.low:
        backing = {"color": "white", "pad": 0}
        text = signed(middle, unit)
        axes.annotate(
            text, (axis.low, y), (4, 0), textcoords="offset points", va="center", bbox=backing
        )
    else:
        axes.plot([low, high], [y, y], color=look.colour)
        axis.mark_beyond(axes, "x", [low, high], y, look.colour, size=3)
    _draw_point(axes, y, middle, look, axis)


def _draw_point(axes: Axes, y: int, gain: float, look: Look, axis: GainAxis) -> None:
    axes.plot(gain, y, **look.style)
    axis.mark_beyond(axes, "x", gain, y, look.colour)
