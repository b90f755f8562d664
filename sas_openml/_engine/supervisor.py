"""Stand between a command and its worker, and end all that the worker started when either ends.

The worker cannot do this itself, since it may crash or be stuck in C code. The arguments of this
script are the command's process id, and then the worker's.
"""

import ctypes
import os
import signal
import sys
import time
from contextlib import suppress

import psutil

_PR_SET_CHILD_SUBREAPER = 36  # from Linux's prctl.h


def supervise(command: int, pipe: str, *imports: str) -> int | None:
    """Return the worker's exit status as a shell would, or None if it was not the first to end."""
    signals: list[int] = []
    signal.signal(signal.SIGTERM, lambda number, _: signals.append(number))
    arguments = [sys.executable, "-P", "-m", "sas_openml._engine.worker", pipe, *imports]
    worker = os.posix_spawn(sys.executable, arguments, os.environ)
    os.close(int(pipe))
    while not signals and os.getppid() == command:
        ended, status = os.waitpid(-1, os.WNOHANG)
        if ended == worker:
            code = os.waitstatus_to_exitcode(status)
            return code if code >= 0 else 128 - code
        time.sleep(0 if ended else 0.05)
    return None


if __name__ == "__main__":
    if sys.platform == "linux":  # orphans become ours, even those that left the process group
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1)
    status = supervise(int(sys.argv[1]), *sys.argv[2:])
    with suppress(ChildProcessError):  # none is left
        while True:
            for process in psutil.Process().children(recursive=True):
                with suppress(psutil.Error):
                    process.kill()
            os.wait()
    if status is None:
        os.killpg(0, signal.SIGKILL)
    sys.exit(status)
