"""Decide what one column holds, and read any column of that kind the same way."""

from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from sas_openml._config.table_source import DateOrder
from sas_openml._core.arrays import Floats
from sas_openml._core.errors import InputError
from sas_openml._sources.tables import dates
from sas_openml._sources.tables.cells import (
    GAP_WORDS,
    Bools,
    Cells,
    Mark,
    Text,
    matches,
    parse_numbers,
    plain_numbers,
    split_units,
)

FEW_LABELS = 10
_FEW_SLIPS = 3
_SAMPLE = 2000
_MARKS: tuple[Mark, ...] = (".", ",")


class ColumnKind(StrEnum):
    NUMBERS = "numbers"
    TRUTH = "true and false"
    DATES = "dates"
    TIMES = "times of day"
    TEXT = "text"


@dataclass(frozen=True)
class Column:
    """How to read a column. `typed` fills in the kind, and what is left as None."""

    name: str
    kind: ColumnKind = ColumnKind.NUMBERS
    mark: Mark | None = "."
    order: DateOrder | None = None
    missing: tuple[str, ...] = ()
    """The user's codes for a gap."""
    gap_words: tuple[str, ...] = ()
    unit: str = ""
    remark: str | None = None

    def read(self, column: pd.Series, first_row: int = 1) -> Any:
        """Return an array of float64, of moments in UTC or of categories, by the kind."""
        column = _native(column)
        if self.kind is ColumnKind.DATES and column.dtype.kind == "M":
            return pd.DatetimeIndex(pd.to_datetime(column, utc=True))
        numbers = self.read_plain(column)
        return self.read_cells(self.cells(column), first_row) if numbers is None else numbers

    def read_plain(self, column: pd.Series) -> Floats | None:
        """Return None unless numbers are due and the column holds them, or nothing but numerals."""
        if column.dtype.kind in "biuf" and self.kind in (ColumnKind.NUMBERS, ColumnKind.TRUTH):
            return self._blank(column.to_numpy(np.float64, na_value=np.nan))
        is_text = isinstance(column.dtype, pd.StringDtype) and self.kind is ColumnKind.NUMBERS
        numbers = plain_numbers(column, self.mark) if is_text else None
        return None if numbers is None else self._blank(numbers)

    def cells(self, column: pd.Series) -> Cells:
        cells = Cells.of(column, self.mark if self.kind is ColumnKind.NUMBERS else ".")
        return cells.without(_is_in(cells.text, self.missing)) if self.missing else cells

    def read_cells(self, cells: Cells, first_row: int = 1) -> Any:
        if self.kind is ColumnKind.TEXT:
            return cells.without(_is_in(cells.text, self.gap_words)).labels()
        cells = cells.values()
        values = self._parse(cells.text)
        if (bad := pd.isna(values)).any():
            cell = cells.text.filter(bad)[0].as_py()[:60]
            is_numeral = self.kind is ColumnKind.NUMBERS and not cell.strip("+-0123456789., ")
            row = (cells.codes == bad.argmax()).argmax() + first_row
            hint = " If the whole file marks decimals that way, set --decimal." * is_numeral
            raise InputError(
                f"column {self.name!r} holds {self.kind}, but its data row {row} has {cell!r}. "
                "Mend that cell, name it as 'missing' (--missing) or, for a feature, list the "
                f"column under 'categorical' or 'drop'.{hint}"
            )
        values = self._blank(values) if self.kind is ColumnKind.NUMBERS else values
        return pd.api.extensions.take(values, cells.codes, allow_fill=True, fill_value=np.nan)

    def _parse(self, text: Text) -> Any:
        if self.kind is ColumnKind.TRUTH:
            return np.select([matches(text, "true|1"), matches(text, "false|0")], [1, 0], np.nan)
        if self.kind is ColumnKind.DATES:
            return dates.parse_dates(text, self.order, self.name)
        if self.kind is ColumnKind.TIMES:
            return dates.parse_hours(text)
        numerals, units = split_units(text)
        numbers = parse_numbers(numerals, self.mark or ".")
        return np.where((units == "") | (units == self.unit), numbers, np.nan)

    def _blank(self, numbers: Floats) -> Floats:
        """The code -99 also stands for -99.0, and -9.9 for its nearest float32."""
        if not self.missing:
            return numbers
        text = pa.array(self.missing)
        codes = parse_numbers(text, self.mark or ".")
        codes = np.where(np.isnan(codes), parse_numbers(text, "."), codes)
        rounded = codes[np.abs(codes) < 2**24].astype(np.float32)
        return np.where(np.isin(numbers, [*codes, *rounded]), np.nan, numbers)


def typed(column: pd.Series, known: Column) -> tuple[Column, Any]:
    """Return the kind of a column and its values. `known` settles what its cells leave open."""
    if known.kind is not ColumnKind.TEXT:
        column = _native(column.astype(object) if column.dtype == "category" else column)
        stored = {"b": ColumnKind.TRUTH, "M": ColumnKind.DATES}
        known = replace(known, kind=stored.get(column.dtype.kind, ColumnKind.NUMBERS))
    if known.kind is not ColumnKind.NUMBERS:
        return known, known.read(column)
    if (numbers := known.read_plain(column)) is not None:
        return known, numbers
    if column.dtype == object and any(isinstance(cell, float) for cell in column):
        known = replace(known, mark=".")  # that is how its floats are spelt
    known = _infer(known, cells := known.cells(column))
    return known, known.read_cells(cells)


def _infer(known: Column, cells: Cells) -> Column:
    values = cells.values()
    text = values.text
    if not len(text):
        return known
    if matches(text, "true|false").all():
        return replace(known, kind=ColumnKind.TRUTH)
    # Beside empty cells, NA is no gap but North America.
    gap_words = () if (cells.codes < 0).any() else GAP_WORDS
    labels = replace(known, kind=ColumnKind.TEXT, gap_words=gap_words)
    if not matches(text, r"(?s).*\d.*|[-+]?inf").any():
        return labels
    if dates.are_times_of_day(text):
        return replace(known, kind=ColumnKind.TIMES, remark="was read as hours since midnight")
    if values.share(matches(text, dates.DATE)) <= 0.5:
        if values.share(matches(text, r"\d+:\d\d\b.*")) > 0.5:
            return replace(labels, remark="mixes times of day and other text, so it is text")
        return _infer_numbers(labels, values)
    short = text.filter(matches(text, dates.SHORT_YEAR))[:1]
    order = known.order if len(short) or known.order != "year_first" else None
    known = replace(known, kind=ColumnKind.DATES, order=order or dates.date_order(text, known.name))
    if not len(short):
        return known
    example = f"{short[0].as_py()!r} was read as {str(known._parse(short)[0])[:10]}"
    return replace(known, remark=f"has years of two digits: {example}")


def _infer_numbers(labels: Column, values: Cells) -> Column:
    """Return a column of numbers if that is what most of `values` are, and else `labels`."""
    numerals, units = split_units(values.text)
    readings = {mark: parse_numbers(numerals, mark) for mark in _MARKS}
    shares = {mark: values.share(~np.isnan(readings[mark])) for mark in _MARKS}
    fitting = [mark for mark in _MARKS if shares[mark] == max(shares.values())]
    mark = labels.mark if labels.mark and labels.mark in fitting else fitting[0]
    is_number, numbers = ~np.isnan(readings[mark]), readings[mark]
    has_unit = is_number & (units != "")
    has_units = values.share(has_unit) > 0.5
    is_whole = (np.isfinite(numbers) & (numbers == numbers.round()))[is_number].all()
    strays = (~is_number | (has_unit & (not has_units))).sum()
    examples = ", ".join(repr(cell[:20]) for cell in values.text[:FEW_LABELS].to_pylist())
    mixed = replace(labels, remark=f"mixes numbers and text ({examples}), so it is text")
    if shares[mark] < 0.5:
        has_numbers = len(set(numbers[is_number & ~has_unit])) > FEW_LABELS or not is_whole
        return mixed if has_numbers else labels
    # A slip or two among numbers is refused when read. Many mean labels, such as ticket numbers.
    slips = 0 if len(numerals) <= FEW_LABELS else max(_FEW_SLIPS, (values.codes >= 0).sum() / 100)
    if (is_whole and strays > slips) or (has_units and len(set(units[has_unit])) > 1):
        return mixed
    doubtful = numerals.filter(is_number & matches(numerals, ".*[.,].*"))
    if labels.mark is None and len(fitting) == 2 and len(doubtful):
        raise InputError(
            f"column {labels.name!r} has numbers such as {doubtful[0].as_py()!r}, and the table "
            "does not show which sign marks the decimals. Set 'decimal' (--decimal) to '.' or ','."
        )
    unit = units[has_unit][0] if has_units else ""
    remark = f"was read as numbers, without the unit {unit!r}" if unit else None
    return replace(labels, kind=ColumnKind.NUMBERS, mark=mark, unit=unit, remark=remark)


def decimal_mark(frame: pd.DataFrame, *, expect_point: bool = True) -> Mark | None:
    """Return the decimal mark that a table's text shows, or None if it shows neither or both."""
    samples = [_text_sample(column) for _, column in frame.items()]
    text = pd.concat([pd.Series(dtype="str"), *samples])
    if expect_point and not matches(pa.array(text), r".*(,|\d\.\d{3}\.).*").any():
        return "."
    cells = Cells.of(text).values()
    numerals, _ = split_units(cells.text)
    owners = np.repeat(np.arange(len(samples)), list(map(len, samples)))

    def per_column(chosen: Bools) -> Any:
        return np.bincount(owners, np.append(chosen, False)[cells.codes], len(samples))

    point, comma = (per_column(~np.isnan(parse_numbers(numerals, mark))) for mark in _MARKS)
    numeric = np.maximum(point, comma) > per_column(np.full(len(numerals), True)) / 2
    has_point, has_comma = (point > comma)[numeric].any(), (comma > point)[numeric].any()
    if has_point != has_comma:
        return "." if has_point else ","
    is_open = has_point or per_column(matches(numerals, ".*,.*"))[numeric].any()
    return "." if expect_point and not is_open else None


def _text_sample(column: pd.Series) -> pd.Series:
    if isinstance(column.dtype, pd.StringDtype):
        return column.iloc[:_SAMPLE]
    cells = column.dropna().head(_SAMPLE) if column.dtype == object else ()
    return pd.Series([cell for cell in cells if isinstance(cell, str)], dtype="str")


def _is_in(text: Text, words: tuple[str, ...]) -> Any:
    wanted = pa.array([word.strip().lower() for word in words], text.type)
    return pc.is_in(pc.utf8_lower(text), wanted)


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
