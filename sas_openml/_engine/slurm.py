"""Keep a Dask cluster's workers running as SLURM jobs.

dask-jobqueue writes the job scripts. It would submit them too, but it only logs a refusal, waits
for ever for a job that died before it connected, and hands the API key to each.
"""

import logging
import os
import re
import shlex
import signal
import subprocess
import sys
import threading
import time
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

import dask

from sas_openml._core.errors import InputError
from sas_openml._engine.jobs import Resources

log = logging.getLogger("sas_openml")
_ATTEMPTS = 3
_LONGEST_PAUSE = 30
"""The most seconds between two looks at SLURM's queue."""


@dataclass
class _Slot:
    """One of the wanted workers, and the job that is to provide it."""

    job: Any = None
    has_connected: bool = False
    failures: int = 0


class SlurmJobs:
    """Submits the jobs at once, and cancels them when `stack` closes."""

    def __init__(self, stack: ExitStack, resources: Resources, directory: Path) -> None:
        cluster_class = _import_cluster()
        try:
            self.cluster = stack.enter_context(cluster_class(**_settings(resources, directory)))
        except (TypeError, ValueError) as error:
            raise InputError(f"slurm: {error}") from None
        self._slots = [_Slot() for _ in range(resources.jobs or 1)]
        self._numbers = count()
        self._last_failure = ""
        self._last_submission = time.monotonic()
        self._last_look = time.monotonic()
        stack.callback(self._cancel_all)
        refusal = self._submit(self._slots[0])
        if refusal:  # the first is refused for its settings, which the user can mend
            raise InputError(refusal)
        log.info("Waiting for SLURM to start the jobs.")
        self._refill()

    def check(self) -> None:
        """Replace the jobs that have ended, and raise ConnectionError once none can start."""
        # The controller is shared and a wait may take hours, so the pauses grow with the wait.
        now = time.monotonic()
        pause = min(max(1, (now - self._last_submission) / 4), _LONGEST_PAUSE)
        if now - self._last_look < pause:
            return
        self._last_look = now
        self._follow_workers()
        self._follow_waiting_jobs()
        self._refill()
        if all(slot.failures >= _ATTEMPTS for slot in self._slots):
            raise ConnectionError(f"no job started in {_ATTEMPTS} attempts. {self._last_failure}")

    def _follow_workers(self) -> None:
        """Note the workers that have connected, and free the slots of those that have left."""
        workers = list(self.cluster.scheduler.workers.values())  # Dask's thread may change them
        connected = {worker.name for worker in workers}
        for slot in self._slots:
            if slot.job and slot.job.name in connected:
                slot.has_connected = True
                slot.failures = 0
            elif slot.job and slot.has_connected:
                _call("scancel", slot.job.job_id)
                slot.job = None

    def _follow_waiting_jobs(self) -> None:
        """Count as failed the jobs that have left SLURM's queue without ever connecting."""
        waiting = [slot for slot in self._slots if slot.job and not slot.has_connected]
        if not waiting:
            return
        reply = _call("squeue", "--all", "--noheader", "--format=%i", f"--user={os.getuid()}")
        if reply.returncode:  # a busy controller says nothing about the jobs
            return
        for slot in waiting:
            if slot.job.job_id not in reply.stdout.split():
                self._fail(slot, _why_ended(slot.job))

    def _refill(self) -> None:
        for slot in self._slots:
            if slot.job or slot.failures >= _ATTEMPTS:
                continue
            refusal = self._submit(slot)
            if refusal:
                self._fail(slot, refusal)

    def _submit(self, slot: _Slot) -> str | None:
        """Submit a job for the slot. Return SLURM's reason if it refuses."""
        job = self._new_job()
        with job.job_file() as script:
            reply = _call("sbatch", script)
        found = re.search(job.job_id_regexp, reply.stdout)
        if reply.returncode or not found:
            return f"SLURM refused the job: {' '.join(reply.stderr.split())}"
        job.job_id = found["job_id"]
        slot.job = job
        slot.has_connected = False
        self._last_submission = time.monotonic()
        return None

    def _new_job(self) -> Any:
        spec = self.cluster.new_spec
        scheduler = self.cluster.scheduler
        address = scheduler.contact_address or scheduler.address
        job = spec["cls"](address, name=f"job-{next(self._numbers)}", **spec["options"])
        # dask-jobqueue does not quote the folder, and SLURM reads a % in it as a pattern.
        quoted = shlex.quote(str(job.log_directory).replace("%", "%%"))
        job.job_header = job.job_header.replace(f" {job.log_directory}/", f" {quoted}/")
        return job

    def _fail(self, slot: _Slot, reason: str) -> None:
        log.warning("%s", reason)
        slot.job = None
        slot.failures += 1
        self._last_failure = reason

    def _cancel_all(self) -> None:
        for slot in self._slots:
            if slot.job:
                _call("scancel", slot.job.job_id)


def _import_cluster() -> Any:
    """Return dask-jobqueue's `SLURMCluster`, and undo the handler that its import gives Ctrl-C.

    That handler would exit with status 0. Only the main thread may set one.
    """
    is_main_thread = threading.current_thread() is threading.main_thread()
    if not is_main_thread and "dask_jobqueue" not in sys.modules:
        raise InputError("to use SLURM from a thread, import dask_jobqueue in the main one first.")
    handler = signal.getsignal(signal.SIGINT)
    try:
        from dask_jobqueue import SLURMCluster
    finally:
        if is_main_thread and handler is not None:  # None is one that was not set from Python
            signal.signal(signal.SIGINT, handler)
    return SLURMCluster


def _settings(resources: Resources, directory: Path) -> dict[str, Any]:
    """Return the cluster's settings. A SLURM job is one worker, for one of our jobs at a time."""
    defaults = {
        "memory": f"{resources.memory_gb or 8:g}GiB",
        "walltime": "24:00:00",
        "job_name": "sas-openml",
        "log_directory": str(directory / "slurm"),
        "python": dask.config.get("jobqueue.slurm.python") or shlex.quote(sys.executable),
    }
    settings = defaults | resources.slurm
    options = settings.get("scheduler_options", {})
    if not isinstance(options, dict):
        raise InputError("scheduler_options must hold keys, such as {interface: ib0}.")
    if re.search(r"[\\\n\r]", str(settings["log_directory"])):
        raise InputError("give a log_directory with no backslash or line break in its path.")
    settings["scheduler_options"] = {"dashboard_address": None} | options
    return settings | {"cores": 1, "processes": 1, "job_cpu": resources.threads, "n_workers": 0}


def _call(*command: str) -> "subprocess.CompletedProcess[str]":
    # sbatch hands its environment to the job.
    environment = {name: value for name, value in os.environ.items() if name != "OPENML_API_KEY"}
    return subprocess.run(command, capture_output=True, text=True, env=environment, check=False)


def _why_ended(job: Any) -> str:
    path = Path(job.log_directory or "", f"{job.job_name}-{job.job_id}.err")
    lines = path.read_text(errors="replace").strip().splitlines() if path.is_file() else []
    detail = f"{path} ends with {lines[-1][:300]!r}" if lines else f"It wrote nothing to {path}"
    return f"SLURM job {job.job_id} ended before its worker connected. {detail}"
