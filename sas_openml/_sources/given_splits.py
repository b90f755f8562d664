"""Check the splits that a user's file brings along."""

import numpy as np

from sas_openml._config.table_source import TableSource
from sas_openml._core.arrays import Ints
from sas_openml._core.errors import InputError

Splits = list[tuple[Ints, Ints]]
"""Each fold's training and test rows, as positions among the rows in use."""


def check_splits(
    splits: Splits, groups: Ints | None, times: Ints | None, source: TableSource
) -> None:
    """Refuse splits that contradict the user's own --group or --time."""
    for train, test in splits:
        if groups is not None and np.isin(groups[test], groups[train]).any():
            raise InputError(f"its 'split' puts rows with the same {source.group!r} on both sides.")
        if times is not None and times[test].min() <= times[train].max():
            raise InputError(f"not all its test rows are later in {source.time!r} than the rest.")
