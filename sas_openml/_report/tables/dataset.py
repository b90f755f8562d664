"""The SAS paper's tables, for one dataset."""

from collections.abc import Iterator, Mapping
from functools import partial

import pandas as pd

from sas_openml._analysis.verdict.wording import fixed, probability, share, significant
from sas_openml._core.kinds import Kind
from sas_openml._report.tables import columns as shared
from sas_openml._report.tables.columns import HEADINGS, name_column, where_known
from sas_openml._report.tables.table import Style, Table, TableColumn, lowest, tabulate

_OTHER_MEASURES = (
    TableColumn("Solved, %", "solved", share),
    TableColumn("Accuracy, %", "accuracy", share),
    TableColumn("Log loss", "log_loss", significant, is_spare=True),
    TableColumn(
        "AUC", "auc", partial(fixed, digits=3), note="AUC is a mean over folds.", is_spare=True
    ),
)


def score_tables(
    folder: str, scores: pd.DataFrame, measure: str, baseline: str, spread_over: str
) -> Iterator[Table]:
    """`scores` has a row for each learner and method, in the order in which they are shown."""
    spread = f"\N{PLUS-MINUS SIGN} is the standard deviation over {spread_over}."

    def table(name: str, title: str, data: pd.DataFrame, *columns: TableColumn) -> Table:
        note = spread * bool(data["spread"].notna().any())
        score = TableColumn(measure, "score", shared.score_with_spread, ("spread",), note=note)
        others = (column for column in _OTHER_MEASURES if column.title.lower() != measure.lower())
        costs = (shared.PRICE, shared.SERVING, shared.FITTING)
        shown = [score, *where_known(data, *columns, *others, *costs)]
        shown += [TableColumn("Failed", "failed", shared.whole)][: int(data["failed"].any())]
        bold = {
            (best, "score") for _, rows in data.groupby("group") for best in lowest(rows["cost"])
        }
        headings = data["group"].map(HEADINGS) if name == "methods" else None
        return tabulate(f"{folder}/{name}", title, data, shown, headings, bold)

    is_learner = scores["kind"] == Kind.LEARNER
    yield table(
        "methods",
        "The methods on the test rows. Intervals (95%) and p come from a paired t-test against "
        f"{baseline}; p is Holm-corrected within each group.",
        scores[~is_learner],
        shared.interval_column("Improvement, %", "improvement", "low", "high"),
        TableColumn("p", "p_holm", probability),
        TableColumn("Gap closed", "gap_closed", fixed, is_spare=True),
        TableColumn("Selection accuracy, %", "selection_accuracy", share, is_spare=True),
    )
    means = "RMSE and R\N{SUPERSCRIPT TWO} are means over folds."
    yield table(
        "learners",
        "The learners on the test rows. Where learners tie on a row, each counts as best.",
        scores[is_learner].rename_axis("learner"),
        *[TableColumn("RMSE", "rmse", significant)][: measure != "RMSE"],
        TableColumn(
            "R\N{SUPERSCRIPT TWO}",
            "r2",
            partial(fixed, digits=3),
            note=means if measure != "RMSE" else "R\N{SUPERSCRIPT TWO} is a mean over folds.",
        ),
        TableColumn("Best on, % of rows", "selection_accuracy", share),
    )


def shares_table(folder: str, groups: Mapping[str, pd.DataFrame]) -> Table:
    data = pd.concat(groups)
    headings = pd.Series(data.index.get_level_values(0))
    # A file of values has no headings, so there a row by k also names its method.
    names = [f"{name} ({by.rpartition(':')[0]})" if ":" in by else name for by, name in data.index]
    return tabulate(
        f"{folder}/shares",
        "Each learner's share of the test rows, in percent.",
        100 * data.set_axis(pd.Index(names, name="share of")),
        [TableColumn(name, name, partial(fixed, digits=1)) for name in data.columns],
        headings,
    )


def personas_table(folder: str, label: str, personas: pd.DataFrame) -> Table:
    columns = [
        TableColumn("Training rows", "rows", "{:,} ({:.0%})".format, ("share",)),
        name_column("Best learner", "best"),
        TableColumn("What sets it apart from all rows", "features", style=Style.PROSE),
    ]
    title = (
        f"The personas that {label} found in the first fold: groups of training rows on which the "
        "learners perform alike."
    )
    return tabulate(f"{folder}/personas", title, personas, columns)
