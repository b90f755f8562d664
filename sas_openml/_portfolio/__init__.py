"""Learners, and the error matrix that they fill."""

from sas_openml._config.portfolios import PORTFOLIOS
from sas_openml._portfolio.catalogue import LEARNERS, learner_of, resolve_learner
from sas_openml._portfolio.classifiers.training import training_of
from sas_openml._portfolio.protocols import Parts, Protocol, ProtocolName, selector_rows
from sas_openml._portfolio.training import Bag, Predictions, Training

__all__ = [
    "LEARNERS",
    "PORTFOLIOS",
    "Bag",
    "Parts",
    "Predictions",
    "Protocol",
    "ProtocolName",
    "Training",
    "learner_of",
    "resolve_learner",
    "selector_rows",
    "training_of",
]
