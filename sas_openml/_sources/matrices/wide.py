"""What tables share that have a column for each algorithm, and their own splits."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sas_openml._config.table_source import TableSource
from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.encoding import Encoding
from sas_openml._core.errors import InputError
from sas_openml._core.identical import identical_rows, note_shared, splittable
from sas_openml._core.scenario import Rows, Scenario
from sas_openml._sources.tables.cells import as_text
from sas_openml._sources.tables.columns import as_notes
from sas_openml._sources.tables.roles import Roles
from sas_openml._sources.tables.rows import take

Splits = list[tuple[Ints, Ints]]
"""Each fold's training and test rows, as positions among the rows in use."""


def role_columns(table: Roles, role: str, *, required: bool = True) -> dict[str, str]:
    """Return each algorithm's column of a role. Missed, one would show selectors the answer."""
    found: dict[str, str] = {}
    for column in table.unused:
        if match := re.fullmatch(
            rf"{re.escape(role)}[-_ .:]\s*(.*)", column.strip(), re.I | re.DOTALL
        ):
            if not match[1] or match[1] in found:
                raise InputError(f"the column {column!r} needs an algorithm's name of its own.")
            found[match[1]] = column
    word = re.escape(role)
    alike = re.compile(rf"(?i:(^|[\W_]){word}s?$)|^(?i:{word}s?)[\W_A-Z0-9]").search
    unclear = [name for name in table.unused if alike(name.strip()) and name not in found.values()]
    if required and (unclear or not found):
        raise InputError(
            f"it needs one '{role}_<name>' column for each algorithm, and has {len(found)}."
            + "".join(f" Rename {name!r}, or leave it out with --drop." for name in unclear[:5])
        )
    return found


def read_values(table: Roles, columns: dict[str, str], rows: Ints) -> Floats:
    taken = (table.take(column, "algorithm's") for column in columns.values())
    values = np.column_stack([table.numbers(column, "column")[rows] for column in taken])
    for column, is_gap in zip(columns.values(), ~np.isfinite(values.T), strict=True):
        if len(gaps := rows[is_gap]):
            raise InputError(
                f"the column {column!r} is empty or infinite in {len(gaps):,} rows, first in "
                f"data row {gaps[0] + 1}. Every algorithm needs a number for every row."
            )
    return values


def read_split(table: Roles, rows: Ints) -> Splits:
    labels = as_text(table.take("split", "split").iloc[rows]).fillna("").str.lower()
    if (odd := ~labels.isin(["train", "test"])).any():
        raise InputError(
            f"the 'split' column must say train or test, but its data row {odd.idxmax() + 1} "
            f"has {labels[odd].iloc[0][:60]!r}."
        )
    for side in {"train", "test"} - {*labels.unique()}:
        raise InputError(f"none of the {len(rows):,} rows in use has {side!r} as its 'split'.")
    return [(np.flatnonzero(labels == "train"), np.flatnonzero(labels == "test"))]


def scenarios(
    table: Roles, source: TableSource, algorithms: tuple[str, ...], known: Rows, splits: Splits
) -> list[Scenario]:
    """Give `known` its features, which are all the columns that are left."""
    groups, times = table.groups(known.row_ids), table.times(known.row_ids)
    _drop_outcomes(table, algorithms)
    features = take(table.features(), known.row_ids)
    outcomes = known.costs if known.target is None else known.target
    twins = identical_rows(features, outcomes)
    check_splits(splits, replace(known, groups=groups, times=times), source)
    note_shared(twins, splits, table.notes)
    together = splittable(twins, features, outcomes) if groups is None else groups
    known, made = replace(known, groups=together, times=times), []
    for fold, (train, test) in enumerate(splits):
        encoding = Encoding(features.iloc[train], source.encoder)
        both = replace(known, X=encoding(features))
        sides = both.take(train), both.take(test)
        made.append(
            Scenario(0, fold, algorithms, tuple(encoding.names), *sides, encoding.categories)
        )
    return made


def _drop_outcomes(table: Roles, algorithms: tuple[str, ...]) -> None:
    """A column that each learner has, such as its error, is known only once that has run."""
    families = column_families(table.unused, algorithms)
    outcomes = [name for family in families.values() for name in family]
    for name in outcomes:
        table.take(name, "dropped")
    why = "belongs to one learner, so is no feature. If it is known beforehand, rename it"
    table.notes += as_notes((name, why) for name in outcomes)


def check_splits(splits: Splits, known: Rows, source: TableSource) -> None:
    groups, times = known.groups, known.times
    for train, test in splits:
        if groups is not None and np.isin(groups[test], groups[train]).any():
            raise InputError(f"its 'split' puts rows with the same {source.group!r} on both sides.")
        if times is not None and times[test].min() <= times[train].max():
            raise InputError(f"not all its test rows are later in {source.time!r} than the rest.")


def column_families(columns: Sequence[str], algorithms: Sequence[str]) -> dict[str, list[str]]:
    """Find the sets with a column for each algorithm, such as time_a and time_b.

    Each is listed in the algorithms' order, under what its names have in common: time.
    """
    found: dict[str, list[str]] = {}
    for algorithm in algorithms:
        as_word = re.compile(rf"(?<![^\W_]){re.escape(algorithm)}(?![^\W_])", re.IGNORECASE)
        own = {as_word.sub("", name, 1): name for name in columns if as_word.search(name)}
        for rest, name in own.items():
            found.setdefault(re.sub(r"^[\W_]+|[\W_]+$", "", rest), []).append(name)
    return {
        common: names
        for common, names in found.items()
        if common and len(set(names)) == len(names) == len(algorithms) > 1
    }
