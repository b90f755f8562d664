"""See `_analysis.placing`."""

from sas_openml._analysis.placing import *  # noqa: F403
