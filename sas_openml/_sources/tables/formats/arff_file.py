"""ARFF, dense or sparse."""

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
_CELL = re.compile(r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|[^\s,]+""")
_JAVA_DATE_FIELDS = {
    "yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%m", "dd": "%d",
    "d": "%d", "HH": "%H", "mm": "%M", "ss": "%S", "SSS": "%f",
}  # fmt: skip


def read_arff(file: Iterable[str], n_lines: int, *, as_text: bool = False) -> Iterator[RawTable]:
    """Nominal attributes become categories, dates moments, and numbers float64 or else text."""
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
    """What the pattern does not settle stays text, and is read like any other file's dates."""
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
        for self.number, line in enumerate(self._lines, 1):  # noqa: B020
            if match := _ATTRIBUTE.match(line):
                name, kind = match[1], match[2].strip()
                if dated := re.match(r"""(?i)date\s+["']?([^"]+)""", kind):
                    self.date_patterns[len(self.names)] = dated[1]
                self.names.append(re.sub(r"\\(.)", r"\1", name[1:-1]) if name[0] in "'\"" else name)
                check_size(columns=len(self.names))
                kind = re.sub(r"(?i)^(integer|real|numeric)\b.*", self._kind_of_numbers, kind)
                kind = re.sub(r"(?i)^(date|string)\b.*", "string", kind)
                yield f"@attribute a{len(self.names)} {kind}"
            elif re.match(r"(?i)\s*@relation\b", line):
                yield "@relation table"
            else:
                yield self._row(line.strip())

    def _row(self, line: str) -> str:
        if not line or line.startswith(("%", "@")):
            return line
        weight = _WEIGHT.search(line) if line.endswith("}") else None
        self.weights.add(float(weight[1]) if weight else 1)
        if weight:
            line = line[: weight.start()]
        if line.startswith("{") or (
            line.count(",") == len(self.names) - 1 and not re.search("['%]", line)
        ):
            return line
        cells = list(takewhile(lambda cell: cell[0] != "%", _CELL.findall(line)))
        return ",".join(cells) if len(cells) == len(self.names) else line
