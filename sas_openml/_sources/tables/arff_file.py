"""ARFF, dense or sparse."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import arff
import pandas as pd

from sas_openml._core.errors import InputError
from sas_openml._sources.tables.grid import in_chunks
from sas_openml._sources.tables.limits import check_size

_ATTRIBUTE = re.compile(r"""\s*@attribute\s+('.*?(?<!\\)'|".*?(?<!\\)"|[^\s{]+)\s*(.*)""", re.I)


_JAVA_DATE_FIELDS = {
    "yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%m", "dd": "%d",
    "d": "%d", "HH": "%H", "mm": "%M", "ss": "%S", "SSS": "%f",
}  # fmt: skip


def read_arff(path: Path, encoding: str = "utf-8-sig") -> pd.DataFrame:
    """Numeric attributes become float64, nominal ones categories, dates moments, the rest text."""
    with path.open(encoding=encoding) as file:
        lines = _Lines(file)
        try:
            content = arff.load(lines, return_type=arff.DENSE_GEN)
            kinds = [kind for _, kind in content["attributes"]]
            if not kinds:
                raise InputError("it is not valid ARFF: it has no @attribute line.")
            dtypes = {i: "float64" if kind == "NUMERIC" else "str" for i, kind in enumerate(kinds)}
            frame = in_chunks(content["data"], len(kinds), dtypes)
        except arff.ArffException as error:
            error.line = lines.number
            raise InputError(f"it is not valid ARFF: {_describe(error)}") from None
    nominal = {i: "category" for i, kind in enumerate(kinds) if isinstance(kind, list)}
    for position, pattern in lines.date_patterns.items():
        with suppress(ValueError):  # the column stays text, and is read like any other's dates
            frame[position] = pd.to_datetime(frame[position], format=_strptime(pattern), utc=True)
    return frame.astype(nominal).set_axis(lines.names, axis="columns")


def _strptime(pattern: str) -> str:
    translated = re.sub(r"(\w)\1*", lambda run: _JAVA_DATE_FIELDS.get(run[0], run[0]), pattern)
    return translated.replace("'", "")


def _describe(error: Exception) -> str:
    try:
        return str(error)[:300]
    except (TypeError, ValueError):  # liac-arff formats its message with any % in the data
        return f"{type(error).__name__} at line {getattr(error, 'line', '?')}."


class _Lines:
    """Restates each attribute in the terms that liac-arff reads without loss.

    It knows no dates, cuts the decimals off an `integer`, and refuses repeated names.
    """

    def __init__(self, lines: Iterable[str]) -> None:
        self._lines, self.number = lines, 0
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
                kind = re.sub(r"(?i)^(integer|real|numeric)\b.*", "numeric", kind)
                kind = re.sub(r"(?i)^(date|string)\b.*", "string", kind)
                yield f"@attribute a{len(self.names)} {kind}"
            elif re.match(r"(?i)\s*@relation\b", line):
                yield "@relation table"
            else:
                yield line.strip()
