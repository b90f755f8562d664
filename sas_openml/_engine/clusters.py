"""An executor on Dask: a cluster of our own, one of SLURM jobs, or the user's."""

import pickle
from contextlib import ExitStack, suppress
from dataclasses import replace
from typing import Any

from distributed import Client, LocalCluster, SchedulerPlugin

from sas_openml._core.errors import InputError, describe
from sas_openml._engine.isolation import JobContext, end_workers
from sas_openml._engine.jobs import Backend
from sas_openml._engine.slurm import SlurmJobs

_CONNECT_SECONDS = 10


def open_cluster(stack: ExitStack, context: JobContext, local_workers: int) -> Backend:
    """Start or join the cluster that the scheduler names. Our work ends when `stack` closes."""
    resources = context.resources
    if resources.scheduler == "slurm":
        jobs = SlurmJobs(stack, resources, context.log.parent)
        return replace(_backend(stack, context, jobs.cluster), check=jobs.check)
    if resources.scheduler == "dask":
        return _backend(stack, context, stack.enter_context(_local_cluster(local_workers)))
    return _backend(stack, context, resources.scheduler)


def _local_cluster(n_workers: int) -> Any:
    return LocalCluster(
        n_workers=n_workers,
        processes=False,  # threads suffice: each only waits for its worker process
        threads_per_worker=1,
        memory_limit=0,
        host="127.0.0.1",
        protocol="tcp",
        dashboard_address=None,
    )


def _backend(stack: ExitStack, context: JobContext, cluster: Any) -> Backend:
    """Connect to a cluster of ours, or to the address of the user's."""
    try:
        client = Client(cluster, timeout=_CONNECT_SECONDS, set_as_default=False)
        stack.enter_context(client)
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
        return max(context.resources.jobs or 1, int(sum(threads.values())))

    return Backend(executor, workers)


class DaskCleanup(SchedulerPlugin):
    """Ends a command's worker processes on every machine once its client has gone."""

    def __init__(self, client_id: str, command_id: str) -> None:
        self.name = command_id
        self._client_id = client_id
        self._command_id = command_id

    def remove_client(self, scheduler: Any, client: str) -> None:
        if client != self._client_id:
            return
        # This is the message that `Client.run` sends, for which no client is left.
        message = {
            "op": "run",
            "function": pickle.dumps(end_workers),
            "args": pickle.dumps((self._command_id,)),
        }
        scheduler.loop.add_callback(scheduler.broadcast, msg=message, on_error="ignore")
        scheduler.remove_plugin(self.name)
