"""Which cells are dates or times of day, and what they leave open. pandas does the parsing."""

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from sas_openml._config.table_source import DateOrder
from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.errors import InputError
from sas_openml._sources.tables.cells import Text, matches

_EPOCH = pd.Timestamp(0, unit="s", tz="UTC")
PARTS = {
    "days since 1970": lambda dates: (dates - _EPOCH).total_seconds() / 86_400,
    "month": lambda dates: dates.month,
    "day": lambda dates: dates.day,
    "weekday": lambda dates: dates.day_of_week,
    "hour": lambda dates: dates.hour + dates.minute / 60,
}
"""The features that a date gives."""

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6}\.?,? )?"
_DAY = r"\d\d?(?:st|nd|rd|th|\.)?"
_DAY_AND_MONTH = rf"{_WEEKDAY}{_DAY}[ /-]?{_MONTH},?[ /-]?"
_DATE_FORMS = (
    # 2024-01-31, 20240131T235959Z
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d{8}T\d{6}Z?",
    # 2024-01, 01/2024
    r"[12]\d{3}[-/](?:0\d|1[012])|(?:0\d|1[012])/[12]\d{3}",
    # 31.1.2024, 1/31/24, 24/1/5, 31.01.24
    r"\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?/\d\d?/\d\d|\d\d/\d\d?/\d|\d\d\.\d\d\.\d\d",
    # 31-01-24, 01-31-24
    r"\d\d-(?:0\d|1[012])-\d\d|(?:0\d|1[012])-[0-3]\d-\d\d",
    # Wed, 31 Jan 2024
    rf"{_DAY_AND_MONTH}(?:\d\d)?\d\d",
    # January 31st, 2024
    rf"{_WEEKDAY}{_MONTH}(?: +{_DAY},?(?: \d\d:\d\d:\d\d)?)?[ -]\d{{4}}",
)
DATE = rf"(?:{'|'.join(_DATE_FORMS)})(?:(?:T|,? )\d\d?(?::\d\d.*|\.\d\d\.\d\d))?"
"""A date in one of those forms, which a time may follow."""
_ISO_DATE = r"\d{4}-(?:0\d|1[012])-\d\d(?:.\d\d:.*)?"
ZONED = r".*(?::\d\d|T\d{6})[\d.]* ?(?:[ap]m ?)?(?:Z|UTC|GMT|[-+]\d).*"
"""A time with a time zone."""
_FIELDS = r"^0?(\d\d?)[-/.]0?(\d\d?)[-/.](\d{4}|\d\d?)"
"""The three numbers of a date that does not start with a year of four digits."""
_BEFORE_YEAR = rf"(\d\d?[-/.]\d\d?[-/.]|{_DAY_AND_MONTH})"
SHORT_YEAR = rf"{_BEFORE_YEAR}\d\d?(?:\D.*)?"
CLEAR_YEARS = range(1976, 2036)
"""What a year of two digits may mean. The libraries' own window moves with the clock."""
_CENTURIES = {"20": r"[0-2]\d|3[0-5]", "19": r"7[6-9]|[89]\d"}

_HOUR = r"(?:[01]?\d|2[0-4])"
_CLOCK = rf"{_HOUR}(?::[0-5]\d(?::[0-5]\d(?:\.\d+)?)?(?: ?[ap]\.?m\.?)?|\.[0-5]\d\.[0-5]\d)"
_DD = r"(?:0[1-9]|[12]\d|3[01])"
_MM = r"(?:0[1-9]|1[012])"
_DOTTED_DATES = (rf"{_DD}\.{_MM}\.\d\d", rf"{_MM}\.{_DD}\.\d\d")


def date_order(text: Text, name: str) -> DateOrder | None:
    """Tell 31/01/2024 from 01/31/2024. Return None if no date, or no one order, shows it.

    Dates such as 21/01/10, whose year may well come first, are refused.
    """
    text = text.filter(matches(text, f"{_FIELDS}.*"))
    days = pc.unique(pc.replace_substring_regex(text, f"{_FIELDS}.*", r"\1/\2/\3"))
    fields = np.array(pc.split_pattern(days, "/").flatten(), int)
    first, second, last = fields.reshape(-1, 3).T
    is_day_first = (first > 12).any()
    is_month_first = (second > 12).any()
    last_may_be_day = len(days) and last.min() > 0 and last.max() <= 31
    if last_may_be_day and not is_month_first and _year_may_come_first(first, second, last):
        raise _unclear(name, text[0].as_py(), "the year comes first or last")
    if is_day_first == is_month_first:
        return None
    return "day_first" if is_day_first else "month_first"


def _year_may_come_first(first: Ints, month: Ints, last: Ints) -> bool:
    """Say whether that reading alone sorts the dates, packs them closer or gives whole months."""
    if first.max() > 31:
        return True
    # Counts of days, in a calendar whose months all have 31.
    if_year_last = (last * 12 + month) * 31 + first
    if_year_first = (first * 12 + month) * 31 + last
    if _is_sorted(if_year_last) != _is_sorted(if_year_first):
        return _is_sorted(if_year_first)
    is_closer = np.ptp(if_year_first) < np.ptp(if_year_last)
    # Else the dates would all be in the year 01, and never reach the end of a month.
    are_firsts_of_months = last.max() == 1 and np.ptp(first) < 27
    return bool(is_closer or are_firsts_of_months)


def _is_sorted(days: Ints) -> bool:
    directions = set(np.sign(np.diff(days)))
    return len(directions) < 2


def _unclear(name: str, example: str, question: str) -> InputError:
    return InputError(
        f"column {name!r} has dates such as {example!r}, and it is unclear whether {question}. "
        "Write them as 2024-01-31, or set 'date_order' (--date-order) to day_first, month_first "
        "or year_first."
    )


def parse_dates(text: Text, order: DateOrder | None, name: str) -> pd.DatetimeIndex:
    """Return moments in UTC, with NaT wherever a cell is no date in that order."""
    dates = pc.if_else(matches(text, DATE), text, "")
    if not matches(dates, _ISO_DATE).all():
        dates = _rewritten(dates, text, order, name)
    return pd.to_datetime(np.asarray(dates), format="mixed", utc=True, errors="coerce", cache=False)


def _rewritten(dates: Text, original: Text, order: DateOrder | None, name: str) -> Text:
    """Rewrite dates so that pandas has nothing left to guess. Errors quote the `original`."""
    replace = pc.replace_substring_regex
    dates = replace(dates, r"([ T]\d\d?)\.(\d\d)\.(\d\d)$", r"\1:\2:\3")  # 18.30.00 is 18:30:00
    if order == "year_first":  # 24-01-31 becomes 01/31/24, and 24-Jan-31 becomes 31-Jan-24
        dates = replace(dates, r"^(\d\d)[-/.](\d\d?)[-/.](\d\d?)(\D|$)", r"\2/\3/\1\4")
        dates = replace(dates, r"^(\d\d)(\W?\pL+\W?)(\d\d)(\D|$)", r"\3\2\1\4")

    for century, years in _CENTURIES.items():
        dates = replace(dates, rf"(?i)^{_BEFORE_YEAR}({years})(\D|$)", rf"\1{century}\2\3")
    lacks_century = matches(dates, SHORT_YEAR)
    if lacks_century.any():
        raise InputError(
            f"column {name!r} has dates such as {original.filter(lacks_century)[0].as_py()!r}, "
            "whose century is unclear. Write the years with four digits."
        )

    if_day_first = replace(dates, _FIELDS, r"\3-\2-\1")
    if_month_first = replace(dates, _FIELDS, r"\3-\1-\2")
    if order is None and not if_day_first.equals(if_month_first):
        example = original.filter(pc.not_equal(if_day_first, if_month_first))[0].as_py()
        raise _unclear(name, example, "the day or the month comes first")
    dates = if_day_first if order == "day_first" else if_month_first
    # pandas would quietly take a month above 12 for the day.
    has_no_month = matches(dates, r"\d{4}[-/.](?:1[3-9]|[2-9]\d).*")
    return pc.if_else(has_no_month, "", dates)


def are_times_of_day(text: Text) -> bool:
    """Say whether all cells are times, as 18.00.00 is, and cannot all be dates, as 18.01.20 can."""
    if not matches(text, _CLOCK).all():
        return False
    return not any(matches(text, form).all() for form in _DOTTED_DATES)


def parse_hours(text: Text) -> Floats:
    """Return hours since midnight, with NaN wherever a cell is no time of day."""
    clock = pc.if_else(matches(text, _CLOCK), text, "")
    parts = r"^(\d+)\D(\d+)[:.]?(\d[\d.]*)?.*"
    spans = pc.replace_substring_regex(clock, parts, r"\1h \2min 0\3s")
    hours: Floats = pd.to_timedelta(np.asarray(spans)).total_seconds().to_numpy() / 3600
    has_am_or_pm = matches(text, r".*m\.?")
    is_pm = matches(text, ".*p.*")
    return np.where(has_am_or_pm, hours % 12 + 12 * is_pm, hours)
