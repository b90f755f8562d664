"""The hinge between filling and judging: a dataset's error matrix, in memory and on disk."""

from sas_openml._core.matrix.description import Provenance
from sas_openml._core.matrix.fold import Effort, Fold, Refit
from sas_openml._core.matrix.matrix import Matrix

__all__ = ["Effort", "Fold", "Matrix", "Provenance", "Refit"]
