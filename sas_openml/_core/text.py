"""Keep users' text as text in file names and spreadsheets."""

import re

import pandas as pd

from sas_openml._core.seeds import digest

_LONGEST_SLUG = 60
_STARTS_OF_FORMULAS = ("=", "+", "-", "@", "\t", "\r")
_NUMBER = re.compile(r"[+-]?([0-9]+([.,][0-9]*)?|[.,][0-9]+)([eE][+-]?[0-9]+)?%?")


def slug(name: str) -> str:
    """Return a file name for `name` that no other name gets, even where case is ignored."""
    plain = re.sub(r"[^a-z0-9_]+", "-", name.lower()).strip("-")[:_LONGEST_SLUG]
    if name and plain == name:
        return name
    return f"{plain}-{digest(name)[:8]}".lstrip("-")


def printable(text: str) -> str:
    """Spell out the characters that would steer a terminal, other than a line break."""
    return "".join(
        sign if sign.isprintable() or sign == "\n" else ascii(sign)[1:-1] for sign in text
    )


def formula_safe(cell: object) -> object:
    """Put an apostrophe before a cell that a spreadsheet would run as a formula."""
    if not isinstance(cell, str) or cell in ("+", "-") or _NUMBER.fullmatch(cell):
        return cell
    return f"'{cell}" if cell.startswith(_STARTS_OF_FORMULAS) else cell


def spreadsheet_safe(table: pd.DataFrame) -> pd.DataFrame:
    """Apply `formula_safe` to every cell and header."""
    guarded = table.copy()
    for column in table.select_dtypes(exclude=["number", "bool"]):
        guarded[column] = table[column].astype(object).map(formula_safe)
    return guarded.rename(columns=formula_safe)
