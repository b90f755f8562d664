"""From results to findings: gains, tests, ranks, the price front and the verdict."""

from sas_openml._analysis.statistics.comparison import MIN_DATASETS, Comparison, compare
from sas_openml._analysis.statistics.gain import concentration_note, gains_of, paired_gain
from sas_openml._analysis.statistics.holm import holm

__all__ = [
    "MIN_DATASETS",
    "Comparison",
    "compare",
    "concentration_note",
    "gains_of",
    "holm",
    "paired_gain",
]
