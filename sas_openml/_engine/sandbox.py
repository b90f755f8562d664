"""Run tasks in a child process that may crash, hang or be killed without harm to the rest.

A process pool cannot do this: one segfault fails all of its jobs, and none can be timed out.
Each thread of the executor, local or on a Dask worker, therefore minds one reusable child.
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

import cloudpickle
import psutil

from sas_openml._config.versions import library_versions
from sas_openml._core.kinds import Status
from sas_openml._engine.tasks import Job, Outcome, Resources

_THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "LOKY_MAX_CPU_COUNT",
)
_POLL_SECONDS = 0.2
_ENDING_SECONDS = 5


@dataclass(frozen=True)
class Conditions:
    """What all tasks of one command run under."""

    resources: Resources
    log: Path
    command_id: str = field(default_factory=lambda: uuid.uuid4().hex)
    versions: dict[str, str] = field(default_factory=library_versions)
    prefix: str = sys.prefix
    path: tuple[str, ...] = field(default_factory=lambda: tuple(map(os.path.abspath, sys.path)))

    def import_folders(self) -> list[str]:
        """The command's, after this process's own if its Python is installed elsewhere."""
        own = [] if sys.prefix == self.prefix else sys.path
        return [*own, *self.path]


@dataclass(frozen=True)
class Parcel:
    """A task that only its worker unpickles, since Dask's processes lack the user's modules."""

    pickled: bytes
    apart: bool

    @classmethod
    def of(cls, task: Job) -> "Parcel":
        # On macOS, torch and LightGBM bring an OpenMP each and can crash in one process.
        return cls(cloudpickle.dumps(task), sys.platform == "darwin" and "torch" in task.imports)


def unpacked(outcome: Outcome) -> Outcome:
    """Return what `run_isolated` gave, with its value unpickled."""
    return replace(outcome, value=pickle.loads(outcome.value)) if outcome.value else outcome


class Sandbox:
    def __init__(self, conditions: Conditions, *imports: str) -> None:
        self._is_used = False
        self.is_to_blame = False
        """Whether the last task may have failed through no fault of its own."""
        self._pipe, far_end = Pipe()
        threads, descriptor = str(conditions.resources.threads), str(far_end.fileno())
        environment = os.environ | dict.fromkeys(_THREAD_VARIABLES, threads)
        environment["PYTHONPATH"] = os.pathsep.join(conditions.import_folders())
        environment.pop("OPENML_API_KEY", None)
        python = [sys.executable, "-P"]
        warden = [*python, str(Path(__file__).with_name("warden.py")), str(os.getpid()), descriptor]
        worker = [*python, "-m", f"{__package__}.worker", descriptor, *imports]
        with far_end, conditions.log.open("ab") as log:
            self._warden = subprocess.Popen(
                [*warden, *worker],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env=environment,
                pass_fds=[far_end.fileno()],
                start_new_session=True,  # Ctrl-C reaches the command alone, which then ends us
            )

    @property
    def is_alive(self) -> bool:
        return self._warden.poll() is None

    def run(self, parcel: Parcel, conditions: Conditions) -> Outcome:
        timeout, memory_gb = conditions.resources.timeout, conditions.resources.memory_gb
        try:
            self._pipe.send((parcel.pickled, conditions, conditions.import_folders()))
            # The first reply says that the imports are done. They do not count towards a timeout.
            outcome = self._wait(None, memory_gb)
            return self._wait(timeout, memory_gb) if outcome.status is Status.OK else outcome
        except (EOFError, OSError, psutil.NoSuchProcess):
            self._await_end()
            self.is_to_blame = self._warden.returncode < 0  # killed from outside, as by SLURM
            return Outcome(Status.FAILED, _cause_of_death(self._warden.returncode))
        finally:
            self._is_used = True

    def end(self) -> None:
        if self.is_alive:
            self._warden.terminate()
            self._await_end()

    def _await_end(self) -> None:
        with suppress(subprocess.TimeoutExpired):
            self._warden.wait(_ENDING_SECONDS)
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._warden.pid, signal.SIGKILL)
        self._warden.wait()

    def _wait(self, timeout: float | None, memory_gb: float | None) -> Outcome:
        start = time.monotonic()
        while not self._pipe.poll(_POLL_SECONDS):
            if not self.is_alive:
                raise EOFError
            if timeout and time.monotonic() - start > timeout:
                self.end()
                return Outcome(Status.TIMEOUT, f"timed out after {timeout:g} seconds")
            if memory_gb and self._holds_more_than(memory_gb * 2**30):
                self.end()
                self.is_to_blame = self._is_used  # it holds whatever earlier tasks left
                return Outcome(Status.FAILED, f"out of memory: it used more than {memory_gb:g} GB")
        outcome: Outcome = self._pipe.recv()
        return outcome

    def _holds_more_than(self, limit: float) -> bool:
        processes = psutil.Process(self._warden.pid).children(recursive=True)
        if _total(processes, "memory_info", "rss") <= limit:
            return False
        # Resident sizes count a shared page once for each process. Shares are slower to read.
        return sys.platform != "linux" or _total(processes, "memory_full_info", "pss") > limit


def _total(processes: list[psutil.Process], reading: str, size: str) -> int:
    total = 0
    for process in processes:
        with suppress(psutil.Error):
            total += getattr(getattr(process, reading)(), size)
    return total


def _cause_of_death(status: int) -> str:
    number = -status if status < 0 else status - 128
    if number not in signal.valid_signals():
        return f"the worker exited with status {status}"
    hint = ", most likely for running out of memory" if number == signal.SIGKILL else ""
    return f"the worker was killed by signal {number} ({signal.strsignal(number)}){hint}"


_sandboxes: dict[tuple[str, int, bool], Sandbox] = {}
_spares: dict[int, Sandbox] = {}
"""Started ahead of need, by their number of threads."""
_ended_commands: set[str] = set()
_lock = threading.Lock()


def run_isolated(parcel: Parcel, conditions: Conditions) -> Outcome:
    """The function that the scheduler runs for every task. The outcome's value is pickled."""
    slot = (conditions.command_id, threading.get_ident(), parcel.apart)
    for _ in range(2):
        with _lock:
            if conditions.command_id in _ended_commands:
                return Outcome(Status.FAILED, "the command has ended")
            if slot not in _sandboxes or not _sandboxes[slot].is_alive:
                spare = _spares.pop(conditions.resources.threads, None)
                _sandboxes[slot] = spare or Sandbox(conditions)
            sandbox = _sandboxes[slot]
        outcome = sandbox.run(parcel, conditions)
        if not sandbox.is_to_blame:
            break
    return outcome


@contextmanager
def head_start(threads: int, *imports: str) -> Iterator[None]:
    """Start the first local worker now, so that it imports while the caller does."""
    _spares[threads] = Sandbox(Conditions(Resources(threads=threads), Path(os.devnull)), *imports)
    try:
        yield
    finally:
        if unused := _spares.pop(threads, None):
            unused.end()


def end_sandboxes(command_id: str) -> None:
    with _lock:
        _ended_commands.add(command_id)
        for slot in [slot for slot in _sandboxes if slot[0] == command_id]:
            _sandboxes.pop(slot).end()
