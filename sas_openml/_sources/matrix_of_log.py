"""The former place of `MatrixOfLog`, until its caller has moved."""

from sas_openml._sources.logs.matrix_of_log import MatrixOfLog

__all__ = ["MatrixOfLog"]
