"""Which cells are dates or times of day, and what they leave open. pandas does the parsing."""

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from sas_openml._config.table_source import DateOrder
from sas_openml._core.arrays import Floats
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

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6}\.?,? )?"
_DAY = r"\d\d?(?:st|nd|rd|th|\.)?"
_DAY_AND_MONTH = rf"{_WEEKDAY}{_DAY}[ /-]?{_MONTH},?[ /-]?"
_DATE_FORMS = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d{8}T\d{6}Z?",
    r"[12]\d{3}[-/](?:0\d|1[012])|(?:0\d|1[012])/[12]\d{3}",
    r"\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?/\d\d?/\d\d|\d\d/\d\d?/\d|\d\d\.\d\d\.\d\d",
    r"\d\d-(?:0\d|1[012])-\d\d|(?:0\d|1[012])-[0-3]\d-\d\d",
    rf"{_DAY_AND_MONTH}(?:\d\d)?\d\d",
    rf"{_WEEKDAY}{_MONTH}(?: +{_DAY},?(?: \d\d:\d\d:\d\d)?)?[ -]\d{{4}}",
)
DATE = rf"(?:{'|'.join(_DATE_FORMS)})(?:(?:T|,? )\d\d?(?::\d\d.*|\.\d\d\.\d\d))?"
ZONED = r".*(?::\d\d|T\d{6})[\d.]* ?(?:[ap]m ?)?(?:Z|UTC|GMT|[-+]\d).*"
_FIELDS = r"^0?(\d\d?)[-/.]0?(\d\d?)[-/.](\d{4}|\d\d?)"
_BEFORE_YEAR = rf"(\d\d?[-/.]\d\d?[-/.]|{_DAY_AND_MONTH})"
SHORT_YEAR = rf"{_BEFORE_YEAR}\d\d?(?:\D.*)?"
# A fixed window: the libraries' own moves with the clock, and would put 1940 after 1990.
CLEAR_YEARS = range(1976, 2036)
_CENTURIES = {"20": r"[0-2]\d|3[0-5]", "19": r"7[6-9]|[89]\d"}

_HOUR = r"(?:[01]?\d|2[0-4])"
_CLOCK = rf"{_HOUR}(?::[0-5]\d(?::[0-5]\d(?:\.\d+)?)?(?: ?[ap]\.?m\.?)?|\.[0-5]\d\.[0-5]\d)"
_DD, _MM = r"(?:0[1-9]|[12]\d|3[01])", r"(?:0[1-9]|1[012])"
_DOTTED_DATES = (rf"{_DD}\.{_MM}\.\d\d", rf"{_MM}\.{_DD}\.\d\d")


def date_order(text: Text, name: str) -> DateOrder | None:
    """Tell 31/01/2024 from 01/31/2024, and refuse to guess at 01/02/2024 or 21/01/10."""
    text = text.filter(matches(text, f"{_FIELDS}.*"))
    days = pc.unique(pc.replace_substring_regex(text, f"{_FIELDS}.*", r"\1/\2/\3"))
    first, second, last = np.array(pc.split_pattern(days, "/").flatten(), int).reshape(-1, 3).T
    day_first, month_first = (first > 12).any(), (second > 12).any()
    if len(days) and last.min() > 0 and last.max() <= 31 and not month_first:
        # Year first is a rival if it alone sorts the dates, packs them closer or gives months.
        usual, rival = last * 372 + second * 31 + first, first * 372 + second * 31 + last
        usual_sorts, rival_sorts = (len(set(np.sign(np.diff(at)))) < 2 for at in (usual, rival))
        is_likely = np.ptp(rival) < np.ptp(usual) or (last.max() == 1 and np.ptp(first) < 27)
        if first.max() > 31 or (is_likely if usual_sorts == rival_sorts else rival_sorts):
            raise _unclear(name, text[0].as_py(), "the year comes first or last")
    return None if day_first == month_first else "day_first" if day_first else "month_first"


def _unclear(name: str, example: str, question: str) -> InputError:
    return InputError(
        f"column {name!r} has dates such as {example!r}, and it is unclear whether {question}. "
        "Write them as 2024-01-31, or set 'date_order' (--date-order) to day_first, month_first "
        "or year_first."
    )


def parse_dates(text: Text, order: DateOrder | None, name: str) -> pd.DatetimeIndex:
    """Return moments in UTC, with NaT wherever a cell is no date in that order."""
    dates = pc.if_else(matches(text, DATE), text, "")
    if not matches(dates, r"\d{4}-(?:0\d|1[012])-\d\d(?:.\d\d:.*)?").all():
        replace = pc.replace_substring_regex
        dates = replace(dates, r"([ T]\d\d?)\.(\d\d)\.(\d\d)$", r"\1:\2:\3")
        if order == "year_first":
            dates = replace(dates, r"^(\d\d)[-/.](\d\d?)[-/.](\d\d?)(\D|$)", r"\2/\3/\1\4")
            dates = replace(dates, r"^(\d\d)(\W?\pL+\W?)(\d\d)(\D|$)", r"\3\2\1\4")
        for century, years in _CENTURIES.items():
            dates = replace(dates, rf"(?i)^{_BEFORE_YEAR}({years})(\D|$)", rf"\1{century}\2\3")
        if (unclear := matches(dates, SHORT_YEAR)).any():
            raise InputError(
                f"column {name!r} has dates such as {text.filter(unclear)[0].as_py()!r}, whose "
                "century is unclear. Write the years with four digits."
            )
        day_first, month_first = (replace(dates, _FIELDS, to) for to in (r"\3-\2-\1", r"\3-\1-\2"))
        if order is None and not day_first.equals(month_first):
            example = text.filter(pc.not_equal(day_first, month_first))[0].as_py()
            raise _unclear(name, example, "the day or the month comes first")
        dates = day_first if order == "day_first" else month_first
        # pandas would quietly take a month above 12 for the day.
        dates = pc.if_else(matches(dates, r"\d{4}[-/.](?:1[3-9]|[2-9]\d).*"), "", dates)
    return pd.to_datetime(np.asarray(dates), format="mixed", utc=True, errors="coerce", cache=False)


def are_times_of_day(text: Text) -> bool:
    """18.00.00 is a time, but a column whose every cell may be a date, as 18.01.20, is dates."""
    return all(matches(text, _CLOCK)) and not any(all(matches(text, d)) for d in _DOTTED_DATES)


def parse_hours(text: Text) -> Floats:
    """Return hours since midnight, with NaN wherever a cell is no time of day."""
    clock = pc.if_else(matches(text, _CLOCK), text, "")
    parts = r"^(\d+)\D(\d+)[:.]?(\d[\d.]*)?.*"
    spans = pc.replace_substring_regex(clock, parts, r"\1h \2min 0\3s")
    hours: Floats = pd.to_timedelta(np.asarray(spans)).total_seconds().to_numpy() / 3600
    return np.where(matches(text, r".*m\.?"), hours % 12 + 12 * matches(text, ".*p.*"), hours)
