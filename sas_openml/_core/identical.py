"""Find rows that are present more than once, which would let a learner see a test row's answer."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.notes import Note, NoteKind

_FEWEST_SETS = 20
"""With fewer distinct rows, there are too few groups to make outer and inner folds of."""


def identical_rows(features: pd.DataFrame, outcomes: Floats) -> Ints | None:
    """Number the sets of rows that agree in features and outcomes, or return None if all differ."""
    outcome_columns = pd.DataFrame(outcomes, features.index)
    hashes = _hashes(pd.concat([features, outcome_columns], axis="columns"))
    all_differ = np.diff(np.sort(hashes)).all()
    return None if all_differ else pd.factorize(hashes)[0]


def splittable(sets: Ints | None, features: pd.DataFrame, outcomes: Floats) -> Ints | None:
    """Return the groups that keep identical rows together, or None if they repeat by nature.

    `sets` comes from `identical_rows`. Where outcomes recur, as classes do, groups go by the
    features alone. Else a test row's twins would be held out and the rows that contradict it not,
    which teaches the wrong answer.
    """
    if sets is None:
        return None
    groups = sets
    n_outcomes = len(pd.unique(_hashes(pd.DataFrame(outcomes))))
    outcomes_recur = 2 * n_outcomes <= sets.max() + 1
    if outcomes_recur:
        groups = pd.factorize(_hashes(features))[0]
        if _are_mostly_contradicted(sets, groups):
            return None
    n_groups = groups.max() + 1
    return groups if n_groups >= _FEWEST_SETS else None


def note_shared(sets: Ints | None, splits: Sequence[tuple[Ints, Ints]], notes: list[str]) -> None:
    """Add a note to `notes` if any test row has a twin among its fold's training rows."""
    if sets is None:
        return
    n_shared = sum(np.isin(sets[test], sets[train]).sum() for train, test in splits)
    if not n_shared:
        return
    n_tested = sum(len(test) for _, test in splits)
    text = (
        f"{n_shared:,} of {n_tested:,} test rows are identical to a training row of their fold. "
        "If they are copies, methods that memorise rows look better than they are."
    )
    notes.append(Note(text, NoteKind.COPIES))


def _are_mostly_contradicted(twins: Ints, same_features: Ints) -> bool:
    """Say whether most twins share their features with a row that has another outcome.

    A copy would not contradict its source, so such rows repeat by nature.
    """
    n_twins = np.bincount(twins)[twins]
    n_alike = np.bincount(same_features)[same_features]
    is_contradicted = n_alike > n_twins
    return bool(is_contradicted[n_twins > 1].mean() > 0.5)


def _hashes(table: pd.DataFrame) -> Ints:
    return np.asarray(pd.util.hash_pandas_object(table, index=False))
