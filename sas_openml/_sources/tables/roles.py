"""Open a user's table, and hand out its columns by role. Those left over are the features."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import takewhile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sas_openml._config.table_source import TableSource
from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.dataset import Origin
from sas_openml._core.errors import InputError
from sas_openml._sources.names import find_column, loosely
from sas_openml._sources.tables.classes import GAPS, are_classes, read_classes
from sas_openml._sources.tables.column_kind import Column, ColumnKind, decimal_mark, typed
from sas_openml._sources.tables.columns import ColumnTypes, as_notes
from sas_openml._sources.tables.files import blaming, read_file
from sas_openml._sources.tables.formats.grid import RawTable
from sas_openml._sources.tables.limits import check_size
from sas_openml._sources.tables.non_values import doubt, labels_rows
from sas_openml._sources.tables.packaged import is_from_r, locate, read_r_table, reinstall
from sas_openml._sources.tables.rows import check_usable, read_numbers


@contextmanager
def opened(
    source: TableSource,
    target: str | None,
    name: str,
    *,
    keys: Sequence[str] = (),
    has_classes: bool | None = None,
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
            table = RawTable(source.frame)
        else:
            assert path is not None
            table = _read(source, path, keys if target is None else [target])
        yield Roles(table, source, target, has_classes)


def _read(source: TableSource, file: Path, keys: Sequence[str]) -> RawTable:
    from_r = source.path is not None and is_from_r(source.path)
    if source.sha256 and (found := _sha256(file)) != source.sha256:
        fix = reinstall() if from_r else "Restore the file, or change 'sha256' if that is meant."
        raise InputError(f"it has changed: its SHA-256 is {found}, not {source.sha256}. {fix}")
    if from_r:
        return RawTable(read_r_table(file))
    return read_file(file, *keys, sheet=source.sheet, encoding=source.encoding)


def _sha256(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"it cannot be read ({error.strerror}).") from None


class Roles:
    def __init__(
        self,
        table: RawTable,
        source: TableSource,
        target: str | None,
        has_classes: bool | None = None,
    ) -> None:
        roles = [loosely(name) for name in (target, source.group, source.time) if name is not None]
        if len(set(roles)) < len(roles):
            raise InputError(f"the target {target!r} cannot be the group or the time as well.")
        self._frame, self._source = with_index_columns(table.frame, roles), source
        self._columns = [str(column) for column in self._frame.columns]
        self._left = dict(enumerate(self._columns))
        self.notes = list(table.notes)
        self._n_unnamed = len(list(takewhile(table.unnamed.__contains__, self._columns)))
        self.types: ColumnTypes | None = None
        if source.missing:
            self.notes.append(f"Cells that say {' or '.join(source.missing)} count as gaps.")
        targets = [] if target is None else [self.take(target, "target")]
        for name in source.drop:
            self.take(name, "dropped")
        in_use = pd.concat([*targets, self._frame.iloc[:, list(self._left)]], axis="columns")
        self._decimal = source.decimal or decimal_mark(in_use, expect_point=table.expect_point)
        if self._decimal == ",":
            self.notes.append("Numbers were read with a decimal comma.")
        self.n_rows = len(self._frame)
        self.target_name = str(targets[0].name) if targets else ""
        self.classes: tuple[str, ...] = ()
        if targets and has_classes is None:
            known = Column(self.target_name, mark=self._decimal, missing=source.missing)
            found, values = typed(targets[0], known)
            has_classes = found.kind in (ColumnKind.TEXT, ColumnKind.TRUTH) or (
                found.kind is ColumnKind.NUMBERS and are_classes(targets[0], values)
            )
        if targets and has_classes:
            gaps = (*GAPS, *source.missing)
            self.target, self.classes = read_classes(targets[0], gaps, self.notes)
        elif targets:
            self.target = self.numbers(targets[0], "target")

    @property
    def unused(self) -> list[str]:
        return list(self._left.values())

    def take(self, name: str, role: str) -> pd.Series:
        """Return a column, which is then no feature."""
        position = find_column(self._columns, name, role)
        self._left.pop(position, None)
        return self._frame.iloc[:, position]

    def numbers(self, column: pd.Series, role: str) -> Floats:
        return read_numbers(column, role, self._decimal, self._source.missing)

    def groups(self, rows: Ints) -> Ints | None:
        if (name := self._source.group) is None:
            return None
        self.notes.append(f"Rows with the same {name!r} stay together, and it is no feature.")
        labels = Column(name, ColumnKind.TEXT, missing=self._source.missing)
        return _ranks(labels.read(self.take(name, "group")), rows, f"group column {name!r}")

    def times(self, rows: Ints) -> Ints | None:
        if (name := self._source.time) is None:
            return None
        source = self._source
        column = self._frame.iloc[:, find_column(self._columns, name, "time")]
        known = Column(name, mark=self._decimal, order=source.date_order, missing=source.missing)
        found, values = typed(column, known)
        # A time of day tells which row is later only as long as it never goes back.
        is_one_day = found.kind is ColumnKind.TIMES and not (np.diff(values) < 0).any()
        if found.kind not in (ColumnKind.NUMBERS, ColumnKind.DATES) and not is_one_day:
            raise InputError(
                f"the time column {name!r} must hold numbers or dates such as 2024-01-31, "
                f"but has {found.kind} such as {str(column.dropna().iloc[0])[:60]!r}."
            )
        self.notes.append(f"Test rows are later in {name!r} than their training rows.")
        return _ranks(values, rows, f"time column {name!r}")

    def features(self) -> pd.DataFrame:
        """Type the columns that are left. `types` then reads new rows in the same way."""
        source = self._source
        categorical = [
            self._columns[find_column(self._columns, name, "categorical")]
            for name in source.categorical
        ]
        self._drop_row_labels(spared=[*categorical, source.time or ""])
        self.types, features = ColumnTypes.learn_and_apply(
            self._frame.iloc[:, list(self._left)],
            decimal=self._decimal,
            date_order=source.date_order,
            categorical=categorical,
            missing=source.missing,
        )
        self.notes += self.types.notes
        check_usable(features, self.notes)
        numeric = [column.name for column in self.types.kept if column.kind is ColumnKind.NUMBERS]
        target = {self.target_name: self.target} if self.target_name and not self.classes else {}
        columns = target | {name: features[name].to_numpy() for name in numeric}
        ordered = (self.target_name, source.time)
        self.notes += as_notes((n, doubt(values, n in ordered)) for n, values in columns.items())
        return features

    def _drop_row_labels(self, spared: list[str]) -> None:
        for position, name in list(self._left.items()):
            if (len(self._left), name) == (1, "X") or loosely(name) in map(loosely, spared):
                continue
            if labels_rows(self._frame.iloc[:, position], position < self._n_unnamed):
                del self._left[position]
                self.notes.append(f"Column {name!r} was dropped, because it numbers the rows.")

    def origin(self, kind: Any, rows: Ints) -> Origin:
        n_usable = np.isfinite(self.target).sum() if self.target_name else self.n_rows
        return Origin(
            kind=kind,
            location=str(self._source.path or "a DataFrame"),
            credit=self._source.credit,
            target=self.target_name or None,
            all_rows=len(rows) == n_usable,
            notes=tuple(self.notes),
            column_types=self.types.to_json() if self.types else None,
        )


def with_index_columns(frame: pd.DataFrame, wanted: list[str]) -> pd.DataFrame:
    """An index labels the rows, and is data only where it is asked for by name."""
    absent = set(wanted) - set(map(loosely, frame.columns))
    levels = [name for name in frame.index.names if name is not None and loosely(name) in absent]
    return frame.reset_index(levels).reset_index(drop=True)


def _ranks(values: Any, rows: Ints, column: str) -> Ints:
    codes: Ints = pd.factorize(values[rows], sort=True)[0]
    if (codes < 0).any():
        raise InputError(
            f"the {column} is empty in data row {rows[codes.argmin()] + 1}, "
            "so that row belongs on neither side of a split. Fill it in or remove the row."
        )
    return codes
