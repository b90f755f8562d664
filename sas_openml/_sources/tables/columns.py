"""Give each column of a frame its kind, and read later frames in the same way."""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import asdict, dataclass, replace
from enum import Enum
from typing import Annotated, Any, Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field, TypeAdapter

from sas_openml._config.table_source import DateOrder
from sas_openml._core.dataset import Dataset
from sas_openml._core.errors import InputError
from sas_openml._sources.names import find_column
from sas_openml._sources.tables.cells import Mark, decimal_mark
from sas_openml._sources.tables.column_kinds import (
    AnyColumn,
    Column,
    Dates,
    FreeText,
    Labels,
    Numbers,
    typed,
)
from sas_openml._sources.tables.evidence import Target
from sas_openml._sources.tables.ids import Reading, reading_of
from sas_openml._sources.tables.spellings import respellings

_MANY_LABELS = 20
"""With no more distinct values than this, a column of text holds labels."""
_WORD = re.compile(r"[\u0e00-\u0eff\u3040-\u9fff]|[^\W\d_]\S*")  # some scripts have no spaces
# Free text has this many words in a typical cell, and a typical text stands at most this often.
_FEWEST_WORDS = 5
_FEW_REPEATS = 3


class _Flaw(Enum):
    """Why a column is no feature. The value ends the note that says so."""

    EMPTY = "was dropped, because it has no values"
    ID = "was dropped, because it only names or numbers the rows. --feature keeps it"
    UNIQUE_TEXT = "was dropped, because its text differs in all or nearly all rows. --text keeps it"


@dataclass(frozen=True)
class ColumnTypes:
    """How the columns of one frame were read. Models and run folders store this."""

    names: tuple[str, ...]
    """Every column of the frame that this was learnt on, dropped ones included."""
    is_named: bool
    """Whether the columns had names. Those of an array are known only by their position."""
    kept: tuple[Annotated[AnyColumn, Field(discriminator="kind")], ...]
    """The columns that give features."""
    notes: tuple[str, ...] = ()
    ids: tuple[str, ...] = ()
    """The columns that were dropped because they only name the rows."""

    @classmethod
    def learn(cls, frame: pd.DataFrame) -> Self:
        """Type columns that are known to be features, even if they count the rows."""
        types, _ = cls.learn_and_apply(frame, no_ids=unique_names(frame.columns))
        return types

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

        `categorical` and `text` name columns whose kind the user has given, `no_ids` those that
        are features even if they look like ids, and `unnamed` those that had no name in their
        file. The `target` helps to tell ids from features, and spellings from different codes.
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
                    if reading is Reading.ID:
                        flaw = _Flaw.ID
                is_exact = exact_categories and raw.dtype == "category"
                if isinstance(column, Labels) and flaw is None and not is_exact:
                    column, values = _with_one_spelling(column, raw, values, target)

            findings.append((name, column.remark))
            if flaw is None:
                kept[column] = values
                findings.append((name, _treatment(column, values)))
            else:
                findings.append((name, flaw.value))
                if _names_rows(flaw, values):
                    ids.append(name)
            if name != str(label):
                findings.append((name, "was renamed, because another column has its name"))

        types = cls(
            names=tuple(names),
            is_named=_is_named(frame),
            kept=tuple(kept),
            notes=tuple(as_notes(findings)),
            ids=tuple(ids),
        )
        return types, types._features(kept.values(), len(frame))

    @classmethod
    def of_features(cls, features: pd.DataFrame) -> Self:
        """Return the types under which features that are already typed stay as they are."""
        kinds: dict[str, type[AnyColumn]] = {"category": Labels, "str": FreeText}
        kept = []
        for name, dtype in features.dtypes.items():
            kind = kinds.get(dtype.name, Numbers)
            kept.append(kind(name))
        return cls(names=tuple(features), is_named=True, kept=tuple(kept))

    @property
    def encoder(self) -> str | None:
        """The pretrained model for its free text, which all such columns share."""
        texts = [column for column in self.kept if isinstance(column, FreeText)]
        return texts[0].encoder if texts else None

    def to_json(self) -> dict[str, Any]:
        """Return the types as plain dictionaries and lists."""
        return dict(json.loads(json.dumps(asdict(self))))

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        """Read what `to_json` wrote, in this release or an earlier one."""
        date_parts = stored.get("date_parts")
        if date_parts is not None:  # Format 1 kept these apart from the columns.
            defaults = {"kind": "numbers", "has_shares": True}
            kept = [
                defaults | column | {"parts": date_parts.get(column["name"], ())}
                for column in stored["kept"]
            ]
            stored = stored | {"kept": kept}
        return TypeAdapter(cls).validate_python(stored)

    def apply(self, frame: pd.DataFrame, first_row: int = 1) -> pd.DataFrame:
        """Return float64, category and str columns in the learnt order, with rows from 0.

        `first_row` is the number by which errors call the frame's first row.
        """
        positions = self.positions(frame)
        raw = [cells for _, cells in frame.items()]
        values = (
            column.read(raw[position], first_row)
            for column, position in zip(self.kept, positions, strict=True)
        )
        return self._features(values, len(frame))

    def positions(self, frame: pd.DataFrame) -> list[int]:
        """Find the kept columns: by name where both frames have names, and else by position."""
        names = unique_names(frame.columns) if self.is_named and _is_named(frame) else self.names
        if frame.shape[1] != len(names):
            raise InputError(
                f"the new rows have {frame.shape[1]} columns, and the training rows "
                f"had {len(names)}."
            )
        position_of = {name: position for position, name in enumerate(names)}
        for column in self.kept:
            # A name may repeat only if it did in training. Else `find_column` refuses it.
            second = f"{column.name} (2)"
            is_newly_repeated = second in position_of and second not in self.names
            if column.name not in position_of or is_newly_repeated:
                position_of[column.name] = find_column(list(frame.columns), column.name, "feature")
        positions = [position_of[column.name] for column in self.kept]
        if len(set(positions)) < len(positions):
            raise InputError("two features differ only in case or spacing, and one is missing.")
        return positions

    def _features(self, values: Iterable[Any], n_rows: int) -> pd.DataFrame:
        """Make features of the values of each kept column. One of dates gives several."""
        names: list[str] = []
        arrays: list[Any] = []
        for column, own_values in zip(self.kept, values, strict=True):
            features = column.features(own_values)
            names += features.keys()
            arrays += features.values()
        by_name = dict(zip(unique_names(names), arrays, strict=True))
        return pd.DataFrame(by_name, index=range(n_rows), copy=False)


def column_types_of(dataset: Dataset) -> ColumnTypes:
    """Return how its columns were read. Those of an OpenML task or of ASlib came typed."""
    stored = dataset.origin.column_types
    return ColumnTypes.from_json(stored) if stored else ColumnTypes.of_features(dataset.features)


def unique_names(labels: Iterable[object]) -> list[str]:
    """Return the labels as text. A repeated one gets a number: x, x (2)."""
    names = [str(label) for label in labels]
    taken = set(names)
    uses = dict.fromkeys(names, 0)
    for position, name in enumerate(list(names)):
        uses[name] += 1
        if uses[name] > 1:
            while f"{name} ({uses[name]})" in taken:
                uses[name] += 1
            names[position] = f"{name} ({uses[name]})"
    return names


def as_notes(findings: Iterable[tuple[str, str | None]]) -> Iterator[str]:
    """Yield a sentence for each distinct finding, about all the columns that it is paired with.

    A finding goes on from "Column 'x'", as "was renamed" does. None is no finding.
    """
    columns = defaultdict(list)
    for name, finding in findings:
        if finding is not None:
            columns[finding].append(repr(name))
    for finding, names in columns.items():
        start = "Column" if len(names) == 1 else "Each of the columns"
        more = f" and {len(names) - 10} more" if len(names) > 10 else ""
        yield f"{start} {', '.join(names[:10])}{more} {finding}."


def _is_named(frame: pd.DataFrame) -> bool:
    return not pd.api.types.is_integer_dtype(frame.columns)


def _inferred(raw: pd.Series, known: Column, encoder: str | None) -> tuple[AnyColumn, Any]:
    """Return the kind and the values of a column that the user has said nothing about."""
    column: AnyColumn
    if raw.dtype == "category":
        column = known.as_kind(Labels)
        values = column.read(raw)
    else:
        column, values = typed(raw, known)
    if isinstance(column, Labels) and _is_free_text(values):
        column = known.as_kind(FreeText, encoder=encoder)
        values = column.read(raw)
    return column, values


def _with_one_spelling(
    column: Labels, raw: pd.Series, values: pd.Categorical, target: Target | None
) -> tuple[Labels, pd.Categorical]:
    """Return the column and its values, with each label in its commonest spelling."""
    usual_spellings = respellings(values, target)
    if not usual_spellings:
        return column, values
    column = replace(column, respellings=tuple(usual_spellings.items()))
    return column, column.read(raw)


def _flaw(values: Any) -> _Flaw | None:
    """Say why a column is of no use, if its values alone show that."""
    is_filled = np.isfinite(values) if values.dtype == np.float64 else pd.notna(values)
    n_filled = is_filled.sum()
    if not n_filled:
        return _Flaw.EMPTY
    if not isinstance(values, pd.Categorical):
        return None
    n_labels = len(values.categories)
    all_differ = n_labels == n_filled > 2
    most_differ = n_labels > max(0.8 * n_filled, _MANY_LABELS)
    return _Flaw.UNIQUE_TEXT if all_differ or most_differ else None


def _names_rows(flaw: _Flaw, values: Any) -> bool:
    """Say whether a dropped column holds ids. Text does if no cell has a space."""
    if flaw is _Flaw.UNIQUE_TEXT:
        return " " not in "".join(values.categories)
    return flaw is _Flaw.ID


def _is_free_text(values: pd.Categorical) -> bool:
    """Say whether most distinct texts are rare sentences, however common a placeholder may be.

    Names and codes only tell rows apart, and so do a handful of remarks.
    """
    labels = values.categories
    if len(labels) <= _MANY_LABELS or values.value_counts().median() > _FEW_REPEATS:
        return False
    sample = labels[:: len(labels) // 1000 + 1]
    n_words = [len(_WORD.findall(label)) for label in sample]
    return bool(np.median(n_words) >= _FEWEST_WORDS)


def _treatment(column: Column, values: Any) -> str | None:
    """Say what was done to a kept column, if the user should know."""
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
