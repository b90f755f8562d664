"""New rows as the label-encoded matrix that a model was fitted on, and how they differ from it."""

import math
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from sas_openml._core.arrays import Floats
from sas_openml._core.encoding import encode, learn_categories
from sas_openml._sources.names import loosely
from sas_openml._sources.tables.column_kind import Column, ColumnKind
from sas_openml._sources.tables.columns import ColumnTypes

_FEW_ROWS = 32
_EXAMPLES = 3
_BY_CHANCE = 0.01


class Features:
    def __init__(self, types: ColumnTypes, typed: pd.DataFrame) -> None:
        self.types, self.names = types, list(typed.columns)
        self.categories = learn_categories(typed)
        self.categorical: list[int] = [self.names.index(name) for name in self.categories]
        self.gap_shares: Floats = typed.isna().to_numpy().mean(axis=0)
        self._codes = {
            name: {label: code for code, label in enumerate(labels)}
            for name, labels in self.categories.items()
        }

    def encode(self, typed: pd.DataFrame) -> Floats:
        matrix = encode(typed, self.categories)
        return matrix if matrix.shape[1] else np.zeros((len(typed), 1))  # no column was of use

    def __call__(self, frame: pd.DataFrame) -> tuple[Floats, list[str]]:
        """Return the matrix, and a sentence for each way in which a column differs."""
        if (matrix := self._if_plain(frame)) is not None:
            return matrix, []
        typed, drift = self.types.apply(frame), Drift(self)
        truths = frame.select_dtypes("bool").columns
        retyped = [
            f"Column {column.name!r} holds true and false, and held numbers in training."
            for column in self.types.kept
            if column.kind is ColumnKind.NUMBERS and column.name in truths
        ]
        return drift.encode(typed), [*retyped, *drift.notes()]

    def _if_plain(self, frame: pd.DataFrame) -> Floats | None:
        """Look up a few rows cell by cell, if none needs parsing: that is many times quicker."""
        if len(frame) > _FEW_ROWS or self.types.date_parts or not self.names:
            return None
        given = frame.columns.tolist()
        names = self.types.names if given == [*range(len(self.types.names))] else given
        positions = {name: position for position, name in enumerate(names)}
        if len(positions) < len(given):
            return None
        columns = list(
            zip(self.types.kept, self.gap_shares ** len(frame) > _BY_CHANCE, strict=True)
        )
        try:
            cells = [
                self._plain(row[positions[column.name]], column, may_be_empty)
                for row in frame.to_numpy(object).tolist()
                for column, may_be_empty in columns
            ]
        except KeyError:
            return None
        return np.array(cells, dtype=np.float64).reshape(len(frame), len(columns))

    def _plain(self, cell: Any, column: Column, may_be_empty: bool) -> float:
        kind = type(cell)
        if may_be_empty and kind is float and math.isnan(cell):
            return math.nan
        if column.kind is ColumnKind.TEXT and kind is str:
            return self._codes[column.name][cell]
        is_number = column.kind is ColumnKind.NUMBERS and kind in (int, float)
        is_truth = column.kind is ColumnKind.TRUTH and kind is bool
        if is_truth or (is_number and not column.missing and math.isfinite(cell)):
            return float(cell)
        raise KeyError(column.name)


class Drift:
    """Encodes batches of typed rows, and keeps count of what training never showed."""

    def __init__(self, features: Features) -> None:
        self._features, self.n_rows = features, 0
        self._gaps = np.zeros(len(features.names), dtype=int)
        self._unknown: Counter[str] = Counter()
        self._examples: dict[str, list[str]] = {}

    def encode(self, typed: pd.DataFrame) -> Floats:
        matrix, features = self._features.encode(typed), self._features
        is_gap = np.isnan(matrix[:, : len(features.names)])
        for position, name in zip(features.categorical, features.categories, strict=True):
            if is_gap[:, position].any():
                is_unknown = is_gap[:, position] & typed[name].notna().to_numpy()
                is_gap[:, position] &= ~is_unknown
                self._unknown[name] += int(is_unknown.sum())
                seen = [
                    *self._examples.get(name, ()),
                    *typed[name][is_unknown].unique()[:_EXAMPLES],
                ]
                self._examples[name] = list(dict.fromkeys(seen))[:_EXAMPLES]
        self._gaps += is_gap.sum(axis=0)
        self.n_rows += len(typed)
        return matrix

    def notes(self) -> Iterator[str]:
        types, position = self._features.types, 0
        for column in types.kept:
            gaps, usual = self._gaps[position], self._features.gap_shares[position]
            if gaps and gaps == self.n_rows and usual**gaps < _BY_CHANCE:
                yield f"Column {column.name!r} is empty, and was {1 - usual:.0%} full in training."
            elif gaps and (not usual or (gaps > _FEW_ROWS and gaps / self.n_rows > usual + 0.3)):
                yield (
                    f"Column {column.name!r} is empty in {gaps:,} of {self.n_rows:,} rows, "
                    f"and was in {usual:.0%} of the training rows."
                )
            if self._unknown[name := self._features.names[position]]:
                yield self._unknown_labels(name)
            position += len(types.date_parts.get(column.name, [column]))

    def _unknown_labels(self, name: str) -> str:
        examples, known = self._examples[name], self._features.categories[name]
        alike = {loosely(label): label for label in known}.get(loosely(examples[0]))
        is_retyped = _are_numbers(examples) and not _are_numbers(known)
        return (
            f"Column {name!r} has unknown labels in {self._unknown[name]:,} of {self.n_rows:,} "
            f"rows ({', '.join(repr(label[:40]) for label in examples)}). They count as gaps."
            + f" Training had {alike!r}." * (alike is not None)
            + " They are numbers, and training had text." * is_retyped
        )


def _are_numbers(labels: list[str]) -> bool:
    return bool(pd.to_numeric(pd.Series(labels), errors="coerce").notna().all())
