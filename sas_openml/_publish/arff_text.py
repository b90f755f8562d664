"""Write ARFF that Weka reads. liac-arff's writer escapes no name, and leaves `?` and `{` bare."""

import re
from collections.abc import Iterable, Iterator, Sequence
from math import isnan

Attributes = Sequence[tuple[str, str | Sequence[str]]]
"""Each column's name, and its type or its labels."""
_ESCAPES = str.maketrans({"\\": r"\\", "'": r"\'", "\n": r"\n", "\r": r"\r"})


def arff_lines(
    relation: str, attributes: Attributes, rows: Iterable[Iterable[str | float]]
) -> Iterator[str]:
    """Yield the lines of an ARFF file, each with its line break."""
    yield f"@RELATION {_cell(relation)}\n"
    for name, kind in attributes:
        declared = kind if isinstance(kind, str) else "{" + _joined(kind) + "}"
        yield f"@ATTRIBUTE {_cell(name)} {declared}\n"
    yield "@DATA\n"
    for row in rows:
        yield _joined(row) + "\n"


def _joined(values: Iterable[str | float]) -> str:
    return ",".join(map(_cell, values))


def _cell(value: str | float) -> str:
    if not isinstance(value, str):
        return "?" if isnan(value) else str(value)
    needs_no_quotes = re.fullmatch(r"[\w.-]+", value, re.ASCII)
    return value if needs_no_quotes else f"'{value.translate(_ESCAPES)}'"
