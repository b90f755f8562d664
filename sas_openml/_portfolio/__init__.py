"""Learners, and the error matrix that they fill."""

from sas_openml._config.entry import PORTFOLIOS
from sas_openml._portfolio.catalogue import LEARNERS, resolve_learner
from sas_openml._portfolio.training import Bag, Training, TrainingProtocol, selector_rows

__all__ = [
    "LEARNERS",
    "PORTFOLIOS",
    "Bag",
    "Training",
    "TrainingProtocol",
    "resolve_learner",
    "selector_rows",
]
