"""Open a user's table, and hand out its columns by role. Those left over are the features."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import takewhile
from typing import Any

import numpy as np
import pandas as pd

from sas_openml._config.table_source import TableSource
from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.dataset import Origin
from sas_openml._core.encoding import texts_of
from sas_openml._core.errors import InputError
from sas_openml._sources.names import find_column, loosely
from sas_openml._sources.tables import questions
from sas_openml._sources.tables.cells import as_text, decimal_mark
from sas_openml._sources.tables.classes import are_classes, gap_words, read_classes
from sas_openml._sources.tables.columns import ColumnTypes
from sas_openml._sources.tables.evidence import Target
from sas_openml._sources.tables.files import blaming
from sas_openml._sources.tables.formats.grid import RawTable
from sas_openml._sources.tables.kinds import Column, Labels, Numbers, Truths, typed
from sas_openml._sources.tables.packaged import locate, read_source
from sas_openml._sources.tables.rows import check_usable, gap_code, read_numbers

_WEIGHTS = "row_weights"
"""What `--drop` calls the weights of an ARFF file's rows."""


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
        table = read_source(source, path, keys if target is None else [target])
        yield Roles(table, source, target, has_classes)


class Roles:
    def __init__(
        self, table: RawTable, source: TableSource, target: str | None, has_classes: bool | None
    ) -> None:
        roles = [name for name in (target, source.group, source.time) if name is not None]
        if len(set(map(loosely, roles))) < len(roles):
            raise InputError(f"the target {target!r} cannot be the group or the time as well.")
        self._table, self._frame, self._source = table, table.columns(roles), source
        self._columns = [str(column) for column in self._frame.columns]
        self._left = dict(enumerate(self._columns))
        self._categorical = [self._name(name, "categorical") for name in source.categorical]
        self._types: ColumnTypes | None = None
        self._has_classes = has_classes
        self.notes, self.n_rows = list(table.notes), len(self._frame)
        self.target_name, self.classes = "", tuple[str, ...]()
        targets = [] if target is None else [self.take(target, "target")]
        self._drop(source.drop)
        in_use = pd.concat([*targets, self._frame.iloc[:, list(self._left)]], axis="columns")
        self._mark = source.decimal or decimal_mark(in_use, "." if table.mark == "." else None)
        if self._mark == ",":
            self.notes.append("Numbers were read with a decimal comma.")
        scopes = {"", *map(loosely, self._columns)}
        codes = [code for code in source.missing if loosely(code.rpartition("=")[0]) in scopes]
        codes = [code for code in codes if not code.endswith("=")]  # which says that there is none
        if codes:
            self.notes.append(f"The codes for a gap are {', '.join(codes)}.")
        for column in targets:
            self.target_name = str(column.name)
            self.target = self._read_target(column, has_classes)

    @property
    def unused(self) -> list[str]:
        return list(self._left.values())

    def take(self, name: str, role: str) -> pd.Series:
        """Return a column, which is then no feature."""
        position = find_column(self._columns, name, role)
        self._left.pop(position, None)
        return self._frame.iloc[:, position]

    def numbers(self, column: pd.Series, role: str) -> Floats:
        return read_numbers(column, role, self._known(column.name))

    def groups(self, rows: Ints) -> Ints | None:
        if (name := self._source.group) is None:
            return None
        self.notes.append(f"Rows with the same {name!r} stay together, and it is no feature.")
        labels = self._known(name).as_kind(Labels).read(self.take(name, "group"))
        labels = labels.map(loosely, na_action="ignore") if _has_two_spellings(labels) else labels
        return _ranks(labels, rows, f"group column {name!r}")

    def times(self, rows: Ints) -> Ints | None:
        if (name := self._source.time) is None:
            return None
        column = self._frame.iloc[:, find_column(self._columns, name, "time")]
        found, values = typed(column, self._known(name))
        # A time of day tells which row is later only as long as it never goes back.
        is_one_day = found.kind == "times of day" and not (np.diff(values) < 0).any()
        if found.kind not in ("numbers", "dates") and not is_one_day:
            raise InputError(
                f"the time column {name!r} must hold numbers or dates such as 2024-01-31, "
                f"but has {found.kind} such as {str(column.dropna().iloc[0])[:60]!r}."
            )
        self.notes.append(f"Test rows are later in {name!r} than their training rows.")
        return _ranks(values, rows, f"time column {name!r}")

    def features(self, text: Sequence[str] = ()) -> pd.DataFrame:
        """Type the columns that are left. The origin then says how to read new rows alike."""
        source = self._source
        raw = self._frame.iloc[:, list(self._left)]
        texts = [self._name(name, "text") for name in (*source.text, *text)]
        target = self._target() if self.target_name else None
        self._types, features = ColumnTypes.learn_and_apply(
            raw,
            decimal=self._mark,
            date_order=source.date_order,
            missing=source.missing,
            categorical=self._categorical,
            unnamed=list(takewhile(self._table.unnamed.__contains__, self._columns)),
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
        assert self._types is not None
        if self._source.group is None and self._source.time is None:
            questions.ask_about_units(self._types, features, self._target(), self._settled())
        if self._has_classes is None and not self.classes:
            questions.ask_about_few_values(self.target_name, features, self._target())

    def origin(self, kind: Any, rows: Ints) -> Origin:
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

    def _target(self) -> Target:
        return Target(self.target, bool(self.classes))

    def _settled(self) -> list[str]:
        """Return the columns that the user has made features."""
        names = [self._name(name, "feature") for name in self._source.feature]
        times = [] if self._source.time is None else [self._name(self._source.time, "time")]
        return [*names, *times, *self._categorical]

    def _ask_about_mixed(self, raw: pd.DataFrame, settled: set[str]) -> None:
        """Look at the columns that were not read as numbers, dates or text, dropped ones too."""
        assert self._types is not None
        clear = {column.name for column in self._types.kept if not column.remark}
        for name, (_, column) in zip(self._types.names, raw.items(), strict=True):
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
        return Column(str(name), self._mark, self._source.date_order).with_gaps(
            self._source.missing
        )

    def _read_target(self, column: pd.Series, has_classes: bool | None) -> Floats:
        name, known = self.target_name, self._known(column.name)
        if has_classes or (has_classes is None and name in self._categorical):
            return self._read_classes(column)
        found, values = typed(column, known)
        if has_classes is None and isinstance(found, Labels | Truths) and not _has_slips(values):
            return self._read_classes(column)
        numbers = values if isinstance(found, Numbers) else self.numbers(column, "target")
        if has_classes is None and are_classes(column, numbers):
            is_declared = column.dtype == "category"
            return self._read_classes(column, None if is_declared else ~np.isfinite(numbers))
        if "" not in known.missing and (code := gap_code(numbers)):
            raise InputError(
                f"the target {name!r} has {code}, far from its other values. If that stands for a "
                f"gap, pass --missing {f'{name}={code}'!r}. If not, pass --missing '{name}='."
            )
        return np.asarray(numbers)

    def _read_classes(self, column: pd.Series, is_gap: Any = None) -> Floats:
        name = self.target_name
        labels = column if is_gap is None else column.mask(is_gap)
        gaps = self._known(name).missing
        is_declared = name in self._categorical or "" in gaps or column.dtype == "category"
        if not is_declared:
            others = (self._frame.iloc[:, at] for at in self._left)
            gaps += gap_words(labels, gaps, others, has_types=self._table.has_types)
        target, self.classes = read_classes(labels, gaps, self.notes)
        if words := ", ".join(map(repr, as_text(column[np.isnan(target)]).dropna().unique()[:3])):
            self.notes.append(f"In {name!r}, {words} stands for a gap.")
        return target


def _has_two_spellings(labels: pd.Categorical) -> bool:
    return bool(labels.categories.str.lower().has_duplicates)


def _has_slips(labels: Any) -> bool:
    """A rare word among numbers is more likely a slip, or a code for a gap, than a class."""
    if not isinstance(labels, pd.Categorical):
        return False
    is_numeral = labels.categories.str.fullmatch(r"[-+]?[\d.,]+")
    return bool(is_numeral[labels.dropna().codes].mean() > 0.95)


def _ranks(values: Any, rows: Ints, column: str) -> Ints:
    codes: Ints = pd.factorize(values[rows], sort=True)[0]
    if (codes < 0).any():
        raise InputError(
            f"the {column} is empty in data row {rows[codes.argmin()] + 1}, "
            "so that row belongs on neither side of a split. Fill it in or remove the row."
        )
    return codes
