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
    yield f"@RELATION {_cell(relation)}\n"
    for name, kind in attributes:
        declared = kind if isinstance(kind, str) else "{" + ",".join(map(_cell, kind)) + "}"
        yield f"@ATTRIBUTE {_cell(name)} {declared}\n"
    yield "@DATA\n"
    yield from (",".join(map(_cell, row)) + "\n" for row in rows)


def _cell(value: str | float) -> str:
    if not isinstance(value, str):
        return "?" if isnan(value) else str(value)
    return value if re.fullmatch(r"[\w.-]+", value, re.ASCII) else f"'{value.translate(_ESCAPES)}'"
