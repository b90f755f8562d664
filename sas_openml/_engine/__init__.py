"""How to compute: run tasks in isolation, here or on a cluster."""

from sas_openml._engine.backends import check_backend
from sas_openml._engine.batch import run_all
from sas_openml._engine.driver import execute
from sas_openml._engine.sandbox import head_start
from sas_openml._engine.tasks import Agenda, Job, Outcome, Resources

__all__ = [
    "Agenda",
    "Job",
    "Outcome",
    "Resources",
    "check_backend",
    "execute",
    "head_start",
    "run_all",
]
