"""Find a column by the name a user typed, and give each dataset a name of its own."""

import unicodedata
from collections.abc import Sequence

from sas_openml._core.errors import InputError, did_you_mean


def loosely(name: object) -> str:
    """Return what is left of a name when letter case and spacing do not count."""
    return " ".join(unicodedata.normalize("NFKC", str(name)).casefold().split())


def find_column(columns: Sequence[object], wanted: str, role: str) -> int:
    """Return the position of the one column of that name. An error calls it by its `role`."""
    exact = [position for position, name in enumerate(columns) if str(name) == wanted]
    loose = [position for position, name in enumerate(columns) if loosely(name) == loosely(wanted)]
    found = exact or loose
    if not found:
        raise InputError(
            f"the {role} column {wanted!r} is missing. {did_you_mean(wanted, columns)}"
        )
    if len(found) > 1:
        raise InputError(
            f"{len(found)} columns are called {wanted!r}, so the {role} column is unclear. "
            "Rename all but one."
        )
    return found[0]


class DatasetNames:
    """Hands out names. The first dataset keeps its own, and a later one adds what sets it apart."""

    def __init__(self) -> None:
        self._taken: set[str] = set()

    def claim(self, name: str, detail: object = None) -> str:
        """Return the first that is free of NAME, NAME-DETAIL, NAME-2, NAME-3 and so on."""
        free = name
        if free in self._taken and detail is not None:
            free = f"{name}-{detail}"
        number = 2
        while free in self._taken:
            free = f"{name}-{number}"
            number += 1
        self._taken.add(free)
        return free
