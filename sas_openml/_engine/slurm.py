"""Keep a Dask cluster's workers running as SLURM jobs.

dask-jobqueue writes the job scripts. It would submit them too, but it only logs a refusal, and
waits for ever for a job that died before it connected.
"""

import logging
import os
import re
import shlex
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any
from unittest.mock import patch

import dask
import distributed  # noqa: F401  (loaded ahead of the patch below)

from sas_openml._core.errors import InputError
from sas_openml._engine.tasks import Resources

with patch("signal.signal"):  # its import would make Ctrl-C exit with status 0
    from dask_jobqueue import SLURMCluster

log = logging.getLogger("sas_openml")
_ATTEMPTS = 3
_LONGEST_PAUSE = 30


def slurm_settings(resources: Resources, directory: Path) -> dict[str, Any]:
    """dask-jobqueue's settings: each job is one worker, which runs one unit at a time."""
    defaults = {
        "memory": f"{resources.memory_gb or 8:g}GiB",
        "walltime": "24:00:00",
        "job_name": "sas-openml",
        "log_directory": str(directory / "slurm"),
        "python": dask.config.get("jobqueue.slurm.python") or shlex.quote(sys.executable),
    }
    options = resources.slurm.get("scheduler_options", {})
    if not isinstance(options, dict):
        raise InputError("slurm: scheduler_options must hold keys, such as {interface: ib0}.")
    fixed = {"cores": 1, "processes": 1, "job_cpu": resources.threads, "n_workers": 0}
    merged = {"scheduler_options": {"dashboard_address": None} | options}
    settings = defaults | resources.slurm | fixed | merged
    if re.search(r"[\\\n\r]", str(settings["log_directory"])):
        raise InputError(
            f"SLURM cannot write logs to {settings['log_directory']!r}. Under 'slurm', give a "
            "log_directory with no backslash or line break."
        )
    return settings


@dataclass
class _Slot:
    """One of the wanted workers, and the job that is to provide it."""

    job: Any = None
    has_connected: bool = False
    failures: int = 0


class Jobs:
    def __init__(self, cluster: Any, wanted: int) -> None:
        self.cluster, self._slots = cluster, [_Slot() for _ in range(wanted)]
        self._numbers, self._last_failure = count(), ""
        self._last_change = self._last_look = time.monotonic()

    def start(self) -> None:
        if refusal := self._submit(self._slots[0]):
            raise InputError(refusal)
        self._refill()
        log.info("Waiting for SLURM to start the jobs.")

    def tend(self) -> None:
        """Replace the jobs that have ended, and raise ConnectionError once none can start."""
        now = time.monotonic()
        if now - self._last_look < min((now - self._last_change) / 4, _LONGEST_PAUSE):
            return  # a controller is shared, and a wait may take hours
        self._last_look = now
        connected = {worker.name for worker in list(self.cluster.scheduler.workers.values())}
        waiting = []
        for slot in self._slots:
            if slot.job and slot.job.name in connected:
                slot.has_connected, slot.failures = True, 0
            elif slot.job and slot.has_connected:
                self._cancel([slot])
            elif slot.job:
                waiting.append(slot)
        if waiting and (queued := _queued()) is not None:
            for slot in waiting:
                if slot.job.job_id not in queued:
                    self._fail(slot, _obituary(slot.job))
        self._refill()
        if all(slot.failures >= _ATTEMPTS for slot in self._slots):
            raise ConnectionError(f"no job started in {_ATTEMPTS} attempts. {self._last_failure}")

    def end(self) -> None:
        self._cancel([slot for slot in self._slots if slot.job])

    def _refill(self) -> None:
        for slot in self._slots:
            if not slot.job and slot.failures < _ATTEMPTS and (refusal := self._submit(slot)):
                self._fail(slot, refusal)

    def _submit(self, slot: _Slot) -> str | None:
        """Return SLURM's reason if it refuses."""
        spec, scheduler = self.cluster.new_spec, self.cluster.scheduler
        address = scheduler.contact_address or scheduler.address
        job = spec["cls"](address, name=f"job-{next(self._numbers)}", **spec["options"])
        if job.log_directory:  # dask-jobqueue does not quote it
            quoted = shlex.quote(str(job.log_directory).replace("%", "%%"))
            for flag in ("#SBATCH -e", "#SBATCH -o"):
                plain = f"{flag} {job.log_directory}/"
                job.job_header = job.job_header.replace(plain, f"{flag} {quoted}/")
        with job.job_file() as script:
            reply = _call("sbatch", script)
        if reply.returncode or not (found := re.search(job.job_id_regexp, reply.stdout)):
            return f"SLURM refused the job: {' '.join(reply.stderr.split())}"
        job.job_id, slot.job, slot.has_connected = found["job_id"], job, False
        self._last_change = time.monotonic()
        return None

    def _fail(self, slot: _Slot, reason: str) -> None:
        log.warning("%s", reason)
        slot.job, slot.failures, self._last_failure = None, slot.failures + 1, reason

    def _cancel(self, slots: list[_Slot]) -> None:
        for slot in slots:
            _call("scancel", slot.job.job_id)
            slot.job = None


@contextmanager
def slurm_jobs(resources: Resources, directory: Path) -> Iterator[Jobs]:
    try:
        cluster = SLURMCluster(**slurm_settings(resources, directory))
    except (TypeError, ValueError) as error:
        raise InputError(f"slurm: {error}") from None
    with cluster:
        jobs = Jobs(cluster, resources.jobs or 1)
        try:
            jobs.start()
            yield jobs
        finally:
            jobs.end()


def _call(*command: str) -> "subprocess.CompletedProcess[str]":
    # sbatch hands its environment to the job.
    environment = {name: value for name, value in os.environ.items() if name != "OPENML_API_KEY"}
    return subprocess.run(command, capture_output=True, text=True, env=environment, check=False)


def _queued() -> list[str] | None:
    """Return the ids of our jobs that wait or run, or None if the controller does not answer."""
    reply = _call("squeue", "--all", "--noheader", "--format=%i", f"--user={os.getuid()}")
    return None if reply.returncode else reply.stdout.split()


def _obituary(job: Any) -> str:
    path = Path(job.log_directory or "", f"{job.job_name}-{job.job_id}.err")
    lines = path.read_text(errors="replace").strip().splitlines() if path.is_file() else []
    detail = f"{path} ends with {lines[-1][:300]!r}" if lines else f"It wrote nothing to {path}"
    return f"SLURM job {job.job_id} ended before its worker connected. {detail}"
