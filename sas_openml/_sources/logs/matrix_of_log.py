"""A matrix that keeps the log behind it, so that a run can store what it judged."""

from dataclasses import dataclass, field
from typing import Self

from sas_openml._core.dataset import Dataset
from sas_openml._core.matrix import Matrix


@dataclass(frozen=True, eq=False, repr=False)
class MatrixOfLog(Matrix):
    """A log's folds hold its texts only as numbers, and a router has to be fitted on the texts."""

    log: Dataset = field(kw_only=True)

    @classmethod
    def of(cls, matrix: Matrix, log: Dataset) -> Self:
        return cls(matrix.name, matrix.origin, matrix.folds, matrix.provenance, log=log)
