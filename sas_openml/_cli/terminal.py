"""Tables and lines for a terminal."""

from rich import box
from rich.console import Console
from rich.table import Table

from sas_openml._core.text import printable


def say(text: str) -> None:
    print(printable(text))


def one_line(text: str) -> str:
    """Names are users' text. Numbers get the signs that every terminal and search knows."""
    plain = text.replace("\N{MINUS SIGN}", "-").replace("\N{EN DASH}", "-")
    return printable(plain).replace("\n", "\\n")


def show(table: Table) -> None:
    Console(markup=False, emoji=False, highlight=False).print(table)


def new_table(*texts: str, numbers: list[str]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for title in texts:
        table.add_column(title, overflow="fold")
    for title in numbers:
        table.add_column(one_line(title), justify="right", no_wrap=True)
    return table
