"""Draw improvement against the price of an answer, and against the time to fit.

Both figures plot a table of `points`, which is sorted by falling `improvement` and also has the
columns `price`, `group` and `on_front`. A few methods are named, and the rest are small marks.
"""

from collections.abc import Iterable
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sas_openml._analysis import CONSTANT, RANKED, Currency, Frontier
from sas_openml._analysis.frontier import POINT
from sas_openml._core.kinds import Kind
from sas_openml._core.scores import SINGLE_BEST
from sas_openml._report.figures.looks import GREY, INK, Look, Looks
from sas_openml._report.figures.picture import Chart
from sas_openml._report.figures.style import gain_axis, label, log_x, new_figure

_TITLES = {Currency.TIME: "CPU microseconds to serve a row", Currency.MONEY: "Price of a row"}
_LEARNER = Look(INK, ".")
_OTHER = Look(GREY, "x", is_hollow=True)
_HULL = Look(GREY, "", line="-")
_FRONT = Look(INK, "", line=":")
_MOST_NAMED = 7  # With more names, the lines to their points are hard to follow.
_NAME_HEIGHT = 0.08  # as a share of the height of the axes
_LEAST_SECONDS = 1e-3  # A logarithmic axis has no place for a fit that takes no time.


def price_chart(
    prefix: str, frontier: Frontier, looks: Looks, baseline: str = SINGLE_BEST
) -> Chart:
    """Return the chart of a frontier, with a path that starts with `prefix`."""
    caption = "Improvement against the price of answering a row, without fitting."
    if frontier.n_datasets > 1:
        caption += f" Both are means over {frontier.n_datasets} datasets."
    caption += (
        " A selector earns its price only above the hull, which mixes single learners at random."
        " Nothing is both cheaper and better than a point on the Pareto front."
    )
    if len(frontier.curves):
        caption += " A dashed line follows a leading selector as it gives price more weight."
    draw = partial(_price_figure, frontier, looks, baseline)
    return Chart(prefix + frontier.currency.file_name, caption, draw)


def _price_figure(frontier: Frontier, looks: Looks, baseline: str) -> Figure:
    points = frontier.points.sort_values("improvement", ascending=False)
    margins = points.loc[points["group"] == Kind.SELECTOR, "margin"]
    highest_above_hull = margins.drop(CONSTANT, errors="ignore").nlargest(1).index
    named = _worth_naming(points, looks, also=[*highest_above_hull, baseline])
    figure, axes = _scatter(points, named, looks, frontier.unit, key={"hull": _HULL})

    # The hull goes on flat to the dearest point. Its straight lines bend on a logarithmic axis,
    # so each is drawn through many points.
    hull_prices, hull_gains = frontier.hull.T
    corners = np.append(hull_prices, max(hull_prices[-1], points["price"].max()))
    prices = np.unique(np.linspace(corners[:-1], corners[1:], 60))
    gains = np.interp(prices, hull_prices, hull_gains)
    axes.plot(prices, gains, label="hull", zorder=1, **_HULL.style)

    is_leading = frontier.curves["method"].isin([*highest_above_hull, *named[:1]])
    for name, curve in frontier.curves[is_leading].groupby("method"):
        axes.plot(curve["price"], curve["improvement"], "--", color=looks[name].colour, lw=0.6)
    axes.set_xlabel(_TITLES[frontier.currency])
    _write_names(axes, points[points.index.isin(named)], looks)
    return figure


def time_figure(board: pd.DataFrame, looks: Looks, unit: str) -> Figure:
    """Draw the mean improvement of a leaderboard's methods against their seconds to fit."""
    points = board.sort_values("mean", ascending=False).rename(columns={"mean": "improvement"})
    points["price"] = points["fit_seconds"].fillna(0).clip(lower=_LEAST_SECONDS)
    # From the best method down, one is on the front if it is quicker than all before it.
    points["on_front"] = ~points["price"].cummin().duplicated()
    named = _worth_naming(points, looks, also=points.index[:4])
    figure, axes = _scatter(points, named, looks, unit, key={})
    axes.axhline(0, color=GREY, lw=0.5, zorder=1)
    axes.set_xlabel("Seconds to fit one fold")
    _write_names(axes, points[points.index.isin(named)], looks)
    return figure


def _worth_naming(points: pd.DataFrame, looks: Looks, also: Iterable[str]) -> list[str]:
    """Return the first few of: the focus, the best selector and combiner, `also`, and the front."""
    focus = [name for name, look in looks.items() if look.is_focus]
    rivals = points.drop(CONSTANT, errors="ignore")
    best_of_kinds = rivals[rivals["group"].isin(RANKED)].groupby("group").head(1).index
    front = points.index[points["on_front"]]
    names = dict.fromkeys([*focus, *best_of_kinds, *also, *front])
    return [name for name in names if name in points.index][:_MOST_NAMED]


def _scatter(
    points: pd.DataFrame, named: list[str], looks: Looks, unit: str, key: Looks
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
    figure = new_figure(2.3, key)
    axes = figure.subplots()

    for name, look, rows in small_marks:
        (marks,) = axes.plot(rows["price"], rows["improvement"], label=name, **look.style)
        marks.set_markersize(3)
    for name in named:
        if name in looks:  # A named learner keeps its small mark.
            hollow = looks[name]._replace(is_hollow=True)  # so that no point hides another
            price, gain = points.loc[name, POINT]
            axes.plot(price, gain, label=name, **hollow.style)
    front = points[points["on_front"]]
    axes.step(front["price"], front["improvement"], lw=0.6, zorder=1, **_FRONT.style)
    log_x(axes, points["price"])
    gain_axis(axes, "y", points["improvement"], unit)
    return figure, axes


def _write_names(axes: Axes, points: pd.DataFrame, looks: Looks) -> None:
    """Write the names beside the axes, each as near to its point's height as the others allow."""
    axes.autoscale_view()
    to_shares_of_axes = axes.transScale + axes.transLimits
    wanted = to_shares_of_axes.transform(points[POINT])[:, 1]
    # Push each name down until it is a line below the one before, but leave room for the rest.
    offsets = _NAME_HEIGHT * np.arange(len(points))
    pushed_down = np.minimum.accumulate(wanted + offsets) - offsets
    heights = np.maximum(pushed_down, offsets[::-1])

    for name, point, height in zip(points.index, points[POINT].to_numpy(), heights, strict=True):
        look = looks.get(name, Look(GREY))
        axes.annotate(
            label(name, 1),
            xy=point,
            xytext=(1.08, height),
            textcoords="axes fraction",
            arrowprops={"arrowstyle": "-", "color": look.colour, "lw": 0.25, "relpos": (0, 0.5)},
            va="center",
            weight="bold" if look.is_focus else "normal",
        )
