"""`sas-openml enter`."""

from argparse import Namespace

import pandas as pd

from sas_openml._analysis.verdict.wording import fixed, signed, with_interval
from sas_openml._api import entering
from sas_openml._cli.terminal import new_table, one_line, say, show


def enter(arguments: Namespace) -> int:
    options = {key: getattr(arguments, key) for key in ("loss", "out", "jobs")}
    placing = entering.enter(arguments.matrices, arguments.selectors, **options)
    numbers = ["Mean gain, % [95%]", "Median", "Wins", "Price, %", "Rerun"]
    table = new_table("Method", numbers=numbers)
    for _, rows in placing.table.groupby("kind", sort=False):
        for method, row in rows.iterrows():
            cells = (
                f"{method}{'*' * row['is_entry']}",
                with_interval(row["mean"], row["mean_low"], row["mean_high"]),
                signed(row["median"]),
                fixed(row["wins"], 0),
                fixed(row["price"], 0),
                signed(row["rerun"]) if pd.notna(row["rerun"]) else "",
            )
            table.add_row(*map(one_line, cells))
        table.add_section()
    show(table)
    say(
        "* is yours. Gain is over the single best learner. Price is the time to serve a row, in\n"
        "percent of all learners' together. Rerun is a published method's gain on your matrices.\n"
    )
    for paragraph in placing.verdict:
        say(one_line(paragraph) + "\n")
    if has_failed := placing.table["failed"].any():
        say(f"`sas-openml status {placing.directory}` says why units failed.")
    say(f"Table: {placing.directory / 'placing.csv'}")
    return int(has_failed or not placing.agrees)
