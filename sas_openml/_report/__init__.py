"""Turn run folders into a page, and into the tables and figures of a paper."""

from sas_openml._report.gallery import figures_of
from sas_openml._report.writing import write_report

__all__ = ["figures_of", "write_report"]
