"""Read the long form of a log, which has a row for each call of an algorithm on an instance."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from sas_openml._config.experiment import Experiment
from sas_openml._config.table_source import TableSource
from sas_openml._core.arrays import Ints
from sas_openml._core.errors import InputError
from sas_openml._sources.logs.calls import Calls, codes_of, combined, is_same_within, joined_names
from sas_openml._sources.logs.column_names import (
    OUTCOME,
    PROMPT,
    TIME,
    Given,
    among,
    called,
    find_parts,
    find_role,
    lacking,
    listed,
)
from sas_openml._sources.logs.result_cells import (
    mark_failures,
    read_prices,
    read_results,
)
from sas_openml._sources.logs.varying_columns import REPETITION, check_outcomes, check_repeats
from sas_openml._sources.tables.columns import as_notes
from sas_openml._sources.tables.roles import Roles

_FEW_MORE = 0.1
"""A column may tell instances of one name apart if that makes at most this share more of them."""


@dataclass(frozen=True)
class _Grouping:
    """Which rows are calls on the same instance."""

    keys: list[str]
    """The columns that name an instance."""
    instance: Ints
    """Each call's instance, numbered from 0."""
    first_calls: Ints
    """The first row of each instance."""
    varying: dict[str, Ints]
    """The codes of each column that differs between the calls on one instance."""


def read_long(table: Roles, given: Given, source: TableSource, experiment: Experiment) -> Calls:
    """Return the calls of a long log. A column leaves `table` once it has been given a role."""
    # What was called.
    algorithm_columns = find_parts("algorithm", table.unused, given)
    if not algorithm_columns:
        raise lacking("algorithm", table.unused)
    algorithm, algorithms = _algorithms(table, algorithm_columns)

    # What came of it.
    measure, is_score = _measure(table.unused, given, is_timed=bool(experiment.cutoff))
    results = read_results(table, measure, "score" if is_score else "cost", experiment.cutoff)
    price_column = find_role("price", table.unused, given)
    prices = read_prices(table, price_column) if price_column else None
    paid = f", and {price_column!r} is the price" if price_column else ""
    table.notes.append(f"In {measure!r}, {'higher' if is_score else 'lower'} is better{paid}.")
    others = {name: table.take(name, "feature") for name in table.unused}
    results = mark_failures(
        results, [measure], others, given, source, experiment, is_score=is_score
    )

    # What it was called on.
    frame = pd.DataFrame(others, copy=False)
    grouping = _group_by_instance(frame, algorithm, given, source)
    calls = Calls(
        algorithms=algorithms,
        measure=measure,
        is_score=is_score,
        algorithm=algorithm,
        instance=grouping.instance,
        values=results.values,
        failed=results.failed,
        blank=results.blank,
        prices=prices,
        instances=frame.drop(columns=list(grouping.varying)).iloc[grouping.first_calls],
        keys=frame[grouping.keys].iloc[grouping.first_calls],
        has_no_codes=results.has_no_codes,
        cutoff=results.cutoff,
    )

    # A column that differs between calls is ignored, unless that could change the winner.
    varying = list(grouping.varying)
    unexplained = {name: frame[name] for name in varying if not called(REPETITION, [name])}
    check_repeats(calls, unexplained, algorithm_columns, grouping.keys)
    is_named = "score" in given or "cost" in given or bool(experiment.cutoff)
    check_outcomes(calls, unexplained, is_measure_named=is_named, has_status=results.has_status)
    table.notes += as_notes((name, "differs between calls, so is no feature") for name in varying)
    return calls


def _algorithms(table: Roles, columns: list[str]) -> tuple[Ints, tuple[str, ...]]:
    """Return each call's algorithm as a position among the names, and those names."""
    parts = pd.DataFrame({name: table.take(name, "algorithm") for name in columns})
    written = parts[columns[0]] if len(columns) == 1 else joined_names(parts)
    algorithm, labels = codes_of(written, "algorithm")
    if len(labels) < 2:
        raise InputError(f"it has no choice to make: its algorithms are {[*labels]}.")
    for name in columns[1:]:
        codes, _ = codes_of(parts[name])
        if not is_same_within(algorithm, codes):
            raise InputError(f"{listed(columns)} give two algorithms one name. Fill their gaps.")
    return algorithm, tuple(labels)


def _measure(columns: list[str], given: Given, *, is_timed: bool) -> tuple[str, bool]:
    """Return the column that algorithms are judged by, and whether higher is better there."""
    if given.get("score") and given.get("cost"):
        raise InputError("give --columns a score or a cost, not both. Money is the price.")
    score = None if given.get("cost") else find_role("score", columns, given)
    cost = None if given.get("score") else find_role("cost", columns, given)

    # Beside another outcome, a column that is merely called `cost` may well be money.
    outcomes = called(rf"(.*_)?({OUTCOME})", columns)
    rivals = [name for name in outcomes if name != cost and not called("error|price", [name])]
    if cost and (score or rivals) and "cost" not in given:
        rival = score or rivals[0]
        raise InputError(
            f"it has both {rival!r} and {cost!r}. If {cost!r} is money, pass --columns "
            f"score={rival},price={cost}. To minimise it, pass --columns cost={cost} "
            f"--drop {rival}."
        )
    if score:
        return score, True
    if cost:
        return cost, False
    times = called(TIME, columns)
    if is_timed and len(times) == 1:
        return times[0], False
    raise lacking("score", columns, " if higher is better, or cost=NAME if lower is")


def _group_by_instance(
    frame: pd.DataFrame, algorithm: Ints, given: Given, source: TableSource
) -> _Grouping:
    """Find each call's instance, from the columns that are neither algorithm nor result."""
    keys = _key_columns(frame, given, source)
    codes = {}
    for name in frame:
        is_only_key = keys == [name]
        codes[name], _ = codes_of(frame[name], required="instance" if is_only_key else "")
    # Each task, split or fold may number its own instances anew.
    scopes = _scope_columns(list(frame), given)
    for name in scopes:
        codes[name] = _loose_codes(frame[name])

    instance = combined(*(codes[name] for name in (*keys, *scopes)))
    has_repeats = not pd.Series(combined(instance, algorithm)).is_unique
    if has_repeats:
        for column in codes.values():
            if _splits_a_few_instances(instance, algorithm, column):
                instance = combined(instance, column)
    _, first_calls = np.unique(instance, return_index=True)
    if len(first_calls) == len(instance):
        raise lacking("instance", list(frame), f", as {keys[0]!r} differs in every row")

    # The time may differ between calls. An instance's time is that of its first.
    varying = {
        name: column
        for name, column in codes.items()
        if not is_same_within(instance, column) and not among([source.time], [name])
    }
    for name in _prompt_columns(list(varying), source):
        if not is_same_within(combined(instance, algorithm), varying[name]):
            more = f"+NAME, as one {keys[0]!r} has several values of {name!r}"
            raise lacking("instance", list(frame), more)
    return _Grouping(keys, instance, first_calls, varying)


def _prompt_columns(columns: list[str], source: TableSource) -> list[str]:
    return called(PROMPT, columns) or among(source.text, columns)


def _key_columns(frame: pd.DataFrame, given: Given, source: TableSource) -> list[str]:
    """Return the columns that name an instance. An id that is never shared names a call."""
    columns = list(frame)
    shared_ids = [name for name in called("id", columns) if not frame[name].is_unique]
    keys = find_parts("instance", columns, given) or shared_ids[:1]
    keys = keys or _prompt_columns(columns, source)
    if not keys:
        raise lacking("instance", columns)
    return keys


def _scope_columns(columns: list[str], given: Given) -> list[str]:
    """Return the columns of the split, the fold and the task, as far as the log has them."""
    found = [find_role(role, columns, given) for role in ("split", "fold")]
    return [name for name in found if name] + called("task", columns)


def _loose_codes(column: pd.Series) -> Ints:
    """Number a column's labels, in which letter case and a final stop do not count."""
    codes, labels = codes_of(column)
    loose_codes, _ = pd.factorize(labels.str.lower().str.rstrip("."))
    return np.asarray(loose_codes[codes])


def _splits_a_few_instances(instance: Ints, algorithm: Ints, column: Ints) -> bool:
    """Say whether a column is a trait of instances, of which a few happen to share a name.

    One prompt under two subjects is such a case: every algorithm has then met both.
    """
    if is_same_within(instance, column):
        return False
    parted = combined(instance, column)
    if parted.max() + 1 > (1 + _FEW_MORE) * (instance.max() + 1):
        return False
    algorithms = pd.Series(algorithm)
    before = algorithms.groupby(instance).transform("nunique")
    after = algorithms.groupby(parted).transform("nunique")
    return bool(before.equals(after))
