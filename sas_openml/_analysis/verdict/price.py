"""Is any selector worth its price?"""

from collections.abc import Iterator

import pandas as pd

from sas_openml._analysis.standings.board import Standings
from sas_openml._analysis.standings.price import Currency, Prices
from sas_openml._analysis.statistics.holm import ALPHA
from sas_openml._analysis.study.question import CONSTANT
from sas_openml._analysis.verdict.wording import (
    count,
    fixed,
    listing,
    p_equals,
    percent,
    significant,
)
from sas_openml._core.kinds import Kind
from sas_openml._core.scores import SINGLE_BEST_ALL_ROWS

_HULL = "the hull of randomly mixed single learners"


def price_sentences(standings: Standings, prices: Prices) -> Iterator[str]:
    points = prices.overall.points
    selectors = points[points["group"] == Kind.SELECTOR].drop(CONSTANT, errors="ignore")
    if selectors.empty:
        return
    yield from _against_the_hull(prices, selectors, standings.question.focus)
    if SINGLE_BEST_ALL_ROWS in points.index:
        price, gain = points.loc[SINGLE_BEST_ALL_ROWS, ["price", "improvement"]]
        outdone = selectors[(selectors["price"] > price) & (selectors["improvement"] < gain)]
        if len(names := outdone.index[outdone["margin"] > 0]):
            yield f"But {SINGLE_BEST_ALL_ROWS} is both cheaper and better than {listing(names)}."
    combiners = points[points["group"] == Kind.COMBINER]
    if len(combiners):
        subject = standings.subject if standings.subject in selectors.index else None
        ranked = [name for name in standings.board.index if name in combiners.index]
        yield from _against_combiner(
            prices, selectors, subject or selectors["improvement"].idxmax(), ranked[0]
        )


def _against_the_hull(prices: Prices, selectors: pd.DataFrame, focus: str | None) -> Iterator[str]:
    n = len(prices.datasets)
    opening = "In time to serve" if prices.currency is Currency.TIME else "In money"
    ahead = selectors[selectors["margin"] > 0]
    clear = ahead[(ahead["p_holm"] < ALPHA) & (ahead["effect"] > 0)]
    if ahead.empty:
        yield (
            f"{opening}, no selector lies beyond {_HULL}{' on average' * (n > 1)}: for the same "
            "price, a mix that ignores the row does as well."
        )
    elif not prices.is_tested:
        yield (
            f"{opening}, {_lie(ahead)} beyond {_HULL} on average, though the datasets are too few "
            "for a verdict."
        )
    elif len(clear):
        yield f"{opening}, {_lie(clear)} beyond {_HULL} by more than chance can explain."
    else:
        yield f"{opening}, no selector lies beyond {_HULL} by more than chance can explain."

    name = focus if focus in selectors.index else selectors["margin"].idxmax()
    row = selectors.loc[name]
    side = f"{fixed(abs(row['margin']), 1)} points {'above' if row['margin'] > 0 else 'below'}"
    text = f"At {_amount(prices, row['price'])}, {name} is "
    text += f"{side if row['margin'] else 'level with'} the best mix"
    if n > 1:
        text += f", and beyond it on {row['beyond']:.0f} of {n} datasets"
    if pd.notna(row["p_holm"]) and prices.is_tested:
        text += f" ({p_equals(row['p_holm'])})"
    elif row["beyond"] and n > 1:
        text += f" ({row['clearly']:.0f} of them by more than chance)"
    yield f"{text}."
    if len(moved := selectors[selectors["weighted_beyond"] > selectors["beyond"]]):
        name = moved["weighted_beyond"].idxmax()
        where = f" on {count(moved.loc[name, 'weighted_beyond'], 'dataset')}" * (n > 1)
        yield (
            f"When {name} weighs price in its choice, it passes the hull{where}, but at a weight "
            "picked with hindsight."
        )


def _against_combiner(
    prices: Prices, selectors: pd.DataFrame, name: str, combiner: str
) -> Iterator[str]:
    ours, theirs = selectors.loc[name], prices.overall.points.loc[combiner]
    is_cheaper, is_better = (
        ours["price"] < theirs["price"],
        ours["improvement"] > theirs["improvement"],
    )
    stance = {
        (True, True): "both cheaper and better than",
        (True, False): "cheaper but no better than",
        (False, True): "better but no cheaper than",
        (False, False): "neither cheaper nor better than",
    }[is_cheaper, is_better]
    yield (
        f"{name} is {stance} the best combiner, {combiner}: {percent(ours['improvement'])} for "
        f"{_amount(prices, ours['price'])}, against {percent(theirs['improvement'])} for "
        f"{significant(theirs['price'], 3)}."
    )
    cheaper = selectors[(selectors["price"] < theirs["price"]) & (selectors["margin"] > 0)]
    if not is_cheaper and len(cheaper):
        best = cheaper.loc[name := cheaper["improvement"].idxmax()]
        yield (
            f"The best selector that is cheaper than it is {name}: {percent(best['improvement'])} "
            f"for {significant(best['price'], 3)}."
        )


def _lie(selectors: pd.DataFrame) -> str:
    return f"{listing(selectors.index)} lie{'s' * (len(selectors) == 1)}"


def _amount(prices: Prices, price: float) -> str:
    amount = significant(price, 3)
    return (
        f"{amount} microseconds a row"
        if prices.currency is Currency.TIME
        else f"a price of {amount} a row"
    )
