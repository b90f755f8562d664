"""The answer in a few sentences, each one derived from the numbers."""

from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from sas_openml._core.scores import SINGLE_BEST_ALL_ROWS
from sas_openml._report.standings import ALPHA, Standings
from sas_openml._report.study import Study
from sas_openml._report.wording import count, listing, p_equals, percent, signed

_OURS = {"sas": "SAS as published", "sas_plus": "The improved SAS"}


class Answer(NamedTuple):
    headline: str
    findings: list[str]


def answer(study: Study, standings: Standings | None) -> Answer:
    if standings is None:
        return Answer("There is no answer yet: no dataset has a score.", [])
    findings = [
        _leader(standings),
        _rivals_of_another_kind(standings),
        *_siamese(study, standings),
        _luck(standings),
    ]
    paragraphs = (" ".join(sentences) for sentences in findings)
    return Answer(_headline(standings), [paragraph for paragraph in paragraphs if paragraph])


def _headline(standings: Standings) -> str:
    rivals, n = standings.rivals, standings.n_datasets
    if rivals.empty:
        return "No selector has a score to set against the single best learner."
    if n < standings.datasets_needed or rivals["p_holm"].isna().all():
        ahead = rivals.loc[rivals["mean"] > 0, "mean"]
        who = "No selector" if ahead.empty else ahead.idxmax()
        return (
            f"{who} came out ahead of the single best learner{' on average' * (n > 1)}, "
            "but there are too few datasets for a verdict."
        )
    if _significantly(rivals, better=True):
        return "Yes: choosing a learner for each row beat the single best learner."
    return "No selector beat the single best learner by more than chance can explain."


def _leader(standings: Standings) -> Iterator[str]:
    rivals, n = standings.rivals, standings.n_datasets
    if rivals.empty:
        return
    name, row = rivals.index[0], rivals.iloc[0]
    if len(rivals) == 1:
        role = "the only selector with a score"
    else:
        role = "the best selector" + " by mean rank" * (n > 1 and pd.notna(row["mean_rank"]))
    yield f"{name}, {role}, {_record(standings, name)}."
    if rivals["mean"].max() > row["mean"]:
        top = rivals["mean"].idxmax()
        yield f"The mean is highest for {top}: {_mean(standings, top)}."
    if n < standings.datasets_needed:
        yield (
            f"To show a gain across datasets, this many methods need at least "
            f"{standings.datasets_needed} datasets, and there {'is' if n == 1 else 'are'} {n}."
        )
        return
    for better, word in ((True, "better"), (False, "worse")):
        if names := _significantly(rivals, better):
            yield f"Significantly {word} than the single best: {listing(names)}."
    if len(rivals) > 1 and pd.notna(rivals["mean_rank"].iloc[1]):
        yield _lead_over(standings, name, rivals.index[1])


def _lead_over(standings: Standings, leader: str, second: str) -> str:
    pairs = standings.comparisons["selector"].pairs
    pair = pairs[pairs[["first", "second"]].isin([leader, second]).all(axis=1)].iloc[0]
    p = p_equals(pair["p_holm"])
    if pair["p_holm"] >= ALPHA:
        return f"{leader} and the runner-up, {second}, do not differ significantly ({p})."
    order = ["first", "second"] if pair["effect"] > 0 else ["second", "first"]
    return f"Head to head, {' is significantly better than '.join(pair[order])} ({p})."


def _significantly(board: pd.DataFrame, better: bool) -> list[str]:
    return list(board.index[(board["p_holm"] < ALPHA) & ((board["effect"] > 0) == better)])


def _rivals_of_another_kind(standings: Standings) -> Iterator[str]:
    roles = dict.fromkeys(
        standings.scored("combiner").index[:1], "a combiner that runs every learner on every row"
    )
    if SINGLE_BEST_ALL_ROWS in standings.scored("selector").index:
        roles[SINGLE_BEST_ALL_ROWS] = "one learner refitted on all the training rows"
    for name, role in roles.items():
        if standings.rivals.empty:
            yield f"{name}, {role}, {_record(standings, name)}."
        else:
            duel = _duel(standings, name, standings.rivals.index[0])
            yield f"{name}, {role}, {duel}. Its improvement is {_mean(standings, name)}."


def _siamese(study: Study, standings: Standings) -> Iterator[list[str]]:
    """Our own methods get a paragraph wherever they do not lead."""
    rivals = standings.rivals
    for name, title in _OURS.items():
        labels = [label for label in rivals.index if study.methods[label].name == name]
        if labels and labels[0] != rivals.index[0]:
            which = f"{labels[0]}, the best of {len(labels)} settings" if labels[1:] else labels[0]
            yield [
                f"{title} ({which}) {_record(standings, labels[0])}.",
                f"It {_duel(standings, labels[0], rivals.index[0])}.",
            ]


def _record(standings: Standings, name: str) -> str:
    """How a method did against the single best, as the end of a sentence."""
    row = standings.board.loc[name]
    if pd.isna(row["mean"]):
        return "did worse than the single best, whose cost is zero"
    if row["mean"]:
        size = f"{abs(row['mean']):.1f}%" if abs(row["mean"]) >= 0.05 else "under 0.1%"
        text = f"was {size} {'better' if row['mean'] > 0 else 'worse'} than the single best"
    else:
        text = "was level with the single best"
    if standings.n_datasets == 1:
        return text
    details = f"median {percent(row['median'])}"
    if pd.notna(row["mean_low"]):
        details = f"95% interval {signed(row['mean_low'])} to {percent(row['mean_high'])}; {details}"
    total = row["wins"] + row["ties"] + row["losses"]
    text += f" on average ({details}). It won on {row['wins']:.0f} of {count(total, 'dataset')}"
    if row["losses"]:
        text += f" and lost on {row['losses']:.0f}"
    gains = standings.by_dataset("improvement")[name]
    if gains.min() < 0:
        text += f", doing worst on {gains.idxmin()} ({percent(gains.min())})"
    if failed := total - row["datasets"]:
        text += f". It failed on {count(failed, 'dataset')}, which its mean leaves out"
    return text


def _mean(standings: Standings, name: str) -> str:
    row, n = standings.board.loc[name], standings.n_datasets
    where = f" over {row['datasets']:.0f} of the {n} datasets" if row["datasets"] < n else ""
    return f"{percent(row['mean'])}{' on average' * (n > 1)}{where}"


def _duel(standings: Standings, name: str, leader: str) -> str:
    """Head to head on the datasets where both were run. A failure loses."""
    both = standings.by_dataset("units")[[name, leader]].notna().all(axis=1)
    if not both.any():
        return f"was not run on the same datasets as {leader}"
    ranks = standings.by_dataset("cost").loc[both, [name, leader]].rank(axis=1, na_option="bottom")
    wins, losses = (ranks[name] < ranks[leader]).sum(), (ranks[name] > ranks[leader]).sum()
    if wins == losses:
        split = f", each ahead on {count(wins, 'dataset')}" if wins else ""
        return f"was level with {leader}{split}"
    where = f" on {max(wins, losses)} of {len(ranks)} datasets" if len(ranks) > 1 else ""
    return f"{'beat' if wins > losses else 'lost to'} the best selector ({leader}){where}"


def _luck(standings: Standings) -> Iterator[str]:
    room, n = standings.room, standings.n_datasets
    average = " on average" * (n > 1)
    if (room["oracle"] == 0).all():
        yield "There was nothing for a selector to gain: the single best equals the oracle."
        return
    yield (
        "The oracle, which sees the test labels and so profits from luck, "
        f"reaches {percent(room['oracle'].mean())}{average}."
    )
    if room["control"].notna().any():
        yield f"A control trained on shuffled features reaches {percent(room['control'].mean())}."
    tested = room.loc[room["p_holm"].notna(), "distinguishable"] == "yes"
    if n == 1 and len(tested):
        verdict = "a gain" if tested.all() else "no gain"
        yield (
            f"On this dataset's test rows, the best selector shows {verdict} that is "
            f"distinguishable from zero ({p_equals(room['p_holm'].iloc[0])})."
        )
    elif len(tested):
        yield (
            f"On {tested.sum()} of {count(len(tested), 'dataset')}, the best selector there "
            "has a gain that is distinguishable from zero."
        )
