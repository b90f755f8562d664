"""Type the columns of one frame, and read the next frame's in the same way."""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import asdict, dataclass, replace
from typing import Annotated, Any, Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field, TypeAdapter

from sas_openml._config.table_source import DateOrder
from sas_openml._core.errors import InputError
from sas_openml._sources.names import find_column
from sas_openml._sources.tables.cells import Mark, decimal_mark
from sas_openml._sources.tables.evidence import Target
from sas_openml._sources.tables.ids import Reading, reading_of
from sas_openml._sources.tables.kinds import (
    AnyColumn,
    Column,
    Dates,
    FreeText,
    Labels,
    Numbers,
    typed,
)
from sas_openml._sources.tables.spellings import respellings

_MANY_LABELS = 20
_IS_ID = "was dropped, because it only names or numbers the rows. --feature keeps it"
_IS_TEXT = "was dropped, because its text differs in all or nearly all rows. --text keeps it"
_WORD = re.compile(r"[\u0e00-\u0eff\u3040-\u9fff]|[^\W\d_]\S*")  # some scripts have no spaces
_FEWEST_WORDS = 5
_FEW_REPEATS = 3


@dataclass(frozen=True)
class ColumnTypes:
    names: tuple[str, ...]
    """Every column of the frame that this was learnt on, dropped ones included."""
    is_named: bool
    kept: tuple[Annotated[AnyColumn, Field(discriminator="kind")], ...]
    notes: tuple[str, ...] = ()
    ids: tuple[str, ...] = ()

    @classmethod
    def learn(cls, frame: pd.DataFrame) -> Self:
        """Type columns that are known to be features, even if they count the rows."""
        return cls.learn_and_apply(frame, no_ids=unique_names(frame.columns))[0]

    @classmethod
    def learn_and_apply(
        cls,
        frame: pd.DataFrame,
        *,
        decimal: Mark | Literal["infer"] | None = "infer",
        date_order: DateOrder | None = None,
        missing: tuple[str, ...] = (),
        categorical: Collection[str] = (),
        unnamed: Collection[str] = (),
        no_ids: Collection[str] = (),
        text: Collection[str] = (),
        encoder: str | None = None,
        target: Target | None = None,
        exact_categories: bool = True,
    ) -> tuple[Self, pd.DataFrame]:
        """Type the columns of `frame`, and return its features too.

        With `exact_categories`, the dtype category declares each spelling a label of its own.
        """
        mark = decimal_mark(frame) if decimal == "infer" else decimal
        names = unique_names(frame.columns)
        may_have_ids = _is_named(frame) and len(names) > 1
        kept: dict[AnyColumn, Any] = {}
        ids: list[str] = []
        findings: list[tuple[str, str | None]] = []
        for name, (label, raw) in zip(names, frame.items(), strict=True):
            known = Column(name, mark, date_order).with_gaps(missing)
            column: AnyColumn
            flaw = None
            if name in text:
                column = known.as_kind(FreeText, encoder=encoder)
                values = column.read(raw)
            elif name in categorical:
                column = known.as_kind(Labels)
                values = column.read(raw)
            else:
                column, values = _inferred(raw, known, encoder)
                flaw = _flaw(values)
                if may_have_ids and name not in no_ids and not isinstance(column, FreeText):
                    reading = reading_of(name, values, target, is_unnamed=name in unnamed)
                    flaw = _IS_ID if reading is Reading.ID else flaw
                is_exact = exact_categories and raw.dtype == "category"
                if isinstance(column, Labels) and not (flaw or is_exact):
                    column = replace(column, respellings=(*respellings(values, target).items(),))
                    values = column.read(raw) if column.respellings else values
            if flaw is None:
                kept[column] = values
            elif flaw is _IS_ID or (flaw is _IS_TEXT and " " not in "".join(values.categories)):
                ids.append(name)
            findings += [(name, column.remark), (name, flaw or _treatment(column, values))]
            if name != str(label):
                findings.append((name, "was renamed, because another column has its name"))
        types = cls(tuple(names), _is_named(frame), tuple(kept), (*as_notes(findings),), (*ids,))
        return types, types._features(kept.values(), len(frame))

    @classmethod
    def of_features(cls, features: pd.DataFrame) -> Self:
        """Return the types under which features that are already typed stay as they are."""
        kinds: dict[str, type[AnyColumn]] = {"category": Labels, "str": FreeText}
        kept = (kinds.get(kind.name, Numbers)(name) for name, kind in features.dtypes.items())
        return cls(tuple(features), True, tuple(kept))

    @property
    def encoder(self) -> str | None:
        return next((c.encoder for c in self.kept if isinstance(c, FreeText)), None)

    def to_json(self) -> dict[str, Any]:
        return dict(json.loads(json.dumps(asdict(self))))

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        if (parts := stored.get("date_parts")) is not None:  # format 1
            usual = {"kind": "numbers", "has_shares": True}
            kept = [usual | c | {"parts": parts.get(c["name"], ())} for c in stored["kept"]]
            stored = stored | {"kept": kept}
        return TypeAdapter(cls).validate_python(stored)

    def apply(self, frame: pd.DataFrame, first_row: int = 1) -> pd.DataFrame:
        """Return float64, category and str columns in the learnt order, with rows from 0."""
        columns = zip(self.kept, self.positions(frame), strict=True)
        raw = [column for _, column in frame.items()]
        return self._features((c.read(raw[at], first_row) for c, at in columns), len(frame))

    def positions(self, frame: pd.DataFrame) -> list[int]:
        """Find the kept columns: by name where both frames have names, and else by position."""
        names = unique_names(frame.columns) if self.is_named and _is_named(frame) else self.names
        if frame.shape[1] != len(names):
            raise InputError(
                f"the new rows have {frame.shape[1]} columns, and the training rows "
                f"had {len(names)}."
            )
        exact = {name: at for at, name in enumerate(names)}
        for name in (column.name for column in self.kept):
            # A name may repeat only if it did in training. Else this lookup refuses it.
            if name not in exact or (f"{name} (2)" in exact and f"{name} (2)" not in self.names):
                exact[name] = find_column(list(frame.columns), name, "feature")
        if len({exact[column.name] for column in self.kept}) < len(self.kept):
            raise InputError("two features differ only in case or spacing, and one is missing.")
        return [exact[column.name] for column in self.kept]

    def _features(self, columns: Iterable[Any], n_rows: int) -> pd.DataFrame:
        pairs = zip(self.kept, columns, strict=True)
        made = [item for column, values in pairs for item in column.features(values).items()]
        names = unique_names(name for name, _ in made)
        named = {name: values for name, (_, values) in zip(names, made, strict=True)}
        return pd.DataFrame(named, range(n_rows), copy=False)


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


def _is_named(frame: pd.DataFrame) -> bool:
    return not pd.api.types.is_integer_dtype(frame.columns)


def _inferred(raw: pd.Series, known: Column, encoder: str | None) -> tuple[AnyColumn, Any]:
    """Return the kind and the values of a column that the user has said nothing about."""
    column: AnyColumn = known.as_kind(Labels)
    column, values = (column, column.read(raw)) if raw.dtype == "category" else typed(raw, known)
    if isinstance(column, Labels) and _is_free_text(values):
        column = known.as_kind(FreeText, encoder=encoder)
        values = column.read(raw)
    return column, values


def _flaw(values: Any) -> str | None:
    """Say why a column is of no use, if it is."""
    if not (present := (np.isfinite if values.dtype == np.float64 else pd.notna)(values).sum()):
        return "was dropped, because it has no values"
    distinct = len(values.categories) if isinstance(values, pd.Categorical) else 0
    is_text = distinct == present > 2 or distinct > max(0.8 * present, _MANY_LABELS)
    return _IS_TEXT if is_text else None


def _is_free_text(values: pd.Categorical) -> bool:
    """Most of its distinct texts are rare sentences, however common a placeholder may be.

    Names and codes only tell rows apart, and so do a handful of remarks.
    """
    labels = values.categories
    if len(labels) <= _MANY_LABELS or values.value_counts().median() > _FEW_REPEATS:
        return False
    words = [len(_WORD.findall(label)) for label in labels[:: len(labels) // 1000 + 1]]
    return bool(np.median(words) >= _FEWEST_WORDS)


def _treatment(column: Column, values: Any) -> str | None:
    if isinstance(column, FreeText):
        return f"was read as free text, with {column.encoder or 'n-grams'}"
    if isinstance(column, Dates):
        return f"was turned from dates into numbers ({', '.join(column.parts)})"
    if not isinstance(column, Labels):
        return "has infinite values, which count as gaps" if np.isinf(values).any() else None
    if not column.respellings:
        return None
    rarer, usual = column.respellings[0]
    return f"has labels in several spellings, so {rarer!r} was read as {usual!r}"
