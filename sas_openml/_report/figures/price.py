"""Improvement against the price of an answer, and against the time to fit."""

from collections.abc import Iterable
from functools import partial
from typing import cast

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sas_openml._analysis import CONSTANT, Currency, Frontier
from sas_openml._core.kinds import Kind
from sas_openml._core.scores import SINGLE_BEST
from sas_openml._report.figures.looks import GREY, INK, Look, Looks
from sas_openml._report.figures.picture import Chart
from sas_openml._report.figures.style import gain_axis, label, log_x, new_figure

_TITLES = {Currency.TIME: "CPU microseconds to serve a row", Currency.MONEY: "Price of a row"}
_LEARNER, _OTHER = Look(INK, "."), Look(GREY, "x", True)
_HULL, _FRONT = Look(GREY, "", line="-"), Look(INK, "", line=":")
_POINT = ["price", "improvement"]
_MOST_NAMED = 7


def price_chart(
    prefix: str, frontier: Frontier, looks: Looks, baseline: str = SINGLE_BEST
) -> Chart:
    remark = f" Both are means over {n} datasets." if (n := frontier.n_datasets) > 1 else ""
    caption = (
        f"Improvement against the price of answering a row, without fitting.{remark} A selector "
        "earns its price only above the hull, which mixes single learners at random. Nothing is "
        "both cheaper and better than a point on the Pareto front."
    )
    if len(frontier.curves):
        caption += " A dashed line follows a leading selector as it gives price more weight."
    draw = partial(_price, frontier, looks, baseline)
    return Chart(prefix + frontier.currency.file_name, caption, draw)


def _price(frontier: Frontier, looks: Looks, baseline: str) -> Figure:
    points, hull = frontier.points.sort_values("improvement", ascending=False), frontier.hull
    margins = points.loc[points["group"] == Kind.SELECTOR, "margin"]
    leader = margins.drop(CONSTANT, errors="ignore").nlargest(1).index
    named = _compared(points, looks, [*leader, baseline])
    curves = frontier.curves[frontier.curves["method"].isin([*leader, *named[:1]])]
    axes = _scatter(points, named, looks, frontier.unit, {"hull": _HULL})
    # The straight line between two corners bends on a logarithmic axis.
    corners = np.append(hull[:, 0], max(hull[-1, 0], points["price"].max()))
    along = np.unique(np.linspace(corners[:-1], corners[1:], 60))
    axes.plot(along, np.interp(along, *hull.T), label="hull", zorder=1, **_HULL.style)
    for name, curve in curves.groupby("method"):
        axes.plot(curve["price"], curve["improvement"], "--", color=looks[name].colour, lw=0.6)
    return _finish(axes, points[points.index.isin(named)], looks, _TITLES[frontier.currency])


def time_figure(board: pd.DataFrame, looks: Looks, unit: str) -> Figure:
    points = board.sort_values("mean", ascending=False).rename(columns={"mean": "improvement"})
    points["price"] = points["fit_seconds"].fillna(0).clip(lower=1e-3)
    points["on_front"] = ~points["price"].cummin().duplicated()
    named = _compared(points, looks, points.index[:4])
    axes = _scatter(points, named, looks, unit, {})
    axes.axhline(0, color=GREY, lw=0.5, zorder=1)
    return _finish(axes, points[points.index.isin(named)], looks, "Seconds to fit one fold")


def _compared(points: pd.DataFrame, looks: Looks, more: Iterable[str]) -> list[str]:
    """The focus, the best selector, the best combiner, `more`, and the Pareto front."""
    focus = [name for name, look in looks.items() if look.is_focus]
    rivals = points.drop(CONSTANT, errors="ignore")
    best = rivals[rivals["group"].isin([Kind.SELECTOR, Kind.COMBINER])].groupby("group").head(1)
    names = dict.fromkeys([*focus, *best.index, *more, *points.index[points["on_front"]]])
    return [name for name in names if name in points.index][:_MOST_NAMED]


def _scatter(points: pd.DataFrame, named: list[str], looks: Looks, unit: str, key: Looks) -> Axes:
    """Each named method has a hollow shape of its own, so that none hides another."""
    is_learner = points["group"] == Kind.LEARNER
    others = points[~is_learner & ~points.index.isin(named)]
    groups = [("learners", _LEARNER, points[is_learner]), ("other methods", _OTHER, others)]
    key = {**key, "Pareto front": _FRONT} | {name: look for name, look, rows in groups if len(rows)}
    axes, front = new_figure(2.3, key).subplots(), points[points["on_front"]]
    for name, look, rows in groups:
        axes.plot(rows["price"], rows["improvement"], label=name, **look.style)[0].set_markersize(3)
    for name in filter(looks.__contains__, named):
        style = looks[name]._replace(is_hollow=True).style
        axes.plot(*points.loc[name, _POINT], label=name, **style)
    axes.step(front["price"], front["improvement"], lw=0.6, zorder=1, **_FRONT.style)
    log_x(axes, points["price"])
    gain_axis(axes, "y", points["improvement"], unit)
    return axes


def _finish(axes: Axes, points: pd.DataFrame, looks: Looks, title: str) -> Figure:
    """Write the names, highest first, beside the axes: level with their points, or a line lower."""
    axes.set_xlabel(title)
    axes.autoscale_view()
    heights = (axes.transScale + axes.transLimits).transform(points[_POINT])[:, 1]
    lines = 0.08 * np.arange(len(points))
    heights = np.maximum(np.minimum.accumulate(heights + lines) - lines, lines[::-1])
    for name, point, height in zip(points.index, points[_POINT].to_numpy(), heights, strict=True):
        look = looks.get(name, Look(GREY))
        line = {"arrowstyle": "-", "color": look.colour, "lw": 0.25, "relpos": (0, 0.5)}
        text = axes.annotate(label(name, 1), point, (1.08, height), "data", "axes fraction", line)
        text.set(va="center", weight="bold" if look.is_focus else "normal")
    return cast(Figure, axes.figure)
