"""What the text in a table's cells stands for: gaps, numbers or dates."""

import re
from typing import Literal

import numpy as np
import pandas as pd

from sas_openml._core.errors import InputError

Mark = Literal[".", ","]
DateOrder = Literal["day_first", "month_first"]

GAP_WORDS = ("na", "n/a", "nan", "null", "<na>", "#n/a", "?")
_DASHES = ("-", "--", "\u2013", "\u2014")
_NO_VALUE = (*GAP_WORDS, *_DASHES, "none", "nat", "n.a.", "missing", "unknown", ".", "0000-00-00")
_SPREADSHEET_ERROR = r"#[a-z/0]+[!?]"

_CURRENCY = r"(?:[€£¥₹]|[A-Z]{0,2}\$|USD|EUR|GBP|CHF|JPY|INR)"
_UNIT = r"[^\d\s.,:+()-][^\d\s]{0,9}[23]?"
_QUANTITY = rf"^([-+]?)({_CURRENCY}?) ?([-+]?[\d.,' ]*\d(?:[eE][-+]?\d+)?) ?((?:{_UNIT})?)$"
_THOUSANDS = {".": "[,' ]", ",": "[.' ]"}

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_WEEKDAY = r"(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6}\.?,? "
_DAY = r"\d\d?(?:st|nd|rd|th|\.)?"
_YEAR_LAST = r"^(\d\d?)[-/.](\d\d?)[-/.](\d{4}|\d\d)\b"
_DATE_FORMS = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?",
    r"\d{8}T\d{6}Z?",
    r"[12]\d{3}[-/](?:0\d|1[012])",
    r"(?:0\d|1[012])/[12]\d{3}",
    r"\d\d?[-/.]\d\d?[-/.]\d{4}",
    r"\d\d?/\d\d?/\d\d",
    r"\d\d\.\d\d\.\d\d",
    rf"(?:{_WEEKDAY})?{_DAY}[ /-]?{_MONTH},?[ /-]?(?:\d\d)?\d\d",
    rf"(?:{_WEEKDAY})?{_MONTH}(?: +{_DAY},?(?: \d\d:\d\d:\d\d)?)?[ -]\d{{4}}",
)
_DATE = rf"(?:{'|'.join(_DATE_FORMS)})(?:(?:T|,? )\d\d?:\d\d.*)?"


def as_text(column: pd.Series) -> pd.Series:
    """Return each cell as tidy text, with NaN for an empty one."""
    if not isinstance(column.dtype, pd.StringDtype):
        column = column.astype(object).map(_spell, na_action="ignore")
    text = column.astype("str")
    if not text.dropna().str.isascii().all():
        text = text.str.normalize("NFKC").str.replace("\u2212", "-")
    text = text.str.strip(" \t\r\n\0")
    return text.mask(text == "")


def _spell(cell: object) -> str:
    # A gap turns a column of whole numbers into floats, which must not rename its labels.
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)


def without_gap_marks(text: pd.Series) -> pd.Series:
    """Blank the cells that, among numbers or dates, mean that there is no value."""
    lower = text.str.lower()
    return text.mask(lower.isin(_NO_VALUE) | lower.str.fullmatch(_SPREADSHEET_ERROR))


def parse_numbers(text: pd.Series, mark: Mark) -> pd.Series:
    """Return float64, with NaN wherever a cell is no number under that decimal mark."""
    point, thousands = re.escape(mark), _THOUSANDS[mark]
    lakhs = r"|[1-9]\d?(?:,\d\d)+,\d{3}" if mark == "." else ""
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:{thousands}\d{{3}})+{lakhs})"
    number = rf"[-+]?(?:(?:{whole}(?:{point}\d*)?|{point}\d+)(?:e[-+]?\d+)?|inf|infinity)"
    valid = text.where(text.str.fullmatch(number, case=False))
    plain = valid.str.replace(thousands, "", regex=True).str.replace(",", ".")
    return plain.astype("float64[pyarrow]").astype(np.float64)


def split_units(text: pd.Series) -> tuple[pd.Series, pd.Series]:
    """Split `$5`, `5 kg`, `(5)` and `5-` into a plain numeral and its unit, if any."""
    signed = text.str.replace(r"^\((.*\d.*)\)$", r"-\1", regex=True)
    signed = signed.str.replace(r"^([\d.,]+)-$", r"-\1", regex=True)
    is_quantity = signed.str.fullmatch(_QUANTITY)
    numerals = signed.str.replace(_QUANTITY, r"\1\3", regex=True)
    units = signed.where(is_quantity).str.replace(_QUANTITY, r"\2\4", regex=True)
    return numerals, units.mask(units == "")


def marks_that_fit(numerals: pd.Series) -> list[Mark]:
    """Return the decimal marks under which the most cells are numbers."""
    marks: tuple[Mark, ...] = (".", ",")
    counts = [parse_numbers(numerals, mark).count() for mark in marks]
    return [mark for mark, count in zip(marks, counts, strict=True) if count == max(counts)]


def looks_like_dates(text: pd.Series) -> pd.Series:
    return text.str.fullmatch(_DATE, case=False)


def date_order(text: pd.Series, name: str) -> DateOrder:
    """Tell 31/01/2024 from 01/31/2024, and refuse to guess at 01/02/2024."""
    dates = text[text.str.match(_YEAR_LAST)].drop_duplicates()
    first, second = (dates.str.extract(_YEAR_LAST)[part].astype(int) for part in (0, 1))
    day_first, month_first = (first > 12).any(), (second > 12).any()
    if day_first == month_first and (first != second).any():
        raise InputError(
            f"column {name!r} has dates such as {dates[first != second].iloc[0]!r}, and does not "
            "show whether the day or the month comes first. Write them as 2024-01-31, or set "
            "'date_order' (--date-order) to day_first or month_first."
        )
    return "day_first" if day_first else "month_first"


def parse_dates(text: pd.Series, order: DateOrder) -> pd.Series:
    """Return moments in UTC, with NaT wherever a cell is no date in that order."""
    dates = text.where(looks_like_dates(text))
    swap = r"\2/\1/\3" if order == "day_first" else r"\1/\2/\3"
    dates = dates.str.replace(_YEAR_LAST, swap, regex=True)
    # pandas would quietly take a month above 12 for the day.
    dates = dates.mask(dates.str.match(r"(?:1[3-9]|[2-9]\d)/"))
    return pd.to_datetime(dates, format="mixed", utc=True, errors="coerce")
