"""Find the columns of a table that has one for each algorithm, such as cost_a and cost_b."""

import re
from collections.abc import Sequence

from sas_openml._core.errors import InputError
from sas_openml._sources.tables.roles import Roles


def role_columns(table: Roles, role: str, *, required: bool = True) -> dict[str, str]:
    """Return the column ROLE_NAME of each algorithm, by its NAME.

    If they are `required`, a column that only resembles them is refused. It might be one more
    algorithm's, and as a feature it would show selectors the answer.
    """
    word = re.escape(role)
    exact = re.compile(rf"{word}[-_ .:]\s*(.*)", re.IGNORECASE | re.DOTALL)
    found: dict[str, str] = {}
    for column in table.unused:
        match = exact.fullmatch(column.strip())
        if not match:
            continue
        algorithm = match[1]
        if not algorithm or algorithm in found:
            raise InputError(f"the column {column!r} needs an algorithm's name of its own.")
        found[algorithm] = column

    alike = re.compile(rf"(?i:(^|[\W_]){word}s?$)|^(?i:{word}s?)[\W_A-Z0-9]")  # a_cost, or costA
    others = [name for name in table.unused if name not in found.values()]
    unclear = [name for name in others if alike.search(name.strip())]
    if required and (unclear or not found):
        raise InputError(
            f"it needs one '{role}_<name>' column for each algorithm, and has {len(found)}."
            + "".join(f" Rename {name!r}, or leave it out with --drop." for name in unclear[:5])
        )
    return found


def column_families(columns: Sequence[str], algorithms: Sequence[str]) -> dict[str, list[str]]:
    """Find the sets with a column for each algorithm, such as time_a and time_b.

    Each is listed in the algorithms' order, under what its names have in common: time.
    """
    found: dict[str, list[str]] = {}
    for algorithm in algorithms:
        # Unlike \b, these bounds take an underscore for the end of a word.
        as_word = re.compile(rf"(?<![^\W_]){re.escape(algorithm)}(?![^\W_])", re.IGNORECASE)
        by_rest = {as_word.sub("", name, 1): name for name in columns if as_word.search(name)}
        for rest, name in by_rest.items():
            common = re.sub(r"^[\W_]+|[\W_]+$", "", rest)
            found.setdefault(common, []).append(name)
    return {
        common: names
        for common, names in found.items()
        if common and len(set(names)) == len(names) == len(algorithms) > 1
    }
