"""The focus against its rivals, and variants against their full method."""

from collections.abc import Iterator

import pandas as pd

from sas_openml._analysis.standings.board import Standings
from sas_openml._analysis.statistics.holm import ALPHA
from sas_openml._analysis.verdict.wording import listing, percent


def significantly(duels: pd.DataFrame, better: bool) -> list[str]:
    return list(duels.index[(duels["p_holm"] < ALPHA) & ((duels["effect"] > 0) == better)])


def duel_sentences(standings: Standings) -> Iterator[str]:
    if len(duels := standings.duels.iloc[1:]):  # the first is with the baseline
        for outcome, rivals in _outcomes(duels, standings.n_datasets):
            yield f"{standings.question.focus} is {outcome} {rivals}."


def ablation_sentences(standings: Standings) -> Iterator[str]:
    for full, duels in standings.ablation.groupby("against", sort=False):
        for outcome, variants in _outcomes(duels, standings.n_datasets):
            yield f"Variants that are {outcome} {full}: {variants}."


def _outcomes(duels: pd.DataFrame, n_datasets: int) -> Iterator[tuple[str, str]]:
    better, worse = significantly(duels, True), significantly(duels, False)
    rest = duels.drop(better + worse)
    is_few = rest["p_holm"].isna() | (rest["clear_wins"].notna() & (n_datasets > 1))
    for outcome, rows in {
        "significantly better than": duels.loc[better],
        "significantly worse than": duels.loc[worse],
        "not significantly different from": rest[~is_few],
        "ahead, with too few datasets for a test, of": rest[is_few & (rest["mean"] > 0)],
        "level with or behind": rest[is_few & ~(rest["mean"] > 0)],
    }.items():
        if len(rows):
            yield (
                outcome,
                listing(f"{name} ({percent(gain)})" for name, gain in rows["mean"].items()),
            )
