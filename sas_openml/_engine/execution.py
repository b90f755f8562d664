"""Feed a queue's jobs to an executor, local or on a cluster, until none is left."""

import logging
import shutil
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack
from importlib.util import find_spec
from pathlib import Path

from sas_openml._core.errors import InputError, describe
from sas_openml._core.kinds import Status
from sas_openml._engine.isolation import JobContext, end_workers, pack, run_isolated, unpack
from sas_openml._engine.jobs import Backend, Job, JobQueue, Outcome, Resources

log = logging.getLogger("sas_openml")
# Some jobs wait in the executor, so that no worker idles while the queue handles a result.
_JOBS_PER_WORKER = 4
Running = dict[Future[Outcome], Job]


def check_backend(resources: Resources) -> None:
    """Refuse a scheduler that cannot work here, before any data is loaded."""
    kind = resources.scheduler
    module = "dask_jobqueue" if kind == "slurm" else "distributed"
    extra = "slurm" if kind == "slurm" else "dask"
    if kind != "local" and find_spec(module) is None:
        raise InputError(f"--scheduler {kind} needs {module}: run `pip install '.[{extra}]'`.")
    if kind == "slurm" and shutil.which("sbatch") is None:
        raise InputError("--scheduler slurm needs sbatch on the PATH. Start it on a login node.")
    if kind in ("local", "dask") and resources.threads > _cores():
        raise InputError(f"threads is {resources.threads}, but there are only {_cores()} cores.")


def execute(queue: JobQueue, resources: Resources, directory: Path) -> None:
    """Run all of the queue's jobs. Workers log to `directory`, and import from today's sys.path."""
    context = JobContext(resources, directory / "workers.log")
    running: Running = {}
    with ExitStack() as stack:
        backend = _open_backend(stack, context)
        while running or queue.has_ready_jobs:
            if queue.has_ready_jobs and len(running) < _JOBS_PER_WORKER * backend.workers():
                _submit_next(queue, running, backend, context)
            else:
                _finish_next(queue, running)
            backend.check()


def _submit_next(queue: JobQueue, running: Running, backend: Backend, context: JobContext) -> None:
    job = queue.take()
    try:
        pickled, is_apart = pack(job)
    except Exception as error:  # a user's object may hold a lock or an open file
        cause = f"it cannot be sent to a worker ({describe(error)})"
        queue.finish(job, Outcome(Status.FAILED, cause))
        return
    future = backend.executor.submit(run_isolated, pickled, is_apart, context)
    running[future] = job


def _finish_next(queue: JobQueue, running: Running) -> None:
    """Wait up to a second for a job to end, and hand the earliest that has back to the queue."""
    done = wait(running, timeout=1, return_when=FIRST_COMPLETED).done
    if done:
        earliest = next(future for future in running if future in done)
        queue.finish(running.pop(earliest), _outcome(earliest))


def _outcome(future: Future[Outcome]) -> Outcome:
    if future.cancelled():
        raise ConnectionError("the cluster cancelled the work, or its scheduler has gone")
    error = future.exception()  # the executor's own, as when Dask gives up on a job
    return Outcome(Status.FAILED, describe(error)) if error else unpack(future.result())


def _open_backend(stack: ExitStack, context: JobContext) -> Backend:
    resources = context.resources
    workers = _local_workers(resources) if resources.scheduler in ("local", "dask") else 0
    if resources.scheduler != "local":
        from sas_openml._engine.clusters import open_cluster  # Dask is an extra

        return open_cluster(stack, context, workers)
    threads = stack.enter_context(ThreadPoolExecutor(workers))
    stack.callback(end_workers, context.command_id)
    return Backend(threads, lambda: workers)


def _local_workers(resources: Resources) -> int:
    most = _cores() // resources.threads
    if resources.jobs and resources.jobs > most:
        log.warning("Using %d workers, not %d: there are %d cores.", most, resources.jobs, _cores())
    return min(resources.jobs or most, most)


def _cores() -> int:
    from joblib import cpu_count  # it keeps to a container's quota, but loads NumPy

    return int(cpu_count())
