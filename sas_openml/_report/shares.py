"""How often each learner holds each rank, and how often each method chooses it."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from sas_openml._core.arrays import Floats
from sas_openml._core.scores import ORACLE, SINGLE_BEST_ALL_ROWS
from sas_openml._report.networks import Network
from sas_openml._report.study import DatasetResults

RANKS, CHOICES = "Learners' share of each rank", "Learners' share of each method's choices"


def rank_counts(costs: Floats) -> Floats:
    """Ranks x algorithms. Algorithms that tie on a row share the tied ranks equally."""
    counts = np.empty((costs.shape[1],) * 2)
    ordered = np.sort(costs, axis=1)
    for rank in range(len(counts)):
        holders = costs == ordered[:, [rank]]
        counts[rank] = (holders / holders.sum(axis=1, keepdims=True)).sum(axis=0)
    return counts


def learner_shares(
    dataset: DatasetResults, selectors: list[str], by_k: Mapping[str, pd.DataFrame]
) -> dict[str, pd.DataFrame]:
    """Under each heading, rows that sum to 1 over the learners. All folds' test rows are pooled."""
    ranks, choices = [], []
    for source in dataset.sources:
        for fold in filter(lambda fold: fold.scenario, source.folds):
            if source is dataset.sources[0]:
                counts = rank_counts(source.run.scenario(fold).test.costs)
                ranks.append(pd.DataFrame(counts, columns=fold.algorithms))
            chosen = source.run.choices(dataset.name, fold)
            table = chosen.groupby(["method", "choice"], observed=True).size().unstack(fill_value=0)
            table = table.set_axis(list(table.index)).set_axis(list(table.columns), axis=1)
            choices.append(table[table.index.isin(source.methods)])
    by_rank, by_method = (pd.concat(part).groupby(level=0).sum() for part in (ranks, choices))
    shown = [name for name in selectors if name not in (ORACLE, SINGLE_BEST_ALL_ROWS)]
    # The oracle breaks a tie by the order of the learners, which would flatter the first.
    by_method = pd.concat([by_rank.iloc[:1].set_axis([ORACLE]), by_method.loc[shown]])
    groups = {RANKS: by_rank.rename(lambda rank: f"rank {rank + 1}"), CHOICES: by_method, **by_k}
    return {
        heading: rows.div(rows.sum(axis=1), axis=0).reindex(columns=by_rank.columns).fillna(0)
        for heading, rows in groups.items()
    }


def shares_by_k(
    networks: Mapping[str, Network], algorithms: tuple[str, ...]
) -> dict[str, pd.DataFrame]:
    return {
        f"{label}: choices by k": pd.DataFrame(
            {f"k = {k}": shares for k, shares in network.shares_by_k.items()}, index=algorithms
        ).T
        for label, network in networks.items()
    }
