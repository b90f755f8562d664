"""The answer in a few sentences, each derived from the numbers."""

import math
from collections.abc import Iterator
from statistics import NormalDist

import pandas as pd

from sas_openml._analysis.comparison import ALPHA, datasets_needed
from sas_openml._analysis.price import Currency
from sas_openml._analysis.question import CONSTANT
from sas_openml._analysis.ranking import RANKED, Ranking
from sas_openml._analysis.wording import count, fixed, p_equals, significant
from sas_openml._core.kinds import Kind
from sas_openml._core.scores import ORACLE, PERCENT, SINGLE_BEST, SINGLE_BEST_ALL_ROWS

_SENTENCES = 5
_POWER = 0.8
_PRICE_SLACK = 1.05
_HOPELESS = 100  # times the present rows or datasets


def verdict(rankings: list[Ranking]) -> Iterator[str]:
    """Several rankings share the five sentences, and each keeps its most important ones."""
    shown = rankings[: _SENTENCES - 1] if len(rankings) > _SENTENCES else rankings
    each, spare = divmod(_SENTENCES - (shown != rankings), len(shown))
    for place, ranking in enumerate(shown):
        said = [say(ranking) for say in (_result, _advice, _doubt, _price, _routing)]
        for text in list(filter(None, said))[: each + (place < spare)]:
            sentence = f"for {ranking.title}, {text}." if rankings[1:] else f"{text}."
            yield sentence[0].upper() + sentence[1:]
    if shown != rankings:
        yield f"The other {len(rankings) - len(shown)} measures have only their leaderboards."


def recommended(ranking: Ranking) -> str | None:
    """The method with the largest sure gain, or else the baseline. Under a budget, the best."""
    candidates = _candidates(ranking).index
    return next(iter(candidates), None if _budget(ranking) else ranking.question.baseline)


def without_segment(ranking: Ranking) -> str | None:
    """What to use where a new row's segment is unknown, if the recommended method needs it."""
    best = recommended(ranking)
    if best is None or not ranking.question.needs_segment(best):
        return None
    if not all(dataset.record.hides_segment for dataset in ranking.datasets):
        return None  # every selector needs that column
    others = (
        name for name in _candidates(ranking).index if not ranking.question.needs_segment(name)
    )
    return next(others, None if _budget(ranking) else ranking.question.baseline)


def segment_of(ranking: Ranking) -> str:
    name = ranking.datasets[0].record.segment
    return repr(name) if name else "segment"


def _if_segment_is_known(ranking: Ranking) -> str:
    """Return the end of the advice for a method that goes by segment, and else nothing."""
    best = recommended(ranking)
    if best is None or not ranking.question.needs_segment(best):
        return ""
    text = f", if you know each new row's {segment_of(ranking)}"
    other = without_segment(ranking)
    if other is None:
        return text
    if other == ranking.question.baseline:
        return f"{text}, and otherwise {_baseline(ranking)}"
    needed = ranking.datasets[0].record.input_name
    return f"{text}, and otherwise {other}, which needs only the {needed}"


def _budget(ranking: Ranking) -> float | None:
    return ranking.study.max_price if ranking.leaderboard["price"].notna().any() else None


def _candidates(ranking: Ranking) -> pd.DataFrame:
    board = ranking.leaderboard.sort_values("mean", ascending=False, kind="stable")
    board = board[board["group"].isin(RANKED) & (board["failed"] == 0)]
    if budget := _budget(ranking):
        return board[board["price"] <= _PRICE_SLACK * budget]
    return board.loc[[m for m in board.index[board["mean"] > 0] if _is_sure(ranking, m)]]


def _result(ranking: Ranking) -> str:
    name, question, n = ranking.subject, ranking.question, ranking.n_datasets
    if name is None:
        return f"no selector has a score to set against {question.baseline_name}"
    row = ranking.leaderboard.loc[name]
    who = f"the method {name}" if question.focus else f"the best selector, {name},"
    who = f"your method {name}" if name in question.own else who
    if not row["datasets"]:
        return f"{who} has no score, because it failed"
    is_score = n == 1 and ranking.unit == "score"
    verb = f"has a {ranking.title} of {significant(row['score'])}," if is_score else "is"
    text = f"{who} {verb} {_compared(row['mean'], ranking.unit)} {_baseline(ranking)}"
    if n > 1:
        met = row["wins"] + row["ties"] + row["losses"]
        text += f" on average and wins on {row['wins']:.0f} of {count(met, 'dataset')}"
    if _is_too_few(ranking, name) and row["wins"] and pd.notna(row["clear_wins"]):
        return f"{text}, on {row['clear_wins']:.0f} of them by more than chance"
    if _is_too_few(ranking, name) or pd.isna(row["p_holm"]) or row["ties"] == n:
        return text
    p = p_equals(row["p_holm"])
    if row["p_holm"] >= ALPHA:
        return f"{text}, which could be chance ({p})"
    if row["effect"] * row["mean"] < 0:
        return f"{text}, yet as a rule it {'wins' if row['effect'] > 0 else 'loses'} ({p})"
    return f"{text}, which is more than chance can explain ({p})"


def _advice(ranking: Ranking) -> str:
    """The method with the largest sure gain, and the best such that runs only one learner."""
    board = _candidates(ranking)
    if_known = _if_segment_is_known(ranking)
    if budget := _budget(ranking):
        advice = "no method has stayed" if board.empty else f"use {board.index[0]}, the best"
        return f"{advice} within a price of {significant(budget, 3)} a row{if_known}"
    if board.empty:
        return f"use {_baseline(ranking)}, since no method has shown a sure gain over it"
    best, selectors = board.index[0], board.index[board["kind"] == Kind.SELECTOR]
    if board.at[best, "kind"] == Kind.COMBINER:
        single = selectors[0] if len(selectors) else _baseline(ranking)
        return f"use {best} if you can run several learners for each row, and otherwise {single}"
    if best == SINGLE_BEST_ALL_ROWS:
        return f"use one learner fitted on all training rows ({best}), as no sure gain is larger"
    return f"use {best}, which has the largest sure gain{if_known}"


def _doubt(ranking: Ranking) -> str | None:
    """How much data would settle an unsure gain, if it is as large as it looks."""
    name, board, n = ranking.subject, ranking.leaderboard, ranking.n_datasets
    if (ranking.room_to_gain[ORACLE] == 0).all():
        noun = ranking.question.noun
        return f"no selector can gain here, since the single best {noun} is best on every row"
    if name is None or not (row := board.loc[name])["mean"] > 0 or row["p_holm"] < ALPHA:
        return None
    normal, tests = NormalDist(), ranking.n_tests(name)
    needed = normal.inv_cdf(1 - ALPHA / 2 / tests) + normal.inv_cdf(_POWER)
    if n == 1:
        now, noun, least = ranking.datasets[0].record.n_rows, "row", 0
        seen = normal.inv_cdf(1 - row["p_value"] / 2) if row["p_value"] > 0 else math.nan
    else:
        now, noun, least = int(row["datasets"]), "dataset", datasets_needed(tests)
        seen = row["mean"] / row["sd"] * math.sqrt(now) if row["sd"] else math.inf
    if math.isnan(seen):
        return None
    if seen * math.sqrt(_HOPELESS) < needed:
        return f"the gain of {name} is too small to settle with even {_HOPELESS} times the {noun}s"
    enough = max(least, now + 1, math.ceil(now * (needed / seen) ** 2))
    rounded = float(f"{enough:.2g}") if enough > 2 * now else enough
    doubt = f"whether {name} gains{' in general' if n > 1 else ''}"
    return f"it would take about {count(rounded, noun)}, not {now:,}, to settle {doubt}"


def _price(ranking: Ranking) -> str | None:
    """In money where that is known, and else in time."""
    name, frontier = ranking.subject, ranking.prices[-1] if ranking.prices else None
    if frontier is None or name in CONSTANT or name not in frontier.points.index:
        return None
    point, unit = frontier.points.loc[name], ranking.unit
    price = significant(point["price"], 3)
    price = f"{price} microseconds" if frontier.currency is Currency.TIME else f"a price of {price}"
    compared = _compared(point["margin"], unit).replace("%", " points")
    mix = f"the best random mix of {ranking.question.noun}s at that price"
    text = f"at {price} a row, {name} is {compared} {mix}"
    is_sure = point["p_holm"] < ALPHA and point["effect"] > 0
    return f"{text}, which could be chance" if point["margin"] > 0 and not is_sure else text


def _routing(ranking: Ranking) -> str | None:
    """The money saved at the best algorithm's score or, without prices, the calls saved."""
    if ranking.n_datasets > 1 or (name := ranking.subject) not in ranking.routing.index:
        return None
    row, start = ranking.routing.loc[name], f"on these test rows, {name}"
    if row["saving"] >= 0.005:
        prices = (significant(row[key], 3) for key in ("price_at_best", "best_price"))
        return (
            f"{start} can equal the {ranking.title} of {row['best']} for "
            f"{row['saving']:.0%} less money: {' a row in place of '.join(prices)}"
        )
    if pd.notna(row["best_price"]):
        text = f"{start} shows no sure saving at the {ranking.title} of {row['best']}"
        return None if _budget(ranking) else text
    if not row["apgr_p"] < ALPHA:
        return f"{start} is not surely better than chance at finding those that need {row['best']}"
    return (
        f"{start} gets half of the lead of {row['best']} by calling it on {row['cpt_50']:.0%} of "
        f"the rows, and has an APGR of {fixed(row['apgr'], 3)}, where chance has 0.5"
    )


def _is_too_few(ranking: Ranking, name: str) -> bool:
    is_decided = ranking.leaderboard.at[name, "p_holm"] < ALPHA
    return not is_decided and 1 < ranking.n_datasets < datasets_needed(ranking.n_tests(name))


def _is_sure(ranking: Ranking, name: str) -> bool:
    """Too few datasets for a test across them must mostly show it on their own rows."""
    row = ranking.leaderboard.loc[name]
    if (name, ranking.question.baseline) == (SINGLE_BEST_ALL_ROWS, SINGLE_BEST):
        return True  # more rows for the same learner need no proof
    if _is_too_few(ranking, name):
        return bool(row["clear_wins"] > ranking.n_datasets / 2 and not row["clear_losses"])
    return bool(row["p_holm"] < ALPHA and row["effect"] > 0)


def _baseline(ranking: Ranking) -> str:
    question, (first, *others) = ranking.question, ranking.datasets
    if others or question.baseline != SINGLE_BEST or not first.single_best:
        return question.baseline_name
    return f"{question.baseline_name} ({' or '.join(first.single_best)})"


def _compared(gain: float, unit: str) -> str:
    if not gain or math.isnan(gain):  # any loss against a baseline of zero has no percentage
        return "worse than" if gain else "level with"
    side = "better" if gain > 0 else "worse"
    if unit == "score":
        return f"{significant(abs(gain), 3)} points {side} than"
    if unit != PERCENT:
        return f"{significant(abs(gain), 3)} {side} in {unit} than"
    return f"{fixed(abs(gain), 1) if abs(gain) >= 0.05 else 'under 0.1'}% {side} than"
