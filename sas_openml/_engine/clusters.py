"""An executor on Dask: a cluster of our own, one of SLURM jobs, or the user's."""

import pickle
from contextlib import ExitStack, suppress
from typing import Any

from distributed import Client, LocalCluster, SchedulerPlugin

from sas_openml._core.errors import InputError, describe
from sas_openml._engine.isolation import JobContext, end_workers
from sas_openml._engine.jobs import Backend

_CONNECT_SECONDS = 10


def open_cluster(stack: ExitStack, context: JobContext, local_workers: int) -> Backend:
    resources, jobs = context.resources, None
    cluster: Any = resources.scheduler
    if cluster == "slurm":
        from sas_openml._engine.slurm import SlurmJobs

        jobs = SlurmJobs(stack, resources, context.log.parent)
        cluster = jobs.cluster
    elif cluster == "dask":  # threads suffice: each only waits for its worker process
        sizes = {"n_workers": local_workers, "threads_per_worker": 1, "memory_limit": 0}
        place = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": None}
        cluster = stack.enter_context(LocalCluster(processes=False, **sizes, **place))
    try:
        client = stack.enter_context(
            Client(cluster, timeout=_CONNECT_SECONDS, set_as_default=False)
        )
    except (OSError, TypeError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {cluster} ({describe(error)}).") from None
    if isinstance(cluster, str):  # it goes on if this command is killed
        client.register_plugin(DaskCleanup(client.id, context.command_id))
    executor = client.get_executor(pure=False)

    @stack.callback
    def end_work() -> None:
        with suppress(OSError, RuntimeError):  # the cluster may be gone already
            executor.shutdown(wait=False)  # cancels the jobs that wait for a worker
            client.run(end_workers, context.command_id, on_error="ignore")

    def workers() -> int:
        threads = client.nthreads() if client.status == "running" else {}
        return max(resources.jobs or 1, int(sum(threads.values())))

    return Backend(executor, workers, jobs.check) if jobs else Backend(executor, workers)


class DaskCleanup(SchedulerPlugin):
    """Ends a command's worker processes on every machine once its client has gone."""

    def __init__(self, client_id: str, command_id: str) -> None:
        self.name, self._client_id, self._command_id = command_id, client_id, command_id

    def remove_client(self, scheduler: Any, client: str) -> None:
        if client == self._client_id:
            call = {"function": end_workers, "args": (self._command_id,)}
            message = {"op": "run", **{key: pickle.dumps(part) for key, part in call.items()}}
            scheduler.loop.add_callback(scheduler.broadcast, msg=message, on_error="ignore")
            scheduler.remove_plugin(self.name)
