"""See `_analysis.benchmark`."""

from sas_openml._analysis.benchmark import *  # noqa: F403
