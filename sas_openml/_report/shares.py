"""How often each learner holds each rank, and how often each method chooses it."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from sas_openml._analysis import DatasetRuns
from sas_openml._core.arrays import Floats
from sas_openml._core.scores import ORACLE, SINGLE_BEST_ALL_ROWS
from sas_openml._report.networks import Diagnostics

RANKS, CHOICES = "Learners' share of each rank", "Learners' share of each method's choices"


def rank_counts(costs: Floats) -> Floats:
    """Ranks x algorithms. Algorithms that tie on a row share the tied ranks equally."""
    counts = np.empty((costs.shape[1],) * 2)
    ordered = np.sort(costs, axis=1)
    for rank in range(len(counts)):
        holders = costs == ordered[:, [rank]]
        counts[rank] = (holders / holders.sum(axis=1, keepdims=True)).sum(axis=0)
    return counts


def learner_shares(dataset: DatasetRuns, selectors: list[str]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Ranks x learners and methods x learners, over the test rows of all folds. Rows sum to 1."""
    run, folds, _ = dataset.sources[0]
    ranks = [
        pd.DataFrame(rank_counts(run.test_costs(f)), columns=f.algorithms)
        for f in folds
        if f.scenario
    ]
    by_rank = pd.concat(ranks).groupby(level=0).sum()
    # The oracle breaks a tie by the order of the learners, which would flatter the first.
    counts = [by_rank.iloc[:1].set_axis([ORACLE])]
    shown = [name for name in selectors if name != SINGLE_BEST_ALL_ROWS]
    for run, folds, labels in dataset.sources:
        own = [label for label in labels if label in shown]
        chosen = (run.choices(dataset.name, f, ["method", "choice"]) for f in folds if f.scenario)
        pairs = pd.concat(chosen).value_counts().unstack()
        counts.append(pairs.rename(index=str, columns=str).filter(own, axis=0))
    by_method = pd.concat(counts).groupby(level=0).sum().reindex([ORACLE, *shown])
    by_rank = by_rank.rename(lambda rank: f"rank {rank + 1}")
    return _as_shares(by_rank, by_rank.columns), _as_shares(by_method, by_rank.columns)


def shares_by_k(
    networks: Mapping[str, Diagnostics], algorithms: tuple[str, ...], learners: pd.Index
) -> dict[str, pd.DataFrame]:
    """`algorithms` are one fold's, and `learners` those of all folds."""
    found = {}
    for label, network in networks.items():
        rows = {f"k = {k}": shares for k, shares in network.shares_by_k.items()}
        table = pd.DataFrame.from_dict(rows, orient="index", columns=list(algorithms))
        found[f"{label}: choices by k"] = _as_shares(table, learners)
    return found


def _as_shares(counts: pd.DataFrame, learners: pd.Index) -> pd.DataFrame:
    return counts.div(counts.sum(axis=1), axis=0).reindex(columns=learners).fillna(0)
