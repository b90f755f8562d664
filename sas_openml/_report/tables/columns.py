"""Columns that several tables share."""

from functools import partial

import pandas as pd

from sas_openml._analysis.standings.scores import VARIANT
from sas_openml._analysis.verdict.wording import (
    MISSING,
    fixed,
    probability,
    signed,
    significant,
    with_interval,
)
from sas_openml._core.kinds import Kind
from sas_openml._report.tables.table import Style, TableColumn

HEADINGS = {
    Kind.LEARNER: "Single learners",
    Kind.SELECTOR: "Selectors: one learner for each row",
    Kind.COMBINER: "Combiners: a blend of learners, ranked apart",
    VARIANT: "Variants: not ranked, and corrected apart",
    Kind.ORACLE: "Bound: sees the test labels, never ranked",
    Kind.CONTROL: "Control: trained on shuffled features",
}
whole = partial(fixed, digits=0)
rough = partial(significant, digits=3)


def plus_minus(text: str, spread: str) -> str:
    return text if MISSING in (text, spread) else f"{text} \N{PLUS-MINUS SIGN} {spread}"


def score_with_spread(score: float, spread: float) -> str:
    """The spread has as many decimals as the score."""
    text = significant(score)
    decimals = len(text.partition(".")[2])
    return plus_minus(text, significant(spread, 2) if "e" in text else fixed(spread, decimals))


def name_column(title: str, key: str) -> TableColumn:
    return TableColumn(
        title, key, lambda name: MISSING if pd.isna(name) else name, style=Style.NAME
    )


def interval_column(title: str, key: str, low: str, high: str) -> TableColumn:
    return TableColumn(title, key, with_interval, (low, high))


def where_known(data: pd.DataFrame, *columns: TableColumn) -> list[TableColumn]:
    return [column for column in columns if data[column.key].notna().any()]


def _slashed(*counts: float) -> str:
    return MISSING if pd.isna(counts[0]) else "/".join(map(whole, counts))


def _interval(low: float, high: float) -> str:
    return MISSING if pd.isna(low) else f"[{signed(low)}, {signed(high)}]"


OUTCOMES = TableColumn("Win/tie/loss", "wins", _slashed, ("ties", "losses"))
SERVING = TableColumn(
    "Serve, \N{MICRO SIGN}s",
    "serve_microseconds",
    rough,
    is_spare=True,
    note="Serving is the CPU time to answer one row, with the learners that are called.",
)
FITTING = TableColumn(
    "Fit, s",
    "fit_seconds",
    fixed,
    is_spare=True,
    note="Fitting is for one fold, and a method's does not include the learners'.",
)
PRICE = TableColumn("Price of a row", "price", rough, is_spare=True)


def duel_columns(duels: pd.DataFrame, n_datasets: int) -> list[TableColumn]:
    """For rows of `duels`. One dataset has no median and no wins to count."""
    if n_datasets == 1:
        test = "The interval and p are from a paired t-test on the test rows. p is Holm-corrected."
        return [
            interval_column("Improvement, %", "mean", "mean_low", "mean_high"),
            *where_known(duels, TableColumn("p", "p_holm", probability, note=test)),
        ]
    return where_known(
        duels,
        TableColumn(
            "Mean improvement, %",
            "mean",
            lambda mean, sd: plus_minus(signed(mean), fixed(sd, 1)),
            ("sd",),
            note="\N{PLUS-MINUS SIGN} is the standard deviation over datasets.",
        ),
        TableColumn("95% interval", "mean_low", _interval, ("mean_high",), is_spare=True),
        TableColumn("Median, %", "median", signed),
        OUTCOMES,
        TableColumn(
            "p", "p_holm", probability, note="p is from Wilcoxon's test, with Holm's correction."
        ),
        TableColumn(
            "Clear win/loss",
            "clear_wins",
            _slashed,
            ("clear_losses",),
            is_spare=bool(duels["p_holm"].notna().any()),
            note="A clear win or loss is significant on that dataset's own test rows.",
        ),
    )
