"""The answer in a few sentences, each one derived from the numbers."""

from collections.abc import Iterable, Iterator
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
    findings: list[Iterable[str]] = [
        [*_leader(standings), *_significance(standings)],
        _rivals_of_another_kind(standings),
        _siamese(study, standings),
        _luck(standings),
    ]
    paragraphs = (" ".join(sentences) for sentences in findings)
    return Answer(_headline(standings), [paragraph for paragraph in paragraphs if paragraph])


def _headline(standings: Standings) -> str:
    rivals, n = standings.rivals, standings.n_datasets
    if rivals.empty:
        return "No selector has a score to set against the single best learner."
    leader = rivals.index[0]
    if not standings.allows_verdict:
        reason = (
            "One dataset is too few for a general verdict."
            if n == 1
            else "There are too few datasets for a verdict."
        )
        return f"The best selector, {leader}, {_against_single_best(standings, leader)}. {reason}"
    winners = _significantly(rivals, better=True)
    if not winners:
        return "No selector beat the single best learner by more than chance can explain."
    who = f"{len(winners)} of {len(rivals)} selectors" if winners[1:] else winners[0]
    headline = f"Yes: {who} beat the single best learner by more than chance can explain."
    if SINGLE_BEST_ALL_ROWS in standings.board.index:
        wins, losses, _ = _head_to_head(standings, SINGLE_BEST_ALL_ROWS, leader)
        if wins > losses:
            headline += (
                " But giving that learner all the training rows did better on more datasets."
            )
    return headline


def _leader(standings: Standings) -> Iterator[str]:
    rivals, n = standings.rivals, standings.n_datasets
    if rivals.empty or n == 1:  # the headline says it all
        return
    name, row = rivals.index[0], rivals.iloc[0]
    if standings.allows_verdict:
        role = "The best selector" + " by mean rank" * int(pd.notna(row["mean_rank"]))
        yield f"{role}, {name}, {_against_single_best(standings, name)}."
    yield f"It {_record(standings, name)}."
    if pd.notna(row["median"]):
        interval = (
            f", and the 95% interval of its mean is {signed(row['mean_low'])} to "
            f"{percent(row['mean_high'])}"
        )
        yield (
            f"Its median improvement is {percent(row['median'])}"
            f"{interval * int(pd.notna(row['mean_low']))}."
        )
    if rivals["mean"].max() > row["mean"]:
        top = rivals["mean"].idxmax()
        yield f"By the mean, {top} leads: it {_against_single_best(standings, top)}."


def _significance(standings: Standings) -> Iterator[str]:
    rivals, n = standings.rivals, standings.n_datasets
    if rivals.empty or n == 1:
        return
    if n < standings.datasets_needed:
        yield (
            f"With this many selectors, it takes at least {standings.datasets_needed} datasets to "
            f"tell a gain from chance, and there are {n}."
        )
        return
    for better, word in ((True, "better"), (False, "worse")):
        if names := _significantly(rivals, better):
            yield f"Significantly {word} than the single best: {listing(names)}."
    if len(rivals) > 1 and pd.notna(rivals["mean_rank"].iloc[1]):
        yield _lead_over(standings, rivals.index[0], rivals.index[1])


def _lead_over(standings: Standings, leader: str, second: str) -> str:
    pairs = standings.comparisons["selector"].pairs
    pair = pairs[pairs[["first", "second"]].isin([leader, second]).all(axis=1)].iloc[0]
    p = p_equals(pair["p_holm"])
    if pair["p_holm"] >= ALPHA:
        return f"The top two, {leader} and {second}, do not differ significantly ({p})."
    order = ["first", "second"] if pair["effect"] > 0 else ["second", "first"]
    return f"Of the top two, {' is significantly better than '.join(pair[order])} ({p})."


def _significantly(board: pd.DataFrame, better: bool) -> list[str]:
    return list(board.index[(board["p_holm"] < ALPHA) & ((board["effect"] > 0) == better)])


def _rivals_of_another_kind(standings: Standings) -> Iterator[str]:
    roles = {
        name: f"The best combiner, {name}, runs every learner on every row. It"
        for name in standings.scored("combiner").index[:1]
    }
    if SINGLE_BEST_ALL_ROWS in standings.scored("selector").index:
        roles[SINGLE_BEST_ALL_ROWS] = (
            "The learners saw only part of the training rows. One learner refitted on all of them "
            f"({SINGLE_BEST_ALL_ROWS})"
        )
    for name, subject in roles.items():
        yield f"{subject} {_against_both(standings, name)}."


def _siamese(study: Study, standings: Standings) -> Iterator[str]:
    """Our own methods get a sentence wherever they do not lead."""
    rivals = standings.rivals
    for name, title in _OURS.items():
        labels = [label for label in rivals.index if study.methods[label].name == name]
        if labels and labels[0] != rivals.index[0]:
            best = labels[0]
            which = f"{best}, the best of {len(labels)} settings" if labels[1:] else best
            yield f"{title} ({which}) {_against_both(standings, best)}."


def _against_single_best(standings: Standings, name: str) -> str:
    """A method's mean improvement, as the end of a sentence."""
    row, n = standings.board.loc[name], standings.n_datasets
    if pd.isna(row["mean"]):
        return "did worse than the single best learner, whose cost is zero"
    text = _compared(row["mean"]) + " the single best learner" + " on average" * (n > 1)
    if row["datasets"] < n:
        text += f" over the {count(row['datasets'], 'dataset')} where it has a score"
    return f"was {text}"


def _against_both(standings: Standings, name: str) -> str:
    return _against_single_best(standings, name) + _duel(standings, name)


def _compared(gain: float) -> str:
    if not gain:
        return "level with"
    size = f"{abs(gain):,.1f}%" if abs(gain) >= 0.05 else "under 0.1%"
    return f"{size} {'better' if gain > 0 else 'worse'} than"


def _record(standings: Standings, name: str) -> str:
    """A method's wins and losses against the single best, as the end of a sentence."""
    row = standings.board.loc[name]
    total = row["wins"] + row["ties"] + row["losses"]
    text = f"won on {row['wins']:.0f} of {count(total, 'dataset')}"
    if row["losses"]:
        text += f" and lost on {row['losses']:.0f}"
    if failed := total - row["datasets"]:
        text += f" ({failed:.0f} by failing)"
    gains = standings.by_dataset("improvement")[name]
    if gains.min() < 0:
        text += f"; its worst score was on {gains.idxmin()} ({percent(gains.min())})"
    return text


def _head_to_head(standings: Standings, name: str, other: str) -> tuple[int, int, int]:
    """Wins, losses and the number of datasets on which both were run. A failure loses."""
    both = standings.by_dataset("units")[[name, other]].notna().all(axis=1)
    ranks = standings.by_dataset("cost").loc[both, [name, other]].rank(axis=1, na_option="bottom")
    return (ranks[name] < ranks[other]).sum(), (ranks[name] > ranks[other]).sum(), len(ranks)


def _duel(standings: Standings, name: str) -> str:
    """How a method did against the best selector, as a last clause."""
    if standings.rivals.empty:
        return ""
    leader = standings.rivals.index[0]
    wins, losses, total = _head_to_head(standings, name, leader)
    if not total:
        return ""
    if wins == losses:
        return f", and drew with {leader}" + f" ({count(wins, 'dataset')} each)" * int(wins > 0)
    where = f" on {max(wins, losses)} of {total} datasets" if total > 1 else ""
    return f", and {'beat' if wins > losses else 'lost to'} {leader}{where}"


def _luck(standings: Standings) -> Iterator[str]:
    room, n = standings.room, standings.n_datasets
    if (room["oracle"] == 0).all():
        yield "There was nothing for a selector to gain: the single best equals the oracle."
        return
    yield (
        "No selector can pass the oracle, which picks with hindsight and so profits from luck: "
        f"it gains {room['oracle'].mean():.1f}%{' on average' * (n > 1)}."
    )
    tested = room.loc[room["p_holm"].notna(), "distinguishable"] == "yes"
    if n == 1 and len(tested):
        verdict = "a gain" if tested.all() else "no gain"
        yield (
            f"On this dataset's test rows, the best selector shows {verdict} that is "
            f"distinguishable from zero ({p_equals(room['p_holm'].iloc[0])})."
        )
    elif len(tested):
        yield (
            f"On {tested.sum() or 'none'} of {count(len(tested), 'dataset')}, the selector that "
            "did best there has a gain that is distinguishable from zero."
        )
