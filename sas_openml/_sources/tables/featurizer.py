"""From a frame to the numeric array that learners and methods take, and how new rows differ."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

from sas_openml._core.arrays import Floats
from sas_openml._core.encoding import Encoding
from sas_openml._sources.names import loosely
from sas_openml._sources.tables.columns import ColumnTypes
from sas_openml._sources.tables.gaps import ask_about_codes, new_gap_code
from sas_openml._sources.tables.kinds import Column, Dates, FreeText, Labels, Numbers, Truths

_HANDFUL = 5
_FEW_ROWS = 32
_BY_CHANCE = 0.01


class Featurizer:
    """Fitted on training rows as `types` reads them. Without `types`, new rows look like them."""

    def __init__(self, types: ColumnTypes | None, typed: pd.DataFrame) -> None:
        self.types = types or ColumnTypes.of_features(typed)
        self.encoding = Encoding(typed, self.types.encoder)
        self.names, self.categories = self.encoding.names, self.encoding.categories
        self.categorical = self.encoding.categorical
        self.gap_shares: Floats = typed.isna().to_numpy().mean(axis=0)
        numbers = typed.select_dtypes("number")
        self.ranges = dict(
            zip(numbers, zip(numbers.min(), numbers.max(), strict=True), strict=True)
        )
        self.codes = {
            name: {label: code for code, label in enumerate(labels)}
            for name, labels in self.categories.items()
        }

    def encode(self, typed: pd.DataFrame, are_training: bool = False) -> Floats:
        matrix = self.encoding(typed, are_training)
        return matrix if matrix.shape[1] else np.zeros((len(typed), 1))  # no column was of use

    def transform(self, frame: pd.DataFrame) -> tuple[Floats, list[str]]:
        """Return the matrix of new rows, and a sentence for each way in which a column differs."""
        if len(frame) > _FEW_ROWS or not self.names:
            return self._read(frame)
        may_be_empty = self.gap_shares ** len(frame) > _BY_CHANCE
        columns = [*zip(self.types.kept, self.types.positions(frame), may_be_empty, strict=False)]
        try:  # Looking up a few rows cell by cell is many times quicker, if none needs parsing.
            rows = frame.to_numpy(object).tolist()
            cells = [self._look_up(row[at], c, gaps) for row in rows for c, at, gaps in columns]
        except KeyError:
            return self._read(frame)
        matrix = np.array(cells, dtype=np.float64).reshape(len(frame), len(columns))
        texts = {at: [row[columns[at][1]] for row in rows] for at in self.encoding.texts}
        return self.encoding.with_text(matrix, texts), []

    def _read(self, frame: pd.DataFrame) -> tuple[Floats, list[str]]:
        drift = Drift(self)
        return drift.encode(self.types.apply(frame)), drift.notes()

    def _look_up(self, cell: Any, column: Column, may_be_empty: bool) -> float:
        if isinstance(column, Labels) and type(cell) is str:
            return self.codes[column.name][cell]
        if isinstance(column, FreeText) and type(cell) is str and not column.missing:
            return math.nan
        is_plain = isinstance(column, Numbers) and not (column.missing or column.unit)
        if type(cell) not in (bool, int, float) or not (is_plain or isinstance(column, Truths)):
            raise KeyError(column.name)
        low, high = self.ranges.get(column.name, (0, 0))
        may_be_gap_code = cell < 0 <= low and column.name in self.ranges
        is_usual = math.isfinite(cell) and not (_is_far(cell, low, high) or may_be_gap_code)
        if not (is_usual or (may_be_empty and math.isnan(cell))):
            raise KeyError(column.name)
        return float(cell)


class Drift:
    """Encodes batches of new rows, and keeps count of what training never showed."""

    def __init__(self, featurizer: Featurizer, missing: tuple[str, ...] = ()) -> None:
        self._featurizer = featurizer
        self._missing = missing
        self.n_rows = 0
        self.remarks: list[str] = []
        """What was done to the rows before they came here."""
        self._gap_codes: dict[str, str] = {}
        self._counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._examples: dict[str, object] = {}
        self._lost_rows: list[int] = []
        self._columns, names = {}, iter(enumerate(featurizer.names))
        for column in featurizer.types.kept:  # each is judged by its first feature
            width = len(column.parts) if isinstance(column, Dates) else 1
            self._columns[column], *_ = (next(names) for _ in range(width))

    def encode(self, typed: pd.DataFrame) -> Floats:
        matrix, has_unknown = self._featurizer.encode(typed), np.zeros(len(typed), bool)
        for column, (at, name) in self._columns.items():
            values, counts = matrix[:, at], self._counts[name]
            is_odd = np.zeros(len(typed), bool)
            if isinstance(column, Labels) and np.isnan(values).any():
                labels, rows = typed[name], np.isnan(values) & typed[name].notna().to_numpy()
                values[rows] = self._codes_alike(name, labels[rows].astype("str"))
                has_unknown |= (is_odd := rows & np.isnan(values))
            elif not isinstance(column, Labels | Dates | FreeText):
                is_odd = _is_far(values, *self._featurizer.ranges.get(name, (0, 0)))
                counts["zero"] += ((values == 0) & ~is_odd).sum()  # which is 0 in any unit
                self._look_for_gap_code(column, values)
            counts.update(odd=is_odd.sum(), empty=(np.isnan(values) & ~is_odd).sum())
            if is_odd.any():
                self._examples.setdefault(name, typed[name][is_odd].tolist()[0])
        is_lost = has_unknown & np.isnan(matrix).all(axis=1)
        self._lost_rows += (self.n_rows + np.flatnonzero(is_lost)[:2]).tolist()
        self.n_rows += len(typed)
        return matrix

    def notes(self) -> list[str]:
        codes = (
            f"Column {name!r} has {code}, far from its training values. It counts as a number."
            for name, code in self._gap_codes.items()
        )
        return [*self.remarks, *codes, *(sentence for sentence, _ in self._findings())]

    def question(self) -> str | None:
        """Ask about values such as -999, which may stand for a gap."""
        return ask_about_codes(self._gap_codes) if self._gap_codes else None

    def faults(self) -> list[str]:
        """Return the notes that show the rows to be other than those the model is for."""
        return [note for note, is_fault in self._findings() if is_fault and self.n_rows > _HANDFUL]

    def _look_for_gap_code(self, column: Column, values: Floats) -> None:
        is_settled = "" in column.with_gaps(self._missing).missing
        if is_settled or not isinstance(column, Numbers):
            return
        if code := new_gap_code(values, self._featurizer.ranges.get(column.name)):
            self._gap_codes.setdefault(column.name, code)

    def _codes_alike(self, name: str, labels: pd.Series) -> Any:
        """A value that is one training label but for case, space or spelling is that label."""
        known = pd.Series(list(map(loose_label, self._featurizer.categories[name])))
        codes = {label: code for code, label in known.drop_duplicates(keep=False).items()}
        return labels.map({one: codes.get(loose_label(one), np.nan) for one in labels.unique()})

    def _findings(self) -> Iterator[tuple[str, bool]]:
        n, featurizer = self.n_rows, self._featurizer
        if self._lost_rows == [0] and n > 1:
            yield "The first data row has no value that training had. It may hold units.", True
        for column, (at, name) in self._columns.items():
            empty, odd, zero = (self._counts[name][key] for key in ("empty", "odd", "zero"))
            start, usual = f"Column {column.name!r}", featurizer.gap_shares[at]
            is_whole = odd > _HANDFUL and odd + empty + zero == n
            if empty == n and usual**n < _BY_CHANCE:
                yield f"{start} is empty, and was {1 - usual:.0%} full in training.", True
            elif empty and (not usual or (empty > _FEW_ROWS and empty / n > usual + 0.3)):
                yield (
                    f"{start} is empty in {empty:,} of {n:,} rows ({usual:.0%} in training).",
                    False,
                )
            if odd:
                rows = f"in {odd:,} of {n:,} rows, such as {repr(self._examples[name])[:40]}"
                if isinstance(column, Labels):
                    yield f"{start} has unknown labels {rows}. They count as gaps.", is_whole
                elif odd > n / 2:
                    span = "{:g} to {:g}".format(*featurizer.ranges[name])
                    yield f"{start} is far outside its training range, {span}, {rows}.", is_whole


def _is_far(values: Any, low: float, high: float) -> Any:
    """Further from the range than it is wide or, as in a larger unit, under a tenth of it."""
    is_shrunk = abs(values) < max(low, -high) / 10
    return ((values < 2 * low - high) | (values > 2 * high - low) | is_shrunk) & (low < high)


def loose_label(label: str) -> object:
    text = loosely(label).replace(" ", "")
    is_number = re.fullmatch(r"[-+]?\d+(\.\d*|,\d\d?)?", text)
    return Decimal(text.replace(",", ".")) if is_number else text
