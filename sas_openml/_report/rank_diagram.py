"""The critical-difference diagram of Demsar (2006)."""

from collections.abc import Mapping, Sequence

from sas_openml._report.colours import Look
from sas_openml._report.sheet import COLUMN, MARGIN, TWO_COLUMNS, Sheet, label, widest
from sas_openml._stats import Comparison

_ROW, _BAR_ROW = 0.17, 0.06
_RANK_ROOM = 0.28
_SHORTEST_AXIS = 0.9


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
    n, difference = len(ranks), comparison.critical_difference
    is_tested = comparison.enough_datasets
    bars = cliques(list(ranks), difference) if is_tested else []
    side = MARGIN + widest(map(label, ranks.index)) + _RANK_ROOM + 0.05
    width = COLUMN if 2 * side + max(_SHORTEST_AXIS, 0.1 * n) <= COLUMN else TWO_COLUMNS
    axis_y = 0.55 if is_tested else 0.35
    first_row, n_left = axis_y + len(bars) * _BAR_ROW + 0.2, (n + 1) // 2
    sheet = Sheet(width, first_row + (n_left - 1) * _ROW + 0.12)

    def x_of(rank: float) -> float:
        return side + (rank - 1) / (n - 1) * (width - 2 * side)

    sheet.text(width / 2, 0.1, "Mean rank (1 is best)", "center")
    sheet.line([x_of(1), x_of(n)], [axis_y] * 2)
    every = int(0.17 // (x_of(2) - x_of(1))) + 1
    for rank in range(1, n + 1):
        sheet.line([x_of(rank)] * 2, [axis_y - 0.035, axis_y])
        if (rank - 1) % every == 0:
            sheet.text(x_of(rank), axis_y - 0.1, str(rank), "center")
    if is_tested:
        ruler = [x_of(1), x_of(1 + difference)]
        sheet.line(ruler, [0.29] * 2, marker="|", markeredgewidth=0.6)
        sheet.text(side - 0.06, 0.29, f"CD = {difference:.2f}", "right")

    for place, (name, rank) in enumerate(ranks.items()):
        is_left = place < n_left
        y = first_row + (place if is_left else n - 1 - place) * _ROW
        outward, edge = (-1, side) if is_left else (1, width - side)
        end, align = edge + outward * _RANK_ROOM, "right" if is_left else "left"
        sheet.line([x_of(rank), x_of(rank), end], [axis_y, y, y], color=looks[name].colour, linewidth=1)
        sheet.mark(x_of(rank), axis_y, looks[name])
        sheet.text(end + outward * 0.04, y, label(name), align)
        sheet.text(edge + outward * _RANK_ROOM / 2, y - 0.055, f"{rank:.2f}", "center", size=5.5)
    for number, (first, last) in enumerate(bars):
        ends = [x_of(ranks.iloc[first]), x_of(ranks.iloc[last])]
        sheet.line(ends, [axis_y + 0.1 + number * _BAR_ROW] * 2, linewidth=2.2)
    return sheet
