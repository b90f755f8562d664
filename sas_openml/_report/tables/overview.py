"""The tables that span all datasets."""

from collections.abc import Iterator

import pandas as pd

from sas_openml._analysis import ALPHA, MIN_DATASETS, Findings
from sas_openml._analysis.standings.board import Standings
from sas_openml._analysis.standings.price import Currency, Prices
from sas_openml._analysis.standings.scores import GROUPS
from sas_openml._analysis.study.merging import Study
from sas_openml._analysis.verdict.wording import count, fixed, probability, signed, significant
from sas_openml._core.kinds import Kind
from sas_openml._report.figures.price import PRICE_NAMES
from sas_openml._report.tables import columns as shared
from sas_openml._report.tables.columns import (
    HEADINGS,
    duel_columns,
    name_column,
    where_known,
    whole,
)
from sas_openml._report.tables.table import Table, TableColumn, lowest, tabulate

_OMNIBUS = ["friedman_chi2", "p_value", "iman_davenport_f", "iman_davenport_p"]


def overview_tables(findings: Findings) -> Iterator[Table]:
    if (standings := findings.standings) is None:
        return
    yield _leaderboard(standings)
    yield from _duels(standings)
    yield from _by_dataset(findings.study, standings)
    yield from map(_price, findings.prices)
    yield _room(standings)
    if standings.comparisons:
        yield _pairs(standings)
        if standings.n_datasets >= MIN_DATASETS:
            yield _tests(standings)


def _best(rows: pd.DataFrame, by: str) -> set[tuple[str, str]]:
    signs = {"mean_rank": 1, "mean": -1, "median": -1}
    return {
        (name, key)
        for _, group in rows.groupby(by)
        for key in rows.columns.intersection(list(signs))
        for name in lowest(signs[key] * group[key])
    }


def _leaderboard(standings: Standings) -> Table:
    board, n = standings.board, standings.n_datasets
    medians = "Gap closed (0 at the single best, 1 at the oracle) and times are medians."
    columns = [
        *where_known(board, TableColumn("Mean rank", "mean_rank", fixed))[: n > 1],
        *duel_columns(board, n),
        *where_known(
            board,
            TableColumn(
                "Over seeds",
                "seed_sd",
                lambda sd: shared.plus_minus("", fixed(sd, 1)).strip(),
                note="Over seeds is the standard deviation of the mean improvement over them.",
            ),
            TableColumn("Gap closed", "gap_closed", fixed, note=medians, is_spare=True),
            shared.SERVING,
            shared.FITTING,
        ),
    ]
    if (board["datasets"] < n).any():
        columns += [
            TableColumn("Scored on", "datasets", whole),
            TableColumn("Failed", "failed", whole, is_spare=True),
        ]
    title = (
        f"Methods against {standings.question.baseline_name} on {count(n, 'dataset')}. Each group "
        "is ranked with that baseline and tested apart, and its best is in bold."
    )
    return tabulate(
        "leaderboard", title, board, columns, board["group"].map(HEADINGS), _best(board, "group")
    )


def _duels(standings: Standings) -> Iterator[Table]:
    n, duels, ablation = standings.n_datasets, standings.duels, standings.ablation
    if len(duels):
        title = (
            f"The improvement of {standings.question.focus} over each rival. The first row is the "
            "leaderboard's. The other selectors are one family of tests, and the combiners another."
        )
        yield tabulate("focus", title, duels, duel_columns(duels, n))
    if len(ablation):
        full = ablation["against"].unique()
        rows = pd.concat(
            [pd.DataFrame({"against": full, "mean": 0.0, "median": 0.0}, full), ablation]
        )
        rows = rows.assign(over_baseline=standings.board["mean"]).rename_axis("variant")
        title = "Each variant's improvement over its full method. Variants are tested apart."
        columns = [
            TableColumn("Over the baseline, %", "over_baseline", signed),
            *duel_columns(rows, n),
        ]
        yield tabulate(
            "ablation", title, rows, columns, "Against " + rows["against"], _best(rows, "against")
        )


def _price(prices: Prices) -> Table:
    n, points = len(prices.datasets), prices.overall.points
    points = points.sort_values("price").sort_values(
        "group", key=lambda g: g.map(GROUPS.index), kind="stable"
    )
    unit = shared.SERVING if prices.currency is Currency.TIME else shared.PRICE
    above = (
        "Above the hull is the improvement, in points, beyond that of the best random mix of "
        "single learners at the same price."
    )
    columns = [
        unit._replace(key="price", is_spare=False),
        *where_known(points, TableColumn(prices.measure, "score", significant)),
        TableColumn("Improvement, %", "improvement", signed),
        TableColumn("Pareto front", "on_front", lambda is_on: "yes" * is_on),
        TableColumn("Above the hull", "margin", signed, note=above),
        *where_known(points, TableColumn("p", "p_holm", probability)),
        *[TableColumn("Datasets above it", "beyond", whole, is_spare=True)][: n > 1],
        *where_known(points, shared.FITTING),
    ]
    title = "What each gain costs." + f" Price and improvement are means over {n} datasets." * (
        n > 1
    )
    bold = {
        (name, key)
        for key, sign in (("price", 1), ("improvement", -1))
        for name in lowest(sign * points[key])
    }
    return tabulate(
        PRICE_NAMES[prices.currency], title, points, columns, points["group"].map(HEADINGS), bold
    )


def _tests(standings: Standings) -> Table:
    data = pd.DataFrame(
        {"methods": len(found.ranks), "datasets": found.n_datasets}
        | {key: getattr(found, key) for key in (*_OMNIBUS, "critical_difference")}
        for found in standings.comparisons.values()
    ).set_axis(pd.Index([f"{kind}s" for kind in standings.comparisons], name="ranking"))
    columns = [
        TableColumn("Methods", "methods"),
        TableColumn("Datasets", "datasets", is_spare=True),
        TableColumn("Friedman statistic", "friedman_chi2", fixed),
        TableColumn("p", "p_value", probability),
        TableColumn("Iman-Davenport F", "iman_davenport_f", fixed),
        TableColumn("p", "iman_davenport_p", probability),
        TableColumn("Critical difference", "critical_difference", fixed),
    ]
    title = (
        "Do the mean ranks differ at all? Each ranking includes the baseline. Friedman's "
        f"statistic is not corrected for ties. The critical difference is Nemenyi's at {ALPHA}."
    )
    return tabulate("tests", title, data, columns)


def _pairs(standings: Standings) -> Table:
    data = pd.concat(found.pairs.assign(kind=kind) for kind, found in standings.comparisons.items())
    test = "Wilcoxon's test is on differences relative to the baseline's cost."
    columns = [name_column("Second", "second"), shared.OUTCOMES]
    columns += where_known(
        data,
        TableColumn("p", "p_value", probability, note=test),
        TableColumn("p, Holm", "p_holm", probability),
    )
    title = "Every pair of methods, with the first one's wins, ties and losses over datasets."
    return tabulate("pairs", title, data.set_index("first"), columns, data["kind"].map(HEADINGS))


def _room(standings: Standings) -> Table:
    columns = [
        TableColumn("Oracle, %", "oracle", signed),
        TableColumn("Control, %", "control", signed, is_spare=True),
        name_column("Best selector", "best_selector"),
        shared.interval_column("Its improvement, %", "improvement", "low", "high"),
        TableColumn("p", "p_holm", probability),
        TableColumn("Gain distinguishable from zero", "distinguishable", is_spare=True),
    ]
    title = (
        "Improvement over the single best on each dataset. The interval (95%) and p come from a "
        "paired t-test on the test rows, once all folds have finished. The best selector is picked "
        "on those rows, so p, unlike the interval, is Holm-corrected for the number of selectors."
    )
    return tabulate("room_to_gain", title, standings.room, columns)


def _by_dataset(study: Study, standings: Standings) -> Iterator[Table]:
    gains, scores, spreads, costs = map(
        standings.by_dataset, ("improvement", "score", "spread", "cost")
    )
    kinds = standings.board["kind"]
    titles = {name: name + " \N{DAGGER}" * (kind == Kind.COMBINER) for name, kind in kinds.items()}
    contest = costs.loc[:, kinds != Kind.ORACLE]
    bold = {(dataset, name) for dataset, row in contest.iterrows() for name in lowest(row)}
    legend = " The best but for the oracle is in bold."
    legend += " A dash is a failure or a method that was not run." * bool(
        costs.isna().any(axis=None)
    )
    legend += " \N{DAGGER} marks a combiner." * int((kinds == Kind.COMBINER).any())
    columns = [TableColumn(title, name, signed) for name, title in titles.items()]
    title = f"Percent improvement over {standings.question.baseline_name}.{legend}"
    yield tabulate("improvement", title, gains, columns, bold=bold)

    scales = [study.datasets[name].record.scale for name in scores.index]
    spread = " \N{PLUS-MINUS SIGN}"
    yield tabulate(
        "scores",
        f"Test scores in each dataset's own units, which must not be averaged.{legend}"
        + f"{spread} is the standard deviation over {study.spread_over}."
        * bool(spreads.notna().any(axis=None)),
        scores.join(spreads.add_suffix(spread)),
        [
            TableColumn(title, name, shared.score_with_spread, (name + spread,))
            for name, title in titles.items()
        ],
        pd.Series(f"{s.name}: {'higher' if s.maximize else 'lower'} is better" for s in scales),
        bold,
    )
