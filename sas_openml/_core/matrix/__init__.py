"""A dataset's error matrix, in memory and on disk. Learners fill it, and methods learn from it."""

from sas_openml._core.matrix.description import Provenance
from sas_openml._core.matrix.fold import FitRecord, Fold, Refit
from sas_openml._core.matrix.matrix import Matrix

__all__ = ["FitRecord", "Fold", "Matrix", "Provenance", "Refit"]
