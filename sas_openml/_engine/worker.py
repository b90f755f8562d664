"""The child process of a sandbox: compute each task that arrives."""

import contextlib
import ctypes
import faulthandler
import importlib
import os
import pickle
import signal
import sys
import threading
import time
import traceback
from multiprocessing.connection import Connection
from pathlib import Path

from sas_openml._config.versions import library_versions
from sas_openml._core.errors import describe
from sas_openml._core.kinds import Status
from sas_openml._engine.tasks import Outcome

_PR_SET_PDEATHSIG = 1


def serve(pipe: Connection) -> None:
    while True:
        request = pipe.recv_bytes()
        try:
            outcome = _work(request, pipe)
        except BaseException as error:  # a learner may even call sys.exit
            outcome = Outcome(Status.FAILED, describe(error), traceback.format_exc())
        pipe.send(outcome)


def _work(request: bytes, pipe: Connection) -> Outcome:
    task, conditions = pickle.loads(request)
    if differing := dict(library_versions().items() - conditions.versions.items()):
        return Outcome(Status.FAILED, f"this worker's libraries are not the command's: {differing}")
    for module in task.imports:
        importlib.import_module(module)
    pipe.send(Outcome(Status.OK))
    return Outcome(Status.OK, value=task())


def _die_with(parent: int) -> None:
    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os.killpg(0, signal.SIGKILL)

    threading.Thread(target=watch, daemon=True).start()
    if sys.platform == "linux":
        # The kernel also ends a process whose C code never lets that thread run.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
        with contextlib.suppress(OSError):  # when memory runs out, take us before the command
            Path("/proc/self/oom_score_adj").write_text("1000")


if __name__ == "__main__":
    faulthandler.enable()
    _die_with(int(sys.argv[2]))
    with contextlib.suppress(EOFError, BrokenPipeError):
        serve(Connection(int(sys.argv[1])))
