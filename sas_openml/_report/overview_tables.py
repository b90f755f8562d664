"""Describe the tables that span the datasets of one ranking."""

from dataclasses import replace

import numpy as np
import pandas as pd

from sas_openml._analysis import ALPHA, MIN_DATASETS, Currency, Frontier, Ranking
from sas_openml._analysis.wording import count, fixed, probability, share, significant
from sas_openml._core.scores import ORACLE
from sas_openml._report import shared_columns as shared
from sas_openml._report.breakdown_tables import breakdown_table
from sas_openml._report.shared_columns import HEADINGS, P_VALUE, gain_column, name_column
from sas_openml._report.table import Table, TableColumn, lowest
from sas_openml._report.variant_tables import variant_tables

_BEST_IN_BOLD = "The best but for the oracle is in bold."
_PLUS_MINUS = "\N{PLUS-MINUS SIGN}"


def overview_tables(ranking: Ranking) -> list[Table]:
    """Return every table for which the ranking has something to show."""
    tables = [_leaderboard(ranking)]
    if len(ranking.duels):
        tables.append(_duels(ranking))
    tables += variant_tables(ranking)
    if len(ranking.breakdown):
        where = ", as means over the datasets" if ranking.n_datasets > 1 else ""
        tables.append(breakdown_table("breakdown", ranking.breakdown, ranking.question, where))
    tables += [_improvements(ranking), _scores(ranking), _room_to_gain(ranking)]
    tables += [_price(frontier, ranking) for frontier in ranking.prices]
    if len(ranking.routing):
        tables.append(_routing(ranking))
    if ranking.comparisons:
        tables.append(_pairs(ranking))
    if ranking.comparisons and ranking.n_datasets >= MIN_DATASETS:
        tables.append(_tests_of_ranks(ranking))
    return [replace(table, path=ranking.prefix + table.path) for table in tables]


def _leaderboard(ranking: Ranking) -> Table:
    board = ranking.leaderboard
    record = ranking.datasets[0].record
    columns = [TableColumn(record.measure, "score", significant)]
    gap_note = "Gap closed is 0 at the single best and 1 at the oracle."
    prices = [shared.PRICE, shared.SERVING, shared.FITTING]
    if ranking.n_datasets > 1:
        columns.append(TableColumn("Mean rank", "mean_rank", fixed))
        gap_note += " It is a mean over the datasets."
        price_note = "Prices and times are means over the datasets."
        prices = [column._replace(note=price_note) for column in prices]
    columns += shared.comparison_columns(ranking)
    columns += [shared.SOLVED, shared.GAP._replace(note=gap_note), *prices]
    if (board["datasets"] < ranking.n_datasets).any():
        columns.append(TableColumn("Scored on", "datasets", shared.whole))

    bold = set()
    for _, group in board.groupby("group"):
        bold |= {(name, "mean_rank") for name in lowest(group["mean_rank"])}
        bold |= {(name, "mean") for name in lowest(-group["mean"])}
        bold |= {(name, "median") for name in lowest(-group["median"])}

    title = (
        f"Methods against {ranking.question.baseline_name} in mean {record.cost_name}, on "
        f"{count(ranking.n_datasets, 'dataset')}. Each group is tested apart, and its best is in "
        "bold. The single best did best on the training rows."
    )
    headings = board["group"].map(HEADINGS)
    return Table("leaderboard", title, board, columns, headings, bold, ranking.question.unranked)


def _duels(ranking: Ranking) -> Table:
    title = f"The improvement of {ranking.question.focus} over each rival."
    return Table("focus", title, ranking.duels, shared.comparison_columns(ranking))


def _improvements(ranking: Ranking) -> Table:
    gains = ranking.by_dataset("improvement")
    baseline = ranking.question.baseline_name
    title = f"Improvement over {baseline}, in {ranking.unit}. {_BEST_IN_BOLD}"
    columns = [
        gain_column(name, ranking.unit, name)._replace(title=name) for name in _in_columns(ranking)
    ]
    return Table("improvement", title, gains, columns, bold=_best_on_each_dataset(ranking))


def _scores(ranking: Ranking) -> Table:
    scores = ranking.by_dataset("score")
    spreads = ranking.by_dataset("spread").add_suffix(f" {_PLUS_MINUS}")
    columns = [
        TableColumn(method, method, shared.score_with_spread, also=(f"{method} {_PLUS_MINUS}",))
        for method in _in_columns(ranking)
    ]
    record = ranking.datasets[0].record
    side = "higher" if record.maximize else "lower"
    title = f"The {record.measure} on the test rows ({side} is better)"
    if spreads.notna().any(axis=None):
        title += f", {_PLUS_MINUS} its standard deviation over {ranking.study.spread_over}"
    title += f". {_BEST_IN_BOLD}"
    data = scores.join(spreads)
    return Table("scores", title, data, columns, bold=_best_on_each_dataset(ranking))


def _in_columns(ranking: Ranking) -> list[str]:
    """Return the methods that a datasets x methods table shows. Its CSV file has all."""
    unranked = ranking.question.unranked - {ranking.subject}
    return [method for method in ranking.leaderboard.index if method not in unranked]


def _best_on_each_dataset(ranking: Ranking) -> set[tuple[str, str]]:
    """Return the cells of a datasets x methods table that are the best but for the oracle."""
    costs = ranking.by_dataset("cost")[_in_columns(ranking)].drop(columns=ORACLE)
    cells = set()
    for dataset, row in costs.iterrows():
        cells |= {(dataset, method) for method in lowest(row, ranking.unit)}
    return cells


def _room_to_gain(ranking: Ranking) -> Table:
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


def _price(frontier: Frontier, ranking: Ranking) -> Table:
    points = frontier.points.sort_values("price", kind="stable")
    price = shared.SERVING if frontier.currency is Currency.TIME else shared.PRICE
    columns = [
        price._replace(key="price"),
        gain_column("Improvement", frontier.unit, "improvement"),
        TableColumn("Pareto front", "on_front", lambda is_on: "yes" if is_on else ""),
        gain_column("Above the hull", frontier.unit, "margin"),
        P_VALUE._replace(title="p against the hull"),
    ]
    title = (
        f"Improvement and price, on {count(frontier.n_datasets, 'dataset')}. The hull is the best "
        f"random mix of {frontier.mixed} at the same price."
    )
    headings = points["group"].map(HEADINGS)
    variants = ranking.question.unranked - {ranking.subject}
    return Table(frontier.currency.file_name, title, points, columns, headings, csv_only=variants)


def _routing(ranking: Ranking) -> Table:
    rows = ranking.routing.copy()
    could_be_luck = (rows["apgr_p"] >= ALPHA).to_numpy()
    rows.loc[could_be_luck, ["apgr", "cpt_50", "cpt_80"]] = np.nan

    on_aiq = "AIQ is the area under the hull of score against price, over the highest price here."
    on_saving = (
        "The saving is at the score of the best algorithm on the test rows. It is left out where "
        "shuffled prompts might give it too."
    )
    on_apgr = (
        "APGR is the mean share of the stronger algorithm's lead that is gained, as 0 to 100% of "
        "the calls go to it. CPT is the share of calls that gains 50% or 80% of that lead. Both "
        "are left out where shuffled prompts might do as well."
    )
    columns = [
        TableColumn("AIQ", "aiq", significant, note=on_aiq),
        TableColumn("Saving, %", "saving", share, note=on_saving),
        shared.PRICE._replace(title="At a price of", key="price_at_best"),
        P_VALUE._replace(title="p of the saving", key="saving_p"),
        TableColumn("APGR", "apgr", shared.three_decimals, note=on_apgr),
        TableColumn("CPT(50%), %", "cpt_50", share),
        TableColumn("CPT(80%), %", "cpt_80", share),
        P_VALUE._replace(title="p of the APGR", key="apgr_p"),
    ]
    title = "Each selector as it turns from the cheaper algorithms to the better ones."
    if ranking.study.max_price:
        title += " Its curve ends at the run's max_price."
    headings = rows["dataset"] if ranking.n_datasets > 1 else None
    return Table("routing", title, rows, columns, headings)


def _pairs(ranking: Ranking) -> Table:
    title = "Every pair of methods, with the first one's wins, ties and losses over datasets."
    columns = [name_column("Second", "second"), shared.OUTCOMES, P_VALUE]
    return Table("pairs", title, ranking.pairs, columns)


def _tests_of_ranks(ranking: Ranking) -> Table:
    rows = [
        {
            "ranking": f"{kind}s",
            "friedman_chi2": comparison.friedman_chi2,
            "p_value": comparison.p_value,
            "iman_davenport_f": comparison.iman_davenport_f,
            "iman_davenport_p": comparison.iman_davenport_p,
            "critical_difference": comparison.critical_difference,
        }
        for kind, comparison in ranking.comparisons.items()
    ]
    columns = [
        TableColumn("Friedman statistic", "friedman_chi2", fixed),
        TableColumn("p", "p_value", probability),
        TableColumn("Iman-Davenport F", "iman_davenport_f", fixed),
        TableColumn("p", "iman_davenport_p", probability),
        TableColumn("Critical difference", "critical_difference", fixed),
    ]
    title = f"Do the mean ranks differ at all? The critical difference is Nemenyi's at {ALPHA}."
    return Table("tests", title, pd.DataFrame(rows).set_index("ranking"), columns)
