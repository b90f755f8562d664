"""Tables and lines for a terminal."""

import pandas as pd
from rich import box
from rich.console import Console
from rich.table import Table

from sas_openml._analysis.wording import MISSING, with_interval
from sas_openml._core.text import printable

_WIDTH = 80


def say(text: str) -> None:
    """Print one line, which may hold users' names."""
    print(_plain(text))


def show(cells: pd.DataFrame, groups: "pd.Series | None" = None) -> None:
    """Print a table whose index holds names. To fit, it loses columns from the right."""
    # The console is so wide that it never wraps a cell, and names are never read as markup.
    console = Console(markup=False, emoji=False, highlight=False, width=10_000)
    for n_columns in range(len(cells.columns), 0, -1):
        table = _table(cells.iloc[:, :n_columns], groups)
        if console.measure(table).maximum <= _WIDTH:
            break
    console.print(table, "")


def _table(cells: pd.DataFrame, groups: "pd.Series | None") -> Table:
    """Lay out the cells, with an empty line after each group of rows."""
    table = Table(
        cells.index.name.capitalize(),
        box=box.SIMPLE_HEAD,
        show_edge=False,
        pad_edge=False,
        collapse_padding=True,
    )
    for title in cells.columns:
        table.add_column(_plain(title), justify="right")
    sections = [cells]
    if groups is not None:
        sections = [rows for _, rows in cells.groupby(groups, sort=False)]
    for rows in sections:
        for row in rows.itertuples():
            texts = ["" if cell == MISSING else _plain(str(cell)) for cell in row]
            table.add_row(*texts)
        table.add_section()
    return table


def gain_cells(board: pd.DataFrame, unit: str) -> pd.DataFrame:
    """Return the first column of any leaderboard: each mean gain with its interval."""
    gains = board[["mean", "mean_low", "mean_high"]].to_numpy()
    texts = [with_interval(mean, low, high, unit) for mean, low, high in gains]
    return pd.DataFrame({f"Gain, {unit} [95%]": texts}, board.index)


def _plain(text: str) -> str:
    """Make text safe for one line of a terminal, with the minus sign that every search knows."""
    with_hyphens = text.replace("\N{MINUS SIGN}", "-")
    return printable(with_hyphens).replace("\n", "\\n")
