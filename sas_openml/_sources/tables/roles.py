"""Open a user's table, and hand out its columns by role. Those left over are the features."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sas_openml._config.experiment_file import DEMO_PREFIX
from sas_openml._config.table_source import TableSource
from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.dataset import Origin
from sas_openml._core.errors import InputError, did_you_mean
from sas_openml._sources.names import find_column, loosely
from sas_openml._sources.tables.column_kind import Column, decimal_mark, infer
from sas_openml._sources.tables.files import blaming, existing, read_file, table_files
from sas_openml._sources.tables.grid import RawTable
from sas_openml._sources.tables.limits import check_size
from sas_openml._sources.tables.rows import read_features, read_numbers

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


@contextmanager
def opened(
    source: TableSource, target: str | None, name: str, *, keys: Sequence[str] = ()
) -> Iterator["Roles"]:
    """Within the block, every message about bad input starts with the table's path or name.

    A table without a target gives `keys`: column names, any of which marks its header.
    """
    path = source.path and locate(source.path)
    with blaming(source.path or name):
        if target is None and not keys:
            raise InputError("say which column to predict, with 'target' (--target).")
        if source.frame is not None:
            check_size(*source.frame.shape)
            yield Roles(RawTable(source.frame), source, target)
        else:
            assert path is not None
            wanted = keys if target is None else [target]
            table = read_file(path, *wanted, sheet=source.sheet, encoding=source.encoding)
            yield Roles(table, source, target)


class Roles:
    def __init__(self, table: RawTable, source: TableSource, target: str | None) -> None:
        roles = [loosely(name) for name in (target, source.group, source.time) if name is not None]
        if len(set(roles)) < len(roles):
            raise InputError(f"the target {target!r} cannot be the group or the time as well.")
        self._frame, self._source = _with_index_columns(table.frame, roles), source
        self._columns = [str(column) for column in self._frame.columns]
        self._left = dict(enumerate(self._columns))
        self.notes = list(table.notes)
        targets = [] if target is None else [self.take(target, "target")]
        for name in source.drop:
            self.take(name, "dropped")
        in_use = pd.concat([*targets, self._frame.iloc[:, list(self._left)]], axis="columns")
        self._decimal = source.decimal or decimal_mark(in_use, expect_point=table.expect_point)
        if self._decimal == ",":
            self.notes.append("Numbers were read with a decimal comma.")
        self.n_rows = self._n_usable = len(self._frame)
        self.target_name = str(targets[0].name) if targets else ""
        if targets:
            self.target = self.numbers(targets[0], "target")
            self._n_usable = np.isfinite(self.target).sum()

    @property
    def unused(self) -> list[str]:
        return list(self._left.values())

    def take(self, name: str, role: str) -> pd.Series:
        """Return a column, which is then no feature."""
        position = find_column(self._columns, name, role)
        self._left.pop(position, None)
        return self._frame.iloc[:, position]

    def numbers(self, column: pd.Series, role: str) -> Floats:
        return read_numbers(column, role, self._decimal)

    def groups(self, rows: Ints) -> Ints | None:
        if (name := self._source.group) is None:
            return None
        self.notes.append(f"Rows with the same {name!r} stay together, and it is no feature.")
        return _ranks(Column(name, "category").read(self.take(name, "group")), rows, "group")

    def times(self, rows: Ints) -> Ints | None:
        if (name := self._source.time) is None:
            return None
        column = self._frame.iloc[:, find_column(self._columns, name, "time")]
        if isinstance(column.dtype, pd.CategoricalDtype):
            column = column.astype(object)
        kind = infer(name, column, self._decimal, self._source.date_order)
        if kind.kind not in ("number", "date"):
            raise InputError(
                f"the time column {name!r} must hold numbers or dates such as 2024-01-31, "
                f"but has {str(column.dropna().iloc[0])[:60]!r}."
            )
        self.notes.append(f"Test rows are later in {name!r} than their training rows.")
        return _ranks(kind.read(column), rows, "time")

    def features(self) -> pd.DataFrame:
        categorical = [
            self._columns[find_column(self._columns, name, "categorical")]
            for name in self._source.categorical
        ]
        frame = self._frame.iloc[:, list(self._left)]
        return read_features(frame, self.notes, self._decimal, self._source.date_order, categorical)

    def origin(self, kind: Any, rows: Ints) -> Origin:
        return Origin(
            kind=kind,
            location=str(self._source.path or "a DataFrame"),
            target=self.target_name or None,
            all_rows=len(rows) == self._n_usable,
            notes=tuple(self.notes),
        )


def _with_index_columns(frame: pd.DataFrame, wanted: list[str]) -> pd.DataFrame:
    """An index labels the rows, and is data only where it is asked for by name."""
    absent = set(wanted) - set(map(loosely, frame.columns))
    levels = [name for name in frame.index.names if name is not None and loosely(name) in absent]
    return frame.reset_index(levels).reset_index(drop=True)


def _ranks(values: pd.Series, rows: Ints, role: str) -> Ints:
    codes: Ints = pd.factorize(values.iloc[rows], sort=True)[0]
    if (codes < 0).any():
        raise InputError(
            f"the {role} column {values.name!r} is empty in data row {rows[codes.argmin()] + 1}, "
            "so that row belongs on neither side of a split. Fill it in or remove the row."
        )
    return codes
