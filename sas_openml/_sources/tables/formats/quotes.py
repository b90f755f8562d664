"""Notice two stray quotation marks, which would join the rows between them into one cell."""

import re


def joins_rows(row: list[str], separator: str) -> bool:
    """Say whether a row of several lines would be a good row on each, if quotes were text."""
    if len(row) < 2:  # any line is a row of one cell
        return False
    return any(_holds_rows(row, at, separator) for at, cell in enumerate(row) if "\n" in cell)


def _holds_rows(row: list[str], position: int, separator: str) -> bool:
    lines = [line.split(separator) for line in row[position].split("\n") if line]
    if len(lines) < 2:
        return False
    lines[0] = row[:position] + lines[0]
    lines[-1] = lines[-1] + row[position + 1 :]
    return all(len(line) == len(row) and _is_like(line, row, position) for line in lines)


def _is_like(line: list[str], row: list[str], position: int) -> bool:
    """Say whether half a line's other cells are of their columns' kinds. Prose has commas too."""
    others = [at for at in range(len(row)) if at != position]
    alike = sum(_kind(line[at]) == _kind(row[at]) for at in others)
    return 2 * alike >= len(others)


def _kind(cell: str) -> str:
    if not cell:
        return "empty"
    if cell.startswith(" "):
        return "the rest of a sentence"
    if re.fullmatch(r"[-+]?[\d.,]+", cell):
        return "number"
    return "code" if re.fullmatch(r"\S*\d\S*", cell) else "words"
