"""Define the columns and the headings that several tables share."""

from functools import partial

import pandas as pd

from sas_openml._analysis import VARIANT, Ranking
from sas_openml._analysis.wording import (
    MISSING,
    fixed,
    probability,
    share,
    significant,
    with_interval,
)
from sas_openml._core.kinds import Kind
from sas_openml._report.table import TableColumn

HEADINGS = {
    Kind.LEARNER: "Single learners",
    Kind.SELECTOR: "Selectors: one learner for each row",
    Kind.COMBINER: "Combiners: a blend of learners",
    VARIANT: "Variants: not ranked",
    Kind.ORACLE: "Bound: sees the test labels",
    Kind.CONTROL: "Control: trained on shuffled features",
}

whole = partial(fixed, digits=0)
three_decimals = partial(fixed, digits=3)
three_digits = partial(significant, digits=3)


def score_with_spread(score: float, spread: float) -> str:
    """Write a score and its standard deviation, with equally many decimals."""
    score_text = significant(score)
    if pd.isna(score) or pd.isna(spread):
        return score_text
    if "e" in score_text:
        spread_text = significant(spread, 2)
    else:
        n_decimals = len(score_text.partition(".")[2])
        spread_text = f"{spread:,.{n_decimals}f}"
    return f"{score_text} \N{PLUS-MINUS SIGN} {spread_text}"


def slashed(*counts: float) -> str:
    """Write counts as in `7/0/2`."""
    return MISSING if pd.isna(counts[0]) else "/".join(map(whole, counts))


def name_column(title: str, key: str) -> TableColumn:
    """Return a column of names, which may have gaps."""
    return TableColumn(title, key, lambda name: MISSING if pd.isna(name) else name, style="name")


def gain_column(title: str, unit: str, key: str, *bounds: str) -> TableColumn:
    """Return a column of improvements, with 95% intervals if the keys of `bounds` are given."""
    note = "Brackets hold 95% intervals." if bounds else ""
    show = partial(with_interval, unit=unit)
    return TableColumn(f"{title}, {unit}", key, show, also=bounds, note=note)


OUTCOMES = TableColumn("Win/tie/loss", "wins", slashed, also=("ties", "losses"))
P_VALUE = TableColumn("p", "p_holm", probability, note="The p-values have Holm's correction.")
SOLVED = TableColumn("Solved, %", "solved", share)
GAP = TableColumn("Gap closed", "gap_closed", fixed, is_minor=True)
PRICE = TableColumn("Price of a row", "price", three_digits, is_minor=True)
SERVING = TableColumn(
    "Serve, \N{MICRO SIGN}s a row", "serve_microseconds", three_digits, is_minor=True
)
FITTING = TableColumn("Fit, s", "fit_seconds", fixed, is_minor=True)


def comparison_columns(ranking: Ranking) -> list[TableColumn]:
    """Return the columns of a gain and its test. One dataset has no median and no wins to count."""
    if ranking.n_datasets == 1:
        return [gain_column("Improvement", ranking.unit, "mean", "mean_low", "mean_high"), P_VALUE]
    return [
        gain_column("Mean improvement", ranking.unit, "mean", "mean_low", "mean_high"),
        gain_column("Median", ranking.unit, "median")._replace(is_minor=True),
        OUTCOMES,
        P_VALUE,
        TableColumn(
            "Clear win/loss",
            "clear_wins",
            slashed,
            also=("clear_losses",),
            note="A clear win or loss is significant on that dataset's own rows.",
            is_minor=True,
        ),
    ]
