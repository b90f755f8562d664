"""Turn any DataFrame into features: learnt on one frame, applied alike to the next."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from pydantic import TypeAdapter

from sas_openml._config.table_source import DateOrder
from sas_openml._core.errors import InputError
from sas_openml._sources.tables.cells import Mark, plain_numbers
from sas_openml._sources.tables.column_kind import (
    FEW_LABELS,
    Column,
    ColumnKind,
    decimal_mark,
    typed,
)

_EPOCH = pd.Timestamp(0, unit="s", tz="UTC")
_DATE_PARTS = {
    "days since 1970": lambda dates: (dates - _EPOCH).total_seconds() / 86_400,
    "month": lambda dates: dates.month,
    "day": lambda dates: dates.day,
    "weekday": lambda dates: dates.day_of_week,
    "hour": lambda dates: dates.hour + dates.minute / 60,
}


@dataclass(frozen=True)
class ColumnTypes:
    names: tuple[str, ...]
    """Every column of the frame that this was learnt on, dropped ones included."""
    is_named: bool
    kept: tuple[Column, ...]
    date_parts: dict[str, tuple[str, ...]]
    notes: tuple[str, ...]

    @classmethod
    def learn(cls, frame: pd.DataFrame, **options: Any) -> Self:
        """Type the columns of `frame`, with the options of `learn_and_apply`."""
        return cls.learn_and_apply(frame, **options)[0]

    @classmethod
    def learn_and_apply(
        cls,
        frame: pd.DataFrame,
        *,
        decimal: Mark | Literal["infer"] | None = "infer",
        date_order: DateOrder | None = None,
        categorical: Collection[str] = (),
        missing: tuple[str, ...] = (),
    ) -> tuple[Self, pd.DataFrame]:
        """Type the columns of `frame`, which holds features only, and return its features too.

        With `decimal=None`, a column that reads differently under the two marks is refused.
        """
        names = unique_names(frame.columns)
        mark = decimal_mark(frame) if decimal == "infer" else decimal
        kept, date_parts, findings = {}, {}, []
        for name, (label, raw) in zip(names, frame.items(), strict=True):
            is_labels = name in categorical or raw.dtype == "category"
            kind = ColumnKind.TEXT if is_labels else ColumnKind.NUMBERS
            column, values = typed(raw, Column(name, kind, mark, date_order, missing))
            flaw = None if name in categorical else _flaw(column, values)
            findings += [(name, column.remark), (name, flaw or _treatment(column, values, raw))]
            if name != str(label):
                findings.append((name, "was renamed, because another column has its name"))
            if flaw is None:
                kept[column] = values
                if column.kind is ColumnKind.DATES:
                    has_time = _DATE_PARTS["hour"](values.unique()).nunique() > 1
                    date_parts[name] = tuple(p for p in _DATE_PARTS if has_time or p != "hour")
        types = cls(tuple(names), _is_named(frame), tuple(kept), date_parts, (*as_notes(findings),))
        return types, types._features(kept.values(), len(frame))

    def to_json(self) -> dict[str, Any]:
        adapter = TypeAdapter(ColumnTypes)
        return dict(adapter.dump_python(self, mode="json", exclude_defaults=True))

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        return TypeAdapter(cls).validate_python(stored)

    def apply(self, frame: pd.DataFrame, first_row: int = 1) -> pd.DataFrame:
        """Return float64 and category columns, in the learnt order, with rows numbered from 0."""
        raw = self._align(frame)
        return self._features((c.read(raw[c.name], first_row) for c in self.kept), len(frame))

    def _features(self, columns: Iterable[Any], n_rows: int) -> pd.DataFrame:
        names, features = [], []
        for column, values in zip(self.kept, columns, strict=True):
            if parts := self.date_parts.get(column.name):
                names += [f"{column.name} ({part})" for part in parts]
                codes, dates = values.factorize(use_na_sentinel=False)
                features += [_DATE_PARTS[part](dates).to_numpy(np.float64)[codes] for part in parts]
            else:
                is_text = column.kind is ColumnKind.TEXT
                names.append(column.name)
                features.append(values if is_text else np.where(np.isinf(values), np.nan, values))
        named = dict(zip(unique_names(names), features, strict=True))
        return pd.DataFrame(named, range(n_rows), copy=False)

    def _align(self, frame: pd.DataFrame) -> dict[str, pd.Series]:
        """Match columns by name where both frames have names, and else by position."""
        by_name = self.is_named and _is_named(frame)
        names = unique_names(frame.columns) if by_name else self.names
        if frame.shape[1] != len(names):
            raise InputError(
                f"the new rows have {frame.shape[1]} columns, and the training rows "
                f"had {len(names)}."
            )
        raw = {name: column for name, (_, column) in zip(names, frame.items(), strict=True)}
        if absent := [column.name for column in self.kept if column.name not in raw]:
            raise InputError(f"the new rows lack the column {absent[0]!r}.")
        return raw


def unique_names(labels: Iterable[object]) -> list[str]:
    """Return the labels as text. A repeated one gets a number: x, x (2)."""
    names = [str(label) for label in labels]
    taken, uses = set(names), dict.fromkeys(names, 0)
    for position, name in enumerate(list(names)):
        uses[name] += 1
        if uses[name] > 1:
            while f"{name} ({uses[name]})" in taken:
                uses[name] += 1
            names[position] = f"{name} ({uses[name]})"
    return names


def _is_named(frame: pd.DataFrame) -> bool:
    return not pd.api.types.is_integer_dtype(frame.columns)


def _flaw(column: Column, values: Any) -> str | None:
    """Say why a column is of no use, if it is."""
    present = (np.isfinite if column.kind is ColumnKind.NUMBERS else pd.notna)(values).sum()
    if not present:
        return "was dropped, because it has no values"
    if column.kind is ColumnKind.TEXT:
        distinct = len(values.categories)
        if distinct == present > 2 or distinct > max(0.8 * present, 2 * FEW_LABELS):
            return "was dropped, because its text differs in all or nearly all rows"
    return None


def _treatment(column: Column, values: Any, raw: pd.Series) -> str | None:
    if column.kind is ColumnKind.DATES:
        return "was turned from dates into numbers (days since 1970, month, day, weekday)"
    if column.kind is not ColumnKind.TEXT:
        return "has infinite values, which count as gaps" if np.isinf(values).any() else None
    labels = pd.Series(values.dropna().unique(), dtype="str")
    is_stored = raw.dtype == "category" and len(labels) > FEW_LABELS
    if is_stored and plain_numbers(labels, column.mark) is not None:
        return "looks like numbers, but is stored as categories and was kept so"
    # Labels that differ only in case or a final stop are a slip, or codes such as a and A.
    loose = labels.str.casefold().str.rstrip(".")
    if (repeated := loose[loose.duplicated()]).empty:
        return None
    first, second, *_ = labels[loose == repeated.iloc[0]]
    return f"has the labels {first!r} and {second!r}, which were kept apart"


def as_notes(findings: Iterable[tuple[str, str | None]]) -> Iterator[str]:
    """Say each finding once, of all the columns that it is paired with."""
    columns = defaultdict(list)
    for name, finding in findings:
        columns[finding].append(repr(name))
    columns.pop(None, None)
    for finding, names in columns.items():
        start = "Column" if len(names) == 1 else "Each of the columns"
        more = f" and {len(names) - 10} more" if len(names) > 10 else ""
        yield f"{start} {', '.join(names[:10])}{more} {finding}."
