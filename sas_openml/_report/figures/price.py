"""Improvement against price, with the Pareto front and the hull of mixed learners."""

from collections.abc import Mapping
from functools import partial

import numpy as np

from sas_openml._analysis.standings.price import Currency, Frontier
from sas_openml._analysis.standings.scores import VARIANT
from sas_openml._core.kinds import Kind
from sas_openml._report.figures.looks import GREY, INK, Look
from sas_openml._report.figures.picture import Chart
from sas_openml._report.figures.scales import improvement_scale, log_scale
from sas_openml._report.figures.sheet import COLUMN, DOT, Key, Sheet

PRICE_NAMES = {Currency.TIME: "price", Currency.MONEY: "price_in_money"}
_TITLES = {Currency.TIME: "CPU microseconds to serve a row", Currency.MONEY: "Price of a row"}
_HULL, _FRONT, _LEARNER = Look(GREY, "-"), Look(INK, ":"), Look(INK, DOT)
_LETTERED, _CURVES = 8, 3


def price_chart(
    folder: str, frontier: Frontier, currency: Currency, looks: Mapping[str, Look], remark: str = ""
) -> Chart:
    curves = " Dashed lines follow the leading selectors as they give price more weight." * bool(
        len(frontier.curves)
    )
    caption = (
        f"Improvement against the price of answering a row, without fitting.{remark} A selector "
        "earns its price only above the hull, which mixes single learners at random. Nothing is "
        f"both cheaper and better than a point on the Pareto front.{curves}"
    )
    return Chart(folder + PRICE_NAMES[currency], caption, partial(_draw, frontier, currency, looks))


def _draw(
    frontier: Frontier, currency: Currency, looks: Mapping[str, Look], surface: type[Sheet]
) -> Sheet:
    points = frontier.points[frontier.points["group"] != VARIANT]
    learners = points[points["group"] == Kind.LEARNER].sort_values("price")
    best_yet = learners.index[learners["improvement"] >= learners["improvement"].cummax()]
    shown = {name: looks[name] for name in points.index.difference(learners.index, sort=False)}
    letters = {name: Look(INK, f"${chr(65 + n)}$") for n, name in enumerate(best_yet[-_LETTERED:])}
    key = Key(shown | letters | {"a learner": _LEARNER, "hull": _HULL, "Pareto front": _FRONT})
    swept = points[points.index.isin(frontier.curves["method"])].sort_values("margin").index
    followed = [name for name in swept if looks[name].is_focus] + list(swept[-_CURVES:])
    curves = frontier.curves[frontier.curves["method"].isin(followed)]
    prices, gains = (
        np.hstack([points[column], curves[column]]) for column in ("price", "improvement")
    )
    x = log_scale(np.append(prices, frontier.hull[0, 0]), _TITLES[currency], most=7)
    sheet = surface(COLUMN, 2.3 + key.height)
    panel = sheet.panel(
        (0.52, 0.1, COLUMN - 0.67, 1.8), x, improvement_scale(np.append(gains, frontier.hull[:, 1]))
    )

    # A straight line between two corners bends on a logarithmic axis.
    corners = np.append(frontier.hull[:, 0], x.high)
    along = np.sort(
        (np.geomspace if x.name == "log" else np.linspace)(corners[:-1], corners[1:], 16).ravel()
    )
    sheet.line(along, np.interp(along, *frontier.hull.T), _HULL.colour, 1.2, on=panel)
    front = points[points["on_front"]].sort_values("price")
    steps = np.append(front["price"].repeat(2), x.high)[1:]
    sheet.line(steps, front["improvement"].repeat(2), _FRONT.colour, 0.8, _FRONT.marker, panel)
    for name, curve in curves.groupby("method"):
        sheet.line(curve["price"], curve["improvement"], shown[name].colour, 0.6, "--", panel)
    sheet.marks(learners["price"], learners["improvement"], _LEARNER, panel)
    for name, look in letters.items():
        place = panel.inches(learners.at[name, "price"], learners.at[name, "improvement"])[0]
        sheet.marks(place[0] - 0.055, place[1] - 0.055, look)
    for name, look in sorted(shown.items(), key=lambda item: item[1].is_focus):
        sheet.marks(points.at[name, "price"], points.at[name, "improvement"], look, panel)
    sheet.key(key)
    return sheet
