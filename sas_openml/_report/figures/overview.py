"""The figures that span all datasets."""

from collections.abc import Iterator, Mapping
from functools import partial

import numpy as np
import pandas as pd

from sas_openml._analysis import ALPHA, MIN_DATASETS, Comparison, Findings
from sas_openml._analysis.verdict.wording import count, p_equals
from sas_openml._core.kinds import Kind
from sas_openml._core.scores import ORACLE
from sas_openml._report.figures.heat_map import heat_map
from sas_openml._report.figures.looks import GREY, INK, Look
from sas_openml._report.figures.picture import Chart
from sas_openml._report.figures.price import price_chart
from sas_openml._report.figures.rank_diagram import rank_diagram
from sas_openml._report.figures.scales import Scale, improvement_scale, log_scale
from sas_openml._report.figures.sheet import (
    COLUMN,
    DOT,
    GRID,
    MARGIN,
    ROW,
    Key,
    Panel,
    Sheet,
    label,
    widest,
)

Looks = Mapping[str, Look]
_CONTROL, _DATASET = Look(INK, DOT), Look(GREY, DOT)
_FASTEST = 1e-3


def overview_charts(findings: Findings, looks: Looks) -> Iterator[Chart]:
    if (standings := findings.standings) is None:
        return
    question, n = standings.question, standings.n_datasets
    board = standings.board.drop(question.baseline)
    board = board[board["group"].isin([Kind.SELECTOR, Kind.COMBINER])]
    is_combiner, over = board["kind"] == Kind.COMBINER, f"over {question.baseline_name}"
    dagger = " \N{DAGGER} marks a combiner." * int(is_combiner.any())
    gains = standings.by_dataset("improvement")[board.index]
    if ranking := standings.comparisons.get(Kind.SELECTOR):
        ranked = {question.baseline: Look(INK, DOT), **looks}
        yield Chart("critical_difference", _ranks(ranking), partial(rank_diagram, ranking, ranked))
    if len(board):
        failed = standings.by_dataset("failed")[board.index] > 0
        yield Chart(
            "heat_map",
            f"Percent improvement {over}: blue is better and red is worse. The datasets on which "
            f"{question.focus or 'a selector'} gains most come first.",
            partial(heat_map, gains, failed, is_combiner, question),
        )
    if len(scored := board[board["mean"].notna()]):
        dots = " A grey dot is one dataset." * (n > 1)
        yield Chart(
            "leaderboard",
            f"Mean improvement {over}, with its 95% interval.{dots}{dagger}",
            partial(_leaderboard, scored, gains, looks),
        )
        yield Chart(
            "time",
            "Mean improvement against the median time to fit a method on one fold, not counting "
            "the learners, which all methods share. The dashed line is the most that a selector "
            f"gains within that time.{dagger}",
            partial(_time, scored, looks),
        )
    for prices in findings.prices:
        means = f" Both are means over {len(prices.datasets)} datasets, each with its own mix."
        yield price_chart(
            "", prices.overall, prices.currency, looks, means * (len(prices.datasets) > 1)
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


def _marked(board: pd.DataFrame, looks: Looks) -> dict[str, Look]:
    kinds = board["kind"].items()
    return {name + " \N{DAGGER}" * (kind == Kind.COMBINER): looks[name] for name, kind in kinds}


def _rows_of_improvements(
    surface: type[Sheet], names: list[str], values: pd.DataFrame, below: float = 0, bold: str = ""
) -> tuple[Sheet, Panel]:
    """A sheet with a row for each name. Row i lies at y = i."""
    labels, n = [label(name) for name in names], len(names)
    left = MARGIN + widest(labels, label(bold)) + 0.05
    sheet, x = surface(COLUMN, MARGIN + ROW * n + 0.35 + below), improvement_scale(values)
    panel = sheet.panel((left, MARGIN, COLUMN - left - 0.2, ROW * n), x, Scale(n - 0.5, -0.5))
    sheet.line([x.low, x.high, np.nan] * n, np.arange(n).repeat(3), GRID, 0.4, on=panel)
    sheet.line([0, 0], [-0.5, n - 0.5], on=panel)
    sheet.row_labels(left, MARGIN, labels, bold=label(bold))
    return sheet, panel


def _leaderboard(
    board: pd.DataFrame, gains: pd.DataFrame, looks: Looks, surface: type[Sheet]
) -> Sheet:
    marked, gains = _marked(board, looks), gains[board.index]
    focus = next((name for name, look in marked.items() if look.is_focus), "")
    values = pd.concat([board[["mean_low", "mean_high"]], gains.T], axis=1)
    sheet, panel = _rows_of_improvements(surface, list(marked), values, bold=focus)
    for y, (name, row) in enumerate(board.iterrows()):
        if len(gains) > 1:
            sheet.marks(gains[name], np.full(len(gains), y), _DATASET, panel)
        sheet.line([row["mean_low"], row["mean_high"]], [y, y], looks[name].colour, 1, on=panel)
        sheet.marks(row["mean"], y, looks[name], panel)
    return sheet


def _room(room: pd.DataFrame, looks: Looks, surface: type[Sheet]) -> Sheet:
    winners = {name: looks[name] for name in room["best_selector"].dropna()}
    control = {"control (shuffled)": _CONTROL} if room["control"].notna().any() else {}
    key = Key({ORACLE: looks[ORACLE]} | control | winners)
    values = room[["oracle", "control", "improvement", "low", "high"]]
    sheet, panel = _rows_of_improvements(surface, list(room.index), values, key.height)
    for y, row in enumerate(room.itertuples()):
        if look := winners.get(row.best_selector):
            sheet.line([row.low, row.high], [y, y], look.colour, 1, on=panel)
            sheet.marks(row.improvement, y, look, panel)
    sheet.marks(room["oracle"], range(len(room)), looks[ORACLE], panel)
    sheet.marks(room["control"], range(len(room)), _CONTROL, panel)
    sheet.key(key)
    return sheet


def _time(board: pd.DataFrame, looks: Looks, surface: type[Sheet]) -> Sheet:
    key, seconds = Key(_marked(board, looks)), board["fit_seconds"].fillna(0).clip(lower=_FASTEST)
    sheet, x = surface(COLUMN, 2.3 + key.height), log_scale(seconds, "Seconds to fit one fold", 7)
    panel = sheet.panel((0.52, 0.1, COLUMN - 0.67, 1.8), x, improvement_scale(board["mean"]))
    gaining = seconds[(board["kind"] == Kind.SELECTOR) & (board["mean"] > 0)].sort_values()
    reached = np.maximum.accumulate([0, *board.loc[gaining.index, "mean"]])
    sheet.line([x.low, *gaining.repeat(2), x.high], reached.repeat(2), GREY, 0.6, "--", panel)
    for name, gain in board["mean"].items():
        sheet.marks(seconds[name], gain, looks[name], panel)
    sheet.key(key)
    return sheet
