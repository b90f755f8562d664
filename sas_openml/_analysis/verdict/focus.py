"""The focus against its rivals, and variants against their full method."""

from collections.abc import Iterator

import pandas as pd

from sas_openml._analysis.standings.board import Standings
from sas_openml._analysis.statistics.holm import ALPHA
from sas_openml._analysis.verdict.wording import listing, percent


def significantly(duels: pd.DataFrame, better: bool) -> list[str]:
    return list(duels.index[(duels["p_holm"] < ALPHA) & ((duels["effect"] > 0) == better)])


def duel_sentences(standings: Standings) -> Iterator[str]:
    duels = standings.duels.iloc[1:]  # the first is with the baseline
    for outcome, rivals in _outcomes(duels, standings.n_datasets):
        yield f"{standings.question.focus} is {outcome} {rivals}."
    yield from _too_few(duels, standings.n_datasets)


def ablation_sentences(standings: Standings) -> Iterator[str]:
    for full, duels in standings.ablation.groupby("against", sort=False):
        for outcome, variants in _outcomes(duels, standings.n_datasets):
            yield f"Variants that are {outcome} {full}: {variants}."
    yield from _too_few(standings.ablation, standings.n_datasets)


def _outcomes(duels: pd.DataFrame, n_datasets: int) -> Iterator[tuple[str, str]]:
    if duels.empty:
        return
    is_clear, is_open = duels["p_holm"] < ALPHA, _is_open(duels, n_datasets)
    for outcome, rows in {
        "significantly better than": is_clear & (duels["effect"] > 0),
        "significantly worse than": is_clear & ~(duels["effect"] > 0),
        "not significantly different from": ~is_clear & ~is_open,
        "ahead of": is_open & (duels["mean"] > 0),
        "level with": is_open & (duels["mean"] == 0),
        "behind": is_open & (duels["mean"] < 0),
    }.items():
        if len(gains := duels.loc[rows, "mean"]):
            yield outcome, listing(f"{name} ({percent(gain)})" for name, gain in gains.items())


def _too_few(duels: pd.DataFrame, n_datasets: int) -> Iterator[str]:
    if n_datasets > 1 and len(duels) and duels.loc[_is_open(duels, n_datasets), "mean"].any():
        yield "The datasets are too few to tell such a lead from chance."


def _is_open(duels: pd.DataFrame, n_datasets: int) -> pd.Series:
    """Where no result could have been significant. Only there are the rows tested as well."""
    is_few = duels["clear_wins"].notna() & (n_datasets > 1) & (duels["p_holm"] >= ALPHA)
    return duels["p_holm"].isna() | is_few
