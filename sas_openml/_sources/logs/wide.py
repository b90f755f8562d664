"""The wide form of a log: a row for each instance, and a column for each algorithm."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from sas_openml._config.experiment import Experiment
from sas_openml._config.table_source import TableSource
from sas_openml._core.arrays import Floats
from sas_openml._core.errors import InputError
from sas_openml._sources.logs.calls import Calls
from sas_openml._sources.logs.names import (
    MONEY,
    OUTCOME,
    REPLY,
    VERDICT,
    among,
    called,
    find_parts,
    words,
)
from sas_openml._sources.logs.questions import check_outcomes
from sas_openml._sources.logs.results import (
    Results,
    check_codes,
    has_no_codes,
    read_prices,
    read_results,
    take_failures,
)
from sas_openml._sources.matrices.wide import column_families, role_columns
from sas_openml._sources.names import find_column, loosely
from sas_openml._sources.tables.cells import as_text
from sas_openml._sources.tables.columns import as_notes
from sas_openml._sources.tables.roles import Roles

_FOOTER_ROWS = 5


def read_wide(table: Roles, given: Mapping[str, str], source: TableSource, e: Experiment) -> Calls:
    """Read the calls. `given` says how the columns of a role start, as in price=cost_usd."""
    has_scores = "cost" not in given and bool(_starting(table, given.get("score") or "score"))
    paid = _price_columns(table, given.get("price"), has_scores, e.algorithms)
    prices = {column: read_prices(table, column) for column in paid.values()}

    if e.algorithms:
        is_score = bool(e.higher_is_better)
        measure = "score" if is_score else "cost"
        columns = _plain_columns(table, e)
    else:
        is_score = "score" in given or (has_scores and not _starting(table, "cost"))
        measure = given.get("score") or given.get("cost") or ("score" if is_score else "cost")
        columns = role_columns(table, measure)
    by_algorithm = [read_results(table, name, "column", e.cutoff) for name in columns.values()]
    results = Results.stacked(by_algorithm)
    if not (is_score or "cost" in given or e.algorithms):
        _refuse_outcomes(table.unused, columns)
    if e.algorithms and e.higher_is_better is None and not e.cutoff:
        _check_are_costs(results.values, has_prices=bool(paid))
    if e.algorithms:
        table.notes.append(f"In its results, {'higher' if is_score else 'lower'} is better.")

    others = _take_outcomes(table, tuple(columns), source.feature)
    marked = take_failures(others, results.values, given, e.solved, is_score=is_score)
    failed = results.failed if marked is None else results.failed | marked
    is_vouched_for = has_no_codes(source, list(columns.values()))
    if not is_vouched_for:
        check_codes(results.values[~failed], list(columns.values()), e.cutoff)

    facts = pd.DataFrame(index=range(table.n_rows))
    facts = pd.concat([facts, *(table.take(name, "feature") for name in table.unused)], axis=1)
    facts = facts.rename(columns=str)
    _check_has_no_footer(facts)
    keys = find_parts("instance", list(facts), given) if "instance" in given else []
    calls = Calls(
        algorithms=tuple(columns),
        measure=measure,
        is_score=is_score,
        algorithm=np.repeat(np.arange(len(columns)), table.n_rows),
        instance=np.tile(np.arange(table.n_rows), len(columns)),
        values=results.values,
        failed=failed,
        blank=results.blank & ~failed,
        prices=_stacked_prices(prices, paid, list(columns)) if paid else None,
        facts=facts,
        keys=facts[keys],
        has_no_codes=is_vouched_for,
        cutoff=results.cutoff,
    )
    check_outcomes(calls, others, is_measure_named=True, has_status=marked is not None)
    return calls


def _check_has_no_footer(facts: pd.DataFrame) -> None:
    """A spreadsheet may end in rows such as "# solved", which have results and no features."""
    if len(facts) < 4 * _FOOTER_ROWS:
        return
    sample = pd.concat([facts.iloc[:-_FOOTER_ROWS].tail(1000), facts.tail(_FOOTER_ROWS)])
    is_filled = sample.apply(as_text).notna().to_numpy()
    is_always_filled = is_filled[:-_FOOTER_ROWS].all(axis=0)
    # One cell is the row's own title.
    is_bare = is_filled[-_FOOTER_ROWS:].sum(axis=1) <= 1
    if is_always_filled.sum() > 1 and is_bare[-1]:
        raise InputError(
            "its last row has results and no features, so it seems to sum up the others. Delete "
            "such rows or, if it is an instance, move it further up."
        )


def _starting(table: Roles, start: str) -> dict[str, str]:
    return role_columns(table, start, required=False)


def _plain_columns(table: Roles, e: Experiment) -> dict[str, str]:
    """Return the column of each of the user's algorithms, which is also its name."""
    unused = table.unused
    names = [unused[find_column(unused, name, "algorithm's")] for name in e.algorithms]
    if len(set(names)) < 2:
        raise InputError("--algorithms must name two columns or more, as in --algorithms a,b.")
    return {name: name for name in names}


def _check_are_costs(values: Floats, *, has_prices: bool) -> None:
    """Plain columns hold costs by default, but right and wrong answers are seldom saved as such."""
    known = values[~np.isnan(values)]
    are_shares = ((known >= 0) & (known <= 1)).all()
    if np.isin(known, [0, 1]).all() or (are_shares and has_prices):
        raise InputError(
            "its results go from 0 to 1, or are true and false. If 1 is a right answer, pass "
            "--higher-is-better, and if it is a mistake, --no-higher-is-better."
        )


def _stems(algorithms: Sequence[str]) -> list[str]:
    """Return the names without a word that all start or end with: a and b of a_time and b_time."""
    for pattern in (r"[\W_][^\W\d_]+$", r"^[^\W\d_]+[\W_]"):
        found = [re.search(pattern, name) for name in algorithms]
        if all(found) and len({match[0] for match in found if match}) == 1:
            return [re.sub(pattern, "", name) for name in algorithms]
    return list(algorithms)


def _families(columns: list[str], algorithms: Sequence[str]) -> dict[str, list[str]]:
    return column_families(columns, algorithms) or column_families(columns, _stems(algorithms))


def _price_columns(
    table: Roles, start: str | None, has_scores: bool, algorithms: tuple[str, ...]
) -> dict[str, str]:
    """Return the columns of prices, by the name of an algorithm that each has in its own."""
    families = _families(table.unused, algorithms)
    for family in among([start], families):
        return dict(zip(algorithms, families[family], strict=True))
    matches = [re.match(rf"(?i)({MONEY})(?=[\W_])", name) for name in table.unused]
    money = {match[0] for match in matches if match}
    usual = money.pop() if has_scores and len(money) == 1 else "price"
    return role_columns(table, start or usual, required=bool(start))


def _stacked_prices(prices: dict[str, Floats], paid: dict[str, str], names: list[str]) -> Floats:
    """Put the columns of prices end to end, in the order of the algorithms' names."""
    by_loose_name = {loosely(name): column for name, column in paid.items()}
    columns = [paid.get(name) or by_loose_name.get(loosely(name), "") for name in names]
    strays = sorted({*paid.values()} - {*columns})
    if strays:
        raise InputError(f"{strays[0]!r} is the price of no algorithm. Rename it, or --drop it.")
    if "" in columns:
        unpriced = names[columns.index("")]
        raise InputError(
            f"it has no column 'price_{unpriced}'. Give all algorithms a price, or none."
        )
    return np.concatenate([prices[column] for column in columns])


def _take_outcomes(
    table: Roles, algorithms: tuple[str, ...], features: tuple[str, ...]
) -> dict[str, pd.Series]:
    """Take the other columns that belong to one algorithm, since only a call tells their values.

    Return those that every algorithm has, end to end, by what their names have in common.
    """
    columns = [name for name in table.unused if not among(features, [name])]
    families = _families(columns, algorithms)
    anyone = "|".join(map(words, algorithms))
    outcome = rf"({OUTCOME}|{REPLY}|cost|time)s?"
    taken = called(rf"(.*_)?({outcome}_({anyone})|({anyone})_(.*_)?{outcome})", columns)
    taken += [name for family in families.values() for name in family]
    verdicts = called(rf"({VERDICT})_({anyone})|({anyone})_({VERDICT})", columns)
    lonely = [name for name in verdicts if name not in taken]
    if lonely:
        raise InputError(
            f"{lonely[0]!r} may say how one algorithm's calls ended. Give every algorithm such a "
            "column, or leave it out with --drop."
        )
    cells = {name: table.take(name, "outcome") for name in taken}
    why = "belongs to one algorithm, so is no feature. If known before a call, pass --feature"
    table.notes += as_notes((name, why) for name in cells)
    return {
        common: pd.concat([cells[name] for name in family], ignore_index=True).rename(common)
        for common, family in families.items()
    }


def _refuse_outcomes(features: list[str], costs: dict[str, str]) -> None:
    """Beside `score_a`, a column such as `cost_a` may well be a price."""
    for name, cost in costs.items():
        ends = "|".join(words(name[at.end() :]) for at in re.finditer(r"^|[\W_]", name))
        rivals = called(rf"({OUTCOME})_({ends})|({ends})_({OUTCOME})", features)
        if rivals:
            raise InputError(
                f"{cost!r} and {rivals[0]!r} both look like outcomes of one algorithm. Say how the "
                "columns of each role start: --columns score=score,price=cost, or cost=cost."
            )
