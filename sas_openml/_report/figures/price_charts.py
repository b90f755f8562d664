"""Draw improvement against the price of an answer, and against the time to fit.

Both figures plot a table of `points`, which is sorted by falling `improvement` and also has the
columns `price`, `group` and `on_front`. A few methods are named, and the rest are small marks.
"""

from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sas_openml._analysis import CONSTANT, RANKED, VARIANT, Currency, Frontier, Question
from sas_openml._analysis.frontier import POINT
from sas_openml._analysis.wording import signed
from sas_openml._core.kinds import Kind
from sas_openml._report.figures.gain_axis import GainAxis, gain_axis
from sas_openml._report.figures.looks import GREY, INK, Look, Looks
from sas_openml._report.figures.picture import Chart
from sas_openml._report.figures.style import ROW, label, log_x, new_figure

_TITLES = {Currency.TIME: "Microseconds to serve a row", Currency.MONEY: "Price of a row"}
_LEARNER = Look(INK, ".")
_OTHER = Look(GREY, "x", is_hollow=True)
_HULL = Look(GREY, "", line="-")
_FRONT = Look(INK, "", line=":")
# The SAS paper's method and its baseline, by which readers find their way.
_LANDMARKS = ("sas", "rf_regression")
_MOST_NAMED = 8  # With more names, the lines to their points are hard to follow.
_LEAST_LINES = 12  # of names, for which the axes have room
_BELOW_AXES = 0.55  # the height of the ticks, the title and the margins
_LEAST_SECONDS = 1e-3  # A logarithmic axis has no place for a fit that takes no time.


def price_chart(prefix: str, frontier: Frontier, looks: Looks, question: Question) -> Chart:
    """Return the chart of a frontier, with a path that starts with `prefix`."""
    caption = "Improvement against the price of answering a row, without fitting."
    if frontier.n_datasets > 1:
        caption += f" Both are means over {frontier.n_datasets} datasets."
    caption += (
        " A selector earns its price only above the hull, which is the best random mix of"
        f" {frontier.mixed}. No rival is both cheaper and better than a point on the Pareto front."
    )
    if len(frontier.curves):
        caption += " A dashed line follows a leading selector as it gives price more weight."
    draw = partial(_price_figure, frontier, looks, question)
    return Chart(prefix + frontier.currency.file_name, caption, draw)


def _price_figure(frontier: Frontier, looks: Looks, question: Question) -> Figure:
    points = frontier.points.sort_values("improvement", ascending=False)
    is_needed = points.index.isin(_always_named(points, question))
    points = points[(points["group"] != VARIANT) | is_needed]
    margins = points.loc[points["group"] == Kind.SELECTOR, "margin"]
    highest_above_hull = margins.drop(CONSTANT, errors="ignore").nlargest(1).index
    hull_prices, hull_gains = frontier.hull.T
    axis = _axis_for(points, also=hull_gains.max())
    named = _worth_naming(points, question, axis, also=[question.baseline, *highest_above_hull])
    figure, axes = _scatter(points, named, looks, axis, key={"hull": _HULL})
    axis.apply(axes, "y", frontier.unit)

    # The hull goes on flat to the dearest point. Its straight lines bend on a logarithmic axis,
    # so each is drawn through many points.
    corners = np.append(hull_prices, max(hull_prices[-1], points["price"].max()))
    prices = np.unique(np.linspace(corners[:-1], corners[1:], 60))
    gains = np.interp(prices, hull_prices, hull_gains)
    axes.plot(prices, gains, label="hull", zorder=1, **_HULL.style)

    leading = [*highest_above_hull, question.focus, *question.own]
    is_leading = frontier.curves["method"].isin(points.index.intersection(leading)[:2])
    for name, curve in frontier.curves[is_leading].groupby("method"):
        axes.plot(curve["price"], curve["improvement"], "--", color=looks[name].colour, lw=0.6)
    axes.set_xlabel(_TITLES[frontier.currency])
    _write_names(axes, points[points.index.isin(named)], looks, question, frontier.unit)
    return figure


def time_figure(board: pd.DataFrame, looks: Looks, question: Question, unit: str) -> Figure:
    """Draw the mean improvement of a leaderboard's methods against their seconds to fit."""
    points = board.sort_values("mean", ascending=False).rename(columns={"mean": "improvement"})
    points["price"] = points["fit_seconds"].fillna(0).clip(lower=_LEAST_SECONDS)
    # From the best method down, one is on the front if it is quicker than all before it.
    points["on_front"] = ~points["price"].cummin().duplicated()
    axis = _axis_for(points)
    named = _worth_naming(points, question, axis, also=points.index[:4])
    figure, axes = _scatter(points, named, looks, axis, key={})
    axis.apply(axes, "y", unit)
    axes.axhline(0, color=GREY, lw=0.5, zorder=1)
    axes.set_xlabel("Seconds to fit one fold")
    _write_names(axes, points[points.index.isin(named)], looks, question, unit)
    return figure


def _axis_for(points: pd.DataFrame, also: float = 0) -> GainAxis:
    """Return the axis for the methods' gains. The cheap learners are often far worse."""
    gains = points["improvement"]
    best = max(gains.max(), also)
    # Some room below zero shows where the hull and the curves come from.
    below = max(gains.min(), -best / 2)
    return gain_axis(gains[points["group"] != Kind.LEARNER], bounds=[below, best], details=gains)


def _always_named(points: pd.DataFrame, question: Question) -> list[str]:
    """Return the focus, the user's own methods and the landmarks, as far as they have a point."""
    methods = [method for method in points.index if method in question.methods]
    own = [method for method in question.own if method not in question.unranked]
    named = [method for method in methods if method in (question.focus, *own, *_LANDMARKS)]

    # Of one that ran only under other labels, such as the points of a sweep, the best is named.
    missing = {*_LANDMARKS, *(question.methods[method].name for method in question.own)}
    missing -= {question.methods[method].name for method in named}
    for method in methods:
        if question.methods[method].name in missing:
            missing.remove(question.methods[method].name)
            named.append(method)
    return named


def _worth_naming(
    points: pd.DataFrame, question: Question, axis: GainAxis, also: Iterable[str]
) -> list[str]:
    """Add to `_always_named` the first few of: the best of each kind, `also`, and the front."""
    needed = _always_named(points, question)
    rivals = points.drop(CONSTANT, errors="ignore")
    best_of_kinds = rivals[rivals["group"].isin(RANKED)].groupby("group").head(1).index
    front = points.index[points["on_front"] & (points["improvement"] >= axis.low)]
    names = dict.fromkeys([*needed, *best_of_kinds, *also, *front])
    return [name for name in names if name in points.index][: max(_MOST_NAMED, len(needed))]


def _scatter(
    points: pd.DataFrame, named: list[str], looks: Looks, axis: GainAxis, key: Looks
) -> tuple[Figure, Axes]:
    """Draw the points and their Pareto front. `key` is what else the legend should show."""
    is_learner = points["group"] == Kind.LEARNER
    is_other = ~is_learner & ~points.index.isin(named)
    small_marks = [
        ("learners", _LEARNER, points[is_learner]),
        ("other methods", _OTHER, points[is_other]),
    ]
    key = {**key, "Pareto front": _FRONT}
    key |= {name: look for name, look, rows in small_marks if len(rows)}
    figure = new_figure(_BELOW_AXES + ROW * max(_LEAST_LINES, len(named)), key)
    axes = figure.subplots()

    for name, look, rows in small_marks:
        _draw_points(axes, rows, name, look.style | {"markersize": 3}, axis)
    for name in named:
        if name in looks:  # A named learner keeps its small mark.
            hollow = looks[name]._replace(is_hollow=True)  # so that no point hides another
            _draw_points(axes, points.loc[[name]], name, hollow.style, axis)
    front = points[points["on_front"]]
    axes.step(front["price"], front["improvement"], lw=0.6, zorder=1, **_FRONT.style)
    log_x(axes, points["price"])
    return figure, axes


def _draw_points(
    axes: Axes, rows: pd.DataFrame, name: str, style: dict[str, Any], axis: GainAxis
) -> None:
    """Draw the rows, and for those that are off the scale an arrowhead at its end."""
    axes.plot(rows["price"], rows["improvement"], label=name, **style)
    axis.mark_beyond(axes, "y", rows["improvement"], rows["price"], style["color"])


def _write_names(
    axes: Axes, points: pd.DataFrame, looks: Looks, question: Question, unit: str
) -> None:
    """Write the names beside the axes, each as near to its point's height as the others allow."""
    axis = GainAxis(*axes.get_ylim())
    drawn_at = axis.pinned(points["improvement"])
    wanted = (drawn_at - axis.low) / (axis.high - axis.low)
    # Push each name down until it is a line below the one before, but leave room for the rest.
    offsets = np.arange(len(points)) / max(_LEAST_LINES, len(points))
    pushed_down = np.minimum.accumulate(wanted + offsets) - offsets
    heights = np.maximum(pushed_down, offsets[::-1])

    sweep_of = {point: sweep.label for sweep in question.sweeps for point in sweep.points}
    for name, y, height in zip(points.index, drawn_at, heights, strict=True):
        price, gain = points.loc[name, POINT]
        look = looks.get(name, Look(GREY))
        text = label(name, 1)
        if gain < axis.low:
            text = f"{label(name, 0.8)} ({signed(gain, unit)})"
        elif name in sweep_of and points.at[name, "group"] == VARIANT:
            text = f"{label(sweep_of[name], 0.8)} (best)"
        axes.annotate(
            text,
            xy=(price, y),
            xytext=(1.08, height),
            textcoords="axes fraction",
            arrowprops={"arrowstyle": "-", "color": look.colour, "lw": 0.25, "relpos": (0, 0.5)},
            annotation_clip=False,
            va="center",
            weight="bold" if look.is_focus else "normal",
        )
