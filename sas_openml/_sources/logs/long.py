"""The long form: a row for each call of an algorithm on an instance."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from sas_openml._config.table_source import TableSource
from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.errors import InputError
from sas_openml._sources.logs.names import OUTCOME, PROMPT, called, find_role
from sas_openml._sources.logs.wide import Outcomes, numbers
from sas_openml._sources.names import loosely
from sas_openml._sources.tables.cells import as_text
from sas_openml._sources.tables.columns import as_notes
from sas_openml._sources.tables.roles import Roles

_FINE = r"(?i)|0|2\d\d|false|no|none|null|nan|n/?a|-|ok|success\w*|succeeded|completed?|done"


def read_long(table: Roles, given: Mapping[str, str], source: TableSource) -> Outcomes:
    algorithm, columns = find_role("algorithm", table.unused, given), table.unused
    if algorithm is None:
        raise _lacks("algorithm", columns)
    which, algorithms = codes_of(table.take(algorithm, "algorithm"), "algorithm")
    if len(algorithms) < 2:
        raise InputError(f"it has no choice to make: its algorithms are {[*algorithms]}.")
    measure, is_score = _measure(table.unused, given)
    values = numbers(table, measure, "score" if is_score else "cost")
    price = find_role("price", table.unused, given)
    prices = None if price is None else numbers(table, price, "price")
    failed = _failed(table, given, values) | np.isnan(values)
    if failed.any():
        table.notes.append(f"{failed.sum():,} calls failed or have no {measure!r}: they are gaps.")
    rows, ids, facts = _instances(table, given, which, source)
    cells, shape = (rows * len(algorithms) + which)[~failed], (len(facts), len(algorithms))
    if repeats := len(cells) - len(pd.unique(cells)):
        table.notes.append(f"{repeats:,} calls repeat another, and were averaged with it.")

    def means(measured: Floats) -> Floats:
        found = pd.Series(measured[~failed]).groupby(cells).mean()
        return np.asarray(found.reindex(range(shape[0] * shape[1]))).reshape(shape)

    by_cell = None if prices is None else means(prices)
    if by_cell is not None and (unpriced := algorithms[np.isnan(by_cell).all(axis=0)]).size:
        table.notes.append(f"No price is used, as {unpriced[0]!r} has none. If free, write 0.")
        price = by_cell = None
    direction = "higher" if is_score else "lower"
    paid = f", and {price!r} is the price" if price else ""
    table.notes.append(f"In {measure!r}, {direction} is better{paid}.")
    return Outcomes(tuple(algorithms), means(values), is_score, by_cell, facts, ids)


def _lacks(role: str, columns: list[str], more: str = "") -> InputError:
    listed = ", ".join(repr(name[:40]) for name in columns[:20])
    return InputError(f"name its {role} with --columns {role}=NAME{more}. It has {listed}.")


def _measure(columns: list[str], given: Mapping[str, str]) -> tuple[str, bool]:
    score = None if given.get("cost") else find_role("score", columns, given)
    cost = None if given.get("score") else find_role("cost", columns, given)
    if given.get("score") and given.get("cost"):
        raise InputError("give --columns a score or a cost, not both. Money is the price.")
    others = [name for name in called(rf"(.*_)?({OUTCOME})", columns) if name != cost]
    rival = score or next((name for name in others if not called("error|price", [name])), None)
    if cost and rival and "cost" not in given:
        raise InputError(
            f"it has both {rival!r} and {cost!r}. If {cost!r} is money, pass --columns "
            f"score={rival},price={cost}. To minimise it, pass --columns cost={cost}."
        )
    if not (found := score or cost):
        raise _lacks("score", columns, " if higher is better, or cost=NAME if lower is")
    return found, score is not None


def _failed(table: Roles, given: Mapping[str, str], values: Floats) -> Any:
    """Tools give a failed call the score 0. But a wrong answer or a timeout is a result."""
    if (name := find_role("error", table.unused, given)) is None:
        return np.zeros(len(values), bool)
    codes, labels = codes_of(table.take(name, "error"))
    failed = ~np.asarray(labels.str.fullmatch(_FINE))[codes]
    marked, rest = (values[rows & ~np.isnan(values)] for rows in (failed, ~failed))
    if "error" not in given and len(marked) and (marked.any() or len(pd.unique(rest)) < 2):
        raise InputError(
            f"{name!r} may mark calls that failed, which are then gaps, or be a result. Pass "
            f"--columns error={name} for the first, or --drop {name}."
        )
    return failed


def _instances(
    table: Roles, given: Mapping[str, str], which: Ints, source: TableSource
) -> tuple[Ints, pd.Series | None, pd.DataFrame]:
    """Return each call's instance, and each instance's id and columns as of its first call."""
    columns, texts = table.unused, [*map(loosely, source.text)]
    prompts = called(PROMPT, columns) or [c for c in columns if loosely(c) in texts]
    frame = pd.DataFrame({name: table.take(name, "feature") for name in columns}, copy=False)
    shared_ids = [name for name in called("id", columns) if not frame[name].is_unique]
    key = find_role("instance", columns, given) or next(iter(shared_ids), None)
    if not (keys := [key] if key else prompts):
        raise _lacks("instance", columns)
    coded = {name: codes_of(frame[name], "instance" if [name] == keys else "") for name in columns}
    # Each task or split may number its instances anew.
    scopes = [*filter(None, (find_role(role, columns, given) for role in ("split", "fold")))]
    for name in (scopes := scopes + called("task|dataset|benchmark|subject", columns)):
        codes, labels = coded[name]
        coded[name] = pd.factorize(labels.str.lower().str.rstrip("."))[0][codes], labels
    rows = frame.groupby([coded[name][0] for name in (*keys, *scopes)]).ngroup().to_numpy()
    firsts = np.unique(rows, return_index=True)[1]
    varying = [name for name, (codes, _) in coded.items() if (codes != codes[firsts][rows]).any()]
    varying = [name for name in varying if loosely(name) != loosely(source.time)]
    if len(firsts) == len(rows):
        raise _lacks("instance", columns, f", as {keys[0]!r} differs in every row")
    for name in (name for name in varying if name in prompts):
        if pd.Series(coded[name][0]).groupby([rows, which]).nunique().max() > 1:
            raise _lacks("instance", columns, f", as one {key!r} has several values of {name!r}")
    table.notes += as_notes((name, "differs between calls, so is no feature") for name in varying)
    facts = frame.drop(columns=varying).iloc[firsts]
    is_text = key is None or key in prompts or np.median(coded[key][1].str.count(" ")) > 3
    return rows, None if is_text else as_text(facts.pop(key)), facts


def codes_of(column: pd.Series, required: str = "") -> tuple[Ints, pd.Index]:
    """Number a column's cells by their sorted text, in which a gap is empty."""
    codes, distinct = pd.factorize(column, use_na_sentinel=False)
    tidy, labels = pd.factorize(as_text(pd.Series(distinct)).fillna(""), sort=True)
    if required and "" in labels[:1]:
        raise InputError(f"its data row {tidy[codes].argmin() + 1} has no {required}.")
    return tidy[codes], labels
