"""Run tasks in a child process that may crash, hang or be killed without harm to the rest.

A process pool cannot do this: one segfault fails all of its jobs, and none can be timed out.
Each thread of the executor, local or on a Dask worker, therefore minds one reusable child.
"""

import contextlib
import os
import signal
import subprocess
import sys
import threading
import time
from dataclasses import dataclass
from multiprocessing import Pipe
from pathlib import Path

import cloudpickle
import psutil

from sas_openml._core.kinds import Status
from sas_openml._engine.tasks import Outcome, Resources, Task

_THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "LOKY_MAX_CPU_COUNT",
)
_POLL_SECONDS = 0.2
_WORKER = "sas_openml._engine.worker"


@dataclass(frozen=True)
class Conditions:
    """What all tasks of one command run under."""

    command_id: str
    directory: Path
    versions: dict[str, str]
    resources: Resources


class Sandbox:
    def __init__(self, conditions: Conditions) -> None:
        self._conditions, self._resources = conditions, conditions.resources
        self._pipe, far_end = Pipe()
        environment = os.environ | dict.fromkeys(_THREAD_VARIABLES, str(self._resources.threads))
        folders = (*sys.path, *self._resources.module_folders)
        environment["PYTHONPATH"] = os.pathsep.join(path or "." for path in folders)
        environment.pop("OPENML_API_KEY", None)
        arguments = ["-P", "-m", _WORKER, str(far_end.fileno()), str(os.getpid())]
        with far_end, (conditions.directory / "workers.log").open("ab") as log:
            self._process = subprocess.Popen(
                [sys.executable, *arguments],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env=environment,
                pass_fds=[far_end.fileno()],
                start_new_session=True,  # Ctrl-C reaches the command alone, which then ends us
            )

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def run(self, task: Task) -> Outcome:
        try:
            self._pipe.send_bytes(cloudpickle.dumps((task, self._conditions)))
            # The first reply says that the imports are done. They do not count towards a timeout.
            outcome = self._wait(None)
            return self._wait(self._resources.timeout) if outcome.status is Status.OK else outcome
        except (EOFError, OSError, psutil.NoSuchProcess):
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._process.wait(timeout=5)
            self.kill()
            return Outcome(Status.FAILED, _cause_of_death(self._process.returncode))

    def kill(self) -> None:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()

    def _wait(self, timeout: float | None) -> Outcome:
        start, memory_gb = time.monotonic(), self._resources.memory_gb
        while not self._pipe.poll(_POLL_SECONDS):
            if not self.is_alive:
                raise EOFError
            if timeout and time.monotonic() - start > timeout:
                self.kill()
                return Outcome(Status.TIMEOUT, f"timed out after {timeout:g} seconds")
            if (
                memory_gb
                and psutil.Process(self._process.pid).memory_info().rss > memory_gb * 2**30
            ):
                self.kill()
                return Outcome(Status.FAILED, f"out of memory: it used more than {memory_gb:g} GB")
        outcome: Outcome = self._pipe.recv()
        return outcome


def _cause_of_death(code: int) -> str:
    if code >= 0:
        return f"the worker exited with status {code}"
    hint = ", most likely for running out of memory" if -code == signal.SIGKILL else ""
    return f"the worker was killed by signal {-code} ({signal.strsignal(-code)}){hint}"


_sandboxes: dict[tuple[str, int, bool], Sandbox] = {}
_ended_commands: set[str] = set()
_lock = threading.Lock()


def run_isolated(task: Task, conditions: Conditions) -> Outcome:
    """The function that the scheduler runs for every task."""
    # On macOS, torch and LightGBM bring an OpenMP each and can crash in one process.
    apart = sys.platform == "darwin" and "torch" in task.imports
    slot = (conditions.command_id, threading.get_ident(), apart)
    with _lock:
        if conditions.command_id in _ended_commands:
            return Outcome(Status.FAILED, "the command has ended")
        if slot not in _sandboxes or not _sandboxes[slot].is_alive:
            _sandboxes[slot] = Sandbox(conditions)
        sandbox = _sandboxes[slot]
    return sandbox.run(task)


def end_sandboxes(command_id: str) -> None:
    with _lock:
        _ended_commands.add(command_id)
        for slot in [slot for slot in _sandboxes if slot[0] == command_id]:
            _sandboxes.pop(slot).kill()
