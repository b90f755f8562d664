"""The answer in a few sentences."""

from collections.abc import Iterable, Iterator

import pandas as pd

from sas_openml._analysis.standings.board import Standings
from sas_openml._analysis.standings.price import Prices
from sas_openml._analysis.statistics.holm import ALPHA
from sas_openml._analysis.study.merging import Study
from sas_openml._analysis.verdict.focus import ablation_sentences, duel_sentences, significantly
from sas_openml._analysis.verdict.price import price_sentences
from sas_openml._analysis.verdict.wording import compared, count, listing, p_equals, percent, signed
from sas_openml._core.kinds import Kind
from sas_openml._core.scores import SINGLE_BEST, SINGLE_BEST_ALL_ROWS, saving

_OURS = {"sas": "SAS as published", "sas_plus": "The improved SAS", "sas_fast": "The fast SAS"}
_BEYOND_CHANCE = "by more than chance can explain"


def headline(study: Study, standings: Standings) -> str:
    subject, baseline = standings.subject, standings.question.baseline_name
    if subject is None:
        return f"No selector has a score to set against {baseline}."
    row, focus = standings.board.loc[subject], standings.question.focus
    if standings.by_dataset("cost")[subject].isna().all():
        return f"{subject} has no score to set against {baseline}: it failed on every dataset."
    claim = f"{focus or f'The best selector, {subject},'} {_against_baseline(standings, subject)}"
    if standings.n_datasets == 1:
        learners = study.datasets[standings.room.index[0]].single_best
        if learners and standings.question.baseline == SINGLE_BEST:
            claim += f" ({' or '.join(learners)})"
        if pd.notna(row["p_holm"]) and row["mean"]:
            which = "more than" if row["p_holm"] < ALPHA else "no more than"
            claim += f", which is {which} chance can explain ({p_equals(row['p_holm'])})"
        text = f"{claim}. One dataset is too few for a general verdict."
    elif not _allows_verdict(standings):
        text = f"{claim}. There are too few datasets for a verdict."
    else:
        field = standings.board.loc[[focus]] if focus else standings.rivals
        if not (winners := significantly(field, better=True)):
            who = f"{focus} did not beat" if focus else "No selector beat"
            return f"{who} {baseline} {_BEYOND_CHANCE}."
        who = f"{len(winners)} of {len(field)} selectors" if winners[1:] else winners[0]
        text = f"Yes: {who} beat {baseline} {_BEYOND_CHANCE}."
    if row["mean"] > 0 and SINGLE_BEST_ALL_ROWS in standings.scored(Kind.SELECTOR).index:
        wins, losses, total = _head_to_head(standings, SINGLE_BEST_ALL_ROWS, subject)
        if wins > losses:
            text += (
                f" But giving one learner all the training rows ({SINGLE_BEST_ALL_ROWS}) did "
                f"better{' on more datasets' * (total > 1)}."
            )
    return text


def paragraphs(standings: Standings, prices: list[Prices]) -> list[str]:
    found: list[Iterable[str]] = [
        [*_subject(standings), *_significance(standings)],
        duel_sentences(standings),
        ablation_sentences(standings),
        _rivals_of_another_kind(standings),
        *(price_sentences(standings, priced) for priced in prices),
        _of_interest(standings),
        _luck(standings),
    ]
    return list(filter(None, map(" ".join, found)))


def _allows_verdict(standings: Standings) -> bool:
    is_tested = pd.notna(standings.board.loc[standings.subject, "p_holm"])
    return is_tested and standings.n_datasets >= standings.datasets_needed


def _subject(standings: Standings) -> Iterator[str]:
    name, rivals = standings.subject, standings.rivals
    if name is None or standings.n_datasets == 1:  # the headline says it all
        return
    row = standings.board.loc[name]
    if _allows_verdict(standings):
        role = "The best selector" + " by mean rank" * int(pd.notna(row["mean_rank"]))
        who = standings.question.focus or f"{role}, {name},"
        yield f"{who} {_against_baseline(standings, name)}."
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
        yield f"By the mean, {top} leads: it {_against_baseline(standings, top)}."


def _significance(standings: Standings) -> Iterator[str]:
    rivals, n = standings.rivals, standings.n_datasets
    if standings.subject is None or n == 1:
        return
    if n < standings.datasets_needed:
        yield (
            f"With this many methods, it takes at least {standings.datasets_needed} datasets to "
            f"tell a gain from chance, and there are {n}."
        )
        return
    for better, word in ((True, "better"), (False, "worse")):
        if names := significantly(rivals, better):
            yield f"Significantly {word} than {standings.question.baseline_name}: {listing(names)}."
    if len(rivals) > 1 and pd.notna(rivals["mean_rank"].iloc[1]) and not standings.question.focus:
        yield _lead_over(standings, rivals.index[0], rivals.index[1])


def _lead_over(standings: Standings, leader: str, second: str) -> str:
    pairs = standings.comparisons[Kind.SELECTOR].pairs
    pair = pairs[pairs[["first", "second"]].isin([leader, second]).all(axis=1)].iloc[0]
    p = p_equals(pair["p_holm"])
    if pair["p_holm"] >= ALPHA:
        return f"The top two, {leader} and {second}, do not differ significantly ({p})."
    order = ["first", "second"] if pair["effect"] > 0 else ["second", "first"]
    return f"Of the top two, {' is significantly better than '.join(pair[order])} ({p})."


def _rivals_of_another_kind(standings: Standings) -> Iterator[str]:
    for name in standings.scored(Kind.COMBINER).index[:1].difference([standings.subject]):
        yield f"The best combiner, {name}, {_against_both(standings, name)}."
    name = SINGLE_BEST_ALL_ROWS
    if name in standings.board.index and name not in (
        standings.subject,
        standings.question.baseline,
    ):
        yield f"One learner fitted on all training rows ({name}) {_against_both(standings, name)}."


def _of_interest(standings: Standings) -> Iterator[str]:
    """Without a focus, users' selectors and our own get a sentence wherever they do not lead."""
    if standings.question.focus:
        return
    settings: dict[str, list[str]] = {}
    for label in standings.rivals.index:
        settings.setdefault(standings.question.methods[label].name, []).append(label)
    for name, (best, *others) in settings.items():
        if best != standings.subject and (name in _OURS or ":" in name or "." in name):
            which = f"{best}, the best of {len(others) + 1} settings" if others else best
            title = _OURS.get(name, "The added selector")
            yield f"{title} ({which}) {_against_both(standings, best)}."


def _against_baseline(standings: Standings, name: str) -> str:
    """A method's mean improvement, as the end of a sentence."""
    row, n = standings.board.loc[name], standings.n_datasets
    baseline = standings.question.baseline_name
    if standings.by_dataset("cost")[name].isna().all():
        return "has no score"
    if pd.isna(row["mean"]):
        return f"did worse than {baseline}, whose cost is zero"
    text = f"was {compared(row['mean'])} {baseline}" + " on average" * (n > 1)
    if row["datasets"] < n:
        text += f" over the {count(row['datasets'], 'dataset')} where it has a score"
    return text


def _against_both(standings: Standings, name: str) -> str:
    """Against the baseline, and then against the verdict's subject."""
    text, subject = _against_baseline(standings, name), standings.subject
    wins, losses, total = _head_to_head(standings, name, subject) if subject else (0, 0, 0)
    if not total:
        return text
    if wins == losses:
        return f"{text}, and drew with {subject}" + f" ({count(wins, 'dataset')} each)" * (wins > 0)
    where = f" on {max(wins, losses)} of {total} datasets" if total > 1 else ""
    return f"{text}, and {'beat' if wins > losses else 'lost to'} {subject}{where}"


def _record(standings: Standings, name: str) -> str:
    """A method's wins and losses against the baseline, as the end of a sentence."""
    row = standings.board.loc[name]
    total = row["wins"] + row["ties"] + row["losses"]
    text = f"won on {row['wins']:.0f} of {count(total, 'dataset')}"
    if row["ties"]:
        text += f"{',' if row['losses'] else ' and'} tied on {row['ties']:.0f}"
    if row["losses"]:
        text += f" and lost on {row['losses']:.0f}"
    if failed := (standings.by_dataset("failed")[name] > 0).sum():
        text += f" ({failed} by failing)"
    gains = standings.by_dataset("improvement")[name]
    if gains.min() < 0:
        text += f"; its worst score was on {gains.idxmin()} ({percent(gains.min())})"
    return text


def _head_to_head(standings: Standings, name: str, other: str) -> tuple[int, int, int]:
    """Wins, losses and the number of datasets on which both were run. A failure loses."""
    both = standings.by_dataset("units")[[name, other]].notna().all(axis=1)
    ours, theirs = (standings.by_dataset("cost").loc[both, label] for label in (name, other))
    lead = pd.Series(saving(ours, theirs), ours.index).fillna(1 * theirs.isna() - 1 * ours.isna())
    return int((lead > 0).sum()), int((lead < 0).sum()), len(lead)


def _luck(standings: Standings) -> Iterator[str]:
    room, n = standings.room, standings.n_datasets
    if (room["oracle"] == 0).all():
        yield "There was nothing for a selector to gain: the single best equals the oracle."
        return
    if room["oracle"].notna().any():
        yield (
            "No selector can pass the oracle, which picks with hindsight and so profits from luck: "
            f"it gains {room['oracle'].mean():.1f}% over the single best{' on average' * (n > 1)}."
        )
    tested = room.loc[room["p_holm"].notna(), "distinguishable"] == "yes"
    if n > 1 and len(tested):
        yield (
            f"On {tested.sum() or 'none'} of {count(len(tested), 'dataset')}, the selector that "
            "did best there has a gain that is distinguishable from zero."
        )
