"""Recognise rows at the end of a file of new rows that only sum up the others."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from sas_openml._core.arrays import Floats, Mask
from sas_openml._core.errors import InputError
from sas_openml._sources.tables.column_kinds import Numbers
from sas_openml._sources.tables.columns import ColumnTypes
from sas_openml._sources.tables.formats.grid import is_totals_label

_TAIL = 3
"""A total may have a mean below it, so this many rows are looked at."""
_FEW_TERMS = 3  # a row is often the sum of fewer by chance
_MANY_TERMS = 10
"""Without a label, it takes one sum of many terms or two of a few, as 1 + 1 is 2 by chance."""


@dataclass(frozen=True)
class _Sums:
    """For each numeric feature, the sum, the count and the largest of its values so far."""

    total: Any = 0.0
    count: Any = 0
    largest: Any = -np.inf
    terms: Any = 0
    """How many of the values are not zero."""

    def plus(self, numbers: Floats) -> "_Sums":
        return _Sums(
            self.total + np.nansum(numbers, axis=0),
            self.count + np.isfinite(numbers).sum(axis=0),
            np.fmax(self.largest, np.fmax.reduce(numbers, axis=0, initial=-np.inf)),
            self.terms + (np.abs(numbers) > 0).sum(axis=0),
        )


class Totals:
    """Keeps the sums of the rows that have gone by. A name is no proof, as Total is a firm too."""

    def __init__(self) -> None:
        self.notes: list[str] = []
        self._above = _Sums()

    def add(self, features: pd.DataFrame, types: ColumnTypes) -> None:
        """Count a chunk of typed rows towards the sums."""
        self._above = self._above.plus(_numbers(features, types))

    def without_last(self, frame: pd.DataFrame, types: ColumnTypes, first_row: int) -> pd.DataFrame:
        """Return a file's last chunk, up to the first of the rows that sum up those above."""
        filled = np.flatnonzero(~_are_empty(frame).all(axis=1))
        tail = filled[-_TAIL:]
        if not len(tail):
            return frame
        numeric = [
            (column, at)
            for column, at in zip(types.kept, types.positions(frame), strict=True)
            if isinstance(column, Numbers)
        ]
        head = types.apply(frame.iloc[: tail[0]], first_row)
        above = self._above.plus(_numbers(head, types))
        summaries = []
        for row in tail:
            cells = frame.iloc[[row]]
            numbers = np.array([_number(column, cells.iloc[:, at]) for column, at in numeric])
            if _sums_up(cells, numbers, above, types):
                summaries.append(row)
            else:
                summaries = []
                above = above.plus(numbers[None])
        if not summaries:
            return frame
        self.notes += (
            f"Data row {first_row + row:,} sums up the rows above it, so it got no answer."
            for row in summaries
        )
        return frame.iloc[: summaries[0]]


def _sums_up(cells: pd.DataFrame, numbers: Floats, above: _Sums, types: ColumnTypes) -> bool:
    """Say whether a row holds the sums or means of those `above`, or only a label like Total."""
    is_filled = ~np.isnan(numbers)
    is_larger = (numbers > above.largest) & (above.count > 1)
    is_sum = is_larger & np.isclose(numbers, above.total, rtol=1e-4)
    is_label = np.array([is_totals_label(cell) for cell in cells.iloc[0]])
    if not is_label.any():  # Then the numbers alone have to prove it.
        of_few = is_sum & (above.terms >= _FEW_TERMS)
        is_proof = of_few.sum() > 1 or (is_sum & (above.terms >= _MANY_TERMS)).any()
        return bool(is_proof and 2 * is_sum.sum() >= is_filled.sum())
    if not is_filled.any():  # It has no numbers, and the label must be all that it has.
        is_empty = _are_empty(cells)[0]
        is_feature = np.isin(np.arange(len(is_label)), types.positions(cells))
        return bool(is_empty[is_feature].any() and (is_empty | is_label)[is_feature].all())
    # A mean is shown rounded, and a total may still count rows that were since deleted.
    mean = above.total / np.maximum(above.count, 1)
    is_mean = np.isclose(numbers, mean, rtol=0.01, atol=0.05) & (above.count > 1)
    return bool(is_sum.any() or (is_larger | is_mean)[is_filled].all())


def _are_empty(frame: pd.DataFrame) -> Mask:
    is_text = (frame.dtypes == "str").to_numpy()
    is_empty: Mask = frame.isna().to_numpy(copy=True)
    is_empty[:, is_text] |= frame.loc[:, is_text].eq("").to_numpy(bool)
    return is_empty


def _numbers(features: pd.DataFrame, types: ColumnTypes) -> Floats:
    names = [column.name for column in types.kept if isinstance(column, Numbers)]
    return np.asarray(features[names], dtype=np.float64)


def _number(column: Numbers, cell: pd.Series) -> float:
    """Return a cell's number, or NaN if it is text. The row's label may stand in any column."""
    try:
        return float(column.read(cell)[0])
    except InputError:
        return np.nan
