"""`sas-openml enter`."""

from argparse import Namespace

from sas_openml._analysis.wording import fixed, signed
from sas_openml._api import entering
from sas_openml._cli.terminal import gain_cells, say, show


def enter(arguments: Namespace) -> int:
    options = {key: getattr(arguments, key) for key in ("loss", "out", "jobs")}
    placing = entering.enter(arguments.matrices, arguments.selectors, **options)
    table = placing.table.rename({m: f"{m}*" for m in placing.table.query("is_entry").index})
    cells = gain_cells(table, "%")
    cells[["Wins", "Price, %"]] = table[["wins", "price"]].map(fixed, digits=0)
    cells[["Rerun", "Median"]] = table[["rerun", "median"]].map(signed)
    show(cells, table["kind"])
    say("* is yours. Gain is over the single best learner, and Rerun is that on your matrices.")
    say("Price is the time to serve a row, in percent of all learners' together.")
    for line in ("", *placing.verdict, ""):
        say(line)
    if has_failed := table["failed"].any():
        say(f"`sas-openml status {placing.directory}` says why units failed.")
    say(f"Table: {placing.directory / 'placing.csv'}")
    return int(has_failed or not placing.agrees)
