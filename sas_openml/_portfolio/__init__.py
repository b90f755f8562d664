"""Learners, and the error matrix that they fill."""

from sas_openml._portfolio.catalogue import BUILT_IN, Learner, resolve_learner
from sas_openml._portfolio.pipelines import fit_learner
from sas_openml._portfolio.protocols import Parts, Problem, Protocol

__all__ = ["BUILT_IN", "Learner", "Parts", "Problem", "Protocol", "fit_learner", "resolve_learner"]
