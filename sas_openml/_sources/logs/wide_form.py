"""Read the wide form of a log, which has a row for each instance and a column per algorithm."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from sas_openml._config.experiment import Experiment
from sas_openml._config.table_source import TableSource
from sas_openml._core.arrays import Floats
from sas_openml._core.errors import InputError
from sas_openml._sources.logs.calls import Calls
from sas_openml._sources.logs.column_names import (
    MONEY,
    OUTCOME,
    REPLY,
    VERDICT,
    Given,
    among,
    called,
    find_parts,
    words,
)
from sas_openml._sources.logs.result_cells import (
    Results,
    mark_failures,
    read_prices,
    read_results,
)
from sas_openml._sources.logs.varying_columns import check_outcomes
from sas_openml._sources.names import find_column, loosely
from sas_openml._sources.tables.algorithm_columns import column_families, role_columns
from sas_openml._sources.tables.cells import as_text
from sas_openml._sources.tables.columns import as_notes
from sas_openml._sources.tables.roles import Roles

_FOOTER_ROWS = 5
"""This many last rows may sum up the others."""


def read_wide(table: Roles, given: Given, source: TableSource, experiment: Experiment) -> Calls:
    """Return the calls of a wide log: those of the first algorithm, then the second's, and so on.

    Here `given` says how the columns of a role start, as in price=cost_usd.
    """
    # The prices leave the table first, since a name such as cost_usd_a looks like a result's.
    has_scores = "cost" not in given and _has_columns(table, given.get("score") or "score")
    price_columns = _price_columns(table, given.get("price"), has_scores, experiment.algorithms)
    prices = {column: read_prices(table, column) for column in price_columns.values()}

    # `columns` has each algorithm's column of results.
    if experiment.algorithms:
        is_score = bool(experiment.higher_is_better)
        measure = "score" if is_score else "cost"
        columns = _plain_columns(table, experiment.algorithms)
        results = _read_columns(table, columns, experiment.cutoff)
        if experiment.higher_is_better is None and not experiment.cutoff:
            _check_are_costs(results.values, has_prices=bool(prices))
        table.notes.append(f"In its results, {'higher' if is_score else 'lower'} is better.")
    else:
        is_score = "score" in given or (has_scores and not _has_columns(table, "cost"))
        measure = given.get("score") or given.get("cost") or ("score" if is_score else "cost")
        columns = role_columns(table, measure)
        results = _read_columns(table, columns, experiment.cutoff)
        if not is_score and "cost" not in given:
            _check_costs_are_no_prices(table.unused, columns)
    algorithms = tuple(columns)

    others = _take_outcomes(table, algorithms, source.feature)
    results = mark_failures(
        results, list(columns.values()), others, given, source, experiment, is_score=is_score
    )

    # All that is left describes the instances.
    no_columns = pd.DataFrame(index=range(table.n_rows))
    left = [table.take(name, "feature") for name in table.unused]
    instances = pd.concat([no_columns, *left], axis="columns").rename(columns=str)
    _check_has_no_footer(instances)
    keys = find_parts("instance", list(instances), given) if "instance" in given else []
    calls = Calls(
        algorithms=algorithms,
        measure=measure,
        is_score=is_score,
        algorithm=np.repeat(np.arange(len(algorithms)), table.n_rows),
        instance=np.tile(np.arange(table.n_rows), len(algorithms)),
        values=results.values,
        failed=results.failed,
        blank=results.blank,
        prices=_stacked_prices(prices, price_columns, algorithms) if prices else None,
        instances=instances,
        keys=instances[keys],
        has_no_codes=results.has_no_codes,
        cutoff=results.cutoff,
    )
    check_outcomes(calls, others, is_measure_named=True, has_status=results.has_status)
    return calls


def _read_columns(table: Roles, columns: dict[str, str], cutoff: float | None) -> Results:
    by_algorithm = [read_results(table, name, "column", cutoff) for name in columns.values()]
    return Results.stacked(by_algorithm)


def _check_has_no_footer(instances: pd.DataFrame) -> None:
    """Stop at a last row such as "# solved", which has results and no features."""
    if len(instances) < 4 * _FOOTER_ROWS:
        return
    sample = pd.concat([instances.iloc[:-_FOOTER_ROWS].tail(1000), instances.tail(_FOOTER_ROWS)])
    is_filled = sample.apply(as_text).notna().to_numpy()
    is_always_filled = is_filled[:-_FOOTER_ROWS].all(axis=0)
    # One cell is the row's own title.
    is_bare = is_filled[-_FOOTER_ROWS:].sum(axis=1) <= 1
    if is_always_filled.sum() > 1 and is_bare[-1]:
        raise InputError(
            "its last row has results and no features, so it seems to sum up the others. Delete "
            "such rows or, if it is an instance, move it further up."
        )


def _has_columns(table: Roles, start: str) -> bool:
    return bool(role_columns(table, start, required=False))


def _plain_columns(table: Roles, algorithms: Sequence[str]) -> dict[str, str]:
    """Return the column of each of the user's algorithms, which is also its name."""
    unused = table.unused
    names = [unused[find_column(unused, name, "algorithm's")] for name in algorithms]
    if len(set(names)) < 2:
        raise InputError("--algorithms must name two columns or more, as in --algorithms a,b.")
    return {name: name for name in names}


def _check_are_costs(values: Floats, *, has_prices: bool) -> None:
    """Ask about results from 0 to 1. Plain columns hold costs by default, but those seldom are."""
    known = values[~np.isnan(values)]
    are_shares = ((known >= 0) & (known <= 1)).all()
    if np.isin(known, [0, 1]).all() or (are_shares and has_prices):
        raise InputError(
            "its results go from 0 to 1, or are true and false. If 1 is a right answer, pass "
            "--higher-is-better, and if it is a mistake, --no-higher-is-better."
        )


def _stems(algorithms: Sequence[str]) -> list[str]:
    """Return the names without a word that all start or end with: a and b of a_time and b_time."""
    last_word = r"[\W_][^\W\d_]+$"
    first_word = r"^[^\W\d_]+[\W_]"
    for pattern in (last_word, first_word):
        matches = [re.search(pattern, name) for name in algorithms]
        if all(matches) and len({match[0] for match in matches if match}) == 1:
            return [re.sub(pattern, "", name) for name in algorithms]
    return list(algorithms)


def _families(columns: list[str], algorithms: Sequence[str]) -> dict[str, list[str]]:
    """Return the sets with a column for each algorithm, by its whole name or else its stem."""
    return column_families(columns, algorithms) or column_families(columns, _stems(algorithms))


def _price_columns(
    table: Roles, start: str | None, has_scores: bool, algorithms: tuple[str, ...]
) -> dict[str, str]:
    """Return the columns of prices, by the name of an algorithm that each has in its own."""
    families = _families(table.unused, algorithms)
    named = among([start], families)
    if named:
        return dict(zip(algorithms, families[named[0]], strict=True))
    # Beside scores, names that start with money, such as cost_usd_a, are prices.
    matches = [re.match(rf"(?i)({MONEY})(?=[\W_])", name) for name in table.unused]
    money = {match[0] for match in matches if match}
    usual = money.pop() if has_scores and len(money) == 1 else "price"
    return role_columns(table, start or usual, required=bool(start))


def _stacked_prices(
    prices: dict[str, Floats], price_columns: dict[str, str], algorithms: Sequence[str]
) -> Floats:
    """Put the columns of prices end to end, in the order of the algorithms."""
    by_loose_name = {loosely(name): column for name, column in price_columns.items()}
    columns = [
        price_columns.get(name) or by_loose_name.get(loosely(name), "") for name in algorithms
    ]
    strays = sorted(set(price_columns.values()) - set(columns))
    if strays:
        raise InputError(f"{strays[0]!r} is the price of no algorithm. Rename it, or --drop it.")
    if "" in columns:
        unpriced = algorithms[columns.index("")]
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


def _check_costs_are_no_prices(features: list[str], costs: dict[str, str]) -> None:
    """Stop at a column such as `score_a`, beside which `cost_a` may well be a price."""
    for name, cost in costs.items():
        # In cost_usd_a the algorithm's name seems to be usd_a, so each of its endings is tried.
        word_starts = [match.end() for match in re.finditer(r"^|[\W_]", name)]
        ends = "|".join(words(name[start:]) for start in word_starts)
        rivals = called(rf"({OUTCOME})_({ends})|({ends})_({OUTCOME})", features)
        if rivals:
            raise InputError(
                f"{cost!r} and {rivals[0]!r} both look like outcomes of one algorithm. Say how the "
                "columns of each role start: --columns score=score,price=cost, or cost=cost."
            )
