"""Run jobs in a worker process that may crash, hang or be killed without harm to the rest.

Each thread of the executor, local or on Dask, has one. The pools of loky and pebble limit no
memory, and leave processes running after a timeout or a `kill -9` on the command.
"""

import os
import pickle
import signal
import subprocess
import sys
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from multiprocessing import Pipe
from pathlib import Path
from typing import NamedTuple

import cloudpickle
import psutil

from sas_openml._config.fingerprint import library_versions
from sas_openml._core.kinds import Status
from sas_openml._engine.jobs import Job, Outcome, Resources

_THREAD_LIMITS = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "LOKY_MAX_CPU_COUNT",
)
_POLL_SECONDS = 0.2
_SECONDS_TO_END = 5
"""A supervisor gets this long to end what the worker started, before its group is killed."""


@dataclass(frozen=True)
class JobContext:
    """What all jobs of one command run under."""

    resources: Resources
    log: Path
    command_id: str = field(default_factory=lambda: uuid.uuid4().hex)
    versions: dict[str, str] = field(default_factory=library_versions)
    worker_number: int = 0
    prefix: str = sys.prefix
    path: tuple[str, ...] = field(default_factory=lambda: tuple(map(os.path.abspath, sys.path)))

    def import_folders(self) -> list[str]:
        """Return the command's, after this process's own if its Python is installed elsewhere."""
        own = [] if sys.prefix == self.prefix else sys.path
        return [*own, *self.path]


class Worker:
    """The command's end of one worker process, which runs under `supervisor.py`."""

    def __init__(self, context: JobContext, *imports: str) -> None:
        self._pipe, far_end = Pipe()
        self._is_used = False
        self.should_retry = False
        """Whether it ended for a reason that need not be its last job's fault."""
        environment = os.environ | dict.fromkeys(_THREAD_LIMITS, str(context.resources.threads))
        environment["PYTHONPATH"] = os.pathsep.join(context.import_folders())
        environment.pop("OPENML_API_KEY", None)
        script = Path(__file__).with_name("supervisor.py")
        with far_end, context.log.open("ab") as log:
            self._supervisor = subprocess.Popen(
                [sys.executable, "-P", script, str(os.getpid()), str(far_end.fileno()), *imports],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env=environment,
                pass_fds=[far_end.fileno()],
                start_new_session=True,  # Ctrl-C reaches the command alone, which then ends us
            )

    @property
    def is_alive(self) -> bool:
        return self._supervisor.poll() is None

    def run(self, job: bytes, context: JobContext) -> Outcome:
        """Send it a pickled job, and wait for the outcome within the limits of time and memory."""
        timeout = context.resources.timeout
        memory_gb = context.resources.memory_gb
        try:
            self._pipe.send((job, context, context.import_folders()))
            # The first reply says that the imports are done. They do not count towards a timeout.
            imported = self._reply(None, memory_gb)
            if imported.status is not Status.OK:
                return imported
            return self._reply(timeout, memory_gb)
        except (EOFError, OSError, psutil.NoSuchProcess):
            status = self._await_end()
            self.should_retry = status < 0  # ended from outside, as by SLURM
            return Outcome(Status.FAILED, _cause_of_death(status))
        finally:
            self._is_used = True

    def end(self) -> None:
        """End the worker and all that it has started."""
        if self.is_alive:
            self._supervisor.terminate()
            self._await_end()

    def _await_end(self) -> int:
        with suppress(subprocess.TimeoutExpired):
            self._supervisor.wait(_SECONDS_TO_END)
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._supervisor.pid, signal.SIGKILL)
        return self._supervisor.wait()

    def _reply(self, timeout: float | None, memory_gb: float | None) -> Outcome:
        start = time.monotonic()
        while not self._pipe.poll(_POLL_SECONDS):
            if not self.is_alive:
                raise EOFError
            if timeout and time.monotonic() - start > timeout:
                self.end()
                return Outcome(Status.TIMEOUT, f"timed out after {timeout:g} seconds")
            # Resident sizes count a shared page once for each process. Shares are slower to read.
            if memory_gb and self._gb() > memory_gb and self._gb(by_shares=True) > memory_gb:
                self.end()
                self.should_retry = self._is_used  # it held whatever earlier jobs left
                return Outcome(Status.FAILED, f"out of memory: it used more than {memory_gb:g} GB")
        outcome: Outcome = self._pipe.recv()
        return outcome

    def _gb(self, by_shares: bool = False) -> float:
        """Return the memory of the worker and its children. Only Linux tells their shares."""
        has_shares = by_shares and sys.platform == "linux"
        total = 0
        for process in psutil.Process(self._supervisor.pid).children(recursive=True):
            with suppress(psutil.Error):
                total += process.memory_full_info().pss if has_shares else process.memory_info().rss
        return total / 2**30


def _cause_of_death(status: int) -> str:
    # `Popen` negates a signal that ended the supervisor, which adds 128 to one of the worker's.
    number = -status if status < 0 else status - 128
    if number not in signal.valid_signals():
        return f"the worker exited with status {status}"
    hint = ", most likely for running out of memory" if number == signal.SIGKILL else ""
    return f"the worker was killed by signal {number} ({signal.strsignal(number)}){hint}"


class _Slot(NamedTuple):
    """What has a worker of its own."""

    command_id: str
    thread: int
    is_apart: bool
    """Whether it serves the jobs that `pack` keeps apart from the others."""


_workers: dict[_Slot, Worker] = {}
_spares: dict[int, Worker] = {}  # started ahead of need, by their number of threads
_ended_commands: set[str] = set()
_lock = threading.Lock()


def pack(job: Job) -> tuple[bytes, bool]:
    """Return a job as bytes, and whether it needs a worker apart from the other jobs'.

    Only its worker unpickles it, since Dask's processes lack the user's modules.
    """
    # On macOS, torch and LightGBM bring an OpenMP each, and crash in one process.
    is_apart = sys.platform == "darwin" and "torch" in job.imports
    return cloudpickle.dumps(job), is_apart


def unpack(outcome: Outcome) -> Outcome:
    """Return an outcome with the value that the worker had pickled."""
    return replace(outcome, value=pickle.loads(outcome.value)) if outcome.value else outcome


def run_isolated(job: bytes, is_apart: bool, context: JobContext) -> Outcome:
    """Run a job in this thread's worker, and once more if that ended through no fault of it."""
    slot = _Slot(context.command_id, threading.get_ident(), is_apart)
    for _ in range(2):
        with _lock:
            if context.command_id in _ended_commands:
                return Outcome(Status.FAILED, "the command has ended")
            if slot not in _workers or not _workers[slot].is_alive:
                spare = _spares.pop(context.resources.threads, None)
                _workers[slot] = spare or Worker(context)
            worker = _workers[slot]
            number = os.getpid() + list(_workers).index(slot)  # Dask may have several processes
        outcome = worker.run(job, replace(context, worker_number=number))
        if not worker.should_retry:
            break
    return outcome


@contextmanager
def head_start(threads: int, *imports: str) -> Iterator[None]:
    """Start the first local worker now, if none waits, so that it imports while the caller does."""
    if threads not in _spares:
        context = JobContext(Resources(threads=threads), Path(os.devnull))
        _spares[threads] = Worker(context, *imports)
    try:
        yield
    finally:
        unused = _spares.pop(threads, None)
        if unused:
            unused.end()


def end_workers(command_id: str) -> None:
    """End a command's workers in this process, and let none of its jobs start another."""
    with _lock:
        _ended_commands.add(command_id)
        for slot in [slot for slot in _workers if slot.command_id == command_id]:
            _workers.pop(slot).end()
