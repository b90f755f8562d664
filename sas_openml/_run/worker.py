"""The child process of a sandbox: compute each unit that arrives, and store its results."""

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

from sas_openml._core.errors import describe
from sas_openml._core.versions import library_versions
from sas_openml._run.outcome import Outcome

_PR_SET_PDEATHSIG = 1


def serve(pipe: Connection) -> None:
    while True:
        request = pipe.recv_bytes()
        try:
            outcome = _work(request, pipe)
        except BaseException as error:  # a learner may even call sys.exit
            outcome = Outcome("failed", describe(error), traceback.format_exc())
        pipe.send(outcome)


def _work(request: bytes, pipe: Connection) -> Outcome:
    from sas_openml._store import Store

    unit, conditions = pickle.loads(request)
    if differing := dict(library_versions().items() - conditions.versions.items()):
        return Outcome("failed", f"this worker's libraries differ from the command's: {differing}")
    for module in unit.imports:
        importlib.import_module(module)
    pipe.send(Outcome("ok"))

    store = Store(conditions.directory / "store")
    for key, artefact in unit.compute(store):
        try:
            store.put(key, artefact)
        except OSError as error:
            return Outcome("unwritable", error.strerror or str(error))
    return Outcome("ok")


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
