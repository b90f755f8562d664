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
from numpy.typing import NDArray

from sas_openml._core.arrays import Floats, Ints

Mark = Literal[".", ","]
Bools = NDArray[np.bool]
Text: TypeAlias = Any
"""A pyarrow array of strings."""

GAP_WORDS = ("na", "n/a", "nan", "null", "<na>", "#n/a", "?")
_DASHES = ("-", "--", "\u2013", "\u2014")
_NO_VALUE = (*GAP_WORDS, *_DASHES, "none", "nat", "n.a.", "missing", "unknown", ".", "0000-00-00")
_GAP = "|".join([*map(re.escape, _NO_VALUE), "#[a-z/0]+[!?]"])  # the last is Excel's #DIV/0!

_CURRENCY = r"(?:[€£¥₹]|[A-Z]{0,2}\$|USD|EUR|GBP|CHF|JPY|INR)"
_UNIT = r"[^\d\s.,:+()-][^\d\s]{0,9}[23]?"
_QUANTITY = rf"^([-+]?)({_CURRENCY}?) ?([-+]?[\d.,' ]*\d(?:[eE][-+]?\d+)?) ?((?:{_UNIT})?)$"
_MARKS: tuple[Mark, ...] = (".", ",")
_SAMPLE = 2000
_THOUSANDS = {".": "[,' ]", ",": "[.' ]"}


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
        has_floats = column.dtype == object and any(isinstance(c, float) for c in column.dropna())
        if not isinstance(column.dtype, pd.StringDtype | pd.CategoricalDtype):
            column = column.astype(object).map(spell, na_action="ignore").astype("str")
        codes, found = column.array.factorize()
        found = list(map(spell, found)) if isinstance(found, pd.Categorical) else found
        text = pa.array(found, pa.large_string())
        text = text.combine_chunks() if isinstance(text, pa.ChunkedArray) else text
        if pc.string_is_ascii(text).false_count:
            normal = (unicodedata.normalize("NFKC", cell) for cell in text.to_pylist())
            text = pa.array([cell.replace("\u2212", "-") for cell in normal], pa.large_string())
        cells = cls(pc.utf8_trim(text, " \t\r\n\0"), codes, (".",) if has_floats else _MARKS)
        return cells._blank(np.asarray(pc.binary_length(cells.text)) == 0)

    def without(self, words: tuple[str, ...]) -> "Cells":
        gaps = pa.array([word.strip().lower() for word in words], self.text.type)
        return self._blank(pc.is_in(pc.utf8_lower(self.text), gaps)) if words else self

    def values(self) -> "Cells":
        """Blank the cells that, among numbers or dates, mean that there is no value."""
        return self._blank(matches(self.text, _GAP))

    def numbers(self, numerals: Text, expected: Mark | None) -> tuple[Mark | None, Floats]:
        """Return the mark that reads most rows, with its reading. `expected` settles a tie."""
        readings = {mark: parse_numbers(numerals, mark) for mark in self.marks}
        counts = {
            mark: (~np.isnan(readings[mark]))[self.codes[self.codes >= 0]].sum()
            for mark in readings
        }
        best = [mark for mark in counts if counts[mark] == max(counts.values())]
        mark = best[0] if len(best) == 1 else expected
        return mark, readings[mark or "."]

    def share(self, chosen: Bools) -> float:
        """Return the share of the filled rows that hold one of the chosen cells."""
        return float(chosen[self.codes[self.codes >= 0]].mean())

    def labels(self) -> pd.Categorical:
        order = np.asarray(pc.sort_indices(self.text))
        kind = pd.CategoricalDtype(pd.Index(pd.array(self.text.take(order), "str")))
        return pd.Categorical.from_codes(np.append(order.argsort(), -1)[self.codes], dtype=kind)

    def _blank(self, gaps: Bools) -> "Cells":
        kept = pc.if_else(gaps, None, self.text).dictionary_encode()
        codes = np.append(kept.indices.fill_null(-1), -1)[self.codes]
        return Cells(kept.dictionary, codes, self.marks)


def spell(cell: object) -> str:
    """A gap turns a column of whole numbers into floats, which must not rename its labels."""
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)


def as_text(column: pd.Series) -> pd.Series:
    """Return each cell as tidy text, with NaN for an empty one."""
    return pd.Series(Cells.of(column).labels(), column.index, name=column.name).astype("str")


def matches(text: Text, pattern: str) -> Bools:
    return np.asarray(pc.match_substring_regex(text, f"(?i)^(?:{pattern})$").fill_null(False))


def plain_numbers(column: pd.Series, mark: Mark | None) -> Floats | None:
    """Read a column of bare numerals and gaps in one cast. Return None for any other text."""
    if not isinstance(column.dtype, pd.StringDtype):
        return None
    text = pa.array(column, pa.large_string())
    if mark != "." and pc.any(pc.match_substring(text, ".")).as_py():
        return None
    text = pc.replace_substring(text, ",", ".") if mark == "," else text
    for has_gaps in (False, True):
        with suppress(pa.ArrowInvalid):
            _cast(text[:1000], has_gaps)  # a cast that fails is slow, so try a few cells first
            return _cast(text, has_gaps)
    return None


def _cast(text: Text, has_gaps: bool) -> Floats:
    if has_gaps:
        text = pc.if_else(matches(text := pc.ascii_trim_whitespace(text), f"{_GAP}|"), None, text)
    return np.asarray(text.cast("float64"))


def parse_numbers(text: Text, mark: Mark) -> Floats:
    """Return float64, with NaN wherever a cell is no number under that decimal mark."""
    point, thousands = re.escape(mark), _THOUSANDS[mark]
    lakhs = r"|[1-9]\d?(?:,\d\d)+,\d{3}" if mark == "." else ""
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:{thousands}\d{{3}})+{lakhs})"
    number = rf"[-+]?(?:(?:{whole}(?:{point}\d*)?|{point}\d+)(?:e[-+]?\d+)?|inf|infinity)"
    plain = pc.replace_substring_regex(pc.if_else(matches(text, number), text, None), thousands, "")
    return np.asarray(pc.cast(pc.replace_substring(plain, ",", "."), pa.float64()))


def split_units(text: Text) -> tuple[Text, Any]:
    """Split `$5`, `5 kg`, `(5)` and `5-` into plain numerals and units, which may be ""."""
    if matches(text, r"-?[\d.,' ]+").all():
        return text, np.full(len(text), "")
    signed = pc.replace_substring_regex(text, r"^\((.*\d.*)\)$|^([\d.,]+)-$", r"-\1\2")
    quantities = pc.if_else(pc.match_substring_regex(signed, _QUANTITY), signed, "")
    units = pc.replace_substring_regex(quantities, _QUANTITY, r"\2\4")
    return pc.replace_substring_regex(signed, _QUANTITY, r"\1\3"), np.asarray(units)


def decimal_mark(frame: pd.DataFrame, expected: Mark | None = ".") -> Mark | None:
    """Return the mark that a table's text shows, or else `expected` unless the other one occurs."""
    samples = [_text_sample(column) for _, column in frame.items()]
    text = pd.concat([pd.Series(dtype="str"), *samples])
    if expected == "." and not matches(pa.array(text), r".*(,|\d\.\d{3}\.).*").any():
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
    has_other = per_column(matches(numerals, ".*,.*" if expected == "." else r".*\..*"))[numeric]
    return None if has_point or has_other.any() else expected


def _text_sample(column: pd.Series) -> pd.Series:
    if isinstance(column.dtype, pd.StringDtype):
        return column.iloc[:_SAMPLE]
    cells = column.dropna().head(_SAMPLE) if column.dtype == object else ()
    return pd.Series([cell for cell in cells if isinstance(cell, str)], dtype="str")
