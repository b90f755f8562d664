"""Turn the results of runs into findings: gains, tests, ranks, prices and a verdict.

`findings_of` is the way in. It reads the run folders as one `Study`, pools their results into a
`score_table`, makes a `Ranking` for each measure, and has `verdict` put the rankings into words.
"""

from sas_openml._analysis.comparison import ALPHA, MIN_DATASETS, Comparison, compare, holm
from sas_openml._analysis.findings import Findings, findings_of
from sas_openml._analysis.frontier import Currency, Frontier
from sas_openml._analysis.gain import concentration_note, gains_of
from sas_openml._analysis.question import CONSTANT, RANKED, VARIANT, Question
from sas_openml._analysis.ranking import Ranking
from sas_openml._analysis.study import DatasetRuns, Study

__all__ = [
    "ALPHA",
    "CONSTANT",
    "MIN_DATASETS",
    "RANKED",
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
