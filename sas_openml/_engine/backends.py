"""An amltk Scheduler on local processes, on Dask or on SLURM."""

import logging
import shutil
import subprocess
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from joblib import cpu_count

from sas_openml._core.errors import InputError, describe
from sas_openml._engine.sandbox import end_sandboxes
from sas_openml._engine.tasks import Resources

log = logging.getLogger("sas_openml")
_CONNECT_SECONDS = 10


@dataclass(frozen=True)
class Backend:
    scheduler: Any
    slots: Callable[[], int]
    end_workers: Callable[[], object]


def check_backend(resources: Resources) -> None:
    """Refuse a scheduler that cannot work here, before any data is loaded."""
    kind = resources.scheduler
    module, extra = ("dask_jobqueue", "slurm") if kind == "slurm" else ("distributed", "dask")
    if kind != "local" and find_spec(module) is None:
        raise InputError(f"--scheduler {kind} needs {module}: run `pip install '.[{extra}]'`.")
    if kind == "slurm" and shutil.which("sbatch") is None:
        raise InputError("--scheduler slurm needs sbatch on the PATH. Start it on a login node.")
    if kind in ("local", "dask") and resources.threads > cpu_count():
        raise InputError(f"threads is {resources.threads}, but there are only {cpu_count()} cores.")


def local_workers(resources: Resources, cores: int) -> int:
    most = cores // resources.threads
    if resources.jobs and resources.jobs > most:
        log.warning("Using %d workers, not %d: there are %d cores.", most, resources.jobs, cores)
    return min(resources.jobs or most, most)


def slurm_settings(resources: Resources, directory: Path) -> dict[str, Any]:
    """dask-jobqueue's settings: each job is one worker, which runs one unit at a time."""
    defaults = {
        "memory": f"{resources.memory_gb or 8:g}GiB",
        "walltime": "24:00:00",
        "job_name": "sas-openml",
        "log_directory": str(directory / "slurm"),
    }
    options = resources.slurm.get("scheduler_options", {})
    if not isinstance(options, dict):
        raise InputError("slurm: scheduler_options must hold keys, such as {interface: ib0}.")
    fixed = {"cores": 1, "processes": 1, "job_cpu": resources.threads}
    merged = {"scheduler_options": {"dashboard_address": None} | options}
    return defaults | resources.slurm | fixed | merged


@contextmanager
def open_backend(resources: Resources, directory: Path, command_id: str) -> Iterator[Backend]:
    from amltk import Scheduler

    if resources.scheduler == "local":
        workers = local_workers(resources, cpu_count())
        scheduler = Scheduler(ThreadPoolExecutor(workers), terminate=False)
        yield Backend(scheduler, lambda: workers, lambda: end_sandboxes(command_id))
        return

    with _dask_client(resources, directory) as client:

        def end_workers() -> None:
            with suppress(OSError, RuntimeError):  # the cluster may be gone already
                client.run(end_sandboxes, command_id, on_error="ignore")

        def slots() -> int:
            return max(resources.jobs or 1, sum(client.nthreads().values()))

        scheduler = Scheduler(client.get_executor(pure=False), terminate=False)
        yield Backend(scheduler, slots, end_workers)


@contextmanager
def _dask_client(resources: Resources, directory: Path) -> Iterator[Any]:
    from distributed import Client, LocalCluster

    if "://" in resources.scheduler:
        try:
            client = Client(resources.scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, TypeError, ValueError) as error:
            raise InputError(
                f"no Dask scheduler answers at {resources.scheduler} ({describe(error)})."
            ) from None
        with client:
            yield client
        return

    if resources.scheduler == "dask":
        workers = local_workers(resources, cpu_count())
        # Threads suffice: each only minds the child process that does the work.
        cluster = LocalCluster(
            n_workers=workers,
            threads_per_worker=1,
            processes=False,
            dashboard_address=None,
            host="127.0.0.1",
            protocol="tcp",
            memory_limit=0,
        )
    else:
        cluster = _slurm_cluster(resources, directory)
    with cluster, Client(cluster, set_as_default=False) as client:
        yield client


def _slurm_cluster(resources: Resources, directory: Path) -> Any:
    from dask_jobqueue import SLURMCluster

    jobs = resources.jobs or 1
    try:
        cluster = SLURMCluster(**slurm_settings(resources, directory))
    except (TypeError, ValueError) as error:
        raise InputError(f"slurm: {error}") from None
    # dask-jobqueue only logs a refused job, and the run would wait for its workers for ever.
    trial = subprocess.run(
        ["sbatch", "--test-only"],
        input=cluster.job_script(),
        capture_output=True,
        text=True,
        check=False,
    )
    if trial.returncode:
        cluster.close()
        raise InputError(f"SLURM refused the job: {' '.join(trial.stderr.split())}")
    cluster.adapt(minimum=jobs, maximum=jobs)  # replaces a job that reaches its walltime
    return cluster
