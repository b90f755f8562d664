"""One table, as the page, LaTeX, Markdown and CSV each need it."""

import csv
import io
from collections.abc import Callable, Collection
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

import pandas as pd

from sas_openml._core.scores import saving
from sas_openml._core.text import formula_safe
from sas_openml._report.text.escaping import markdown


class Style(StrEnum):
    NAME = "name"
    NUMBER = "number"
    PROSE = "prose"


class TableColumn(NamedTuple):
    title: str
    key: str
    show: Callable[..., str] = str
    """Gets the value under `key`, and then those under `also`."""
    also: tuple[str, ...] = ()
    style: Style = Style.NUMBER
    note: str = ""
    """For the caption, wherever the column is shown."""
    is_spare: bool = False
    """Left out of a LaTeX table that would be too wide with it, the last such column first."""


class Cell(NamedTuple):
    text: str
    is_bold: bool = False


@dataclass(frozen=True)
class Table:
    path: str
    """Below `tables/`, without a suffix."""
    title: str
    """The caption, without the columns' notes."""
    columns: list[TableColumn]
    groups: dict[str, list[list[Cell]]]
    """The rows under each heading. The heading of an ungrouped table is empty."""
    csv: str
    """The same rows at full precision."""

    @property
    def caption(self) -> str:
        return caption_of(self.title, self.columns)

    def markdown(self) -> str:
        rules = ["---:" if column.style is Style.NUMBER else ":---" for column in self.columns]
        lines = [[markdown(column.title) for column in self.columns], rules]
        for heading, rows in self.groups.items():
            if heading:
                lines.append([f"**{markdown(heading)}**", *[""] * (len(rules) - 1)])
            lines += (
                [markdown(text).join(["**" * bold] * 2) for text, bold in row] for row in rows
            )
        body = "".join(f"| {' | '.join(cells)} |\n" for cells in lines)
        return f"{body}\n{markdown(self.caption)}\n"


def caption_of(title: str, columns: list[TableColumn]) -> str:
    return " ".join(filter(None, [title, *(column.note for column in columns)]))


def tabulate(
    path: str,
    title: str,
    data: pd.DataFrame,
    columns: list[TableColumn],
    headings: "pd.Series | None" = None,
    bold: Collection[tuple[str, str]] = (),
) -> Table:
    """The index of `data` is the first column. `bold` pairs an index with a column's key."""
    groups: dict[str, list[list[Cell]]] = {}
    names = [""] * len(data) if headings is None else headings
    values = data.to_numpy(dtype=object).tolist()
    rows = (dict(zip(data.columns.tolist(), row, strict=True)) for row in values)
    for name, heading, row in zip(data.index, names, rows, strict=True):
        cells = (
            Cell(c.show(row[c.key], *map(row.get, c.also)), (name, c.key) in bold) for c in columns
        )
        groups.setdefault(heading, []).append([Cell(str(name)), *cells])
    first = TableColumn(data.index.name.capitalize(), "", style=Style.NAME)
    flat = io.StringIO()
    lines = zip([data.index.name, *data.index], [data.columns, *values], strict=True)
    csv.writer(flat, lineterminator="\n").writerows(
        ["" if pd.isna(value) else formula_safe(value) for value in (name, *row)]
        for name, row in lines
    )
    # A column's way of showing values is of no more use, and may not survive being sent.
    shown = [column._replace(show=str) for column in (first, *columns)]
    return Table(path, title, shown, groups, flat.getvalue())


def lowest(costs: pd.Series) -> list[str]:
    """The labels of the lowest value, with its ties. A value with no rival is not the best."""
    return (
        list(costs.index[saving(costs.to_numpy(), costs.min()) == 0]) if costs.count() > 1 else []
    )
