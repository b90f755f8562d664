"""The benchmark's table, from results that may have been measured on different machines."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from sas_openml._analysis.standings.scores import GROUPS, by_dataset, pooled
from sas_openml._analysis.statistics.comparison import against
from sas_openml._analysis.statistics.holm import ALPHA, holm
from sas_openml._core.kinds import Kind
from sas_openml._core.scores import SINGLE_BEST, per_dataset

_GAINS = ["mean", "mean_low", "mean_high", "median", "worst"]


def relative_scores(results: pd.DataFrame) -> pd.DataFrame:
    """`per_dataset`, with `price` in percent of the time that all its learners take for a row."""
    scores = per_dataset(results)
    seconds = pooled(results, ["dataset", "method"], ["serve_seconds"])
    scores = scores.join(seconds, on=["dataset", "method"])
    of_all = scores[scores["kind"] == Kind.LEARNER].groupby("dataset")["serve_seconds"].sum()
    price = 100 * scores["serve_seconds"] / scores["dataset"].map(of_all)
    return scores.assign(price=price.mask(scores["kind"] == Kind.ORACLE))


def standings(scores: pd.DataFrame) -> pd.DataFrame:
    """One row for each method of `relative_scores`, by kind and then by mean gain."""
    scores = scores[scores["kind"] != Kind.LEARNER]
    table = scores.groupby("method", sort=False).agg(
        kind=("kind", "first"),
        worst=("improvement", "min"),
        price=("price", "median"),
        failed=("failed", "sum"),
    )
    families = (
        [(method, SINGLE_BEST) for method in members.index.drop(SINGLE_BEST, errors="ignore")]
        for _, members in table.groupby("kind")
    )
    tests = pd.concat(_duels(scores, pairs) for pairs in families if pairs)
    table = table.join(tests.drop(columns="against"))
    table.loc[SINGLE_BEST, ["mean", "median"]] = 0
    table.loc[table["kind"] == Kind.ORACLE, ["p_value", "p_holm"]] = np.nan
    # A mean over the datasets that it survived would flatter a method.
    table.loc[table["failed"] > 0, _GAINS] = np.nan
    order = table.assign(kind=table["kind"].map(GROUPS.index), mean=-table["mean"])
    return table.loc[order.sort_values(["kind", "mean"], kind="stable").index]


def duels_of(scores: pd.DataFrame, method: str, rivals: Sequence[str]) -> pd.DataFrame:
    """`method` against each rival, as one family of tests."""
    return _duels(scores, [(method, rival) for rival in rivals]).set_index("against")


def _duels(scores: pd.DataFrame, pairs: list[tuple[str, str]]) -> pd.DataFrame:
    # Each cost is in percent of its own single best's, so two fills of a table can meet.
    costs = 100 - by_dataset(scores, "improvement")
    found = pd.DataFrame(
        {"method": a, "against": b, **against(costs[[a, b]], a, b, ALPHA)} for a, b in pairs
    )
    return found.assign(p_holm=holm(found["p_value"])).set_index("method")
