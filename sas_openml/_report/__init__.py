"""Turn findings into a page, and into the tables, figures and text of a paper.

The modules named `*_tables` describe each `Table`, and those in `figures` each `Chart`. `writing`
collects them and writes every format. No statistic is computed here that the verdict rests on.
"""

from sas_openml._report.gallery import figures_of
from sas_openml._report.writing import write_report

__all__ = ["figures_of", "write_report"]
