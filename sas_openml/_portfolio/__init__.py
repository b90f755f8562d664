"""Learners, and the error matrix that they fill."""

from sas_openml._config.entry import PORTFOLIOS
from sas_openml._portfolio.catalogue import LEARNERS
from sas_openml._portfolio.earlier import (
    Protocol,
    ProtocolName,
    learner_of,
    resolve_learner,
    training_of,
)
from sas_openml._portfolio.training import Bag, Parts, Training, TrainingProtocol, selector_rows

__all__ = [
    "LEARNERS",
    "PORTFOLIOS",
    "Bag",
    "Parts",
    "Protocol",
    "ProtocolName",
    "Training",
    "TrainingProtocol",
    "learner_of",
    "resolve_learner",
    "selector_rows",
    "training_of",
]
