"""The process that computes each task that arrives.

Arguments: the descriptor of its pipe, and modules to import at once.
"""

import contextlib
import ctypes
import faulthandler
import gc
import importlib
import os
import pickle
import signal
import sys
import traceback
from collections.abc import Iterator
from multiprocessing.connection import Connection
from pathlib import Path

import cloudpickle

from sas_openml._config.versions import library_versions
from sas_openml._core.errors import describe
from sas_openml._core.kinds import Status
from sas_openml._engine.sandbox import Conditions
from sas_openml._engine.tasks import Outcome

_PR_SET_PDEATHSIG = 1


def serve(pipe: Connection) -> None:
    while True:
        request = pipe.recv()
        try:
            outcome = _work(pipe, *request)
        except BaseException as error:  # a learner may even call sys.exit
            outcome = Outcome(Status.FAILED, describe(error), traceback.format_exc())
        pipe.send(outcome)


def _work(pipe: Connection, pickled: bytes, conditions: Conditions, folders: list[str]) -> Outcome:
    if differing := dict(library_versions().items() - conditions.versions.items()):
        return Outcome(Status.FAILED, f"this worker's libraries are not the command's: {differing}")
    sys.path[:], os.environ["PYTHONPATH"] = folders, os.pathsep.join(folders)
    with conditions.log.open("ab") as log:
        for descriptor in (1, 2):
            os.dup2(log.fileno(), descriptor)
    with _not_collecting():
        task = pickle.loads(pickled)
        for module in task.imports:
            importlib.import_module(module)
    pipe.send(Outcome(Status.OK))
    return Outcome(Status.OK, value=cloudpickle.dumps(task()))


@contextlib.contextmanager
def _not_collecting() -> Iterator[None]:
    """Imports make many objects and little garbage."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


if __name__ == "__main__":
    faulthandler.enable()
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)  # should the warden be killed
        with contextlib.suppress(OSError):  # when memory runs out, take us before the command
            Path("/proc/self/oom_score_adj").write_text("1000")
    with _not_collecting():
        for name in sys.argv[2:]:
            with contextlib.suppress(ImportError):
                importlib.import_module(name)
    with contextlib.suppress(EOFError, BrokenPipeError):
        serve(Connection(int(sys.argv[1])))
