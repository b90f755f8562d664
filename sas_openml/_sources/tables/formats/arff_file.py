"""Read ARFF, Weka's format, dense or sparse."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import takewhile

import arff
import pandas as pd

from sas_openml._core.errors import InputError
from sas_openml._sources.tables.dates import CLEAR_YEARS
from sas_openml._sources.tables.formats.grid import RawTable, in_chunks
from sas_openml._sources.tables.limits import check_size

_ATTRIBUTE = re.compile(r"""\s*@attribute\s+('.*?(?<!\\)'|".*?(?<!\\)"|[^\s{]+)\s*(.*)""", re.I)
_WEIGHT = re.compile(r"(?<=[^\s,])[\s,]+\{\s*([\d.eE+-]+)\s*\}$")
"""A row may end in its weight, such as {0.5}."""
_CELL = re.compile(r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|[^\s,]+""")
_JAVA_DATE_FIELDS = {
    "yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%m", "dd": "%d",
    "d": "%d", "HH": "%H", "mm": "%M", "ss": "%S", "SSS": "%f",
}  # fmt: skip


def read_arff(file: Iterable[str], n_lines: int, *, as_text: bool = False) -> Iterator[RawTable]:
    """Yield the rows, in which nominal attributes are categories, and dates are moments.

    Numbers are float64 or, with `as_text`, stay as they were written.
    """
    lines = _Lines(file, "string" if as_text else "numeric")
    try:
        content = arff.load(lines, return_type=arff.DENSE_GEN)
        if not lines.names:
            raise InputError("it is not valid ARFF: it has no @attribute line.")
        check_size(n_lines - lines.number, len(lines.names))  # a small sparse file can be vast
        dtypes = dict(enumerate(_dtype(kind) for _, kind in content["attributes"]))
        for frame in in_chunks(content["data"], len(dtypes), dtypes):
            for position, pattern in lines.date_patterns.items():
                frame[position] = _dates(frame[position], pattern)
            named = frame.set_axis(lines.names, axis="columns")
            yield RawTable(named, has_weights=len(lines.weights) > 1)
    except arff.ArffException as error:
        # str(error) fails if the data hold a %
        said = error.message.replace("%d", str(lines.number), 1).replace("%%", "%")
        raise InputError(f"it is not valid ARFF: {said[:300]}") from None


def _dtype(kind: str | list[str | None]) -> object:
    if isinstance(kind, list):
        return pd.CategoricalDtype(sorted({label for label in kind if label is not None}))
    return "float64" if kind == "NUMERIC" else "str"


def _dates(text: pd.Series, pattern: str) -> pd.Series:
    """Parse dates by a Java pattern. What that leaves open stays text, as in any other file."""
    fields = re.sub(r"(\w)\1*", lambda run: _JAVA_DATE_FIELDS.get(run[0], run[0]), pattern)
    with suppress(ValueError):
        dates = pd.to_datetime(text, format=fields.replace("'", ""))
        if "yyyy" in pattern or dates.dropna().dt.year.isin(CLEAR_YEARS).all():
            return dates
    return text


class _Lines:
    """Restates each line in the terms that liac-arff reads without loss.

    It knows no dates, cuts the decimals off an `integer`, and refuses repeated names, rows with
    a weight or a comment, and cells that are set apart by spaces.
    """

    def __init__(self, lines: Iterable[str], kind_of_numbers: str) -> None:
        self._lines = lines
        self._kind_of_numbers = kind_of_numbers
        self.number = 0
        self.weights: set[float] = set()
        self.names: list[str] = []
        self.date_patterns: dict[int, str] = {}

    def __iter__(self) -> Iterator[str]:
        for line in self._lines:
            self.number += 1
            attribute = _ATTRIBUTE.match(line)
            if attribute:
                yield self._attribute(attribute[1], attribute[2].strip())
            elif re.match(r"(?i)\s*@relation\b", line):
                yield "@relation table"
            else:
                yield self._row(line.strip())

    def _attribute(self, name: str, kind: str) -> str:
        """Note an attribute's name and any pattern of dates, and declare it in plain terms."""
        dated = re.match(r"""(?i)date\s+["']?([^"]+)""", kind)
        if dated:
            self.date_patterns[len(self.names)] = dated[1]
        if name[0] in "'\"":
            name = re.sub(r"\\(.)", r"\1", name[1:-1])
        self.names.append(name)
        check_size(columns=len(self.names))
        kind = re.sub(r"(?i)^(integer|real|numeric)\b.*", self._kind_of_numbers, kind)
        kind = re.sub(r"(?i)^(date|string)\b.*", "string", kind)
        return f"@attribute a{len(self.names)} {kind}"

    def _row(self, line: str) -> str:
        """Return a row without its weight or comment, with commas between its cells."""
        if not line or line.startswith(("%", "@")):
            return line
        weight = _WEIGHT.search(line) if line.endswith("}") else None
        self.weights.add(float(weight[1]) if weight else 1)
        if weight:
            line = line[: weight.start()]
        if line.startswith("{"):  # a sparse row
            return line
        has_all_commas = line.count(",") == len(self.names) - 1
        if has_all_commas and not re.search("['%]", line):
            return line
        cells = list(takewhile(lambda cell: cell[0] != "%", _CELL.findall(line)))
        return ",".join(cells) if len(cells) == len(self.names) else line
