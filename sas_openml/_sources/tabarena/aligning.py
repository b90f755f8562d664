"""Match one fold of TabArena's predictions to the rows and classes of its OpenML task.

TabArena stores no features and no names of classes. So nothing is taken on trust: its row numbers
must be the official split's, and its labels the task's target, row by row.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.errors import InputError
from sas_openml._sources.tabarena.reader import Config, Reader, Side

_ROWS: dict[Side, str] = {"val": "training rows", "test": "test rows"}
_ROUNDING = 1e-6
"""The relative error of a number that was stored in single precision, with room to spare."""


@dataclass(frozen=True)
class OfficialFold:
    """What OpenML says of one fold."""

    target: Floats
    """Of all the task's rows."""
    n_classes: int
    """It is 0 for numbers."""
    rows: dict[Side, Ints]
    """The numbers of each side's rows, in the server's order."""
    in_use: dict[Side, Ints]
    """The numbers of those that the matrix is to hold, which may be a sample."""


@dataclass(frozen=True)
class _Alignment:
    """How one repository has arranged a fold."""

    positions: dict[Side, Ints]
    """Where each row in use stands among the stored ones."""
    class_of_code: dict[int, int]
    """For each of its codes, the position among the task's classes. It is empty for numbers."""


class AlignedFold:
    """Gives any configuration's predictions in the task's own order of rows and classes."""

    def __init__(self, reader: Reader, official: OfficialFold) -> None:
        self._reader = reader
        self._official = official
        self._alignments: dict[str, _Alignment] = {}

    def predictions(self, config: Config, side: Side) -> Floats:
        """Return a number for each row in use, or rows x classes."""
        if config.folder not in self._alignments:
            self._alignments[config.folder] = self._align(config)
        alignment = self._alignments[config.folder]
        stored = self._reader.predictions(config, side)

        n_codes = len(alignment.class_of_code)
        if n_codes == 2 and stored.ndim == 1:  # only the probability of code 1 is stored
            stored = np.column_stack([1 - stored, stored])
        n_rows = len(self._official.rows[side])
        expected = (n_rows, n_codes) if n_codes else (n_rows,)
        if stored.shape != expected:
            fault = f"{config.name!r} has predictions of shape {stored.shape}, and not {expected}"
            raise _mismatch(config, fault)

        predictions = stored[alignment.positions[side]]
        if not n_codes:
            return predictions
        # A class that the task declares and no training row has gets no probability.
        probabilities = np.zeros((len(predictions), self._official.n_classes))
        for code, position in alignment.class_of_code.items():
            probabilities[:, position] = predictions[:, code]
        return probabilities

    def _align(self, config: Config) -> _Alignment:
        official = self._official
        class_of_code: dict[int, int] = {}
        positions = {}
        for side in _ROWS:
            labels, numbers = self._reader.labels(config, side)
            row_ids = _row_ids(config, side, len(labels), numbers, official.rows[side])
            truth = official.target[row_ids]
            if official.n_classes and side == "val":
                class_of_code = _class_of_code(config, labels, truth)
            _check_labels(config, labels, truth, row_ids, class_of_code)
            positions[side] = pd.Index(row_ids).get_indexer(official.in_use[side])
        return _Alignment(positions, class_of_code)


def _row_ids(config: Config, side: Side, n_rows: int, numbers: Ints | None, official: Ints) -> Ints:
    """Return the task's number of each stored row. Rows without one are in the server's order."""
    if n_rows != len(official):
        fault = f"it has {n_rows:,} {_ROWS[side]}, and the task {len(official):,}"
        raise _mismatch(config, fault)
    if numbers is None:
        return official
    if not np.array_equal(np.sort(numbers), np.sort(official)):
        raise _mismatch(config, f"its {_ROWS[side]} are not those of the task")
    return numbers


def _class_of_code(config: Config, codes: Floats, truth: Floats) -> dict[int, int]:
    """Return the class that each code stands for: the one that most of its rows have."""
    counts = pd.crosstab(codes, truth)
    are_codes = counts.index.tolist() == list(range(len(counts.columns)))
    classes = counts.idxmax(axis="columns")
    if not are_codes or not classes.is_unique:
        raise _mismatch(config, "its labels do not stand for the task's classes")
    return dict(enumerate(classes.astype(int)))


def _check_labels(
    config: Config, labels: Floats, truth: Floats, row_ids: Ints, class_of_code: dict[int, int]
) -> None:
    if class_of_code:
        agree = pd.Series(labels).map(class_of_code).to_numpy() == truth
    else:
        numbers = pd.to_numeric(labels, errors="coerce")
        agree = np.isclose(numbers, truth, rtol=_ROUNDING, atol=0)
    wrong = row_ids[~agree]
    if len(wrong):
        fault = f"{len(wrong):,} of its labels differ from the target, first in row {wrong.min()}"
        raise _mismatch(config, fault)


def _mismatch(config: Config, fault: str) -> InputError:
    return InputError(
        f"fold {config.fold} in {config.folder} does not match OpenML's task {config.task_id}: "
        f"{fault}. Check --server, or leave that folder out."
    )
