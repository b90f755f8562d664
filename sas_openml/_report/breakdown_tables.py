"""Describe the tables that break a selector's gain down by the learner that it chose."""

import pandas as pd

from sas_openml._analysis import Question
from sas_openml._analysis.wording import share
from sas_openml._report.shared_columns import gain_column
from sas_openml._report.table import Table, TableColumn

_PARTS = ["share", "won", "lost", "improvement"]
_TOTAL = "Total"


def breakdown_table(path: str, parts: pd.DataFrame, question: Question, where: str = "") -> Table:
    """Show a `breakdown`, with a block and a total for each selector.

    `where` ends the caption's first sentence.
    """
    blocks = []
    for method, rows in parts.groupby("method", sort=False):
        total = {"method": method, "learner": _TOTAL, **rows[_PARTS].sum()}
        blocks += [rows, pd.DataFrame([total])]
    data = pd.concat(blocks).set_index("learner").rename_axis(f"{question.noun} chosen")

    unit = parts["improvement_unit"].iloc[0]
    columns = [
        TableColumn("Rows, %", "share", share),
        gain_column("Won", unit, "won"),
        gain_column("Lost", unit, "lost"),
        gain_column("Improvement", unit, "improvement"),
    ]
    title = (
        f"Improvement over the single best {question.noun}, by the {question.noun} chosen{where}. "
        "Won comes from the test rows on which the choice cost less than the single best, and "
        "Lost from those on which it cost more."
    )
    bold = {(_TOTAL, "improvement")}
    return Table(path, title, data[["method", *_PARTS]], columns, data["method"], bold)
