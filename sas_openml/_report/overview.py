"""The tables that span the datasets of one ranking."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from sas_openml._analysis import ALPHA, MIN_DATASETS, Currency, Frontier, Ranking
from sas_openml._analysis.wording import count, fixed, probability, share, significant
from sas_openml._core.kinds import Kind
from sas_openml._report import columns as shared
from sas_openml._report.columns import HEADINGS, P_VALUE, gain_column, name_column
from sas_openml._report.table import Table, TableColumn, lowest


def overview_tables(ranking: Ranking) -> Iterator[Table]:
    tables = [_leaderboard(ranking), *_duels(ranking), *_by_dataset(ranking), _room(ranking)]
    for table in (*tables, *map(_price, ranking.prices), *_routing(ranking), *_ranks(ranking)):
        yield replace(table, path=ranking.prefix + table.path)


def _test_columns(ranking: Ranking) -> list[TableColumn]:
    """One dataset has no median and no wins to count."""
    if ranking.n_datasets == 1:
        return [gain_column("Improvement", ranking.unit, "mean", "mean_low", "mean_high"), P_VALUE]
    clear = TableColumn("Clear win/loss", "clear_wins", shared.slashed, ("clear_losses",))
    note = "A clear win or loss is significant on that dataset's own rows."
    return [
        gain_column("Mean improvement", ranking.unit, "mean", "mean_low", "mean_high"),
        gain_column("Median", ranking.unit, "median")._replace(is_minor=True),
        shared.OUTCOMES,
        P_VALUE,
        clear._replace(note=note, is_minor=True),
    ]


def _leaderboard(ranking: Ranking) -> Table:
    board, n = ranking.leaderboard, ranking.n_datasets
    gap = "Gap closed is 0 at the single best and 1 at the oracle."
    columns = [
        TableColumn(ranking.datasets[0].record.measure, "score", significant),
        *([TableColumn("Mean rank", "mean_rank", fixed)] if n > 1 else []),
        *_test_columns(ranking),
        shared.SOLVED,
        shared.GAP._replace(note=gap if n == 1 else f"{gap} It is a median, and times are means."),
        shared.PRICE,
        shared.SERVING,
        shared.FITTING,
    ]
    if (board["datasets"] < n).any():
        columns.append(TableColumn("Scored on", "datasets", shared.whole))
    title = (
        f"Methods against {ranking.question.baseline_name} in mean "
        f"{ranking.datasets[0].record.cost_name}, on {count(n, 'dataset')}. Each group is tested "
        "apart, and its best is in bold. The single best did best on the training rows."
    )
    bold = {
        (name, key)
        for _, group in board.groupby("group")
        for key, sign in {"mean_rank": 1, "mean": -1, "median": -1}.items()
        for name in lowest(sign * group[key])
    }
    return Table("leaderboard", title, board, columns, board["group"].map(HEADINGS), bold)


def _duels(ranking: Ranking) -> Iterator[Table]:
    if len(ranking.duels):
        title = f"The improvement of {ranking.question.focus} over each rival."
        yield Table("focus", title, ranking.duels, _test_columns(ranking))
    if len(rows := ranking.ablation.rename_axis("variant")):
        title = "Each variant's improvement over its full method."
        yield Table("ablation", title, rows, _test_columns(ranking), "Against " + rows["against"])


def _price(frontier: Frontier) -> Table:
    points, n = frontier.points.sort_values("price", kind="stable"), frontier.n_datasets
    price = shared.SERVING if frontier.currency is Currency.TIME else shared.PRICE
    columns = [
        price._replace(key="price"),
        gain_column("Improvement", frontier.unit, "improvement"),
        TableColumn("Pareto front", "on_front", lambda is_on: "yes" if is_on else ""),
        gain_column("Above the hull", frontier.unit, "margin"),
        P_VALUE._replace(title="p of that"),
    ]
    title = (
        f"What each gain costs, on {count(n, 'dataset')}. The hull is the best random mix of "
        "single learners at the same price, or of those and fixed_mix where it ran."
    )
    return Table(frontier.currency.file_name, title, points, columns, points["group"].map(HEADINGS))


def _routing(ranking: Ranking) -> Iterator[Table]:
    if (rows := ranking.routing).empty:
        return
    rows = rows.copy()
    rows.loc[(rows["apgr_p"] >= ALPHA).to_numpy(), ["apgr", "cpt_50", "cpt_80"]] = np.nan
    notes = (
        "AIQ is the area under the hull of score against price, over the highest price here.",
        "The saving is at the score of the best algorithm on the test rows. It is left out where "
        "shuffled prompts might give it too.",
        "APGR is the mean share of the stronger algorithm's lead that is gained, as 0 to 100% of "
        "the calls go to it. CPT is the share of calls that gains 50% or 80% of that lead. Both "
        "are left out where shuffled prompts might do as well.",
    )
    columns = [
        TableColumn("AIQ", "aiq", significant, note=notes[0]),
        TableColumn("Saving, %", "saving", share, note=notes[1]),
        shared.PRICE._replace(title="At a price of", key="price_at_best"),
        P_VALUE._replace(title="p of the saving", key="saving_p"),
        TableColumn("APGR", "apgr", partial(fixed, digits=3), note=notes[2]),
        TableColumn("CPT(50%), %", "cpt_50", share),
        TableColumn("CPT(80%), %", "cpt_80", share),
        P_VALUE._replace(title="p of the APGR", key="apgr_p"),
    ]
    title = "Each selector as it turns from the cheaper algorithms to the better ones."
    title += " Its curve ends at the run's max_price." if ranking.study.max_price else ""
    headings = rows["dataset"] if ranking.n_datasets > 1 else None
    yield Table("routing", title, rows, columns, headings)


def _ranks(ranking: Ranking) -> Iterator[Table]:
    if not ranking.comparisons:
        return
    title = "Every pair of methods, with the first one's wins, ties and losses over datasets."
    columns = [name_column("Second", "second"), shared.OUTCOMES, P_VALUE]
    yield Table("pairs", title, ranking.pairs, columns)
    if ranking.n_datasets < MIN_DATASETS:
        return
    columns = [
        TableColumn("Friedman statistic", "friedman_chi2", fixed),
        TableColumn("p", "p_value", probability),
        TableColumn("Iman-Davenport F", "iman_davenport_f", fixed),
        TableColumn("p", "iman_davenport_p", probability),
        TableColumn("Critical difference", "critical_difference", fixed),
    ]
    data = pd.DataFrame(
        {"ranking": f"{kind}s"} | {column.key: getattr(found, column.key) for column in columns}
        for kind, found in ranking.comparisons.items()
    )
    title = f"Do the mean ranks differ at all? The critical difference is Nemenyi's at {ALPHA}."
    yield Table("tests", title, data.set_index("ranking"), columns)


def _room(ranking: Ranking) -> Table:
    columns = [
        gain_column("Oracle", ranking.unit, "oracle"),
        gain_column("Control", ranking.unit, "control"),
        name_column("Best selector", "best_selector"),
        gain_column("Its improvement", ranking.unit, "improvement", "low", "high"),
        P_VALUE,
    ]
    title = (
        "Improvement over the single best on each dataset. The oracle leads even where nothing "
        "can be learned. The control is a selector trained on shuffled features."
    )
    return Table("room_to_gain", title, ranking.room_to_gain, columns)


def _by_dataset(ranking: Ranking) -> Iterator[Table]:
    gains, scores, spreads, costs = map(
        ranking.by_dataset, ("improvement", "score", "spread", "cost")
    )
    contest = costs.loc[:, ranking.leaderboard["kind"] != Kind.ORACLE]
    bold = {(at, name) for at, row in contest.iterrows() for name in lowest(row, ranking.unit)}
    legend, record = "The best but for the oracle is in bold.", ranking.datasets[0].record
    title = f"Improvement over {ranking.question.baseline_name}, in {ranking.unit}. {legend}"
    columns = [gain_column(name, ranking.unit, name)._replace(title=name) for name in gains]
    yield Table("improvement", title, gains, columns, bold=bold)

    spread = " \N{PLUS-MINUS SIGN}"
    title = (
        f"The {record.measure} on the test rows ({'higher' if record.maximize else 'lower'} is "
        f"better),{spread} its standard deviation over {ranking.study.spread_over}. {legend}"
    )
    columns = [
        TableColumn(name, name, shared.score_with_spread, (name + spread,)) for name in scores
    ]
    yield Table("scores", title, scores.join(spreads.add_suffix(spread)), columns, bold=bold)
