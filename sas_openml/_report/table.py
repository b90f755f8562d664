"""Describe a table once, so that the page, LaTeX, Markdown and CSV all show the same."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import pandas as pd

from sas_openml._core.scores import PERCENT, saving


class TableColumn(NamedTuple):
    """How one column of a table's data is shown."""

    title: str
    key: str
    show: Callable[..., str] = str
    """It writes a cell, given the value under `key` and then those under `also`."""
    also: tuple[str, ...] = ()
    style: Literal["number", "name", "prose"] = "number"
    note: str = ""
    """It is added to the caption, wherever the column is shown."""
    is_minor: bool = False
    """A LaTeX table with too many columns leaves out its minor ones, the last first."""


class Cell(NamedTuple):
    text: str
    is_bold: bool = False


@dataclass(frozen=True)
class Table:
    """Data, with all that is needed to show it."""

    path: str
    """Where its files go below `tables/`, without a suffix."""
    title: str
    data: pd.DataFrame
    """Its index is the first column. A CSV file gets all of it, unrounded."""
    wanted: Sequence[TableColumn]
    headings: Collection[str] | None = None
    """For each row, the heading of its block."""
    bold: Collection[tuple[str, str]] = ()
    """The bold cells, each as its row's index and its column's key."""
    csv_only: Collection[str] = ()
    """The index of each row that only the CSV file has."""

    @cached_property
    def columns(self) -> list[TableColumn]:
        """The index, and the wanted columns that are not empty."""
        index = TableColumn(self.data.index.name.capitalize(), "", style="name")
        filled = [column for column in self.wanted if self.data[column.key].notna().any()]
        return [index, *filled]

    @cached_property
    def blocks(self) -> dict[str, list[list[Cell]]]:
        """The rows under each heading. The heading of an ungrouped table is empty."""
        headings = [""] * len(self.data) if self.headings is None else self.headings
        rows = self.data.to_dict("records")
        blocks: dict[str, list[list[Cell]]] = {}
        for name, heading, row in zip(self.data.index, headings, rows, strict=True):
            if name in self.csv_only:
                continue
            cells = [Cell(str(name))]
            for column in self.columns[1:]:
                values = [row[key] for key in (column.key, *column.also)]
                cells.append(Cell(column.show(*values), (name, column.key) in self.bold))
            blocks.setdefault(heading, []).append(cells)
        return blocks

    def caption(self, columns: Sequence[TableColumn] = ()) -> str:
        """Return the title with the notes of the given columns, or else of all."""
        notes = [column.note for column in columns or self.columns if column.note]
        return " ".join([self.title, *dict.fromkeys(notes)])


def lowest(costs: pd.Series, unit: str = PERCENT) -> list[str]:
    """Return the labels of the lowest value and its ties. A value with no rival is not the best."""
    if costs.count() < 2:
        return []
    is_lowest = saving(costs.to_numpy(), costs.min(), unit) == 0
    return list(costs.index[is_lowest])
