"""The tables of one dataset."""

from collections.abc import Iterator, Mapping
from functools import partial

import pandas as pd

from sas_openml._analysis import DatasetRuns, Study
from sas_openml._analysis.wording import fixed, share, significant
from sas_openml._core.kinds import Kind
from sas_openml._core.text import slug
from sas_openml._report import columns as shared
from sas_openml._report.table import Table, TableColumn, lowest

_OTHER_MEASURES = (
    shared.SOLVED,
    TableColumn("Accuracy, %", "accuracy", share),
    TableColumn("Log loss", "log_loss", significant, is_minor=True),
    TableColumn("AUC", "auc", partial(fixed, digits=3), is_minor=True),
    shared.PRICE,
    shared.SERVING,
    shared.FITTING,
)


def score_tables(study: Study, dataset: DatasetRuns, scores: pd.DataFrame) -> Iterator[Table]:
    measure, is_learner = dataset.record.measure, scores["kind"] == Kind.LEARNER
    note = f"\N{PLUS-MINUS SIGN} is the standard deviation over {study.spread_over}."
    score = TableColumn(measure, "score", shared.score_with_spread, ("spread",), note=note)

    def table(name: str, title: str, rows: pd.DataFrame, *columns: TableColumn) -> Table:
        rows = rows.set_index("method").rename_axis(name.removesuffix("s"))
        others = [c for c in (*columns, *_OTHER_MEASURES) if c.title.lower() != measure.lower()]
        groups = (costs for _, costs in rows.groupby("group")["cost"])
        bold = {(best, "score") for costs in groups for best in lowest(costs, dataset.record.unit)}
        headings = rows["group"].map(shared.HEADINGS) if name == "methods" else None
        return Table(f"{slug(dataset.name)}/{name}", title, rows, [score, *others], headings, bold)

    yield table(
        "methods",
        f"The methods on the test rows, in a paired t-test against {study.question.baseline_name}.",
        scores[~is_learner],
        shared.gain_column("Improvement", dataset.record.unit, "improvement", "low", "high"),
        shared.P_VALUE,
        shared.GAP,
        TableColumn("Selection accuracy, %", "selection_accuracy", share, is_minor=True),
    )
    yield table(
        "learners",
        "The learners on the test rows. Further measures are means over folds.",
        scores[is_learner],
        TableColumn("RMSE", "rmse", significant),
        TableColumn("R\N{SUPERSCRIPT TWO}", "r2", partial(fixed, digits=3)),
        TableColumn("Best on, % of rows", "selection_accuracy", share),
    )


def shares_table(folder: str, groups: Mapping[str, pd.DataFrame]) -> Table:
    data = 100 * pd.concat(groups)
    # A file of values has no headings, so there a row by k also names its method.
    names = [f"{name} ({by.rpartition(':')[0]})" if ":" in by else name for by, name in data.index]
    return Table(
        f"{folder}/shares",
        "Each learner's share of the test rows, in percent.",
        data.set_axis(pd.Index(names, name="share of")),
        [TableColumn(name, name, partial(fixed, digits=1)) for name in data.columns],
        data.index.get_level_values(0),
    )


def personas_table(folder: str, label: str, personas: pd.DataFrame) -> Table:
    columns = [
        TableColumn("Training rows", "rows", "{:,} ({:.0%})".format, ("share",)),
        shared.name_column("Best learner", "best"),
        TableColumn("What sets it apart from all rows", "features", style="prose"),
    ]
    title = f"The personas of {label}: rows of the first fold on which the learners perform alike."
    return Table(f"{folder}/personas", title, personas, columns)
