"""Turn a model's new rows into numbers as its training rows were, and notice how they differ.

`ColumnTypes` reads raw cells into typed columns, and `Encoding` turns those into numbers. A
`Featurizer` holds both, together with what the training rows looked like.
"""

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

from sas_openml._core.arrays import Floats, Mask
from sas_openml._core.encoding import Encoding
from sas_openml._sources.names import loosely
from sas_openml._sources.tables.column_kinds import Column, Dates, FreeText, Labels, Numbers, Truths
from sas_openml._sources.tables.columns import ColumnTypes
from sas_openml._sources.tables.gaps import ask_about_codes, new_gap_code

_HANDFUL = 5
"""So few rows may all be odd by chance, and never show that a file is the wrong one."""
_FEW_ROWS = 32
"""Up to this many rows are looked up cell by cell, which is quicker than any step of pandas."""
_BY_CHANCE = 0.01
"""A column that is empty in all new rows is a fault, if chance explains that less often."""


class _NeedsReading(Exception):
    """A cell has to be parsed or remarked on, and so cannot simply be looked up."""


class Featurizer:
    """Fitted on training rows that `types` has read."""

    def __init__(self, types: ColumnTypes, typed: pd.DataFrame) -> None:
        self.types = types
        self.encoding = Encoding(typed, self.types.encoder)
        self.names = self.encoding.names
        self.categories = self.encoding.categories
        self.categorical = self.encoding.categorical
        self.gap_shares: Floats = typed.isna().to_numpy().mean(axis=0)
        """For each typed column, the share of the training rows in which it is empty."""
        numbers = typed.select_dtypes("number")
        bounds = zip(numbers.min(), numbers.max(), strict=True)
        self.ranges = dict(zip(numbers, bounds, strict=True))
        """The lowest and the highest training value of each numeric feature."""
        self.codes = {
            name: {label: code for code, label in enumerate(labels)}
            for name, labels in self.categories.items()
        }

    def encode(self, typed: pd.DataFrame, are_training: bool = False) -> Floats:
        """Return rows that are already typed as numbers."""
        matrix = self.encoding(typed, are_training)
        if matrix.shape[1] == 0:  # no column was of use, and estimators need one
            return np.zeros((len(typed), 1))
        return matrix

    def transform(self, frame: pd.DataFrame) -> tuple[Floats, list[str]]:
        """Return raw new rows as numbers, and a sentence for each way in which a column differs."""
        if len(frame) <= _FEW_ROWS and self.names:
            with suppress(_NeedsReading):
                return self._look_up_rows(frame), []
        drift = Drift(self)
        matrix = drift.encode(self.types.apply(frame))
        return matrix, drift.notes()

    def _look_up_rows(self, frame: pd.DataFrame) -> Floats:
        """Encode a few rows whose cells are all like those of the training rows."""
        positions = self.types.positions(frame)
        may_be_empty = self.gap_shares ** len(frame) > _BY_CHANCE
        # The lengths differ only if there are dates, and those always need reading.
        columns = list(zip(self.types.kept, positions, may_be_empty, strict=False))
        rows = frame.to_numpy(object).tolist()
        numbers = [
            self._look_up(row[position], column, allows_gap)
            for row in rows
            for column, position, allows_gap in columns
        ]
        matrix = np.array(numbers, dtype=np.float64).reshape(len(frame), len(columns))
        texts = {at: [row[positions[at]] for row in rows] for at in self.encoding.texts}
        return self.encoding.with_text(matrix, texts)

    def _look_up(self, cell: Any, column: Column, may_be_empty: bool) -> float:
        if isinstance(column, Labels) and type(cell) is str:
            try:
                return self.codes[column.name][cell]
            except KeyError:
                raise _NeedsReading from None
        if isinstance(column, FreeText) and type(cell) is str and not column.missing:
            return math.nan  # `with_text` fills it in
        is_plain = isinstance(column, Numbers) and not (column.missing or column.unit)
        if type(cell) not in (bool, int, float) or not (is_plain or isinstance(column, Truths)):
            raise _NeedsReading
        low, high = self.ranges.get(column.name, (0, 0))
        may_be_gap_code = cell < 0 <= low and column.name in self.ranges
        is_usual = math.isfinite(cell) and not (_is_far(cell, low, high) or may_be_gap_code)
        if not (is_usual or (may_be_empty and math.isnan(cell))):
            raise _NeedsReading
        return float(cell)


@dataclass
class _Tally:
    """What the new rows so far have held in one column. Dates count by their first feature."""

    column: Column
    feature: str
    position: int
    """That feature's position in the encoded matrix."""
    n_empty: int = 0
    n_odd: int = 0
    """Unknown labels, or numbers far from the training range."""
    n_zero: int = 0
    first_odd: object = None


@dataclass(frozen=True)
class _Finding:
    sentence: str
    is_fault: bool
    """Whether it shows the rows to be other than those that the model is for."""


class Drift:
    """Encodes batches of new rows, and keeps count of what training never showed.

    `missing` has the codes for gaps that the user gave for the new rows.
    """

    def __init__(self, featurizer: Featurizer, missing: tuple[str, ...] = ()) -> None:
        self._featurizer = featurizer
        self._missing = missing
        self.n_rows = 0
        self.remarks: list[str] = []
        """What was done to the rows before they came here."""
        self._gap_codes: dict[str, str] = {}
        self._lost_rows: list[int] = []
        """The first rows of each batch that have an unknown label, and no known value at all."""
        self._tallies = []
        position = 0
        for column in featurizer.types.kept:
            self._tallies.append(_Tally(column, featurizer.names[position], position))
            position += len(column.parts) if isinstance(column, Dates) else 1

    def encode(self, typed: pd.DataFrame) -> Floats:
        """Return the next batch of typed rows as numbers."""
        matrix = self._featurizer.encode(typed)
        has_unknown_label = np.zeros(len(typed), bool)
        for tally in self._tallies:
            values = matrix[:, tally.position]  # a view, so that a change reaches the matrix
            is_odd = np.zeros(len(typed), bool)
            if isinstance(tally.column, Labels):
                if np.isnan(values).any():
                    is_odd = self._match_labels(tally.feature, typed[tally.feature], values)
                    has_unknown_label |= is_odd
            elif not isinstance(tally.column, Dates | FreeText):
                low, high = self._featurizer.ranges.get(tally.feature, (0, 0))
                is_odd = _is_far(values, low, high)
                tally.n_zero += ((values == 0) & ~is_odd).sum()
                self._look_for_gap_code(tally.column, values)
            if is_odd.any() and not tally.n_odd:
                tally.first_odd = typed[tally.feature][is_odd].tolist()[0]
            tally.n_odd += is_odd.sum()
            tally.n_empty += (np.isnan(values) & ~is_odd).sum()

        is_lost = has_unknown_label & np.isnan(matrix).all(axis=1)
        # Two are enough to tell whether the first row is the only one.
        self._lost_rows += (self.n_rows + np.flatnonzero(is_lost)[:2]).tolist()
        self.n_rows += len(typed)
        return matrix

    def notes(self) -> list[str]:
        """Return a sentence for each way in which the rows so far differ from the training rows."""
        codes = [
            f"Column {name!r} has {code}, far from its training values. It counts as a number."
            for name, code in self._gap_codes.items()
        ]
        return [*self.remarks, *codes, *(finding.sentence for finding in self._findings())]

    def question(self) -> str | None:
        """Ask about values such as -999, which may stand for a gap."""
        return ask_about_codes(self._gap_codes) if self._gap_codes else None

    def faults(self) -> list[str]:
        """Return the notes that show the rows to be other than those the model is for."""
        if self.n_rows <= _HANDFUL:
            return []
        return [finding.sentence for finding in self._findings() if finding.is_fault]

    def _look_for_gap_code(self, column: Column, values: Floats) -> None:
        if not isinstance(column, Numbers) or column.with_gaps(self._missing).has_no_codes:
            return
        code = new_gap_code(values, self._featurizer.ranges.get(column.name))
        if code:
            self._gap_codes.setdefault(column.name, code)

    def _match_labels(self, name: str, labels: pd.Series, codes: Floats) -> Mask:
        """Fill in the code of each label that differs from a known one only in its spelling.

        Return the rows whose label is still unknown.
        """
        known = pd.Series([loose_label(label) for label in self._featurizer.categories[name]])
        unambiguous = known.drop_duplicates(keep=False)
        code_of = {label: code for code, label in unambiguous.items()}
        is_new: Mask = np.isnan(codes) & labels.notna().to_numpy()
        new_labels = labels[is_new].astype("str")
        matches = {label: code_of.get(loose_label(label), np.nan) for label in new_labels.unique()}
        codes[is_new] = new_labels.map(matches)
        return is_new & np.isnan(codes)

    def _findings(self) -> Iterator[_Finding]:
        if self._lost_rows == [0] and self.n_rows > 1:
            sentence = "The first data row has no value that training had. It may hold units."
            yield _Finding(sentence, is_fault=True)
        for tally in self._tallies:
            yield from filter(None, (self._about_gaps(tally), self._about_odd_values(tally)))

    def _about_gaps(self, tally: _Tally) -> _Finding | None:
        start = f"Column {tally.column.name!r} is empty"
        usual_share = self._featurizer.gap_shares[tally.position]
        if tally.n_empty == self.n_rows and usual_share**self.n_rows < _BY_CHANCE:
            sentence = f"{start}, and was {1 - usual_share:.0%} full in training."
            return _Finding(sentence, is_fault=True)
        are_the_first = tally.n_empty and not usual_share
        are_many_more = tally.n_empty > _FEW_ROWS and (
            tally.n_empty / self.n_rows > usual_share + 0.3
        )
        if are_the_first or are_many_more:
            rows = f"in {tally.n_empty:,} of {self.n_rows:,} rows"
            return _Finding(f"{start} {rows} ({usual_share:.0%} in training).", is_fault=False)
        return None

    def _about_odd_values(self, tally: _Tally) -> _Finding | None:
        if not tally.n_odd:
            return None
        start = f"Column {tally.column.name!r}"
        rows = f"in {tally.n_odd:,} of {self.n_rows:,} rows, such as {repr(tally.first_odd)[:40]}"
        # A zero is the same in every unit, so it does not show that the unit is right.
        has_no_usual_value = tally.n_odd + tally.n_empty + tally.n_zero == self.n_rows
        is_fault = tally.n_odd > _HANDFUL and has_no_usual_value
        if isinstance(tally.column, Labels):
            return _Finding(f"{start} has unknown labels {rows}. They count as gaps.", is_fault)
        if tally.n_odd > self.n_rows / 2:
            low, high = self._featurizer.ranges[tally.feature]
            span = f"{low:g} to {high:g}"
            return _Finding(f"{start} is far outside its training range, {span}, {rows}.", is_fault)
        return None


def _is_far(values: Any, low: float, high: float) -> Any:
    """Say of each value, or of one, whether it lies further from the range than that is wide.

    A value under a tenth of the range's nearer end is far too, as it would be in a larger unit.
    """
    is_outside = (values < 2 * low - high) | (values > 2 * high - low)
    is_shrunk = abs(values) < max(low, -high) / 10
    return (is_outside | is_shrunk) & (low < high)


def loose_label(label: str) -> object:
    """Return what counts of a label: no case or space, and of a number only its value."""
    text = loosely(label).replace(" ", "")
    is_number = re.fullmatch(r"[-+]?\d+(\.\d*|,\d\d?)?", text)
    return Decimal(text.replace(",", ".")) if is_number else text
