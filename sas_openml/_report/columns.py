"""Columns that several tables share."""

from functools import partial

import pandas as pd

from sas_openml._analysis import VARIANT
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
whole, rough = partial(fixed, digits=0), partial(significant, digits=3)


def score_with_spread(score: float, spread: float) -> str:
    """The spread has as many decimals as the score."""
    text = significant(score)
    width = significant(spread, 2) if "e" in text else fixed(spread, len(text.partition(".")[2]))
    return text if MISSING in (text, width) else f"{text} \N{PLUS-MINUS SIGN} {width}"


def name_column(title: str, key: str) -> TableColumn:
    return TableColumn(title, key, lambda name: MISSING if pd.isna(name) else name, style="name")


def gain_column(title: str, unit: str, key: str, *bounds: str) -> TableColumn:
    """An improvement, with its 95% interval if the keys of its `bounds` are given."""
    note = "Brackets hold 95% intervals." if bounds else ""
    return TableColumn(
        f"{title}, {unit}", key, partial(with_interval, unit=unit), bounds, note=note
    )


def slashed(*counts: float) -> str:
    return MISSING if pd.isna(counts[0]) else "/".join(map(whole, counts))


OUTCOMES = TableColumn("Win/tie/loss", "wins", slashed, ("ties", "losses"))
P_VALUE = TableColumn("p", "p_holm", probability, note="p has Holm's correction.")
SOLVED = TableColumn("Solved, %", "solved", share)
GAP = TableColumn("Gap closed", "gap_closed", fixed, is_minor=True)
PRICE = TableColumn("Price of a row", "price", rough, is_minor=True)
SERVING = TableColumn("Serve, \N{MICRO SIGN}s a row", "serve_microseconds", rough, is_minor=True)
FITTING = TableColumn("Fit, s", "fit_seconds", fixed, is_minor=True)
