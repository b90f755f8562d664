"""From results to findings: gains, tests, ranks, the price front and the verdict."""

from sas_openml._analysis.findings import Findings, findings_of
from sas_openml._analysis.statistics.comparison import MIN_DATASETS, Comparison, compare
from sas_openml._analysis.statistics.gain import concentration_note, gains_of, paired_gain
from sas_openml._analysis.statistics.holm import ALPHA, holm

__all__ = [
    "ALPHA",
    "MIN_DATASETS",
    "Comparison",
    "Findings",
    "compare",
    "concentration_note",
    "findings_of",
    "gains_of",
    "holm",
    "paired_gain",
]
