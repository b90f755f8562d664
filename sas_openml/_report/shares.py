"""Count how often each learner holds each rank, and how often each method chooses it."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from sas_openml._analysis import DatasetRuns
from sas_openml._analysis.question import REFITTED
from sas_openml._core.arrays import Floats
from sas_openml._core.scores import ORACLE
from sas_openml._report.diagnostics import Diagnostics


class Shares(NamedTuple):
    """A block of a table or a figure, which divides the test rows among the learners."""

    heading: str
    rows: pd.DataFrame
    """It has a column for each learner, and each row sums to 1."""
    method: str | None = None
    """The method, if all rows are about one."""


def rank_counts(dataset: DatasetRuns) -> pd.DataFrame:
    """Count the test rows of all folds on which each learner (a column) holds each rank."""
    by_fold = []
    for fold in dataset.main.filled_folds:
        counts = _rank_counts(dataset.main.run.test_costs(fold))
        by_fold.append(pd.DataFrame(counts, columns=fold.algorithms))
    total = pd.concat(by_fold).groupby(level=0).sum()
    return total.rename(lambda rank: f"rank {rank + 1}")


def _rank_counts(costs: Floats) -> Floats:
    """Return ranks x algorithms. Algorithms that tie on a row share the tied ranks equally."""
    n_algorithms = costs.shape[1]
    ordered = np.sort(costs, axis=1)
    counts = np.empty((n_algorithms, n_algorithms))
    for rank in range(n_algorithms):
        holds_it = costs == ordered[:, [rank]]
        n_holders = holds_it.sum(axis=1, keepdims=True)
        counts[rank] = (holds_it / n_holders).sum(axis=0)
    return counts


def shares_of_ranks(ranks: pd.DataFrame) -> Shares:
    """Turn `rank_counts` into shares."""
    return Shares("Learners' share of each rank", _as_shares(ranks, ranks.columns))


def shares_of_choices(dataset: DatasetRuns, selectors: list[str], ranks: pd.DataFrame) -> Shares:
    """Return the oracle's and each selector's choices in all folds, given the `rank_counts`."""
    # The oracle's own choices break a tie by the order of the learners, and flatter the first.
    counts = [ranks.iloc[:1].set_axis([ORACLE])]
    with_rows = {name for part in dataset.parts_with_rows for name in part.methods}
    shown = [name for name in selectors if name in with_rows and name not in REFITTED]
    for part in dataset.parts_with_rows:
        columns = ["method", "choice"]
        choices = [part.run.choices(dataset.name, fold, columns) for fold in part.filled_folds]
        table = pd.concat(choices).value_counts().unstack()
        table = table.rename(index=str, columns=str)  # They were categories.
        counts.append(table.filter([name for name in part.methods if name in shown], axis=0))
    total = pd.concat(counts).groupby(level=0).sum().reindex([ORACLE, *shown])
    return Shares("Learners' share of each method's choices", _as_shares(total, ranks.columns))


def shares_by_k(
    label: str, network: Diagnostics, algorithms: tuple[str, ...], learners: pd.Index
) -> Shares:
    """Return a network's choices under each number of neighbours, k.

    `algorithms` are those of the network's fold, and `learners` those of all folds.
    """
    rows = {f"k = {k}": shares for k, shares in network.shares_by_k.items()}
    table = pd.DataFrame.from_dict(rows, orient="index", columns=list(algorithms))
    return Shares("choices by k", _as_shares(table, learners), method=label)


def _as_shares(counts: pd.DataFrame, learners: pd.Index) -> pd.DataFrame:
    shares = counts.div(counts.sum(axis=1), axis=0)
    return shares.reindex(columns=learners).fillna(0)
