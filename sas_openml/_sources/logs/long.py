"""The long form of a log: a row for each call of an algorithm on an instance."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from sas_openml._config.experiment import Experiment
from sas_openml._config.table_source import TableSource
from sas_openml._core.arrays import Ints
from sas_openml._core.errors import InputError
from sas_openml._sources.logs import names
from sas_openml._sources.logs.calls import Calls, codes_of, combined, is_same_within, joined_names
from sas_openml._sources.logs.names import among, called, find_parts, find_role, lacking
from sas_openml._sources.logs.questions import REPETITION, check_outcomes, check_repeats
from sas_openml._sources.logs.results import (
    check_codes,
    has_no_codes,
    read_prices,
    read_results,
    take_failures,
)
from sas_openml._sources.tables.columns import as_notes
from sas_openml._sources.tables.roles import Roles

_RARELY = 0.1


def read_long(table: Roles, given: Mapping[str, str], source: TableSource, e: Experiment) -> Calls:
    """Read the calls. `given` maps roles to the names of their columns."""
    algorithm_columns = find_parts("algorithm", table.unused, given)
    if not algorithm_columns:
        raise lacking("algorithm", table.unused)
    algorithm, algorithms = _algorithms(table, algorithm_columns)

    measure, is_score = _measure(table.unused, given, is_timed=bool(e.cutoff))
    results = read_results(table, measure, "score" if is_score else "cost", e.cutoff)
    price = find_role("price", table.unused, given)
    prices = read_prices(table, price) if price else None
    paid = f", and {price!r} is the price" if price else ""
    table.notes.append(f"In {measure!r}, {'higher' if is_score else 'lower'} is better{paid}.")

    others = {name: table.take(name, "feature") for name in table.unused}
    marked = take_failures(others, results.values, given, e.solved, is_score=is_score)
    failed = results.failed if marked is None else results.failed | marked
    is_vouched_for = has_no_codes(source, [measure])
    if not is_vouched_for:
        check_codes(results.values[~failed], [measure], e.cutoff)

    frame = pd.DataFrame(others, copy=False)
    keys = _key_columns(frame, given, source)
    codes = {name: codes_of(frame[name], "instance" if [name] == keys else "")[0] for name in frame}
    instance = _instances(frame, codes, keys, algorithm, given)
    first_calls = np.unique(instance, return_index=True)[1]
    if len(first_calls) == len(instance):
        raise lacking("instance", list(frame), f", as {keys[0]!r} differs in every row")
    varying = _varying(codes, instance, source)
    calls = Calls(
        algorithms=algorithms,
        measure=measure,
        is_score=is_score,
        algorithm=algorithm,
        instance=instance,
        values=results.values,
        failed=failed,
        blank=results.blank & ~failed,
        prices=prices,
        facts=frame.drop(columns=varying).iloc[first_calls],
        keys=frame[keys].iloc[first_calls],
        has_no_codes=is_vouched_for,
        cutoff=results.cutoff,
    )

    for name in _prompt_columns(varying, source):
        if not is_same_within(combined(instance, algorithm), codes[name]):
            more = f"+NAME, as one {keys[0]!r} has several values of {name!r}"
            raise lacking("instance", list(frame), more)
    unexplained = {name: frame[name] for name in varying if not called(REPETITION, [name])}
    check_repeats(calls, unexplained, algorithm_columns, keys)
    is_named = bool({"score", "cost"} & given.keys() or e.cutoff)
    check_outcomes(calls, unexplained, is_measure_named=is_named, has_status=marked is not None)
    table.notes += as_notes((name, "differs between calls, so is no feature") for name in varying)
    return calls


def _algorithms(table: Roles, columns: list[str]) -> tuple[Ints, tuple[str, ...]]:
    """Return each call's algorithm as a position among the names, and those names."""
    parts = pd.DataFrame({name: table.take(name, "algorithm") for name in columns})
    written = parts[columns[0]] if len(columns) == 1 else joined_names(parts)
    algorithm, labels = codes_of(written, "algorithm")
    if len(labels) < 2:
        raise InputError(f"it has no choice to make: its algorithms are {[*labels]}.")
    if not all(is_same_within(algorithm, codes_of(parts[name])[0]) for name in columns[1:]):
        raise InputError(f"{names.listed(columns)} give two algorithms one name. Fill their gaps.")
    return algorithm, tuple(labels)


def _measure(columns: list[str], given: Mapping[str, str], *, is_timed: bool) -> tuple[str, bool]:
    """Return the column that algorithms are judged by, and whether higher is better there."""
    if given.get("score") and given.get("cost"):
        raise InputError("give --columns a score or a cost, not both. Money is the price.")
    score = None if given.get("cost") else find_role("score", columns, given)
    cost = None if given.get("score") else find_role("cost", columns, given)
    outcomes = called(rf"(.*_)?({names.OUTCOME})", columns)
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
    times = called(names.TIME, columns) if is_timed else []
    if cost or len(times) == 1:
        return cost or times[0], False
    raise lacking("score", columns, " if higher is better, or cost=NAME if lower is")


def _prompt_columns(columns: list[str], source: TableSource) -> list[str]:
    return called(names.PROMPT, columns) or among(source.text, columns)


def _key_columns(frame: pd.DataFrame, given: Mapping[str, str], source: TableSource) -> list[str]:
    """Return the columns that name an instance. An id that is never shared names a call."""
    columns = list(frame)
    shared_ids = [name for name in called("id", columns) if not frame[name].is_unique]
    keys = find_parts("instance", columns, given) or shared_ids[:1]
    keys = keys or _prompt_columns(columns, source)
    if not keys:
        raise lacking("instance", columns)
    return keys


def _instances(
    frame: pd.DataFrame,
    codes: dict[str, Ints],
    keys: list[str],
    algorithm: Ints,
    given: Mapping[str, str],
) -> Ints:
    """Number each call's instance. Each task or split may number its own instances anew."""
    roles = [find_role(role, list(frame), given) for role in ("split", "fold")]
    scopes = [*filter(None, roles), *called("task", frame)]
    for name in scopes:
        own, labels = codes_of(frame[name])
        codes[name] = pd.factorize(labels.str.lower().str.rstrip("."))[0][own]
    instance = combined(*(codes[name] for name in (*keys, *scopes)))
    if not pd.Series(combined(instance, algorithm)).is_unique:
        for column in codes.values():
            if _parts_a_few(instance, algorithm, column):
                instance = combined(instance, column)
    return instance


def _parts_a_few(instance: Ints, algorithm: Ints, column: Ints) -> bool:
    """Say whether a column is a trait of instances, of which a few happen to share a name.

    One prompt under two subjects is such a case: every algorithm has then met both.
    """
    if is_same_within(instance, column):
        return False
    parted = combined(instance, column)
    if parted.max() + 1 > (1 + _RARELY) * (instance.max() + 1):
        return False
    algorithms = pd.Series(algorithm)
    before = algorithms.groupby(instance).transform("nunique")
    after = algorithms.groupby(parted).transform("nunique")
    return bool(before.equals(after))


def _varying(codes: dict[str, Ints], instance: Ints, source: TableSource) -> list[str]:
    """Return the columns that differ between the calls on one instance, whose time is its first."""
    varying = [name for name in codes if not is_same_within(instance, codes[name])]
    return [name for name in varying if not among([source.time], [name])]
