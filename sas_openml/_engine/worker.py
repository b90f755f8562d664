"""The process that computes jobs. Arguments: its pipe's descriptor, and modules to load at once."""

import ctypes
import faulthandler
import gc
import importlib
import os
import pickle
import signal
import sys
import traceback
from collections.abc import Sequence
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path

import cloudpickle

from sas_openml._config.fingerprint import library_versions
from sas_openml._core.errors import describe
from sas_openml._core.imports import lasting_imports
from sas_openml._core.kinds import Status
from sas_openml._engine.gpu import WORKER_NUMBER
from sas_openml._engine.isolation import JobContext
from sas_openml._engine.jobs import Outcome

_PR_SET_PDEATHSIG = 1  # from Linux's prctl.h


def _work(pipe: Connection, pickled: bytes, context: JobContext, folders: list[str]) -> Outcome:
    """Run one job as if in the command's own process, with its output in the workers' log."""
    differing = dict(library_versions().items() - context.versions.items())
    if differing:
        return Outcome(Status.FAILED, f"this worker's libraries are not the command's: {differing}")
    sys.path[:] = folders
    os.environ["PYTHONPATH"] = os.pathsep.join(folders)  # for the processes that a learner starts
    os.environ[WORKER_NUMBER] = str(context.worker_number)
    with context.log.open("ab") as log:
        os.dup2(log.fileno(), 1)  # standard output, that of C code included
        os.dup2(log.fileno(), 2)
    job = pickle.loads(pickled)
    _load(job.imports)
    pipe.send(Outcome(Status.OK))  # the timeout counts from here
    return Outcome(Status.OK, value=cloudpickle.dumps(job()))


def _load(modules: Sequence[str]) -> None:
    missing = [module for module in modules if module not in sys.modules]
    if not missing:
        return
    gc.collect()  # or what earlier jobs left would last too
    with lasting_imports():
        for module in missing:
            importlib.import_module(module)


if __name__ == "__main__":
    faulthandler.enable()
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)  # if the supervisor is killed
        with suppress(OSError):  # when memory runs out, take us before the command
            Path("/proc/self/oom_score_adj").write_text("1000")
    with suppress(Exception):  # the first job meets it again, and reports it
        _load(sys.argv[2:])
    with Connection(int(sys.argv[1])) as pipe, suppress(EOFError, BrokenPipeError):
        while request := pipe.recv():
            try:
                outcome = _work(pipe, *request)
            except BaseException as error:  # a learner may even call sys.exit
                outcome = Outcome(Status.FAILED, describe(error), traceback.format_exc())
            pipe.send(outcome)
