"""Put the answer into a few sentences, each derived from the numbers.

A ranking has up to five things to say, the most important first: the result, what to use, how much
data would settle a doubt, what the gain costs, and what routing saves. Each function below
returns one of them as a clause, without capital or full stop, or None if it does not apply.
"""

import math
from statistics import NormalDist

import pandas as pd

from sas_openml._analysis.advice import (
    advisable,
    budget_of,
    has_too_few_datasets,
    segment_name,
    without_segment,
)
from sas_openml._analysis.comparison import ALPHA, datasets_needed
from sas_openml._analysis.frontier import Currency
from sas_openml._analysis.question import CONSTANT, REFITTED
from sas_openml._analysis.ranking import Ranking
from sas_openml._analysis.routing import presolving_helped
from sas_openml._analysis.wording import count, fixed, p_equals, significant
from sas_openml._core.kinds import Kind
from sas_openml._core.scores import ORACLE, PERCENT, SINGLE_BEST

_SENTENCES = 5  # in all, so that the verdict can be read at a glance
_POWER = 0.8  # the customary chance with which a test should find a gain that is there
_HOPELESS = 100  # times the present rows or datasets


def verdict(rankings: list[Ranking]) -> list[str]:
    """Return at most five sentences. Several rankings share them, and say what matters most."""
    all_fit = len(rankings) <= _SENTENCES
    room = _SENTENCES if all_fit else _SENTENCES - 1  # one is kept to mention the rest
    shown = rankings[:room]
    each, spare = divmod(room, len(shown))

    sentences = []
    for place, ranking in enumerate(shown):
        n_sentences = each + 1 if place < spare else each
        for clause in _clauses(ranking)[:n_sentences]:
            text = f"for {ranking.title}, {clause}" if len(rankings) > 1 else clause
            sentences.append(f"{text[0].upper()}{text[1:]}.")
    if not all_fit:
        n_others = len(rankings) - len(shown)
        sentences.append(f"The other {n_others} measures have only their leaderboards.")
    return sentences


def _clauses(ranking: Ranking) -> list[str]:
    said = [_result(ranking), _advice(ranking), _doubt(ranking), _price(ranking), _routing(ranking)]
    return [clause for clause in said if clause]


def _result(ranking: Ranking) -> str:
    """Say how the subject compares with the baseline, and how sure that is."""
    name = ranking.subject
    if name is None:
        return f"no selector has a score to set against {ranking.question.baseline_name}"
    if name in ranking.question.own:
        who = f"your method {name}"
    elif ranking.question.focus:
        who = f"the method {name}"
    else:
        who = f"the best selector, {name},"

    row = ranking.leaderboard.loc[name]
    if not row["datasets"]:
        return f"{who} has no score, because it failed"
    if ranking.n_datasets == 1 and ranking.unit == "score":
        verb = f"has a {ranking.title} of {significant(row['score'])},"
    else:
        verb = "is"
    text = f"{who} {verb} {_compared(row['mean'], ranking.unit)} {_baseline(ranking)}"
    if ranking.n_datasets > 1:
        n_met = row["wins"] + row["ties"] + row["losses"]
        text += f" on average and wins on {row['wins']:.0f} of {count(n_met, 'dataset')}"
    return text + _certainty(ranking, name)


def _certainty(ranking: Ranking, name: str) -> str:
    """Return the end of the result, which says how sure it is. It is empty without a test."""
    row = ranking.leaderboard.loc[name]
    if has_too_few_datasets(ranking, name):
        if row["wins"] and pd.notna(row["clear_wins"]):
            return f", on {row['clear_wins']:.0f} of them by more than chance"
        return ""
    if pd.isna(row["p_holm"]) or row["ties"] == ranking.n_datasets:
        return ""
    p = p_equals(row["p_holm"])
    if row["p_holm"] >= ALPHA:
        return f", which could be chance ({p})"
    if row["effect"] * row["mean"] < 0:  # a few large differences turn the mean against the ranks
        outcome = "wins" if row["effect"] > 0 else "loses"
        return f", yet as a rule it {outcome} ({p})"
    return f", which is more than chance can explain ({p})"


def _advice(ranking: Ranking) -> str:
    """Name the method to use and, if that is a combiner, the best that runs only one learner."""
    board = advisable(ranking)
    budget = budget_of(ranking)
    if budget:
        within = f"within a price of {significant(budget, 3)} a row"
        if board.empty:
            return f"no method has stayed {within}"
        best = board.index[0]
        return f"use {best}, the best {within}{_if_segment_is_known(ranking, best)}"
    if board.empty:
        return f"use {_baseline(ranking)}, since no method has shown a sure gain over it"

    best = board.index[0]
    if board.at[best, "kind"] == Kind.COMBINER:
        selectors = board.index[board["kind"] == Kind.SELECTOR]
        single = selectors[0] if len(selectors) else _baseline(ranking)
        return f"use {best} if you can run several learners for each row, and otherwise {single}"
    if best in REFITTED:
        return f"use one learner fitted on all training rows ({best}), as no sure gain is larger"
    return f"use {best}, which has the largest sure gain{_if_segment_is_known(ranking, best)}"


def _if_segment_is_known(ranking: Ranking, best: str) -> str:
    """Return the end of the advice for a method that goes by segment, and else nothing."""
    if not ranking.question.needs_segment(best):
        return ""
    condition = f", if you know each new row's {segment_name(ranking)}"
    other = without_segment(ranking)
    if other is None:
        return condition
    if other == ranking.question.baseline:
        return f"{condition}, and otherwise {_baseline(ranking)}"
    needed = ranking.datasets[0].record.input_name
    return f"{condition}, and otherwise {other}, which needs only the {needed}"


def _doubt(ranking: Ranking) -> str | None:
    """Say how much data would settle an unsure gain, if it is as large as it looks.

    This is the usual power analysis of a z-test (Cohen, 1988): z grows with the root of the size.
    """
    if (ranking.room_to_gain[ORACLE] == 0).all():
        noun = ranking.question.noun
        return f"no selector can gain here, since the single best {noun} is best on every row"
    name = ranking.subject
    if name is None:
        return None
    row = ranking.leaderboard.loc[name]
    gains = row["mean"] > 0
    if not gains or row["p_holm"] < ALPHA:
        return None

    z_of = NormalDist().inv_cdf
    n_tests = ranking.n_tests(name)
    z_needed = z_of(1 - ALPHA / 2 / n_tests) + z_of(_POWER)
    if ranking.n_datasets == 1:
        noun = "row"
        size = ranking.datasets[0].record.n_rows
        least = 0
        z_seen = z_of(1 - row["p_value"] / 2) if row["p_value"] > 0 else math.nan
    else:
        noun = "dataset"
        size = int(row["datasets"])
        least = datasets_needed(n_tests)
        z_seen = row["mean"] / row["sd"] * math.sqrt(size) if row["sd"] else math.inf
    if math.isnan(z_seen):
        return None
    if z_seen * math.sqrt(_HOPELESS) < z_needed:
        return f"the gain of {name} is too small to settle with even {_HOPELESS} times the {noun}s"

    enough = max(least, size + 1, math.ceil(size * (z_needed / z_seen) ** 2))
    # A far guess gets two digits. A near one stays exact, or it might round to the present size.
    rounded = float(f"{enough:.2g}") if enough > 2 * size else enough
    claim = f"{name} gains in general" if ranking.n_datasets > 1 else f"{name} gains"
    return f"it would take about {count(rounded, noun)}, not {size:,}, to settle whether {claim}"


def _price(ranking: Ranking) -> str | None:
    """Set the subject against random mixes at its price: in money if known, and else in time."""
    name = ranking.subject
    if not ranking.prices or name in CONSTANT:
        return None
    frontier = ranking.prices[-1]
    if name not in frontier.points.index:
        return None

    point = frontier.points.loc[name]
    amount = significant(point["price"], 3)
    is_time = frontier.currency is Currency.TIME
    price = f"{amount} microseconds" if is_time else f"a price of {amount}"
    # The margin is a difference of two percentages, so it is in points.
    compared = _compared(point["margin"], ranking.unit, percent=" points")
    mix = f"the best random mix of {frontier.mixed} at that price"
    text = f"at {price} a row, {name} is {compared} {mix}"
    is_sure = point["p_holm"] < ALPHA and point["effect"] > 0
    if point["margin"] > 0 and not is_sure:
        return f"{text}, which could be chance"
    return text


def _routing(ranking: Ranking) -> str | None:
    """Give the money saved at the best algorithm's score or, without prices, the calls saved."""
    name = ranking.subject
    if name is None or ranking.n_datasets > 1 or name not in ranking.routing.index:
        return None
    row = ranking.routing.loc[name]
    start = f"on these test rows, {name}"
    if row["saving"] > 0:  # The table holds only savings that passed their test.
        saved = f"{row['saving']:.0%}" if row["saving"] >= 0.01 else "under 1%"
        price = significant(row["price_at_best"], 3)
        best_price = significant(row["best_price"], 3)
        return (
            f"{start} can equal the {ranking.title} of {row['best']} for "
            f"{saved} less money: {price} a row in place of {best_price}"
        )
    if pd.notna(row["best_price"]):
        if budget_of(ranking):  # the curve ends at the budget, so it may just stop short
            return None
        return f"{start} shows no sure saving at the {ranking.title} of {row['best']}"
    if row["apgr_p"] < ALPHA:
        return (
            f"{start} gets half of the lead of {row['best']} by calling it on {row['cpt_50']:.0%} "
            f"of the rows, and has an APGR of {fixed(row['apgr'], 3)}, where chance has 0.5"
        )
    unsure = f"not surely better than chance at finding those that need {row['best']}"
    gains = ranking.leaderboard.at[name, "mean"] > 0
    if gains and presolving_helped(ranking.datasets[0], name):
        return f"{start} gains by presolving, while its choices alone are {unsure}"
    return f"{start} is {unsure}"


def _baseline(ranking: Ranking) -> str:
    """Name the baseline. On one dataset, also say which learner the single best is."""
    question = ranking.question
    if ranking.n_datasets > 1 or question.baseline != SINGLE_BEST:
        return question.baseline_name
    learners = " or ".join(ranking.datasets[0].single_best)
    return f"{question.baseline_name} ({learners})" if learners else question.baseline_name


def _compared(gain: float, unit: str, percent: str = "%") -> str:
    """Word a gain as in "3.1% better than". `percent` follows the number, if that is its unit."""
    if gain == 0:
        return "level with"
    if math.isnan(gain):  # any loss against a baseline of zero has no percentage
        return "worse than"
    side = "better" if gain > 0 else "worse"
    size = abs(gain)
    if unit == "score":
        return f"{significant(size, 3)} points {side} than"
    if unit != PERCENT:
        return f"{significant(size, 3)} {side} in {unit} than"
    amount = fixed(size, 1) if size >= 0.05 else "under 0.1"
    return f"{amount}{percent} {side} than"
