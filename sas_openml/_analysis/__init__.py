"""From results to findings: gains, tests, ranks, prices and the verdict."""

from sas_openml._analysis.comparison import ALPHA, MIN_DATASETS, Comparison, compare, holm
from sas_openml._analysis.findings import Findings, findings_of
from sas_openml._analysis.gain import concentration_note, gains_of
from sas_openml._analysis.price import Currency, Frontier
from sas_openml._analysis.question import CONSTANT, VARIANT, Question
from sas_openml._analysis.ranking import Ranking
from sas_openml._analysis.study import DatasetRuns, Study

__all__ = [
    "ALPHA",
    "CONSTANT",
    "MIN_DATASETS",
    "VARIANT",
    "Comparison",
    "Currency",
    "DatasetRuns",
    "Findings",
    "Frontier",
    "Question",
    "Ranking",
    "Study",
    "compare",
    "concentration_note",
    "findings_of",
    "gains_of",
    "holm",
]
