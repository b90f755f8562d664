"""How to compute: run jobs in isolation, here or on a cluster."""

from sas_openml._engine.devices import workers_device
from sas_openml._engine.execution import check_backend, execute
from sas_openml._engine.gpu import is_out_of_gpu_memory, own_card
from sas_openml._engine.isolation import head_start
from sas_openml._engine.jobs import Job, JobQueue, Outcome, Resources

__all__ = [
    "Job",
    "JobQueue",
    "Outcome",
    "Resources",
    "check_backend",
    "execute",
    "head_start",
    "is_out_of_gpu_memory",
    "own_card",
    "workers_device",
]
