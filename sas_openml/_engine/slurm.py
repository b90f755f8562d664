"""Keep a Dask cluster's workers running as SLURM jobs.

dask-jobqueue writes the job scripts. It would submit them too, but it only logs a refusal, waits
for ever for a job that died before it connected, and hands the API key to each.
"""

import logging
import os
import re
import shlex
import subprocess
import sys
import time
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any
from unittest.mock import patch

import dask

from sas_openml._core.errors import InputError
from sas_openml._engine.jobs import Resources

with patch("signal.signal"):  # its import would make Ctrl-C exit with status 0
    from dask_jobqueue import SLURMCluster

log = logging.getLogger("sas_openml")
_ATTEMPTS = 3


@dataclass
class _Slot:
    """One of the wanted workers, and the job that is to provide it."""

    job: Any = None
    has_connected: bool = False
    failures: int = 0


class SlurmJobs:
    """Submits the jobs at once, and cancels them when `stack` closes."""

    def __init__(self, stack: ExitStack, resources: Resources, directory: Path) -> None:
        try:
            self.cluster = stack.enter_context(SLURMCluster(**_settings(resources, directory)))
        except (TypeError, ValueError) as error:
            raise InputError(f"slurm: {error}") from None
        self._slots = [_Slot() for _ in range(resources.jobs or 1)]
        self._numbers, self._last_failure = count(), ""
        self._last_change = self._last_look = time.monotonic()
        stack.callback(lambda: [_call("scancel", s.job.job_id) for s in self._slots if s.job])
        if refusal := self._submit(self._slots[0]):
            raise InputError(refusal)
        log.info("Waiting for SLURM to start the jobs.")
        self._refill()

    def check(self) -> None:
        """Replace the jobs that have ended, and raise ConnectionError once none can start."""
        now = time.monotonic()
        if now - self._last_look < min(max(1, (now - self._last_change) / 4), 30):
            return  # a controller is shared, and a wait may take hours
        self._last_look = now
        connected = {worker.name for worker in list(self.cluster.scheduler.workers.values())}
        for slot in self._slots:
            if slot.job and slot.job.name in connected:
                slot.has_connected, slot.failures = True, 0
            elif slot.job and slot.has_connected:
                _call("scancel", slot.job.job_id)
                slot.job = None
        if waiting := [slot for slot in self._slots if slot.job and not slot.has_connected]:
            reply = _call("squeue", "--all", "--noheader", "--format=%i", f"--user={os.getuid()}")
            for slot in waiting:
                if not reply.returncode and slot.job.job_id not in reply.stdout.split():
                    self._fail(slot, _why_ended(slot.job))
        self._refill()
        if all(slot.failures >= _ATTEMPTS for slot in self._slots):
            raise ConnectionError(f"no job started in {_ATTEMPTS} attempts. {self._last_failure}")

    def _refill(self) -> None:
        for slot in self._slots:
            if not slot.job and slot.failures < _ATTEMPTS and (refusal := self._submit(slot)):
                self._fail(slot, refusal)

    def _submit(self, slot: _Slot) -> str | None:
        """Return SLURM's reason if it refuses."""
        spec, scheduler = self.cluster.new_spec, self.cluster.scheduler
        address = scheduler.contact_address or scheduler.address
        job = spec["cls"](address, name=f"job-{next(self._numbers)}", **spec["options"])
        quoted = shlex.quote(str(job.log_directory).replace("%", "%%"))  # dask-jobqueue does not
        job.job_header = job.job_header.replace(f" {job.log_directory}/", f" {quoted}/")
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


def _settings(resources: Resources, directory: Path) -> dict[str, Any]:
    """Each SLURM job is one worker, which runs one of our jobs at a time."""
    settings = {
        "memory": f"{resources.memory_gb or 8:g}GiB",
        "walltime": "24:00:00",
        "job_name": "sas-openml",
        "log_directory": str(directory / "slurm"),
        "python": dask.config.get("jobqueue.slurm.python") or shlex.quote(sys.executable),
    } | resources.slurm
    if not isinstance(options := settings.get("scheduler_options", {}), dict):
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
