"""The figures that span all datasets."""

from collections.abc import Iterator
from functools import partial
from typing import cast

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sas_openml._analysis import MIN_DATASETS, Comparison, Ranking
from sas_openml._analysis.wording import count
from sas_openml._core.kinds import Kind
from sas_openml._core.scores import ORACLE
from sas_openml._report.figures.heat_map import heat_map
from sas_openml._report.figures.looks import GREY, INK, Look, Looks
from sas_openml._report.figures.picture import Chart
from sas_openml._report.figures.price import price_chart, time_figure
from sas_openml._report.figures.style import ROW, gain_axis, label, name_ticks, new_figure, widest


def overview_charts(ranking: Ranking, looks: Looks) -> Iterator[Chart]:
    question, unit, prefix = ranking.question, ranking.unit, ranking.prefix
    board = ranking.leaderboard.drop(question.baseline)
    board = board[board["group"].isin([Kind.SELECTOR, Kind.COMBINER])]
    gains, failed = (ranking.by_dataset(key)[board.index] for key in ("improvement", "failed"))
    selectors = board.index[board["group"] == Kind.SELECTOR]
    if ranks := ranking.comparisons.get(Kind.SELECTOR):
        caption = f"The selectors' mean ranks over {count(ranks.n_datasets, 'dataset')}. " + (
            "A bar joins methods that lie within Nemenyi's critical difference (CD)."
            if ranks.enough_datasets
            else f"With fewer than {MIN_DATASETS}, no difference in rank is tested."
        )
        yield Chart(f"{prefix}critical_difference", caption, partial(_ranks, ranks, looks))
    if len(board):
        yield Chart(
            f"{prefix}heat_map",
            f"Improvement over {question.baseline_name}: blue is better and red is worse. Bold "
            "marks a dataset's best selector, and a cross a failure. Any combiners come last.",
            partial(heat_map, gains, failed > 0, selectors, question, unit),
        )
    if len(scored := board[board["mean"].notna()]):
        yield Chart(
            f"{prefix}leaderboard",
            f"Mean improvement over {question.baseline_name}, with its 95% interval. A grey dot is "
            "one dataset. Any combiners stand below the selectors, under a line.",
            partial(_leaderboard, scored, gains, looks, question.focus, unit),
        )
        caption = "Mean improvement against the mean time to fit a method, without the learners."
        yield Chart(f"{prefix}time", caption, partial(time_figure, scored, looks, unit))
    for frontier in ranking.prices:
        yield price_chart(prefix, frontier, looks, question.baseline)
    yield Chart(
        f"{prefix}room_to_gain",
        "Improvement over the single best of the oracle, of the control, and of each dataset's "
        "best selector with its 95% interval.",
        partial(_room, ranking.room_to_gain, looks, unit),
    )


def _ranks(found: Comparison, looks: Looks) -> Figure:
    """The critical-difference diagram of Demsar (2006)."""
    from scikit_posthocs import critical_difference_diagram

    ranks, reach = found.ranks, found.critical_difference if found.enough_datasets else 0
    is_joined = np.abs(np.subtract.outer(*[ranks.to_numpy()] * 2)) < reach
    figure = new_figure(1, width=2 * widest(map(label, ranks.index)) + 1.75)
    axes, margin = figure.subplots(), max(0.5, 0.04 * len(ranks))
    texts = critical_difference_diagram(
        ranks,
        pd.DataFrame(is_joined.astype(float), ranks.index, ranks.index),
        ax=axes,
        label_fmt_left="{label}",
        label_fmt_right="{label}",
        color_palette={name: looks.get(name, Look(INK)).colour for name in ranks.index},
        marker_props={"s": 8, "clip_on": False},
        text_h_margin=margin,
    )["labels"]
    for text in texts:
        is_focus = looks.get(name := text.get_text(), Look(INK)).is_focus
        text.set(text=f" {label(name)} ({ranks[name]:.2f}) ", color=INK)
        text.set_fontweight("bold" if is_focus else "normal")
    rows = 0.5 - min(text.get_position()[1] for text in texts)
    figure.set_figheight(0.45 + ROW * rows)
    axes.set(xlim=(ranks.min() - margin, ranks.max() + margin), ylim=(-rows, 0))
    axes.spines["top"].set_visible(True)
    axes.locator_params(integer=True, nbins=6, min_n_ticks=1)
    figure.suptitle("Mean rank (1 is best)" + (f", CD = {reach:.2f}" if reach else ""))
    return figure


def _rows(names: pd.Index, key: Looks, bold: str | None = None) -> Axes:
    axes = new_figure(0.45 + ROW * len(names), key).subplots()
    name_ticks(axes.yaxis, names, bold)
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.spines["left"].set_visible(False)
    axes.axvline(0, color=INK, lw=0.5)
    return axes


def _interval(axes: Axes, y: int, values: pd.Series, look: Look) -> None:
    middle, *ends = values
    axes.plot(ends, [y, y], color=look.colour)
    axes.plot(middle, y, **look.style)


def _leaderboard(
    board: pd.DataFrame, gains: pd.DataFrame, looks: Looks, focus: str | None, unit: str
) -> Figure:
    axes, means = _rows(board.index, {}, focus), board[["mean", "mean_low", "mean_high"]]
    for y, name in enumerate(board.index):
        axes.plot(gains[name], [y] * len(gains), ".", color=GREY, ms=2.5, alpha=0.5, mew=0)
        _interval(axes, y, means.loc[name], looks[name])
    if 0 < (n_selectors := (board["group"] == Kind.SELECTOR).sum()) < len(board):
        axes.axhline(n_selectors - 0.5, color=GREY, lw=0.5)
    gain_axis(axes, "x", np.append(means, gains[board.index]), unit)
    return cast(Figure, axes.figure)


def _room(room: pd.DataFrame, looks: Looks, unit: str) -> Figure:
    ends = {ORACLE: looks[ORACLE], "control": Look(INK, "|", True)}
    ends = {name: look for name, look in ends.items() if room[name].notna().any()}
    winners = {name: looks[name] for name in room["best_selector"].dropna()}
    axes, best = _rows(room.index, ends | winners), room[["improvement", "low", "high"]]
    for y, name in enumerate(room["best_selector"]):
        if name in winners:
            _interval(axes, y, best.iloc[y], winners[name])
    for name, look in ends.items():
        axes.plot(room[name], range(len(room)), **look.style)
    gain_axis(axes, "x", best.join(room[list(ends)]), unit)
    return cast(Figure, axes.figure)
