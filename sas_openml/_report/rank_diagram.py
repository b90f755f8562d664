"""The critical-difference diagram of Demsar (2006)."""

from collections.abc import Mapping, Sequence

import numpy as np

from sas_openml._analysis import Comparison
from sas_openml._core.arrays import Floats
from sas_openml._report.colours import SOFT, Look
from sas_openml._report.sheet import COLUMN, MARGIN, SMALL, TWO_COLUMNS, Sheet, label, width_of
from sas_openml._report.wording import count

_ROW, _BAR_ROW = 0.18, 0.065
_RANK_ROOM = 0.3
_SHORTEST_AXIS = 1.5


def cliques(ranks: Sequence[float], critical_difference: float) -> list[tuple[int, int]]:
    """The longest stretches of sorted `ranks` in which no two differ, as first and last index."""
    found: list[tuple[int, int]] = []
    for first, rank in enumerate(ranks):
        last = sum(other - rank < critical_difference for other in ranks) - 1
        if last > first and (not found or last > found[-1][1]):
            found.append((first, last))
    return found


def rank_diagram(comparison: Comparison, looks: Mapping[str, Look]) -> Sheet:
    """With too few datasets for a test, only the ranks are drawn."""
    ranks = comparison.ranks.sort_values(kind="stable")
    n, is_tested = len(ranks), comparison.enough_datasets
    joined = cliques(list(ranks), comparison.critical_difference) if is_tested else []
    bars = [(ranks.iloc[first], ranks.iloc[last]) for first, last in joined]
    levels = _levels(bars, gap=(n - 1) / 12)
    labels = [label(name) for name in ranks.index]
    offsets = (ranks.to_numpy() - 1) / (n - 1) - 0.5
    width = COLUMN if _axis_length(COLUMN, labels, offsets) >= _SHORTEST_AXIS else TWO_COLUMNS
    length = _axis_length(width, labels, offsets)
    axis_y = 0.58 if is_tested else 0.38
    first_row, n_left = axis_y + len(set(levels)) * _BAR_ROW + 0.24, (n + 1) // 2
    last_row = first_row + (n_left - 1) * _ROW
    sheet = Sheet(width, last_row + (0.27 if bars else 0.08))

    def x_of(rank: float) -> float:
        return (width - length) / 2 + (rank - 1) / (n - 1) * length

    title = f"Mean rank over {count(comparison.n_datasets, 'dataset')} (1 is best)"
    sheet.text(width / 2, 0.11, title, "center")
    sheet.line([x_of(1), x_of(n)], [axis_y] * 2)
    every = int(0.16 // (x_of(2) - x_of(1))) + 1
    for rank in range(1, n + 1):
        sheet.line([x_of(rank)] * 2, [axis_y - 0.04, axis_y])
        if (rank - 1) % every == 0:
            sheet.text(x_of(rank), axis_y - 0.11, str(rank), "center")
    if is_tested:
        end = x_of(1 + comparison.critical_difference)
        sheet.line([x_of(1), end], [0.3] * 2, marker="|", markeredgewidth=0.6)
        sheet.text(end + 0.05, 0.3, f"CD = {comparison.critical_difference:.2f}", size=SMALL)

    for place, (name, rank) in enumerate(ranks.items()):
        is_left = place < n_left
        y = first_row + (place if is_left else n - 1 - place) * _ROW
        edge, inward, align = (MARGIN, 1, "left") if is_left else (width - MARGIN, -1, "right")
        colour = looks[name].colour
        sheet.line([x_of(rank), x_of(rank), edge], [axis_y, y, y], color=colour, linewidth=0.9)
        sheet.mark(x_of(rank), axis_y, looks[name])
        sheet.text(edge, y - 0.07, f"{rank:.2f}", align, color=SOFT, size=SMALL)
        sheet.text(edge + inward * _RANK_ROOM, y - 0.07, labels[place], align)
    for level, bar in zip(levels, bars, strict=True):
        sheet.line(map(x_of, bar), [axis_y + 0.11 + level * _BAR_ROW] * 2, linewidth=2.2)
    if bars:
        note = "A black bar joins methods whose ranks do not differ significantly."
        sheet.text(width / 2, last_row + 0.17, note, "center", color=SOFT, size=SMALL)
    return sheet


def _levels(bars: list[tuple[float, float]], gap: float) -> list[int]:
    """Each bar takes the highest level at which it stays clear of the others."""
    ends: dict[int, float] = {}
    levels = []
    for start, end in bars:
        level = next((level for level, taken in ends.items() if taken + gap < start), len(ends))
        ends[level] = end
        levels.append(level)
    return levels


def _axis_length(width: float, labels: list[str], offsets: Floats) -> float:
    """The longest centred axis on which each label ends before its own method's line.

    `offsets` run from -0.5 at rank 1 to 0.5 at the last rank.
    """
    spare = width / 2 - MARGIN - _RANK_ROOM - 0.05 - np.array([width_of(text) for text in labels])
    return float(min(width - 0.3, *(spare / np.maximum(np.abs(offsets), 1e-9))))
