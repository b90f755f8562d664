"""Turn any DataFrame into features: learnt on one frame, applied alike to the next."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
import pandas as pd

from sas_openml._core.errors import InputError
from sas_openml._sources.tables.cells import DateOrder, Mark, parse_numbers
from sas_openml._sources.tables.column_kind import FEW_LABELS, Column, decimal_mark, infer

_EPOCH = pd.Timestamp(0, unit="s", tz="UTC")
_DATE_PARTS = {
    "days since 1970": lambda dates: (dates - _EPOCH).dt.total_seconds() / 86_400,
    "month": lambda dates: dates.dt.month,
    "day": lambda dates: dates.dt.day,
    "weekday": lambda dates: dates.dt.day_of_week,
    "hour": lambda dates: dates.dt.hour + dates.dt.minute / 60,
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
    def learn(
        cls,
        frame: pd.DataFrame,
        *,
        decimal: Mark | Literal["infer"] | None = "infer",
        date_order: DateOrder | None = None,
        categorical: Collection[str] = (),
    ) -> Self:
        """Type the columns of `frame`, which holds features only.

        With `decimal=None`, a column that reads differently under the two marks is refused.
        """
        names = unique_names(frame.columns)
        mark = decimal_mark(frame) if decimal == "infer" else decimal
        kept, date_parts = [], {}
        findings: dict[str, list[str]] = {}
        for name, (label, raw) in zip(names, frame.items(), strict=True):
            is_forced = name in categorical
            column = Column(name, "category") if is_forced else infer(name, raw, mark, date_order)
            values = column.read(raw)
            flaw = None if is_forced else _flaw(column, values)
            said = [column.remark, flaw or _treatment(column, values, raw)]
            if name != str(label):
                said.append("was renamed, because another column has its name")
            for finding in filter(None, said):
                findings.setdefault(finding, []).append(name)
            if flaw is None:
                kept.append(column)
                if column.kind == "date":
                    has_time = _DATE_PARTS["hour"](values).nunique() > 1
                    date_parts[name] = tuple(p for p in _DATE_PARTS if has_time or p != "hour")
        notes = tuple(_note(finding, columns) for finding, columns in findings.items())
        return cls(tuple(names), _is_named(frame), tuple(kept), date_parts, notes)

    def apply(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Return float64 and category columns, in the learnt order, with rows numbered from 0."""
        frame = self._align(frame).reset_index(drop=True)
        features: list[tuple[str, pd.Series]] = []
        for column in self.kept:
            values = column.read(frame[column.name])
            if column.kind == "category":
                features.append((column.name, values.astype("category")))
            elif column.kind == "date":
                features += [
                    (f"{column.name} ({part})", _DATE_PARTS[part](values).astype(np.float64))
                    for part in self.date_parts[column.name]
                ]
            else:
                features.append((column.name, values.where(np.isfinite(values))))
        names = unique_names(name for name, _ in features)
        columns = {name: values for name, (_, values) in zip(names, features, strict=True)}
        return pd.DataFrame(columns, index=frame.index)

    def _align(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Match columns by name where both frames have names, and else by position."""
        if self.is_named and _is_named(frame):
            frame = frame.set_axis(unique_names(frame.columns), axis="columns")
            if missing := [column.name for column in self.kept if column.name not in frame]:
                raise InputError(f"the new rows lack the column {missing[0]!r}.")
            return frame
        if frame.shape[1] != len(self.names):
            raise InputError(
                f"the new rows have {frame.shape[1]} columns, and the training rows "
                f"had {len(self.names)}."
            )
        return frame.set_axis(list(self.names), axis="columns")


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


def _flaw(column: Column, values: pd.Series) -> str | None:
    """Say why a column is of no use, if it is."""
    present = np.isfinite(values).sum() if column.kind == "number" else values.count()
    if not present:
        return "was dropped, because it has no values"
    if column.kind == "category":
        distinct = values.nunique()
        if distinct == present > 2 or distinct > max(0.8 * present, 2 * FEW_LABELS):
            return "was dropped, because its text differs in all or nearly all rows"
    return None


def _treatment(column: Column, values: pd.Series, raw: pd.Series) -> str | None:
    if column.kind == "date":
        return "was turned from dates into numbers (days since 1970, month, day, weekday)"
    if column.kind == "number" and np.isinf(values).any():
        return "has infinite values, which count as gaps"
    if isinstance(raw.dtype, pd.CategoricalDtype):
        labels = values.dropna().drop_duplicates()
        if len(labels) > FEW_LABELS and not parse_numbers(labels, ".").hasnans:
            return "looks like numbers, but is stored as categories and was kept so"
    if column.kind == "category" and (alike := _alike_labels(values)):
        return f"has the labels {alike[0]!r} and {alike[1]!r}, which were kept apart"
    return None


def _alike_labels(values: pd.Series) -> list[str]:
    """Find labels that differ only in case or a final stop: a slip, or codes such as a and A."""
    labels = values.dropna().drop_duplicates()
    loose = labels.str.casefold().str.rstrip(".")
    repeated = loose[loose.duplicated()]
    return [] if repeated.empty else list(labels[loose == repeated.iloc[0]])


def _note(finding: str, columns: list[str]) -> str:
    if len(columns) == 1:
        return f"Column {columns[0]!r} {finding}."
    more = f" and {len(columns) - 10} more" if len(columns) > 10 else ""
    return f"Each of the columns {', '.join(map(repr, columns[:10]))}{more} {finding}."
