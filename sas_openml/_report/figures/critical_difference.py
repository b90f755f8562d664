"""Draw the methods' mean ranks as the critical-difference diagram of Demsar (2006).

The ranks lie on an axis at the top. Below it, a bar joins each set of methods that Nemenyi's test
cannot tell apart. Below the bars, a bent line leads from each rank to the method's name.
"""

import math

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sas_openml._analysis import Comparison
from sas_openml._report.figures.looks import INK, Look, Looks
from sas_openml._report.figures.style import ROW, label, new_figure, widest

Bar = list[float]
"""The ranks that one bar joins, in rising order."""


def ranks_figure(comparison: Comparison, looks: Looks) -> Figure:
    """Draw the diagram. With too few datasets for a test, it has no bars."""
    ranks = comparison.ranks.sort_values()
    reach = comparison.critical_difference if comparison.enough_datasets else 0
    bars = _with_rows(_bars(list(ranks), reach))
    n_bar_rows = max((row for _, row in bars), default=0)
    n_left = math.ceil(len(ranks) / 2)
    depth = n_bar_rows + n_left + 0.5

    names_width = widest(map(label, ranks.index))
    figure = new_figure(0.45 + ROW * depth, key={}, width=2 * names_width + 1.75)
    axes = figure.subplots()
    for bar, row in bars:
        axes.plot(bar, [-row] * len(bar), color="black", linewidth=2, zorder=3)

    # On each side the outermost rank is named first, so that no two lines cross.
    margin = max(0.5, 0.04 * len(ranks))
    left_edge = ranks.min() - margin
    right_edge = ranks.max() + margin
    _name(axes, ranks.iloc[:n_left], looks, left_edge, n_bar_rows + 1, align="right")
    _name(axes, ranks.iloc[n_left:][::-1], looks, right_edge, n_bar_rows + 1, align="left")

    axes.set(xlim=(left_edge, right_edge), ylim=(-depth, 0))
    axes.yaxis.set_visible(False)
    axes.spines[["left", "bottom"]].set_visible(False)
    axes.spines["top"].set_visible(True)
    axes.xaxis.set_ticks_position("top")
    axes.locator_params(integer=True, nbins=6, min_n_ticks=1)
    title = "Mean rank (1 is best)"
    figure.suptitle(f"{title}, CD = {reach:.2f}" if reach else title)
    return figure


def _bars(ranks: list[float], reach: float) -> list[Bar]:
    """Return the longest runs of two or more of the sorted ranks that span less than `reach`."""
    bars: list[Bar] = []
    for start, first in enumerate(ranks):
        run = [rank for rank in ranks[start:] if rank - first < reach]
        if len(run) < 2:
            continue
        is_within_last_bar = bool(bars) and run[-1] <= bars[-1][-1]
        if not is_within_last_bar:
            bars.append(run)
    return bars


def _with_rows(bars: list[Bar]) -> list[tuple[Bar, int]]:
    """Give each bar the first row, counted from 1, in which it touches no earlier bar."""
    end_of_row: dict[int, float] = {}
    placed = []
    for bar in bars:
        row = 1
        while row in end_of_row and end_of_row[row] >= bar[0]:
            row += 1
        end_of_row[row] = bar[-1]
        placed.append((bar, row))
    return placed


def _name(
    axes: Axes, ranks: pd.Series, looks: Looks, edge: float, first_row: int, align: str
) -> None:
    """Lead a line from each rank down to a row of its own, and on to its name at the `edge`."""
    for row, (name, rank) in enumerate(ranks.items(), start=first_row):
        look = looks.get(name, Look(INK))  # A learner can be the baseline, and has no look.
        axes.plot([edge, rank, rank], [-row, -row, 0], color=look.colour)
        axes.scatter(rank, 0, color=look.colour, s=8, clip_on=False, zorder=3)
        weight = "bold" if look.is_focus else "normal"
        axes.text(edge, -row, f" {label(name)} ({rank:.2f}) ", ha=align, va="center", weight=weight)
