"""Rows that are present more than once, which would let a learner see a test row's answer."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from sas_openml._core.arrays import Floats, Ints

MEMORISING = "If they are copies, methods that memorise rows look better than they are."
_FEWEST_SETS = 20


def identical_rows(features: pd.DataFrame, outcomes: Floats) -> Ints | None:
    """Number the sets of rows that agree in features and outcomes. None if all rows differ."""
    table = pd.concat([features, pd.DataFrame(outcomes, features.index)], axis="columns")
    hashes = _hashes(table)
    return None if np.diff(np.sort(hashes)).all() else pd.factorize(hashes)[0]


def splittable(sets: Ints | None, features: pd.DataFrame, outcomes: Floats) -> Ints | None:
    """Return the groups that keep identical rows together, or None if they repeat by nature.

    Where outcomes recur, as classes do, groups go by the features alone. Else a test row's twins
    would be held out and the rows that contradict it not, which teaches the wrong answer.
    """
    if sets is None:
        return None
    if 2 * len(pd.unique(_hashes(pd.DataFrame(outcomes)))) <= sets.max() + 1:
        alike = pd.factorize(_hashes(features))[0]
        n_twins, n_alike = np.bincount(sets)[sets], np.bincount(alike)[alike]
        if (n_alike > n_twins)[n_twins > 1].mean() > 0.5:  # a copy would not contradict its source
            return None
        sets = alike
    return sets if sets.max() + 1 >= _FEWEST_SETS else None


def note_shared(sets: Ints | None, splits: Sequence[tuple[Ints, Ints]], notes: list[str]) -> None:
    """Count the test rows that have a twin among their fold's training rows."""
    if sets is None:
        return
    if shared := sum(np.isin(sets[test], sets[train]).sum() for train, test in splits):
        notes.append(
            f"{shared:,} of {sum(len(test) for _, test in splits):,} test rows are identical to a "
            f"training row of their fold. {MEMORISING}"
        )


def _hashes(table: pd.DataFrame) -> Ints:
    return np.asarray(pd.util.hash_pandas_object(table, index=False))
