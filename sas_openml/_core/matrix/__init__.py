"""The hinge between filling and judging: a dataset's error matrix, in memory and on disk."""

from sas_openml._core.matrix.description import Provenance
from sas_openml._core.matrix.fold import FitRecord, Fold, Refit
from sas_openml._core.matrix.matrix import Matrix

__all__ = ["FitRecord", "Fold", "Matrix", "Provenance", "Refit"]
