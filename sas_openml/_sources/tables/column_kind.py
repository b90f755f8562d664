"""Decide what one column holds, and read any column of that kind the same way."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd
from pandas.api import types

from sas_openml._core.errors import InputError
from sas_openml._sources.tables import cells
from sas_openml._sources.tables.cells import DateOrder, Mark

FEW_LABELS = 10
_FEW_SLIPS = 3
_TRUTH = {"true": 1.0, "false": 0.0}
_REMEDY = "Mend that cell or, for a feature, list the column under 'categorical' or 'drop'."


@dataclass(frozen=True)
class Column:
    name: str
    kind: Literal["number", "boolean", "date", "category"]
    mark: Mark = "."
    unit: str | None = None
    order: DateOrder = "month_first"
    gap_words: tuple[str, ...] = ()
    remark: str | None = None

    def read(self, column: pd.Series) -> pd.Series:
        """Return float64, moments in UTC or text, according to the kind."""
        column = _native(column)
        if self.kind == "category":
            text = _labels(column)
            return text.mask(text.str.lower().isin(self.gap_words))
        if self.kind == "date" and types.is_datetime64_any_dtype(column):
            return pd.to_datetime(column, utc=True)
        if self.kind != "date" and types.is_numeric_dtype(column):
            return pd.Series(column.to_numpy(np.float64, na_value=np.nan), index=column.index)
        text = cells.without_gap_marks(cells.as_text(column))
        values = self._parse(text)
        if (bad := (values.isna() & text.notna()).to_numpy()).any():
            raise InputError(
                f"column {self.name!r} holds {self.kind}s, but its data row {bad.argmax() + 1} "
                f"has {text[bad].iloc[0][:60]!r}. {_REMEDY}"
            )
        return values

    def _parse(self, text: pd.Series) -> pd.Series:
        if self.kind == "boolean":
            return text.str.lower().map(_TRUTH).astype(np.float64)
        if self.kind == "date":
            return cells.parse_dates(text, self.order)
        values = cells.parse_numbers(text, self.mark)
        if values.count() == text.count():
            return values
        numerals, units = cells.split_units(text)
        return cells.parse_numbers(numerals.where(units.isna() | (units == self.unit)), self.mark)


def infer(name: str, column: pd.Series, mark: Mark | None, order: DateOrder | None) -> Column:
    """Type a column. `mark` and `order` settle what its own cells leave open."""
    column = _native(column)
    if isinstance(column.dtype, pd.CategoricalDtype):
        return Column(name, "category")
    if types.is_complex_dtype(column):
        raise InputError(f"Complex data not supported: column {name!r} must hold real numbers.")
    if types.is_numeric_dtype(column):
        return Column(name, "boolean" if types.is_bool_dtype(column) else "number")
    if types.is_datetime64_any_dtype(column):
        return Column(name, "date")
    text = cells.as_text(column)
    values = cells.without_gap_marks(text).dropna()
    if values.empty:
        return Column(name, "number")
    if values.str.lower().isin(_TRUTH).all():
        return Column(name, "boolean")
    if cells.looks_like_dates(values).mean() > 0.5:
        return Column(name, "date", order=order or cells.date_order(values, name))
    # Beside empty cells, NA is no gap but North America.
    category = Column(name, "category", gap_words=() if text.hasnans else cells.GAP_WORDS)
    has_floats = column.dtype == object and any(isinstance(cell, float) for cell in column)
    return _infer_numbers(category, values, "." if has_floats else mark)


def decimal_mark(frame: pd.DataFrame, *, expect_point: bool = True) -> Mark | None:
    """Return the decimal mark that a table's text shows, or None if it shows neither or both."""
    shown: set[Mark] = set()
    has_commas = False
    for _, column in frame.items():
        column = _native(column)
        if column.dtype == object or isinstance(column.dtype, pd.StringDtype):
            sample = column.dropna().head(2000)
            text = cells.as_text(sample[[isinstance(cell, str) for cell in sample]])
            numerals, _ = cells.split_units(cells.without_gap_marks(text).dropna())
            marks = cells.marks_that_fit(numerals)
            if cells.parse_numbers(numerals, marks[0]).count() > len(numerals) / 2:
                shown.update(marks if len(marks) == 1 else ())
                has_commas = has_commas or numerals.str.contains(",").any()
    if not shown and expect_point and not has_commas:
        return "."
    return shown.pop() if len(shown) == 1 else None


def _infer_numbers(category: Column, values: pd.Series, mark: Mark | None) -> Column:
    """Return a number column if that is what most of `values` are, and else `category`."""
    name = category.name
    numerals, units = values, pd.Series(index=values.index, dtype="str")
    if cells.parse_numbers(values, ".").hasnans:
        numerals, units = cells.split_units(values)
    marks = cells.marks_that_fit(numerals)
    chosen = mark if mark is not None and mark in marks else marks[0]
    numbers = cells.parse_numbers(numerals, chosen)
    units = units.where(numbers.notna())
    is_whole = (numbers.dropna() % 1 == 0).all()
    is_codes = is_whole and values.nunique() <= FEW_LABELS
    has_units = units.count() > len(values) / 2
    strays = values[numbers.isna() | (units.notna() & (not has_units))]
    # A slip or two among numbers is refused by `read`. Many mean labels, such as ticket numbers.
    is_labels = is_whole and strays.nunique() > max(_FEW_SLIPS, 0.01 * len(values))
    if numbers.notna().mean() < 0.5:
        has_numbers = numbers[units.isna()].nunique() > FEW_LABELS or not is_whole
        return _mixed(category, values) if has_numbers else category
    if is_labels or (is_codes and len(strays)) or (has_units and units.nunique() > 1):
        return _mixed(category, values)
    unit = units.dropna().iloc[0] if has_units else None
    doubtful = numerals[numbers.notna() & numerals.str.contains("[.,]")]
    if mark is None and len(marks) == 2 and not doubtful.empty:
        raise InputError(
            f"column {name!r} has numbers such as {doubtful.iloc[0]!r}, and the table does not "
            "show which sign marks the decimals. Set 'decimal' (--decimal) to '.' or ','."
        )
    remark = None if unit is None else f"was read as numbers, without the unit {unit!r}"
    return Column(name, "number", chosen, unit, remark=remark)


def _mixed(category: Column, values: pd.Series) -> Column:
    examples = ", ".join(map(repr, values.drop_duplicates().str[:20].head(FEW_LABELS)))
    return replace(category, remark=f"mixes numbers and text ({examples}), so it is text")


def _native(column: pd.Series) -> pd.Series:
    """Unwrap the dtypes that hold plain numbers or moments in another form."""
    if isinstance(column.dtype, pd.SparseDtype):
        return column.sparse.to_dense()
    if isinstance(column.dtype, pd.PeriodDtype):
        return column.dt.to_timestamp()
    column = column.infer_objects()
    return column.dt.total_seconds() if column.dtype.kind == "m" else column


def _labels(column: pd.Series) -> pd.Series:
    if not isinstance(column.dtype, pd.CategoricalDtype):
        return cells.as_text(column)
    labels = cells.as_text(pd.Series(column.cat.categories))
    return labels.reindex(column.cat.codes.to_numpy()).set_axis(column.index)
