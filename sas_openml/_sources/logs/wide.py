"""The wide form: a row for each instance, and a column for each algorithm."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from sas_openml._core.arrays import Floats
from sas_openml._core.errors import InputError
from sas_openml._sources.logs.names import MONEY, OUTCOME, REPLY, called, words
from sas_openml._sources.matrices.wide import note_outcomes, role_columns
from sas_openml._sources.names import loosely
from sas_openml._sources.tables.columns import as_notes
from sas_openml._sources.tables.kinds import Column, Truths
from sas_openml._sources.tables.roles import Roles


@dataclass(frozen=True)
class Outcomes:
    """What either form holds."""

    algorithms: tuple[str, ...]
    values: Floats
    is_score: bool
    prices: Floats | None
    facts: pd.DataFrame
    """Each instance's other columns, with its first data row as the index."""
    ids: pd.Series | None = None


def numbers(table: Roles, name: str, role: str) -> Floats:
    column = table.take(name, role)
    is_truth = column.dropna().head(1000).astype(str).str.fullmatch(r"(?i)true|false").any()
    values = Column(name).as_kind(Truths).read(column) if is_truth else table.numbers(column, role)
    for row in np.flatnonzero(np.isinf(values)):
        raise InputError(f"{name!r} is infinite in data row {row + 1}. Give a number, or none.")
    if role == "price" and (values < 0).any():
        raise InputError(f"{name!r} has a negative price.")
    return np.asarray(values, np.float64)


def read_wide(table: Roles, given: Mapping[str, str], frame: pd.DataFrame) -> Outcomes:
    """`given` names the start of a role's columns, as in price=cost_usd."""
    score, cost, price = map(given.get, ("score", "cost", "price"))
    has_scores = not cost and bool(role_columns(table, score or "score", required=False))
    money = {m[0] for name in table.unused if (m := re.match(rf"(?i)({MONEY})(?=[\W_])", name))}
    start = price or (money.pop() if has_scores and len(money) == 1 else "price")
    paid = role_columns(table, start, required=bool(price))
    prices = {column: numbers(table, column, "price") for column in paid.values()}
    is_score = bool(score) or (has_scores and not role_columns(table, "cost", required=False))
    columns = role_columns(table, score or cost or ("score" if is_score else "cost"))
    values = np.column_stack([numbers(table, column, "column") for column in columns.values()])
    if not (is_score or cost):
        _refuse_outcomes(table.unused, columns)
    by_cell = np.column_stack([prices[c] for c in _matched(paid, [*columns])]) if paid else None
    names, outcome = "|".join(map(words, columns)), rf"({OUTCOME}|{REPLY}|cost)s?"
    replies = called(rf"(.*_)?({outcome}_({names})|({names})_(.*_)?{outcome})", table.unused)
    table.notes += as_notes((name, "is known only after a call, so no feature") for name in replies)
    facts = frame.loc[:, frame.columns.astype(str).isin({*table.unused} - {*replies})]
    note_outcomes(list(map(str, facts)), tuple(columns), table.notes)
    return Outcomes(tuple(columns), values, is_score, by_cell, facts)


def _refuse_outcomes(features: list[str], costs: dict[str, str]) -> None:
    """Beside `score_a`, a column such as `cost_a` may well be a price."""
    for name, cost in costs.items():
        ends = "|".join(words(name[at.end() :]) for at in re.finditer(r"^|[\W_]", name))
        for column in called(rf"({OUTCOME})_({ends})|({ends})_({OUTCOME})", features):
            raise InputError(
                f"{cost!r} and {column!r} both look like outcomes of one algorithm. Say how the "
                "columns of each role start: --columns score=score,price=cost, or cost=cost."
            )


def _matched(found: dict[str, str], algorithms: list[str]) -> list[str]:
    """Return each algorithm's column of prices."""
    by_loose_name = {loosely(name): column for name, column in found.items()}
    columns = {name: found.get(name) or by_loose_name.get(loosely(name), "") for name in algorithms}
    for stray in sorted({*found.values()} - {*columns.values()}):
        raise InputError(f"{stray!r} is the price of no algorithm. Rename it, or --drop it.")
    for name in (name for name in algorithms if not columns[name]):
        raise InputError(f"it has no column 'price_{name}'. Give all algorithms a price, or none.")
    return list(columns.values())
