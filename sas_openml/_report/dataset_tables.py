"""Describe the tables of one dataset: its methods, its learners, their shares and the personas."""

from functools import partial

import pandas as pd

from sas_openml._analysis import DatasetRuns, Study
from sas_openml._analysis.wording import fixed, share, significant
from sas_openml._core.kinds import Kind
from sas_openml._core.text import slug
from sas_openml._report import shared_columns as shared
from sas_openml._report.shares import Shares
from sas_openml._report.table import Table, TableColumn, lowest

_OF_LEARNERS = (
    TableColumn("RMSE", "rmse", significant),
    TableColumn("R\N{SUPERSCRIPT TWO}", "r2", shared.three_decimals),
    TableColumn("Best on, % of rows", "selection_accuracy", share),
)
_OF_ALL = (
    shared.SOLVED,
    TableColumn("Accuracy, %", "accuracy", share),
    TableColumn("Log loss", "log_loss", significant, is_minor=True),
    TableColumn("AUC", "auc", shared.three_decimals, is_minor=True),
    shared.PRICE,
    shared.SERVING,
    shared.FITTING,
)


def methods_table(study: Study, dataset: DatasetRuns, scores: pd.DataFrame) -> Table:
    """Show each method's score on the dataset, with its test against the baseline."""
    rows = scores[scores["kind"] != Kind.LEARNER].set_index("method")
    of_methods = (
        shared.gain_column("Improvement", dataset.record.unit, "improvement", "low", "high"),
        shared.P_VALUE,
        shared.GAP,
        TableColumn("Selection accuracy, %", "selection_accuracy", share, is_minor=True),
    )
    baseline = study.question.baseline_name
    return Table(
        path=f"{slug(dataset.name)}/methods",
        title=f"The methods on the test rows, in a paired t-test against {baseline}.",
        data=rows,
        wanted=_score_columns(study, dataset, of_methods),
        headings=rows["group"].map(shared.HEADINGS),
        bold=_best_scores(rows, dataset.record.unit),
    )


def learners_table(study: Study, dataset: DatasetRuns, scores: pd.DataFrame) -> Table:
    """Show each learner's score on the dataset."""
    rows = scores[scores["kind"] == Kind.LEARNER].set_index("method").rename_axis("learner")
    return Table(
        path=f"{slug(dataset.name)}/learners",
        title="The learners on the test rows. Further measures are means over folds.",
        data=rows,
        wanted=_score_columns(study, dataset, _OF_LEARNERS),
        bold=_best_scores(rows, dataset.record.unit),
    )


def _score_columns(
    study: Study, dataset: DatasetRuns, own: tuple[TableColumn, ...]
) -> list[TableColumn]:
    """Return the dataset's measure and then the other columns, none of which repeats it."""
    measure = dataset.record.measure
    note = f"\N{PLUS-MINUS SIGN} is the standard deviation over {study.spread_over}."
    score = TableColumn(measure, "score", shared.score_with_spread, also=("spread",), note=note)
    others = [column for column in own + _OF_ALL if column.title.lower() != measure.lower()]
    return [score, *others]


def _best_scores(rows: pd.DataFrame, unit: str) -> set[tuple[str, str]]:
    """Return the cells that hold the best score of their group."""
    cells = set()
    for _, costs in rows.groupby("group")["cost"]:
        cells |= {(name, "score") for name in lowest(costs, unit)}
    return cells


def shares_table(folder: str, blocks: list[Shares]) -> Table:
    """Show all blocks of shares in one table, each under its heading."""
    names = []
    headings = []
    for block in blocks:
        # A CSV file has no headings, so a row that belongs to one method also names it.
        suffix = "" if block.method is None else f" ({block.method})"
        names += [f"{name}{suffix}" for name in block.rows.index]
        heading = f"{block.method}: {block.heading}" if block.method else block.heading
        headings += [heading] * len(block.rows)
    percents = 100 * pd.concat(block.rows for block in blocks)
    return Table(
        path=f"{folder}/shares",
        title="Each learner's share of the test rows, in percent.",
        data=percents.set_axis(pd.Index(names, name="share of")),
        wanted=[TableColumn(name, name, partial(fixed, digits=1)) for name in percents.columns],
        headings=headings,
    )


def personas_table(folder: str, label: str, personas: pd.DataFrame) -> Table:
    """Show what `describe_personas` returns."""
    columns = [
        TableColumn("Training rows", "rows", "{:,} ({:.0%})".format, also=("share",)),
        shared.name_column("Best learner", "best"),
        TableColumn("What sets it apart from all rows", "features", style="prose"),
    ]
    title = (
        f"The personas of {label}: rows of the first fold on which the learners perform alike. "
        "Each feature was picked on half of the training rows. It tells where the persona's "
        "learner ranks better on the other half and, with Bonferroni's correction, on both "
        "(at the 0.05 level)."
    )
    return Table(f"{folder}/personas", title, personas, columns)
