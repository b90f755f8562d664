"""Whether the workers have a GPU. Only they load torch."""

import sys
from pathlib import Path

from sas_openml._config.fingerprint import library_versions
from sas_openml._core.errors import InputError
from sas_openml._engine.execution import execute
from sas_openml._engine.jobs import Job, Outcome, Resources

_DRIVERS = ("/dev/nvidiactl", "/dev/kfd", "/dev/dxg")  # NVIDIA's, AMD's, and that of WSL


def workers_device(resources: Resources, directory: Path) -> str:
    """Return what "auto" means in this run: "cuda" or "cpu"."""
    has_driver = any(Path(driver).exists() for driver in _DRIVERS)
    is_here = resources.scheduler in ("local", "dask")
    is_built_for_cpu = library_versions()["torch"].endswith("+cpu")
    if is_built_for_cpu or (is_here and not has_driver):
        return "cpu"
    if resources.scheduler == "slurm":  # to ask a worker would mean waiting in the queue twice
        return "cuda" if "gpu" in str(resources.slurm).lower() else "cpu"
    question = _HasCard()
    execute(question, resources, directory)
    return "cuda" if question.answer else "cpu"


class _HasCard:
    """A job, and a queue that holds only it."""

    imports = ("torch",)
    has_ready_jobs = True
    answer = False

    def __call__(self) -> bool:
        return bool(sys.modules["torch"].cuda.is_available())

    def take(self) -> Job:
        self.has_ready_jobs = False
        return self

    def finish(self, job: Job, outcome: Outcome) -> None:
        if outcome.error:
            raise InputError(f"cannot ask a worker whether it has a GPU: {outcome.error}")
        self.answer = outcome.value
