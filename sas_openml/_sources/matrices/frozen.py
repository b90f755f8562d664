"""Frozen matrices as a run's source."""

import logging
from dataclasses import replace
from pathlib import Path

from sas_openml._core.errors import InputError
from sas_openml._core.matrix import Matrix
from sas_openml._core.matrix.description import FILE
from sas_openml._core.matrix.frozen import ROWS
from sas_openml._sources.sampling import Sampling

log = logging.getLogger("sas_openml")


def matrix_folders(folder: Path) -> list[Path]:
    """Return the matrices below a folder, or else the folder, for `Matrix.load` to judge."""
    below = {path.parent for name in (FILE, ROWS) for path in folder.glob(f"*/{name}")}
    return [folder] if (folder / FILE).is_file() or not below else sorted(below)


def sampled(matrix: Matrix, name: str, sampling: Sampling) -> Matrix:
    """Its rows and splits are frozen, so all that can be asked for is fewer folds."""
    folds, origin = matrix.folds[: sampling.folds], matrix.origin
    if len(folds) < len(matrix.folds):
        note = f"The first {len(folds)} of the matrix's {len(matrix.folds)} folds were used."
        origin = origin.model_copy(update={"all_folds": False, "notes": (*origin.notes, note)})
    first = folds[0].scenario
    if first.has_predictions and sampling.has_classes not in (None, bool(first.classes)):
        held, loss = ("classes", "log_loss") if first.classes else ("numbers", "absolute")
        raise InputError(f"the matrix {name!r} predicts {held}. Judge it with --loss {loss}.")
    if sampling.max_rows and sampling.max_rows < len(first.train.X) + len(first.test.X):
        log.warning("%s: --max-rows does not apply to a frozen matrix. All rows are used.", name)
    return replace(matrix, name=name, origin=origin, folds=folds)
