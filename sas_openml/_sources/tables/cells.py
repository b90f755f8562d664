"""A column's cells as text, and which of them are gaps or numbers. pyarrow does the parsing."""

import re
import unicodedata
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from sas_openml._core.arrays import Floats, Ints, Mask

Mark = Literal[".", ","]
"""The sign that sets decimals apart."""
Text: TypeAlias = Any
"""A pyarrow array of strings."""

GAP_WORDS = ("na", "n/a", "nan", "null", "<na>", "#n/a", "?")
"""These may be gaps even among labels. Among numbers or dates, all of `_NO_VALUE` are."""
_DASHES = ("-", "--", "\u2013", "\u2014")
_NO_VALUE = (*GAP_WORDS, *_DASHES, "none", "nat", "n.a.", "missing", "unknown", ".", "0000-00-00")
_GAP = "|".join([*map(re.escape, _NO_VALUE), "#[a-z/0]+[!?]"])  # the last is Excel's #DIV/0!

_CURRENCY = r"(?:[€£¥₹]|[A-Z]{0,2}\$|USD|EUR|GBP|CHF|JPY|INR)"
_UNIT = r"[^\d\s.,:+()-][^\d\s]{0,9}[23]?"
_QUANTITY = rf"^([-+]?)({_CURRENCY}?) ?([-+]?[\d.,' ]*\d(?:[eE][-+]?\d+)?) ?((?:{_UNIT})?)$"
"""Its groups are a sign, a currency in front, the numeral, and a unit behind."""
_MARKS: tuple[Mark, ...] = (".", ",")
_SAMPLE = 2000
"""This many cells of each column decide a table's decimal mark."""
_THOUSANDS = {".": "[,' ]", ",": "[.' ]"}
"""What may set thousands apart, under each decimal mark."""


@dataclass(frozen=True)
class Cells:
    """A column's distinct cells, so that each is parsed once however often it stands."""

    text: Text
    codes: Ints
    """For each row, the position of its cell in `text`, or -1 for a gap."""
    marks: tuple[Mark, ...] = _MARKS
    """The decimal marks that the text may have."""

    @classmethod
    def of(cls, column: pd.Series) -> "Cells":
        """Return a column's cells without the space around them. An empty one is a gap."""
        # A float among text is spelt with a point, which is then certain to mark decimals.
        has_floats = column.dtype == object and any(isinstance(c, float) for c in column.dropna())
        if not isinstance(column.dtype, pd.StringDtype | pd.CategoricalDtype):
            column = column.astype(object).map(spell, na_action="ignore").astype("str")
        codes, distinct = column.array.factorize()
        if isinstance(distinct, pd.Categorical):
            distinct = list(map(spell, distinct))
        text = pa.array(distinct, pa.large_string())
        if isinstance(text, pa.ChunkedArray):
            text = text.combine_chunks()
        text = pc.utf8_trim(_normalised(text), " \t\r\n\0")
        is_empty = np.asarray(pc.binary_length(text)) == 0
        return cls(text, codes, (".",) if has_floats else _MARKS)._blank(is_empty)

    def without(self, words: tuple[str, ...]) -> "Cells":
        """Blank the cells that hold one of these words, in any letter case."""
        if not words:
            return self
        gaps = pa.array([word.strip().lower() for word in words], self.text.type)
        return self._blank(pc.is_in(pc.utf8_lower(self.text), gaps))

    def values(self) -> "Cells":
        """Blank the cells that, among numbers or dates, mean that there is no value."""
        return self._blank(matches(self.text, _GAP))

    def numbers(self, numerals: Text, expected: Mark | None) -> tuple[Mark | None, Floats]:
        """Return the mark that reads most rows, with its reading. `expected` settles a tie.

        `numerals` is `text` without its units.
        """
        readings = {mark: parse_numbers(numerals, mark) for mark in self.marks}
        n_read = {mark: self._by_row(~np.isnan(readings[mark])).sum() for mark in readings}
        best = [mark for mark in n_read if n_read[mark] == max(n_read.values())]
        mark = best[0] if len(best) == 1 else expected
        return mark, readings[mark or "."]

    def share(self, chosen: Mask) -> float:
        """Return the share of the filled rows that hold one of the chosen cells."""
        return float(self._by_row(chosen).mean())

    def labels(self) -> pd.Categorical:
        """Return each row's cell as a category. The categories are sorted."""
        order = np.asarray(pc.sort_indices(self.text))
        categories = pd.Index(pd.array(self.text.take(order), "str"))
        codes = self._recoded(order.argsort())
        return pd.Categorical.from_codes(codes, dtype=pd.CategoricalDtype(categories))

    def _by_row(self, of_cells: Mask) -> Mask:
        """Turn an entry for each distinct cell into one for each filled row."""
        return of_cells[self.codes[self.codes >= 0]]

    def _recoded(self, new_codes: Any) -> Ints:
        """Return each row's new code, given that of each distinct cell."""
        return np.asarray(np.append(new_codes, -1)[self.codes])  # a gap's -1 picks the last entry

    def _blank(self, gaps: Mask) -> "Cells":
        """Make gaps of these distinct cells, and merge any of the others that are equal."""
        kept = pc.if_else(gaps, None, self.text).dictionary_encode()
        return Cells(kept.dictionary, self._recoded(kept.indices.fill_null(-1)), self.marks)


def _normalised(text: Text) -> Text:
    """Replace look-alikes, such as full-width digits and the minus sign, by the plain signs."""
    if not pc.string_is_ascii(text).false_count:
        return text
    normal = (unicodedata.normalize("NFKC", cell) for cell in text.to_pylist())
    return pa.array([cell.replace("\u2212", "-") for cell in normal], pa.large_string())


def spell(cell: object) -> str:
    """Return a cell as text. 1.0 is spelt 1, since a gap turns whole numbers into floats."""
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)


def as_text(column: pd.Series) -> pd.Series:
    """Return each cell as tidy text, with NaN for an empty one."""
    return pd.Series(Cells.of(column).labels(), column.index, name=column.name).astype("str")


def matches(text: Text, pattern: str) -> Mask:
    """Say of each cell whether the whole of it matches a pattern, in any letter case."""
    return np.asarray(pc.match_substring_regex(text, f"(?i)^(?:{pattern})$").fill_null(False))


def plain_numbers(column: pd.Series, mark: Mark | None) -> Floats | None:
    """Read a column of bare numerals and gaps in one cast. Return None for any other text."""
    if not isinstance(column.dtype, pd.StringDtype):
        return None
    text = pa.array(column, pa.large_string())
    if mark != "." and pc.any(pc.match_substring(text, ".")).as_py():
        return None
    if mark == ",":
        text = pc.replace_substring(text, ",", ".")
    for has_gaps in (False, True):  # looking for gaps takes time, and most columns have none
        with suppress(pa.ArrowInvalid):
            _cast(text[:1000], has_gaps)  # a cast that fails is slow, so try a few cells first
            return _cast(text, has_gaps)
    return None


def _cast(text: Text, has_gaps: bool) -> Floats:
    if has_gaps:
        text = pc.ascii_trim_whitespace(text)
        text = pc.if_else(matches(text, f"{_GAP}|"), None, text)
    return np.asarray(text.cast("float64"))


def parse_numbers(text: Text, mark: Mark) -> Floats:
    """Return float64, with NaN wherever a cell is no number under that decimal mark."""
    point = re.escape(mark)
    thousands = _THOUSANDS[mark]
    lakhs = r"|[1-9]\d?(?:,\d\d)+,\d{3}" if mark == "." else ""  # India's 12,34,567
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:{thousands}\d{{3}})+{lakhs})"
    number = rf"[-+]?(?:(?:{whole}(?:{point}\d*)?|{point}\d+)(?:e[-+]?\d+)?|inf|infinity)"
    numerals = pc.if_else(matches(text, number), text, None)
    numerals = pc.replace_substring_regex(numerals, thousands, "")
    numerals = pc.replace_substring(numerals, ",", ".")
    return np.asarray(pc.cast(numerals, pa.float64()))


def split_units(text: Text) -> tuple[Text, Any]:
    """Split `$5`, `5 kg`, `(5)` and `5-` into plain numerals and units, which may be ""."""
    if matches(text, r"-?[\d.,' ]+").all():
        return text, np.full(len(text), "")
    # Accountants write -5 as (5) or 5-.
    signed = pc.replace_substring_regex(text, r"^\((.*\d.*)\)$|^([\d.,]+)-$", r"-\1\2")
    quantities = pc.if_else(pc.match_substring_regex(signed, _QUANTITY), signed, "")
    units = pc.replace_substring_regex(quantities, _QUANTITY, r"\2\4")
    numerals = pc.replace_substring_regex(signed, _QUANTITY, r"\1\3")
    return numerals, np.asarray(units)


def decimal_mark(frame: pd.DataFrame, expected: Mark | None = ".") -> Mark | None:
    """Return the mark that a table's text shows, or else `expected` unless the other one occurs.

    A column shows a mark if more of its cells are numbers under that mark than under the other:
    1.5 and 1.234,5 do, and 1.234 does not. None means that the table leaves it open.
    """
    samples = [_text_sample(column) for _, column in frame.items()]
    text = pd.concat([pd.Series(dtype="str"), *samples])
    # Most tables end here: they have no comma, and no number such as 1.234.567.
    if expected == "." and not matches(pa.array(text), r".*(,|\d\.\d{3}\.).*").any():
        return "."
    cells = Cells.of(text).values()
    numerals, _ = split_units(cells.text)
    column_of_row = np.repeat(np.arange(len(samples)), list(map(len, samples)))

    def count_by_column(chosen: Mask) -> Any:
        is_chosen = np.append(chosen, False)[cells.codes]  # a gap's -1 picks the last entry
        return np.bincount(column_of_row, weights=is_chosen, minlength=len(samples))

    n_filled = count_by_column(np.full(len(numerals), True))
    n_by_point = count_by_column(~np.isnan(parse_numbers(numerals, ".")))
    n_by_comma = count_by_column(~np.isnan(parse_numbers(numerals, ",")))
    is_numeric = np.maximum(n_by_point, n_by_comma) > n_filled / 2
    shows_point = (n_by_point > n_by_comma)[is_numeric].any()
    shows_comma = (n_by_comma > n_by_point)[is_numeric].any()
    if shows_point and shows_comma:
        return None
    if shows_point or shows_comma:
        return "." if shows_point else ","
    other_mark = ".*,.*" if expected == "." else r".*\..*"
    has_other_mark = count_by_column(matches(numerals, other_mark))[is_numeric].any()
    return None if has_other_mark else expected


def _text_sample(column: pd.Series) -> pd.Series:
    """Return those of a column's first cells that are text."""
    if isinstance(column.dtype, pd.StringDtype):
        return column.iloc[:_SAMPLE]
    cells = column.dropna().head(_SAMPLE) if column.dtype == object else ()
    return pd.Series([cell for cell in cells if isinstance(cell, str)], dtype="str")
