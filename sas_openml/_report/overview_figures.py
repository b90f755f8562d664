"""The figures that span all datasets."""

from collections.abc import Iterator, Mapping
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from sas_openml._analysis import MIN_DATASETS, Comparison
from sas_openml._core.scores import ORACLE, SINGLE_BEST
from sas_openml._report.colours import GREY, INK, Look
from sas_openml._report.heat_map import heat_map
from sas_openml._report.picture import Chart
from sas_openml._report.rank_diagram import rank_diagram
from sas_openml._report.scales import improvement_scale, log_x
from sas_openml._report.sheet import COLUMN, MARGIN, ROW, Key, Sheet, label, widest
from sas_openml._report.standings import ALPHA, Standings
from sas_openml._report.wording import count, p_equals

Looks = Mapping[str, Look]
_CONTROL = Look(INK, ".")
_FASTEST = 1e-3


def overview_charts(standings: Standings, looks: Looks) -> Iterator[Chart]:
    board = standings.board.drop([SINGLE_BEST, ORACLE])
    is_combiner = board["kind"] == "combiner"
    dagger = " \N{DAGGER} marks a combiner." * int(is_combiner.any())
    if ranking := standings.comparisons.get("selector"):
        yield Chart("critical_difference", _ranks(ranking), partial(rank_diagram, ranking, looks))
    if len(board):
        gains = standings.by_dataset("improvement")[board.index]
        failed = standings.by_dataset("failed")[board.index] > 0
        yield Chart(
            "heat_map",
            "Percent improvement over the single best: blue is better and red is worse. The "
            "datasets on which a selector gains most come first.",
            partial(heat_map, gains, failed, is_combiner),
        )
    if len(scored := board[board["mean"].notna()]):
        intervals = ", with 95% bootstrap intervals" * int(scored["mean_low"].notna().any())
        yield Chart(
            "leaderboard",
            f"Mean improvement over the single best{intervals}.{dagger}",
            partial(_leaderboard, scored, looks),
        )
        yield Chart(
            "time",
            "Mean improvement against the median time to fit a method and apply it to one fold, "
            "not counting the learners, which all methods share. The dashed line is the most "
            f"that a selector gains within that time.{dagger}",
            partial(_time, scored, looks),
        )
    yield Chart(
        "room_to_gain",
        "Improvement over the single best of the oracle, of the control, and of each dataset's "
        "best selector with its 95% interval.",
        partial(_room, standings.room, looks),
    )


def _ranks(ranking: Comparison) -> str:
    start = f"The selectors' mean ranks over {count(ranking.n_datasets, 'dataset')}."
    if not ranking.enough_datasets:
        return f"{start} With fewer than {MIN_DATASETS}, no difference in rank is tested."
    found = "finds" if ranking.iman_davenport_p < ALPHA else "does not find"
    return (
        f"{start} The Iman-Davenport test {found} that they differ "
        f"({p_equals(ranking.iman_davenport_p)}). A bar joins methods that lie within Nemenyi's "
        "critical difference (CD), and so cannot be told apart by rank."
    )


def _marked(board: pd.DataFrame) -> list[str]:
    return [name + " \N{DAGGER}" * (kind == "combiner") for name, kind in board["kind"].items()]


def _plot(axes: Axes, x: object, y: object, look: Look) -> None:
    axes.plot(np.ravel([x]), np.ravel([y]), look.marker, color=look.colour)


def _rows_of_improvements(
    names: list[str], values: pd.DataFrame, below: float = 0
) -> tuple[Sheet, Axes]:
    """A sheet with a row for each name. Row i lies at y = i."""
    labels = [label(name) for name in names]
    left, height = MARGIN + widest(labels) + 0.05, ROW * len(names)
    sheet = Sheet(COLUMN, MARGIN + height + 0.35 + below)
    axes = sheet.axes(left, MARGIN, COLUMN - left - 0.14, height)
    axes.set(ylim=(len(names) - 0.5, -0.5), yticks=[])
    axes.spines["left"].set_visible(False)
    across = axes.get_yaxis_transform()
    axes.hlines(range(len(names)), 0, 1, "#F0F0F0", lw=0.5, zorder=0, transform=across)
    sheet.row_labels(left, MARGIN, labels)
    title = improvement_scale(axes, "x", values)
    sheet.text(COLUMN - 0.14, MARGIN + height + 0.25, title, "right")
    return sheet, axes


def _leaderboard(board: pd.DataFrame, looks: Looks) -> Sheet:
    sheet, axes = _rows_of_improvements(_marked(board), board[["mean", "mean_low", "mean_high"]])
    for y, (name, row) in enumerate(board.iterrows()):
        axes.plot([row["mean_low"], row["mean_high"]], [y, y], color=looks[name].colour)
        _plot(axes, row["mean"], y, looks[name])
    return sheet


def _room(room: pd.DataFrame, looks: Looks) -> Sheet:
    winners = {name: looks[name] for name in room["best_selector"].dropna()}
    control = {"control (shuffled)": _CONTROL} if room["control"].notna().any() else {}
    key = Key({ORACLE: looks[ORACLE]} | control | winners)
    values = room[["oracle", "control", "improvement", "low", "high"]]
    sheet, axes = _rows_of_improvements(list(room.index), values, key.height)
    for y, row in enumerate(room.itertuples()):
        if row.best_selector in winners:
            axes.plot([row.low, row.high], [y, y], color=winners[row.best_selector].colour)
            _plot(axes, row.improvement, y, winners[row.best_selector])
    _plot(axes, room["oracle"], range(len(room)), looks[ORACLE])
    _plot(axes, room["control"], range(len(room)), _CONTROL)
    sheet.key(key)
    return sheet


def _time(board: pd.DataFrame, looks: Looks) -> Sheet:
    key = Key(dict(zip(_marked(board), map(looks.__getitem__, board.index), strict=True)))
    sheet = Sheet(COLUMN, 2.3 + key.height)
    axes = sheet.axes(0.5, 0.1, COLUMN - 0.65, 1.8)
    board = board.assign(seconds=board["seconds"].fillna(0).clip(lower=_FASTEST))
    fastest, slowest = board["seconds"].min() / 2, board["seconds"].max() * 2
    log_x(axes, fastest, slowest, most=7)
    sheet.text(
        0.1, 1, improvement_scale(axes, "y", board["mean"]), "center", rotation=90, va="center"
    )
    sheet.text(0.5 + (COLUMN - 0.65) / 2, 2.16, "Seconds per fold", "center")
    gaining = board[(board["kind"] == "selector") & (board["mean"] > 0)].sort_values("seconds")
    times = [fastest, *gaining["seconds"], slowest]
    reached = np.maximum.accumulate([0, *gaining["mean"], 0])
    axes.step(times, reached, "--", where="post", color=GREY, linewidth=0.6)
    for name, row in board.iterrows():
        _plot(axes, row["seconds"], row["mean"], looks[name])
    sheet.key(key)
    return sheet
