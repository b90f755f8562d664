"""The SAS paper's tables, for one dataset."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from sas_openml._core.scores import per_dataset
from sas_openml._core.text import slug
from sas_openml._report.overview_tables import KIND_HEADINGS
from sas_openml._report.study import DatasetResults
from sas_openml._report.table import Column, Table, column, tabulate, with_interval
from sas_openml._report.wording import fixed, probability, share, significant

_MEANS = ["rmse", "r2", "selection_accuracy"]


def dataset_scores(dataset: DatasetResults) -> pd.DataFrame:
    """One row for each learner and method, best first. `score` is in the measure's direction."""
    scores = per_dataset(dataset.results).set_index("method").drop(columns="dataset")
    values, weights = dataset.results[_MEANS], dataset.results["n_test"]
    sums, totals = (
        table.mul(weights, axis=0).groupby(dataset.results["method"].to_numpy()).sum()
        for table in (values, values.notna())
    )
    scores[_MEANS] = sums / totals
    scores.loc[scores["failed"] > 0, _MEANS] = np.nan
    scores["score"] = -scores["cost"] if dataset.record.maximize else scores["cost"]
    return scores.sort_values("cost", kind="stable").drop(columns="cost")


def learners_table(dataset: DatasetResults, scores: pd.DataFrame) -> Table:
    data = scores[scores["kind"] == "learner"].rename_axis("learner")
    columns = [column(dataset.record.measure, "score", significant)]
    caption = "The learners on the test rows. Where learners tie on a row, each counts as best."
    if data["rmse"].notna().any():
        columns.append(column("RMSE", "rmse", significant))
        columns.append(column("R\N{SUPERSCRIPT TWO}", "r2", lambda value: fixed(value, 3)))
        caption += " RMSE and R\N{SUPERSCRIPT TWO} are means over folds."
    columns.append(column("Best on, % of rows", "selection_accuracy", share))
    data = data[["score", *_MEANS, "failed"]]
    return tabulate(f"{slug(dataset.name)}/learners", caption, data, columns + _failed(data))


def methods_table(dataset: DatasetResults, scores: pd.DataFrame) -> Table:
    gains = dataset.gains.set_index("method")
    data = pd.concat(
        [
            scores[scores["kind"] != "learner"].join(gains[["low", "high", "p_holm"]]),
            gains[gains["kind"] == "control"].drop(columns=["dataset", "p_value"]).assign(failed=0),
        ]
    ).sort_values("kind", key=lambda kinds: kinds.map([*KIND_HEADINGS].index), kind="stable")
    columns = [
        column(dataset.record.measure, "score", significant),
        with_interval("Improvement, %", "improvement", "low", "high"),
        column("p", "p_holm", probability),
        column("Gap closed", "gap_closed", fixed),
        column("Selection accuracy, %", "selection_accuracy", share),
        column("Seconds", "seconds", fixed),
    ]
    caption = (
        "The methods on the test rows. Intervals (95%) and p come from a paired t-test against "
        "the single best; p is Holm-corrected within each kind."
    )
    headings = data["kind"].map(KIND_HEADINGS)
    path = f"{slug(dataset.name)}/methods"
    return tabulate(path, caption, data, columns + _failed(data), headings)


def _failed(data: pd.DataFrame) -> list[Column]:
    return [column("Failed", "failed")] if data["failed"].any() else []


def shares_table(dataset: DatasetResults, groups: Mapping[str, pd.DataFrame]) -> Table:
    data = pd.concat(groups)
    headings = pd.Series(data.index.get_level_values(0))
    # A file of values has no headings, so there a row by k also names its method.
    names = [f"{name} ({by.rpartition(':')[0]})" if ":" in by else name for by, name in data.index]
    return tabulate(
        f"{slug(dataset.name)}/shares",
        "Each learner's share of the test rows, in percent.",
        100 * data.set_axis(pd.Index(names, name="share of")),
        [column(name, name, lambda value: fixed(value, 1)) for name in data.columns],
        headings,
    )


def personas_table(dataset: DatasetResults, label: str, personas: pd.DataFrame) -> Table:
    columns = [
        Column("Training rows", "{rows:,} ({share:.0%})".format_map),
        column("Best learner", "best", style="name"),
        column("What sets it apart from all rows", "features", style="prose"),
    ]
    caption = (
        f"The personas that {label} found in the first fold: groups of training rows on which the "
        "learners perform alike."
    )
    return tabulate(f"{slug(dataset.name)}/personas", caption, personas, columns)
