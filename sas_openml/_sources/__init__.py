"""Load data: OpenML tasks, users' tables, and matrices that were filled elsewhere."""

from sas_openml._sources.loading import (
    Loader,
    Source,
    Unusable,
    load,
    sampling_of,
    sources_of,
    whole_log,
)
from sas_openml._sources.logs.matrix_of_log import MatrixOfLog
from sas_openml._sources.sampling import Sampling

__all__ = [
    "Loader",
    "MatrixOfLog",
    "Sampling",
    "Source",
    "Unusable",
    "load",
    "sampling_of",
    "sources_of",
    "whole_log",
]
