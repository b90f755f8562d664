"""The `enter` command: put a user's methods into the published table, and print it."""

from argparse import Namespace

import pandas as pd

from sas_openml._analysis.wording import fixed, signed
from sas_openml._api import entering
from sas_openml._cli.terminal import gain_cells, say, show


def enter(arguments: Namespace) -> int:
    """Return 1 if a method failed, or if a published one gave other numbers on these matrices."""
    placing = entering.enter(
        arguments.matrices,
        arguments.selectors,
        datasets=arguments.datasets,
        loss=arguments.loss,
        out=arguments.out,
        jobs=arguments.jobs,
        report=arguments.report,
    )
    _show_placing(placing.table)
    for line in ("", *placing.verdict, ""):
        say(line)
    has_failed = placing.table["failed"].any()
    if has_failed:
        say(f"`sas-openml status {placing.directory}` says why units failed.")
    say(f"Table: {placing.directory / 'placing.csv'}")
    if arguments.report:
        say(f"Report: {placing.directory / 'report' / 'index.html'}")
    return int(has_failed or not placing.agrees)


def _show_placing(table: pd.DataFrame) -> None:
    entries = table.index[table["is_entry"]]
    table = table.rename({label: f"{label}*" for label in entries})
    cells = gain_cells(table, "%")
    cells[["Wins", "Price, %"]] = table[["wins", "price"]].map(fixed, digits=0)
    cells[["Rerun", "Median"]] = table[["rerun", "median"]].map(signed)
    show(cells, table["kind"])
    say("* is yours. Gain is over the single best learner, and Rerun is that measured here.")
    say("Price is the time to serve a row, in percent of all learners' together.")
