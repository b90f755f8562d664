"""Tables that bring their own splits, and their algorithms' predictions or measured costs."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from sas_openml._config.table_source import TableSource
from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.encoding import encode, learn_categories
from sas_openml._core.errors import InputError
from sas_openml._core.identical import identical_rows, note_shared, splittable
from sas_openml._core.kinds import SourceKind
from sas_openml._core.loss import Measure, usual_loss
from sas_openml._core.matrix import Fold, Matrix
from sas_openml._core.scenario import Rows, Scenario
from sas_openml._sources.matrices.probabilities import as_probabilities
from sas_openml._sources.names import loosely
from sas_openml._sources.sampling import Sampling
from sas_openml._sources.tables.cells import as_text
from sas_openml._sources.tables.roles import Roles, opened
from sas_openml._sources.tables.rows import check_varies, take, usable_rows

MAX_FOLDS = 1000
_MEASURED = Measure("mean cost", cost_name="cost")
Splits = list[tuple[Ints, Ints]]


def load_predictions(source: TableSource, name: str, sampling: Sampling) -> Matrix:
    with opened(source, source.target or "target", name, has_classes=sampling.has_classes) as table:
        rows = usable_rows(table.target, name, sampling, table.notes)
        splits = [_sides(table.take("split", "split"), rows)]
        learners = _columns(table, "prediction", required=True)
        predictions = _values(table, learners, rows)
        if table.classes:
            check_varies(table.target[rows], table.target_name, table.classes)
            learners, predictions = as_probabilities(learners, predictions, table, rows)
        known = Rows.from_predictions(np.empty(0), table.target[rows], predictions, rows)
        folds = _folds(
            table, source, tuple(learners), known, splits, usual_loss(predictions).measure
        )
    return Matrix(name, table.origin(SourceKind.PREDICTIONS, rows), folds)


def load_costs(source: TableSource, name: str, sampling: Sampling) -> Matrix:
    with opened(source, None, name, keys=("split", "fold")) as table:
        rows = usable_rows(np.zeros(table.n_rows), name, sampling, table.notes)
        splits = _given_splits(table, rows)
        used = splits[: sampling.folds]
        if len(used) < len(splits):
            table.notes.append(f"The first {len(used)} of its {len(splits)} folds were used.")
        algorithms = _columns(table, "cost", required=True)
        costs, prices = _values(table, algorithms, rows), _prices(table, list(algorithms), rows)
        known = Rows(np.empty(0), costs, rows, prices=prices)
        folds = _folds(table, source, tuple(algorithms), known, used, _MEASURED)
    origin = table.origin(SourceKind.COSTS, rows)
    return Matrix(name, origin.model_copy(update={"all_folds": len(used) == len(splits)}), folds)


def _folds(
    table: Roles,
    source: TableSource,
    algorithms: tuple[str, ...],
    known: Rows,
    splits: Splits,
    measure: Measure,
) -> tuple[Fold, ...]:
    """Give `known` its features, which are all the columns that are left."""
    groups, times = table.groups(known.row_ids), table.times(known.row_ids)
    features = take(table.features(), known.row_ids)
    table.notes += _doubts(list(features), algorithms)
    outcomes = known.costs if known.target is None else known.target
    twins = identical_rows(features, outcomes)
    note_shared(twins, splits, table.notes)
    together = splittable(twins, features, outcomes) if groups is None else groups
    known = replace(known, groups=together, times=times)
    folds = []
    for number, (train, test) in enumerate(splits):
        if groups is not None and np.isin(groups[test], groups[train]).any():
            raise InputError(f"its 'split' puts rows with the same {source.group!r} on both sides.")
        if times is not None and times[test].min() <= times[train].max():
            raise InputError(f"not all its test rows are later in {source.time!r} than the rest.")
        categories = learn_categories(features.iloc[train])
        both = replace(known, X=encode(features, categories))
        sides = both.take(train), both.take(test)
        scenario = Scenario(
            0, number, algorithms, tuple(features), *sides, categories, measure, None, table.classes
        )
        folds.append(Fold(scenario))
    return tuple(folds)


def _doubts(features: list[str], algorithms: tuple[str, ...]) -> Iterator[str]:
    """A column for each algorithm, such as its error or its latency, is likely an outcome."""
    patterns = [
        {re.sub(rf"(?<![^\W_]){re.escape(name)}(?![^\W_])", "*", one): one for one in features}
        for name in algorithms
    ]
    for pattern, column in patterns[0].items():
        if len({found.get(pattern, column) for found in patterns}) == len(algorithms) > 1:
            yield (
                f"{column!r} is a feature, and each algorithm has one like it. If they are known "
                "only once it has run, they show selectors the answer: leave them out with --drop."
            )


def _columns(table: Roles, role: str, required: bool = False) -> dict[str, str]:
    """Return each algorithm's column of a role. Missed, one would show selectors the answer."""
    found: dict[str, str] = {}
    for column in table.unused:
        if match := re.fullmatch(rf"{role}[-_ .:]\s*(.*)", column.strip(), re.I | re.DOTALL):
            if not match[1] or match[1] in found:
                raise InputError(f"the column {column!r} needs a learner's name of its own.")
            found[match[1]] = column
    if required and not found:
        raise InputError(f"it needs one '{role}_<learner>' column for each learner, and has none.")
    return found


def _values(table: Roles, columns: dict[str, str], rows: Ints) -> Floats:
    def read(column: str) -> Floats:
        values = table.numbers(table.take(column, "learner's"), "column")[rows]
        if len(gaps := rows[~np.isfinite(values)]):
            raise InputError(
                f"the column {column!r} is empty or infinite in {len(gaps):,} rows, first in "
                f"data row {gaps[0] + 1}. Every learner needs a number for every row."
            )
        return values

    return np.column_stack([read(column) for column in columns.values()])


def _prices(table: Roles, algorithms: list[str], rows: Ints) -> Floats | None:
    if not (found := _columns(table, "price")):
        return None
    by_loose_name = {loosely(name): column for name, column in found.items()}
    columns = {name: found.get(name) or by_loose_name.get(loosely(name), "") for name in algorithms}
    for stray in sorted({*found.values()} - {*columns.values()}):
        raise InputError(
            f"the column {stray!r} is the price of no algorithm with a cost_ column. "
            "Rename it if it is a feature, or leave it out with --drop."
        )
    for name in (name for name in algorithms if not columns[name]):
        raise InputError(f"it has no column 'price_{name}'. Give all algorithms a price, or none.")
    prices = _values(table, columns, rows)
    if (is_negative := (prices < 0).any(axis=0)).any():
        raise InputError(f"{columns[algorithms[is_negative.argmax()]]!r} has a negative price.")
    return prices


def _given_splits(table: Roles, rows: Ints) -> Splits:
    present = {loosely(column) for column in table.unused} & {"split", "fold"}
    if len(present) != 1:
        raise InputError(
            "it needs either a 'split' column (train or test) or a 'fold' column, and has "
            + ("both. Leave one out with --drop." if present else "neither.")
        )
    if present == {"split"}:
        return [_sides(table.take("split", "split"), rows)]
    labels = as_text(table.take("fold", "fold").iloc[rows]).fillna("").str.lower()
    if (labels == "").any():
        raise InputError(f"the 'fold' column is empty in data row {(labels == '').idxmax() + 1}.")
    numbers = pd.to_numeric(labels.str.replace(",", "."), errors="coerce")
    codes, distinct = pd.factorize(labels if numbers.hasnans else numbers, sort=True)
    if not 2 <= len(distinct) <= MAX_FOLDS:
        raise InputError(
            f"the 'fold' column must name 2 to {MAX_FOLDS:,} folds, but names {len(distinct):,}."
        )
    return [(np.flatnonzero(codes != n), np.flatnonzero(codes == n)) for n in range(len(distinct))]


def _sides(column: pd.Series, rows: Ints) -> tuple[Ints, Ints]:
    """Return the training and the test rows, as positions in `rows`."""
    labels = as_text(column.iloc[rows]).fillna("").str.lower()
    if (odd := ~labels.isin(["train", "test"])).any():
        raise InputError(
            f"the 'split' column must say train or test, but its data row {odd.idxmax() + 1} "
            f"has {labels[odd].iloc[0][:60]!r}."
        )
    for side in ("train", "test"):
        if not (labels == side).any():
            raise InputError(f"none of the {len(rows):,} rows in use has {side!r} as its 'split'.")
    is_train = (labels == "train").to_numpy()
    return np.flatnonzero(is_train), np.flatnonzero(~is_train)
