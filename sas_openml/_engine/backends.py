"""An executor on local processes, on Dask or on SLURM."""

import logging
import shutil
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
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
    executor: Executor
    slots: Callable[[], int]
    end_work: Callable[[], object]
    tend: Callable[[], object] = lambda: None
    """Called every second. It raises if there will never be a worker."""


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


@contextmanager
def open_backend(resources: Resources, directory: Path, command_id: str) -> Iterator[Backend]:
    if resources.scheduler == "local":
        workers = local_workers(resources, cpu_count())
        yield Backend(
            ThreadPoolExecutor(workers), lambda: workers, lambda: end_sandboxes(command_id)
        )
    elif resources.scheduler == "slurm":
        from sas_openml._engine.slurm import slurm_jobs

        with (
            slurm_jobs(resources, directory) as jobs,
            _on_dask(jobs.cluster, resources, command_id) as backend,
        ):
            yield replace(backend, tend=jobs.tend)
    elif resources.scheduler == "dask":
        from distributed import LocalCluster

        # Threads suffice: each only minds the child process that does the work.
        cluster = LocalCluster(
            n_workers=local_workers(resources, cpu_count()),
            threads_per_worker=1,
            processes=False,
            dashboard_address=None,
            host="127.0.0.1",
            protocol="tcp",
            memory_limit=0,
        )
        with cluster, _on_dask(cluster, resources, command_id) as backend:
            yield backend
    else:
        with _on_dask(resources.scheduler, resources, command_id) as backend:
            yield backend


@contextmanager
def _on_dask(cluster: Any, resources: Resources, command_id: str) -> Iterator[Backend]:
    from distributed import Client

    from sas_openml._engine.janitor import Janitor

    try:
        client = Client(cluster, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, TypeError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {cluster} ({describe(error)}).") from None
    executor = client.get_executor(pure=False)

    def end_work() -> None:
        with suppress(OSError, RuntimeError):  # the cluster may be gone already
            executor.shutdown(wait=False)  # cancels the tasks that wait for a worker
            client.run(end_sandboxes, command_id, on_error="ignore")

    def slots() -> int:
        return max(resources.jobs or 1, sum(client.nthreads().values()))

    with client:
        if isinstance(cluster, str):  # it goes on if this command is killed
            client.register_plugin(Janitor(client.id, command_id))
        yield Backend(executor, slots, end_work)
