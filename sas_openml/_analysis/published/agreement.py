"""Do the baselines of a rerun come out as published?"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from sas_openml._analysis.standings.scores import by_dataset
from sas_openml._analysis.verdict.wording import count, listing
from sas_openml._core.kinds import Kind
from sas_openml._core.scores import improvement

MOST_ON_A_TABLE, USUAL_ON_A_TABLE = 3.0, 1.0
"""Percent of a published cost. `docs/benchmark.md` has how far another processor moves one."""


@dataclass(frozen=True)
class Agreement:
    differences: pd.DataFrame
    """Datasets x baselines: the rerun's cost in percent above the published. NaN if it failed."""
    same_matrices: int

    @classmethod
    def of(cls, rerun: pd.DataFrame, published: pd.DataFrame, same_matrices: int) -> "Agreement":
        """Both are `per_dataset`. Learners count through the single best and the oracle."""
        here = by_dataset(rerun[rerun["kind"] != Kind.LEARNER], "cost")
        there = by_dataset(published, "cost").loc[here.index, here.columns]
        return cls(pd.DataFrame(-improvement(here, there), here.index, here.columns), same_matrices)

    @property
    def faults(self) -> list[str]:
        found = []
        for method, differences in self.differences.items():
            sizes, mean = differences.abs(), differences.mean()
            if sizes.isna().any():
                found.append(f"{method} failed on {listing(sizes.index[sizes.isna()])}")
            elif sizes.max() > MOST_ON_A_TABLE:
                table = sizes.idxmax()
                found.append(f"the cost of {method} on {table} is {_off(differences[table])}")
            elif abs(mean) > USUAL_ON_A_TABLE / np.sqrt(len(differences)):
                found.append(f"the cost of {method} is on average {_off(mean)}")
        return found

    def __str__(self) -> str:
        names, n_tables = listing(self.differences.columns), len(self.differences)
        ids = f"Matrices with the published id: {self.same_matrices} of {n_tables}."
        if self.faults:
            return (
                f"Your baselines do not agree with ours: {'; '.join(self.faults)}. {ids} "
                "Compare with methods that ran on your own matrices: add them to --selectors."
            )
        if not (largest := np.abs(self.differences.to_numpy()).max()):
            return f"Your baselines agree with ours exactly ({names}). {ids}"
        return (
            f"Your baselines agree with ours ({names}): no cost on {count(n_tables, 'table')} "
            f"differs by more than {largest:.2g}%, and none by more than "
            f"{self.differences.mean().abs().max():.2g}% on average. {ids}"
        )


def _off(percent: float) -> str:
    return f"{abs(percent):.1f}% {'higher' if percent > 0 else 'lower'}"
