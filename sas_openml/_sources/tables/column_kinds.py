"""The kinds of column: how each is recognised and read, and which features it gives."""

from dataclasses import dataclass, replace
from typing import Any, Literal, Self, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa

from sas_openml._config.table_source import DateOrder
from sas_openml._core.arrays import Floats
from sas_openml._core.errors import InputError
from sas_openml._sources.names import loosely
from sas_openml._sources.tables import dates
from sas_openml._sources.tables.cells import (
    GAP_WORDS,
    Cells,
    Mark,
    Text,
    matches,
    parse_numbers,
    plain_numbers,
    split_units,
)

FEW_LABELS = 10
"""So few distinct values may be labels or levels, even if they are numbers."""
_FEW_SLIPS = 3
"""This many words among whole numbers, or one in a hundred rows, are taken for mistakes."""
_Kind = TypeVar("_Kind", bound="Column")


@dataclass(frozen=True)
class Column:
    """How to read a column. A kind is a subclass that `typed` chooses, listed in `AnyColumn`."""

    name: str
    mark: Mark | None = "."
    """The decimal mark, or None if the table leaves it open."""
    order: DateOrder | None = None
    missing: tuple[str, ...] = ()
    """The user's codes for a gap."""
    remark: str | None = None
    """What the user should know of how it was read. It goes on from "Column 'x'"."""
    has_shares: bool = False
    """Whether 20% is 0.2, as it is in a workbook for the models of format 1."""
    kind: str = ""
    """What messages and stored files call the subclass."""

    @property
    def has_no_codes(self) -> bool:
        """Whether the user has said, by `--missing NAME=`, that every number in it is real."""
        return "" in self.missing

    def with_gaps(self, codes: tuple[str, ...]) -> Self:
        """Add those of the user's codes, such as -999 or price=-999, that are for this column."""
        own = []
        for given in codes:
            name, _, code = given.rpartition("=")
            if loosely(name) in ("", loosely(self.name)):
                own.append(code)
        return replace(self, missing=(*self.missing, *own))

    def as_kind(self, kind: type[_Kind], **more: Any) -> _Kind:
        """Return a column of that kind with the same name, marks and codes for a gap."""
        return replace(kind(self.name, self.mark, self.order, self.missing), **more)

    def read(self, column: pd.Series, first_row: int = 1) -> Any:
        """Return an array of float64, of moments in UTC or of categories, by the kind."""
        column = _native(column)
        values = self.read_plain(column)
        if values is None:
            values = self.read_cells(Cells.of(column), first_row)
        return values

    def read_plain(self, column: pd.Series) -> Any:
        """Return the values if they can be had without parsing each cell, and else None."""
        return None

    def read_cells(self, cells: Cells, first_row: int = 1) -> Any:
        """Parse each distinct cell, and refuse one that is not of this kind."""
        cells = cells.without(self.missing).values()
        values = self._parse(cells)
        is_bad = pd.isna(values)
        if is_bad.any():
            row = first_row + (cells.codes == is_bad.argmax()).argmax()
            cell = cells.text.filter(is_bad)[0].as_py()
            raise InputError(
                f"column {self.name!r} holds {self.kind}, but its data row {row} has "
                f"{cell[:60]!r}. Mend that cell, name it as 'missing' "
                "(--missing) or, for a feature, list the column under 'categorical' or 'drop'."
            )
        return pd.api.extensions.take(values, cells.codes, allow_fill=True, fill_value=np.nan)

    def features(self, values: Any) -> dict[str, Any]:
        """Return the features that the column's values give, by their names."""
        return {self.name: np.where(np.isinf(values), np.nan, values)}

    def _parse(self, cells: Cells) -> Any:
        """Return a value for each distinct cell, or a gap where it is not of this kind."""
        raise NotImplementedError


@dataclass(frozen=True)
class Numbers(Column):
    """Numbers, which may all have one `unit`, such as $ or kg."""

    kind: Literal["numbers"] = "numbers"
    unit: str = ""

    def read_plain(self, column: pd.Series) -> Any:
        if column.dtype.kind in "biuf":
            numbers = column.to_numpy(np.float64, na_value=np.nan)
        else:
            numbers = plain_numbers(column, self.mark)
            if numbers is None:
                return None
        if self.unit == "%" and _may_be_shares(numbers):
            raise InputError(
                f"column {self.name!r} had percentages in training, and has bare numbers up to 1 "
                "here, which may be shares. Write them with the % sign."
            )
        return self._blank(numbers)

    def read_cells(self, cells: Cells, first_row: int = 1) -> Any:
        return self._blank(super().read_cells(cells, first_row))

    def _parse(self, cells: Cells) -> Any:
        numerals, units = split_units(cells.text)
        mark, numbers = cells.numbers(numerals, self.mark)
        if mark is None:
            self._check_needs_no_mark(numerals)
        is_share = (units == "%") & self.has_shares
        is_known = (units == "") | (units == self.unit)
        return np.select([is_known, is_share], [numbers, numbers / 100], np.nan)

    def _check_needs_no_mark(self, numerals: Text) -> None:
        doubtful = numerals.filter(matches(numerals, r".*\d[.,]\d.*"))
        if len(doubtful):
            raise InputError(
                f"column {self.name!r} has numbers such as {doubtful[0].as_py()!r}, and the table "
                "does not show which sign marks decimals. Set 'decimal' (--decimal) to '.' or ','."
            )

    def _blank(self, numbers: Any) -> Any:
        """Make gaps of the user's codes. -99 also stands for -99.0, and -9.9 for its float32."""
        if not self.missing:
            return numbers
        text = pa.array(self.missing)
        codes = parse_numbers(text, self.mark or ".")
        codes = np.where(np.isnan(codes), parse_numbers(text, "."), codes)
        rounded = codes[np.abs(codes) < 2**24].astype(np.float32)  # larger, it would hit others
        return np.where(np.isin(numbers, [*codes, *rounded]), np.nan, numbers)


@dataclass(frozen=True)
class Truths(Column):
    """True and false, which become 1 and 0."""

    kind: Literal["true and false"] = "true and false"

    def read_plain(self, column: pd.Series) -> Any:
        return self.as_kind(Numbers).read_plain(column)

    def _parse(self, cells: Cells) -> Any:
        is_true = matches(cells.text, r"true|1(\.0)?")
        is_false = matches(cells.text, r"false|0(\.0)?")
        return np.select([is_true, is_false], [1, 0], np.nan)


@dataclass(frozen=True)
class Dates(Column):
    """Dates, each of whose `parts` becomes a feature. All have a time zone, or none has."""

    kind: Literal["dates"] = "dates"
    parts: tuple[str, ...] = ()
    has_zone: bool | None = None

    def read_plain(self, column: pd.Series) -> Any:
        if column.dtype.kind != "M":
            return None
        self._check_zones(np.full(column.count(), column.dt.tz is not None))
        return pd.DatetimeIndex(pd.to_datetime(column, utc=True))

    def features(self, values: Any) -> dict[str, Any]:
        codes, moments = values.factorize(use_na_sentinel=False)
        parts = {part: dates.PARTS[part](moments).to_numpy(np.float64) for part in self.parts}
        return {f"{self.name} ({part})": numbers[codes] for part, numbers in parts.items()}

    def _parse(self, cells: Cells) -> Any:
        order = self.order or dates.date_order(cells.text, self.name)
        moments = dates.parse_dates(cells.text, order, self.name)
        self._check_zones(matches(cells.text, dates.ZONED)[moments.notna()])
        return moments

    def _check_zones(self, has_zones: Any) -> None:
        if self.has_zone is not None and (has_zones != self.has_zone).any():
            here = "without" if self.has_zone else "with"
            there = "one" if self.has_zone else "none"
            raise InputError(
                f"column {self.name!r} has times {here} a time zone, and times in the training "
                f"rows have {there}. Write all with a zone, such as +09:00, or all without."
            )


@dataclass(frozen=True)
class Times(Column):
    """Times of day, which become hours since midnight."""

    kind: Literal["times of day"] = "times of day"

    def _parse(self, cells: Cells) -> Any:
        return dates.parse_hours(cells.text)


@dataclass(frozen=True)
class Labels(Column):
    """Categories. Beside the user's codes, the `gap_words` stand for a gap."""

    kind: Literal["text"] = "text"
    gap_words: tuple[str, ...] = ()
    respellings: tuple[tuple[str, str], ...] = ()
    """Pairs of a spelling and the label that it stands for."""

    def read_cells(self, cells: Cells, first_row: int = 1) -> Any:
        labels = cells.without((*self.missing, *self.gap_words)).labels()
        if not self.respellings:
            return labels
        return pd.Categorical(pd.Series(labels).astype("str").replace(dict(self.respellings)))

    def features(self, values: Any) -> dict[str, Any]:
        return {self.name: values}


@dataclass(frozen=True)
class FreeText(Column):
    """Sentences, which stay text until a fold's `Encoding` turns them into numbers."""

    kind: Literal["free text"] = "free text"
    encoder: str | None = None

    def read_cells(self, cells: Cells, first_row: int = 1) -> Any:
        return pd.array(cells.without(self.missing).labels(), "str")

    def features(self, values: Any) -> dict[str, Any]:
        return {self.name: values}


AnyColumn = Numbers | Truths | Dates | Times | Labels | FreeText


def typed(column: pd.Series, known: Column) -> tuple[AnyColumn, Any]:
    """Return the kind of a column and its values. `known` settles what its cells leave open."""
    column = _native(column.astype(object) if column.dtype == "category" else column)
    # The dtype suggests a kind. Text is tried as plain numbers first, which is quick.
    found: AnyColumn
    if column.dtype.kind == "b":
        found = known.as_kind(Truths)
    elif column.dtype.kind == "M":
        found = known.as_kind(Dates, has_zone=column.dt.tz is not None)
    else:
        found = known.as_kind(Numbers)
    values = found.read_plain(column)
    if values is None:
        cells = Cells.of(column).without(known.missing)
        found = _infer(known, cells)
        values = found.read_cells(cells)

    if isinstance(found, Dates):
        has_time = dates.PARTS["hour"](values.unique()).nunique() > 1
        parts = tuple(part for part in dates.PARTS if has_time or part != "hour")
        found = replace(found, parts=parts)
    return found, values


def _infer(known: Column, cells: Cells) -> AnyColumn:
    """Return the kind that a column's text shows."""
    values = cells.values()
    text = values.text
    if not len(text):
        return known.as_kind(Numbers)
    if matches(text, "true|false").all():
        return known.as_kind(Truths)
    # Beside empty cells, NA is no gap but North America.
    labels = known.as_kind(Labels, gap_words=() if (cells.codes < 0).any() else GAP_WORDS)
    if not matches(text, r"(?s).*\d.*|[-+]?inf").any():
        return labels
    if dates.are_times_of_day(text):
        return known.as_kind(Times, remark="was read as hours since midnight")
    if values.share(matches(text, dates.DATE)) > 0.5:
        return _infer_dates(known, text)
    if values.share(matches(text, r"\d+:\d\d\b.*")) > 0.5:
        return replace(labels, remark="mixes times of day and other text, so it is text")
    return _infer_numbers(labels, values)


def _infer_dates(known: Column, text: Text) -> Dates:
    """Return a column of dates, in the order that the user gave or else that its cells show."""
    with_short_year = text.filter(matches(text, dates.SHORT_YEAR))[:1]
    order = known.order
    if order == "year_first" and not len(with_short_year):  # it is meant for another column
        order = None
    order = order or dates.date_order(text, known.name)
    found = known.as_kind(Dates, order=order, has_zone=bool(matches(text, dates.ZONED).any()))
    if not len(with_short_year):
        return found
    example = with_short_year[0].as_py()
    moment = dates.parse_dates(with_short_year, order, known.name)[0]
    day = str(moment)[:10]
    return replace(found, remark=f"has years of two digits: {example!r} was read as {day}")


def _infer_numbers(labels: Labels, values: Cells) -> Numbers | Labels:
    """Return a column of numbers if that is what most of `values` are, and else `labels`."""
    numerals, units = split_units(values.text)
    mark, numbers = values.numbers(numerals, labels.mark)
    is_number = ~np.isnan(numbers)
    has_unit = is_number & (units != "")
    are_whole = (np.isfinite(numbers) & (numbers == numbers.round()))[is_number].all()
    examples = ", ".join(repr(cell[:20]) for cell in values.text[:FEW_LABELS].to_pylist())
    mixed = replace(labels, remark=f"mixes numbers and text ({examples}), so it is text")
    if values.share(is_number) < 0.5:
        n_bare_numbers = len(set(numbers[is_number & ~has_unit]))
        return mixed if n_bare_numbers > FEW_LABELS or not are_whole else labels

    most_have_units = values.share(has_unit) > 0.5
    if most_have_units and len(set(units[has_unit])) > 1:
        return mixed
    # A slip or two among numbers is refused when read. Many mean labels, such as ticket numbers.
    is_stray = ~is_number if most_have_units else ~is_number | has_unit
    n_filled = (values.codes >= 0).sum()
    most_slips = 0 if len(numerals) <= FEW_LABELS else max(_FEW_SLIPS, n_filled / 100)
    if are_whole and is_stray.sum() > most_slips:
        return mixed
    unit = str(units[has_unit][0]) if most_have_units else ""
    remark = f"was read as numbers, without the unit {unit!r}" if unit else None
    return labels.as_kind(Numbers, mark=mark, unit=unit, remark=remark)


def _may_be_shares(numbers: Floats) -> bool:
    has_fractions = (np.trunc(numbers) < numbers).any()
    return bool(has_fractions and not (np.abs(numbers) > 1).any())


def _native(column: pd.Series) -> pd.Series:
    """Unwrap the dtypes that hold plain numbers or moments in another form."""
    if isinstance(column.dtype, pd.SparseDtype):
        column = column.sparse.to_dense()
    if isinstance(column.dtype, pd.PeriodDtype):
        return column.dt.to_timestamp()
    column = column.infer_objects() if column.dtype == object else column
    if column.dtype.kind == "c":
        raise InputError(f"Complex data not supported: column {column.name!r} must be real.")
    return column.dt.total_seconds() if column.dtype.kind == "m" else column
