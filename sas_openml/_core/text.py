"""Keep users' text as text in file names and spreadsheets."""

import re

import pandas as pd

from sas_openml._core.seeds import digest


def slug(name: str) -> str:
    """Return a file name for `name` that no other name gets, even where case is ignored."""
    safe = re.sub(r"[^a-z0-9_]+", "-", name.lower()).strip("-")[:60]
    return name if safe == name and name else f"{safe}-{digest(name)[:8]}".lstrip("-")


def printable(text: str) -> str:
    """Spell out the characters that would steer a terminal, other than a line break."""
    return "".join(
        sign if sign.isprintable() or sign == "\n" else ascii(sign)[1:-1] for sign in text
    )


def spreadsheet_safe(table: pd.DataFrame) -> pd.DataFrame:
    """Put an apostrophe before every cell and header that a spreadsheet would run as a formula."""

    def guard(cell: object) -> object:
        is_formula = isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r"))
        return f"'{cell}" if is_formula else cell

    guarded = table.copy()
    for column in table.select_dtypes(exclude=["number", "bool"]):
        guarded[column] = table[column].astype(object).map(guard)
    return guarded.rename(columns=guard)
