"""Find frozen matrices, and apply an experiment's sampling to them."""

import logging
from dataclasses import replace
from pathlib import Path

from sas_openml._core.errors import InputError
from sas_openml._core.matrix import Matrix
from sas_openml._core.matrix.description import FILE
from sas_openml._core.matrix.frozen import ROWS
from sas_openml._core.notes import Note, NoteKind
from sas_openml._sources.sampling import Sampling

log = logging.getLogger("sas_openml")


def matrix_folders(folder: Path) -> list[Path]:
    """Return the matrices below a folder, or else the folder, for `Matrix.load` to judge."""
    below = {path.parent for name in (FILE, ROWS) for path in folder.glob(f"*/{name}")}
    if (folder / FILE).is_file() or not below:
        return [folder]
    return sorted(below)


def sampled(matrix: Matrix, name: str, sampling: Sampling) -> Matrix:
    """Return the matrix with fewer folds, if asked. Its rows and splits are frozen."""
    folds = matrix.folds[: sampling.folds]
    origin = matrix.origin
    if len(folds) < len(matrix.folds):
        note = f"The first {len(folds)} of the matrix's {len(matrix.folds)} folds were used."
        notes = (*origin.notes, Note(note, NoteKind.TEST_ROWS))
        origin = origin.model_copy(update={"all_folds": False, "notes": notes})
    first = folds[0].scenario
    if first.has_predictions and sampling.has_classes not in (None, bool(first.classes)):
        held = "classes" if first.classes else "numbers"
        loss = "log_loss" if first.classes else "absolute"
        raise InputError(f"the matrix {name!r} predicts {held}. Judge it with --loss {loss}.")
    if sampling.max_rows and sampling.max_rows < len(first.train.X) + len(first.test.X):
        log.warning("%s: --max-rows does not apply to a frozen matrix. All rows are used.", name)
    return replace(matrix, name=name, origin=origin, folds=folds)
