"""Tables and lines for a terminal."""

import pandas as pd
from rich import box
from rich.console import Console
from rich.table import Table

from sas_openml._analysis.wording import MISSING, with_interval
from sas_openml._core.text import printable

_WIDTH = 80


def say(text: str) -> None:
    print(_plain(text))


def show(cells: pd.DataFrame, groups: "pd.Series | None" = None) -> None:
    """Print a table whose index holds names. To fit, it loses columns from the right."""
    console = Console(markup=False, emoji=False, highlight=False, width=10_000)
    for kept in range(len(cells.columns), 0, -1):
        table = Table(cells.index.name.capitalize(), box=box.SIMPLE_HEAD, show_edge=False)
        table.pad_edge, table.collapse_padding = False, True
        for title in cells.columns[:kept]:
            table.add_column(_plain(title), justify="right")
        for _, rows in [(None, cells)] if groups is None else cells.groupby(groups, sort=False):
            for row in rows.iloc[:, :kept].itertuples():
                table.add_row(*("" if cell == MISSING else _plain(str(cell)) for cell in row))
            table.add_section()
        if console.measure(table).maximum <= _WIDTH:
            break
    console.print(table, "")


def gain_cells(board: pd.DataFrame, unit: str) -> pd.DataFrame:
    """The first column of any leaderboard."""
    gains = board[["mean", "mean_low", "mean_high"]].to_numpy()
    texts = [with_interval(mean, low, high, unit) for mean, low, high in gains]
    return pd.DataFrame({f"Gain, {unit} [95%]": texts}, board.index)


def _plain(text: str) -> str:
    """Names are users' text. Numbers get the sign that every terminal and search knows."""
    return printable(text.replace("\N{MINUS SIGN}", "-")).replace("\n", "\\n")
