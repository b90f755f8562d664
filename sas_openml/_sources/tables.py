"""A user's table as a dataset with outer splits."""

from pathlib import Path

import numpy as np
import pandas as pd

from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.cells import Mark
from sas_openml._core.column_kind import Column, decimal_mark, infer
from sas_openml._core.dataset import Dataset, Origin, Split
from sas_openml._core.errors import InputError, did_you_mean
from sas_openml._core.experiment import Experiment
from sas_openml._core.experiment_file import DEMO_PREFIX
from sas_openml._core.seeds import derive_seed
from sas_openml._core.splits import Splitter
from sas_openml._core.table_source import TableSource
from sas_openml._sources.files import blaming, existing, read_file, table_files
from sas_openml._sources.grid import RawTable
from sas_openml._sources.limits import check_size
from sas_openml._sources.names import find_column
from sas_openml._sources.rows import check_varies, read_features, read_numbers, take, usable_rows

DEFAULT_FOLDS = 5
DEFAULT_TEST_SHARE = 0.2
_DEMO = Path(__file__).parent / "demo"


def locate(path: Path) -> Path:
    """Return the file or folder behind a table's path."""
    if not str(path).startswith(DEMO_PREFIX):
        return existing(path)
    name = str(path).removeprefix(DEMO_PREFIX)
    tables = {file.stem: file for file in table_files(_DEMO)}
    if name not in tables:
        raise InputError(f"there is no demo table {name!r}. {did_you_mean(name, tables)}")
    return tables[name]


def folder_members(source: TableSource, folder: Path) -> list[TableSource]:
    """Return a source for each table in a folder, with the target that its index gives."""
    files, index = table_files(folder), folder / "index.csv"
    targets = {}
    if index.is_file():
        with blaming(index):
            frame = read_file(index, "target").frame
            names, values = (
                frame.iloc[:, find_column(list(frame), role, role)].str.strip()
                for role in ("name", "target")
            )
        targets = dict(zip(names, values, strict=True))
    elif source.target is None:
        raise InputError(f"{folder} has no index.csv, so name its tables' target (--target).")
    return [
        source.model_copy(
            update={
                "path": file,
                "name": None,
                "target": targets.get(file.name) or targets.get(file.stem) or source.target,
            }
        )
        for file in files
    ]


def load_table(source: TableSource, name: str, experiment: Experiment) -> Dataset:
    path = source.path and locate(source.path)
    location = "a DataFrame" if path is None else str(source.path)
    with blaming(name if path is None else location):
        if source.target is None:
            raise InputError("say which column to predict, with 'target' (--target).")
        if path is None:
            assert source.frame is not None
            check_size(*source.frame.shape)
            table = RawTable(source.frame)
        else:
            table = read_file(path, source.target, sheet=source.sheet, encoding=source.encoding)
        return _build(table, source, name, location, experiment)


def _build(
    table: RawTable, source: TableSource, name: str, location: str, experiment: Experiment
) -> Dataset:
    frame, notes = table.frame.reset_index(drop=True), list(table.notes)
    columns = list(frame.columns)
    target_at = find_column(columns, source.target or "", "target")
    left_out = {target_at, *(find_column(columns, column, "dropped") for column in source.drop)}
    decimal = source.decimal or decimal_mark(frame, expect_point=table.expect_point)
    if decimal == ",":
        notes.append("Numbers were read with a decimal comma.")

    target_name = str(columns[target_at])
    target = read_numbers(frame.iloc[:, target_at], "target", decimal)
    _refuse_total(target)
    rows = usable_rows(target, name, experiment, notes)

    groups = times = None
    if source.group is not None:
        group_at = find_column(columns, source.group, "group")
        left_out.add(group_at)
        groups = _ranks(
            Column(source.group, "category").read(frame.iloc[:, group_at]), rows, "group"
        )
        notes.append(f"Rows with the same {source.group!r} stay together, and it is no feature.")
    if source.time is not None:
        moments = frame.iloc[:, find_column(columns, source.time, "time")]
        times = _ranks(_read_times(moments, source, decimal), rows, "time")
        notes.append(f"Test rows are later in {source.time!r} than their training rows.")

    splits = _splits(Splitter(len(rows), groups, times), name, experiment)
    check_varies(target[rows], target_name)
    categorical = [str(columns[find_column(columns, c, "categorical")]) for c in source.categorical]
    kept = [position for position in range(len(columns)) if position not in left_out]
    features = read_features(frame.iloc[:, kept], notes, decimal, source.date_order, categorical)
    origin = Origin(
        kind="table",
        location=location,
        target=target_name,
        all_rows=len(rows) == np.isfinite(target).sum(),
        notes=tuple(notes),
    )
    return Dataset(name, take(features, rows), target[rows], rows, splits, origin, groups, times)


def _refuse_total(target: Floats) -> None:
    others = target[:-1][np.isfinite(target[:-1])]
    if len(others) >= 10 and (others > 0).all() and np.isclose(target[-1], others.sum(), 1e-6, 0):
        raise InputError("its last row's target is the sum of all others. Remove that totals row.")


def _read_times(column: pd.Series, source: TableSource, decimal: Mark | None) -> pd.Series:
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = column.astype(object)
    kind = infer(str(column.name), column, decimal, source.date_order)
    if kind.kind not in ("number", "date"):
        raise InputError(
            f"the time column {kind.name!r} must hold numbers or dates such as 2024-01-31, "
            f"but has {str(column.dropna().iloc[0])[:60]!r}."
        )
    return kind.read(column)


def _ranks(values: pd.Series, rows: Ints, role: str) -> Ints:
    codes: Ints = pd.factorize(values.iloc[rows], sort=True)[0]
    if (codes < 0).any():
        raise InputError(
            f"the {role} column {values.name!r} is empty in data row {rows[codes.argmin()] + 1}, "
            "so that row belongs on neither side of a split. Fill it in or remove the row."
        )
    return codes


def _splits(splitter: Splitter, name: str, experiment: Experiment) -> tuple[Split, ...]:
    seed = derive_seed(experiment.seed, name, "outer folds")
    count = experiment.folds or (DEFAULT_FOLDS if experiment.test_share is None else 1)
    if count == 1:
        share = experiment.test_share or DEFAULT_TEST_SHARE
        pairs = [splitter.cut(round((1 - share) * splitter.n_rows), seed)]
    else:
        pairs = splitter.folds(count, seed)
    return tuple(Split(0, fold, train, test) for fold, (train, test) in enumerate(pairs))
