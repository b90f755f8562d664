"""Test whether differences between methods are more than noise."""

from sas_openml._analysis.comparison import MIN_DATASETS, Comparison, compare
from sas_openml._analysis.gain import Gain, paired_gain
from sas_openml._analysis.holm import holm

__all__ = ["MIN_DATASETS", "Comparison", "Gain", "compare", "holm", "paired_gain"]
