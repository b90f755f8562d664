"""List the charts that span the datasets of one ranking, and draw those that show intervals."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sas_openml._analysis import MIN_DATASETS, RANKED, Comparison, Ranking
from sas_openml._analysis.wording import count
from sas_openml._core.kinds import Kind
from sas_openml._core.scores import ORACLE
from sas_openml._report.figures.critical_difference import ranks_figure
from sas_openml._report.figures.heat_map import heat_map
from sas_openml._report.figures.looks import GREY, INK, Look, Looks
from sas_openml._report.figures.picture import Chart
from sas_openml._report.figures.price_charts import price_chart, time_figure
from sas_openml._report.figures.style import ROW, gain_axis, name_ticks, new_figure

_CONTROL = Look(INK, "|", is_hollow=True)


def overview_charts(ranking: Ranking, looks: Looks) -> Iterator[Chart]:
    """Yield every chart for which the ranking has something to show."""
    question = ranking.question
    prefix = ranking.prefix
    board = ranking.leaderboard.drop(question.baseline)
    board = board[board["group"].isin(RANKED)]
    gains = ranking.by_dataset("improvement")[board.index]

    if Kind.SELECTOR in ranking.comparisons:
        yield _ranks_chart(prefix, ranking.comparisons[Kind.SELECTOR], looks)
    if len(board):
        failed = ranking.by_dataset("failed")[board.index] > 0
        selectors = board.index[board["group"] == Kind.SELECTOR]
        yield Chart(
            f"{prefix}heat_map",
            f"Improvement over {question.baseline_name}: blue is better and red is worse. Bold "
            "marks a dataset's best selector, and a cross a failure. Any combiners come last.",
            partial(heat_map, gains, failed, selectors, question.focus, ranking.unit),
        )
    scored = board[board["mean"].notna()]
    if len(scored):
        yield Chart(
            f"{prefix}leaderboard",
            f"Mean improvement over {question.baseline_name}, with its 95% interval. A grey dot is "
            "one dataset. Any combiners stand below the selectors, under a line.",
            partial(_leaderboard, scored, gains, looks, question.focus, ranking.unit),
        )
        yield Chart(
            f"{prefix}time",
            "Mean improvement against the mean time to fit a method, without the learners.",
            partial(time_figure, scored, looks, ranking.unit),
        )
    for frontier in ranking.prices:
        yield price_chart(prefix, frontier, looks, question.baseline)
    yield Chart(
        f"{prefix}room_to_gain",
        "Improvement over the single best of the oracle, of the control, and of each dataset's "
        "best selector with its 95% interval.",
        partial(_room_to_gain, ranking.room_to_gain, looks, ranking.unit),
    )


def _ranks_chart(prefix: str, comparison: Comparison, looks: Looks) -> Chart:
    caption = f"The selectors' mean ranks over {count(comparison.n_datasets, 'dataset')}."
    if comparison.enough_datasets:
        caption += " A bar joins methods that lie within Nemenyi's critical difference (CD)."
    else:
        caption += f" With fewer than {MIN_DATASETS}, no difference in rank is tested."
    return Chart(f"{prefix}critical_difference", caption, partial(ranks_figure, comparison, looks))


def _leaderboard(
    board: pd.DataFrame, gains: pd.DataFrame, looks: Looks, focus: str | None, unit: str
) -> Figure:
    """Draw a row for each method, with its gain on each dataset and the interval of their mean."""
    figure, axes = _figure_of_rows(board.index, key={}, bold=focus)
    intervals = board[["mean", "mean_low", "mean_high"]]
    for y, name in enumerate(board.index):
        axes.plot(gains[name], [y] * len(gains), ".", color=GREY, ms=2.5, alpha=0.5, mew=0)
        _draw_interval(axes, y, intervals.loc[name], looks[name])
    n_selectors = (board["group"] == Kind.SELECTOR).sum()
    if 0 < n_selectors < len(board):
        axes.axhline(n_selectors - 0.5, color=GREY, lw=0.5)
    gain_axis(axes, "x", np.append(intervals, gains[board.index]), unit)
    return figure


def _room_to_gain(room: pd.DataFrame, looks: Looks, unit: str) -> Figure:
    """Draw a row for each dataset, with its best selector between the control and the oracle."""
    bounds = {ORACLE: looks[ORACLE], "control": _CONTROL}
    bounds = {name: look for name, look in bounds.items() if room[name].notna().any()}
    winners = {name: looks[name] for name in room["best_selector"].dropna()}
    figure, axes = _figure_of_rows(room.index, key=bounds | winners)

    intervals = room[["improvement", "low", "high"]]
    for y, name in enumerate(room["best_selector"]):
        if name in winners:
            _draw_interval(axes, y, intervals.iloc[y], winners[name])
    for name, look in bounds.items():
        axes.plot(room[name], range(len(room)), **look.style)
    gain_axis(axes, "x", intervals.join(room[list(bounds)]), unit)
    return figure


def _figure_of_rows(names: pd.Index, key: Looks, bold: str | None = None) -> tuple[Figure, Axes]:
    """Return a figure with a row for each name, from the top down, and a line at no gain."""
    figure = new_figure(0.45 + ROW * len(names), key)
    axes = figure.subplots()
    name_ticks(axes.yaxis, names, bold)
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.spines["left"].set_visible(False)
    axes.axvline(0, color=INK, lw=0.5)
    return figure, axes


def _draw_interval(axes: Axes, y: int, interval: pd.Series, look: Look) -> None:
    middle, low, high = interval
    axes.plot([low, high], [y, y], color=look.colour)
    axes.plot(middle, y, **look.style)
