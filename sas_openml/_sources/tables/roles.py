"""Open a user's table, and hand out its columns by role. Those left over are the features."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import takewhile
from typing import Any

import numpy as np
import pandas as pd

from sas_openml._config.table_source import TableSource
from sas_openml._core.arrays import Floats, Ints, Mask
from sas_openml._core.dataset import Origin
from sas_openml._core.encoding import texts_of
from sas_openml._core.errors import InputError
from sas_openml._core.kinds import SourceKind
from sas_openml._core.notes import Note, NoteKind
from sas_openml._sources.names import find_column, loosely
from sas_openml._sources.tables import questions
from sas_openml._sources.tables.cells import Mark, as_text, decimal_mark
from sas_openml._sources.tables.classes import are_classes, gap_words, read_classes
from sas_openml._sources.tables.column_kinds import (
    Column,
    Dates,
    Labels,
    Numbers,
    Times,
    Truths,
    typed,
)
from sas_openml._sources.tables.columns import ColumnTypes, as_notes
from sas_openml._sources.tables.evidence import Target
from sas_openml._sources.tables.formats.grid import RawTable
from sas_openml._sources.tables.gaps import outcome_gap_code
from sas_openml._sources.tables.opening import blaming
from sas_openml._sources.tables.packaged import locate, read_source
from sas_openml._sources.tables.rows import check_usable, read_numbers

_WEIGHTS = "row_weights"
"""What `--drop` calls the weights of an ARFF file's rows."""


@contextmanager
def opened(
    source: TableSource, target: str | None, name: str, *, has_classes: bool | None = None
) -> Iterator["Roles"]:
    """Read a table that has a target.

    Within the block, every message about bad input starts with the table's path or name.
    """
    path = source.path and locate(source.path)
    with blaming(source.path or name):
        if target is None:
            raise InputError("say which column to predict, with 'target' (--target).")
        table = read_source(source, path, [target])
        yield Roles(table, source, target, has_classes)


class Roles:
    """A table whose columns are taken one by one, each for a role such as the target or the group.

    `features` types those that are left. `has_classes` says whether the target holds classes, and
    without it the target's cells decide.
    """

    def __init__(
        self,
        table: RawTable,
        source: TableSource,
        target: str | None = None,
        has_classes: bool | None = None,
    ) -> None:
        roles = [name for name in (target, source.group, source.time) if name is not None]
        if len(set(map(loosely, roles))) < len(roles):
            raise InputError(f"the target {target!r} cannot be the group or the time as well.")
        self._table = table
        self._source = source
        self._has_classes = has_classes
        self._frame = table.columns(roles)
        self._columns = [str(column) for column in self._frame.columns]
        self._left = dict(enumerate(self._columns))
        self._categorical = [self._name(name, "categorical") for name in source.categorical]
        self._types: ColumnTypes | None = None
        self.n_rows = len(self._frame)
        self.notes = list(table.notes)
        """What was done to the data that the user should know. Callers add to it."""
        self.target_name = ""
        self.classes: tuple[str, ...] = ()

        target_cells = None if target is None else self.take(target, "target")
        self._drop(source.drop)
        self._mark = source.decimal or self._decimal_mark(target_cells)
        if self._mark == ",":
            self.notes.append("Numbers were read with a decimal comma.")
        self._note_gap_codes()
        if target_cells is not None:
            self.target_name = str(target_cells.name)
            self.target = self._read_target(target_cells)
            """Each row's number, or its position among `classes`, and NaN for a gap."""

    @property
    def unused(self) -> list[str]:
        """The names of the columns that have no role yet."""
        return list(self._left.values())

    @property
    def types(self) -> ColumnTypes:
        """How the features were read, once `features` has been called."""
        assert self._types is not None
        return self._types

    def take(self, name: str, role: str) -> pd.Series:
        """Return a column, which is then no feature."""
        position = find_column(self._columns, name, role)
        self._left.pop(position, None)
        return self._frame.iloc[:, position]

    def leave_out(self, names: Sequence[str], why: str) -> None:
        """Drop columns, with a note that goes on from "Column 'x'" with `why`."""
        for name in names:
            self.take(name, "dropped")
        self.notes += as_notes((name, why) for name in names)

    def numbers(self, column: pd.Series, role: str) -> Floats:
        """Read a column as numbers, with this table's decimal mark and codes for gaps."""
        return read_numbers(column, role, self._known(column.name))

    def groups(self, rows: Ints) -> Ints | None:
        """Return a code for each of these rows' groups, if the user has named a group column."""
        name = self._source.group
        if name is None:
            return None
        self.notes.append(f"Rows with the same {name!r} stay together, and it is no feature.")
        cells = self.take(name, "group")
        labels = self._known(name).as_kind(Labels).read(cells)
        if _has_two_spellings(labels):
            labels = labels.map(loosely, na_action="ignore")
        return _ranks(labels, rows, f"group column {name!r}")

    def times(self, rows: Ints) -> Ints | None:
        """Return each of these rows' rank in time, if the user has named a time column.

        That column stays a feature.
        """
        name = self._source.time
        if name is None:
            return None
        column = self._frame.iloc[:, find_column(self._columns, name, "time")]
        found, values = typed(column, self._known(name))
        # A time of day tells which row is later only as long as it never goes back.
        is_one_day = isinstance(found, Times) and not (np.diff(values) < 0).any()
        if not isinstance(found, Numbers | Dates) and not is_one_day:
            raise InputError(
                f"the time column {name!r} must hold numbers or dates such as 2024-01-31, "
                f"but has {found.kind} such as {str(column.dropna().iloc[0])[:60]!r}."
            )
        note = f"Test rows are later in {name!r} than their training rows."
        self.notes.append(Note(note, NoteKind.TEST_ROWS))
        return _ranks(values, rows, f"time column {name!r}")

    def features(self, text: Sequence[str] = ()) -> pd.DataFrame:
        """Type the columns that are left, and return them. Those in `text` are free text."""
        source = self._source
        raw = self._frame.iloc[:, list(self._left)]
        texts = [self._name(name, "text") for name in (*source.text, *text)]
        target = self._target() if self.target_name else None
        # Only at the left edge is a column without a name a saved index.
        unnamed = list(takewhile(lambda name: name in self._table.unnamed, self._columns))
        self._types, features = ColumnTypes.learn_and_apply(
            raw,
            decimal=self._mark,
            date_order=source.date_order,
            missing=source.missing,
            categorical=self._categorical,
            unnamed=unnamed,
            no_ids=self._settled(),
            text=texts,
            encoder=source.encoder,
            target=target,
            exact_categories=False,
        )
        self.notes += self._types.notes
        if target is None:
            questions.ask_about_gap_codes(self._types, features)
        else:
            self._ask_about_mixed(raw, {*texts, *self._settled()})
            questions.ask_about_features(self._types, features, target, self._settled())
        check_usable(features, self.notes)
        if source.encoder and not texts_of(features):
            raise InputError("--encoder is for free text, and it has none. Name it with --text.")
        return features

    def ask_about_rows(self, features: pd.DataFrame) -> None:
        """Ask what matters only where the learners and the splits are ours."""
        if self._source.group is None and self._source.time is None:
            questions.ask_about_units(self.types, features, self._target(), self._settled())
        if self._has_classes is None and not self.classes:
            questions.ask_about_few_values(self.target_name, features, self._target())

    def origin(self, kind: SourceKind, rows: Ints) -> Origin:
        """Return where these rows came from, with all notes so far."""
        n_usable = np.isfinite(self.target).sum() if self.target_name else self.n_rows
        return Origin(
            kind=kind,
            location=str(self._source.path or "a DataFrame"),
            credit=self._source.credit,
            target=self.target_name or None,
            all_rows=len(rows) == n_usable,
            notes=tuple(self.notes),
            column_types=self._types.to_json() if self._types else None,
        )

    def _decimal_mark(self, target_cells: pd.Series | None) -> Mark | None:
        """Return the decimal mark that the columns in use show, or None if they leave it open."""
        in_use = self._frame.iloc[:, list(self._left)]
        if target_cells is not None:
            in_use = pd.concat([target_cells, in_use], axis="columns")
        return decimal_mark(in_use, expected="." if self._table.mark == "." else None)

    def _note_gap_codes(self) -> None:
        """List those of the user's codes, such as -999 or price=-999, that apply to this table."""
        scopes = {"", *map(loosely, self._columns)}
        codes = []
        for given in self._source.missing:
            column, _, _ = given.rpartition("=")
            if loosely(column) in scopes and not given.endswith("="):  # price= names no code
                codes.append(given)
        if codes:
            self.notes.append(f"The codes for a gap are {', '.join(codes)}.")

    def _target(self) -> Target:
        return Target(self.target, bool(self.classes))

    def _settled(self) -> list[str]:
        """Return the columns that the user has made features."""
        names = [self._name(name, "feature") for name in self._source.feature]
        times = [] if self._source.time is None else [self._name(self._source.time, "time")]
        return [*names, *times, *self._categorical]

    def _ask_about_mixed(self, raw: pd.DataFrame, settled: set[str]) -> None:
        """Look at the columns that were not read as numbers, dates or text, dropped ones too."""
        clear = {column.name for column in self.types.kept if not column.remark}
        for name, (_, column) in zip(self.types.names, raw.items(), strict=True):
            if name in clear or name in settled or column.dtype == "category":
                continue
            found, values = typed(column, self._known(name))
            if isinstance(found, Labels) and found.remark:
                questions.ask_about_mixed(name, pd.Series(values.categories))

    def _drop(self, names: Sequence[str]) -> None:
        if self._table.has_weights:
            if _WEIGHTS not in map(loosely, names):
                raise InputError(
                    "its rows have different weights, and here every row counts the same. To go "
                    f"on without the weights, pass --drop {_WEIGHTS}."
                )
            names = [name for name in names if loosely(name) != _WEIGHTS]
        for name in names:
            self.take(name, "dropped")

    def _name(self, wanted: str, role: str) -> str:
        return self._columns[find_column(self._columns, wanted, role)]

    def _known(self, name: object) -> Column:
        """Return what is settled about a column before its cells are looked at."""
        column = Column(str(name), self._mark, self._source.date_order)
        return column.with_gaps(self._source.missing)

    def _read_target(self, column: pd.Series) -> Floats:
        """Read the target as classes or as numbers: as the user says, or else as its cells show."""
        name = self.target_name
        is_open = self._has_classes is None
        if self._has_classes or (is_open and name in self._categorical):
            return self._read_classes(column)

        known = self._known(name)
        found, values = typed(column, known)
        if is_open and isinstance(found, Labels | Truths) and not _has_slips(values):
            return self._read_classes(column)

        numbers = values if isinstance(found, Numbers) else self.numbers(column, "target")
        if is_open and are_classes(column, numbers):
            is_declared = column.dtype == "category"
            return self._read_classes(column, None if is_declared else ~np.isfinite(numbers))

        code = None if known.has_no_codes else outcome_gap_code(numbers)
        if code:
            raise InputError(
                f"the target {name!r} has {code}, far from its other values. If that stands for a "
                f"gap, pass --missing {f'{name}={code}'!r}. If not, pass --missing '{name}='."
            )
        return np.asarray(numbers)

    def _read_classes(self, column: pd.Series, is_gap: Mask | None = None) -> Floats:
        """Return each row's position among the target's classes, and keep those in `classes`."""
        name = self.target_name
        labels = column if is_gap is None else column.mask(is_gap)
        known = self._known(name)
        gaps = known.missing
        is_declared = name in self._categorical or known.has_no_codes or column.dtype == "category"
        if not is_declared:
            others = (self._frame.iloc[:, at] for at in self._left)
            gaps += gap_words(labels, gaps, others, has_types=self._table.has_types)
        target, self.classes = read_classes(labels, gaps, self.notes)

        words = as_text(column[np.isnan(target)]).dropna().unique()
        if len(words):
            self.notes.append(f"In {name!r}, {', '.join(map(repr, words[:3]))} stands for a gap.")
        return target


def _has_two_spellings(labels: pd.Categorical) -> bool:
    return bool(labels.categories.str.lower().has_duplicates)


def _has_slips(labels: Any) -> bool:
    """Say whether labels are numbers but for a rare word, which is then a slip and no class."""
    if not isinstance(labels, pd.Categorical):
        return False
    is_numeral = labels.categories.str.fullmatch(r"[-+]?[\d.,]+")
    return bool(is_numeral[labels.dropna().codes].mean() > 0.95)


def _ranks(values: Any, rows: Ints, column: str) -> Ints:
    """Number the values of these rows in sorted order. `column` names them in an error."""
    codes: Ints = pd.factorize(values[rows], sort=True)[0]
    if (codes < 0).any():
        raise InputError(
            f"the {column} is empty in data row {rows[codes.argmin()] + 1}, "
            "so that row belongs on neither side of a split. Fill it in or remove the row."
        )
    return codes
