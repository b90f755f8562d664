"""Test whether differences between methods are more than noise."""

from sas_openml._stats.comparison import MIN_DATASETS, Comparison, compare
from sas_openml._stats.gain import Gain, paired_gain
from sas_openml._stats.holm import holm

__all__ = ["MIN_DATASETS", "Comparison", "Gain", "compare", "holm", "paired_gain"]
