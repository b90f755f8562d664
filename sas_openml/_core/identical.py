"""Rows that are present more than once, which would let a learner see a test row's answer."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from sas_openml._core.arrays import Floats, Ints

MEMORISING = "Methods that memorise rows look better than they are."
_FEWEST_SETS = 20


def identical_rows(features: pd.DataFrame, outcomes: Floats) -> Ints | None:
    """Number the sets of rows that agree in features and outcomes. None if all rows differ."""
    table = pd.concat([features, pd.DataFrame(outcomes, features.index)], axis="columns")
    hashes = pd.util.hash_pandas_object(table, index=False).to_numpy()
    return None if np.diff(np.sort(hashes)).all() else pd.factorize(hashes)[0]


def splittable(sets: Ints | None) -> Ints | None:
    """Where only a handful of rows differ, repeats are the data's nature, and too few to split."""
    return sets if sets is not None and sets.max() + 1 >= _FEWEST_SETS else None


def note_shared(sets: Ints | None, splits: Sequence[tuple[Ints, Ints]], notes: list[str]) -> None:
    """Count the test rows that have a twin among their fold's training rows."""
    if sets is None:
        return
    if shared := sum(np.isin(sets[test], sets[train]).sum() for train, test in splits):
        notes.append(
            f"{shared:,} of {sum(len(test) for _, test in splits):,} test rows are identical to a "
            f"training row of their fold. {MEMORISING}"
        )
