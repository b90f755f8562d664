"""Stand between a command and its worker, and end all that the worker started when either ends.

The worker cannot do this itself, since it may crash or be stuck in C code. This file is run as a
script, so that it loads no numerical library. Arguments: the command's process id, the descriptor
to hand on, and the worker's command line.
"""

import ctypes
import os
import signal
import sys
import time
from contextlib import suppress

import psutil

_PR_SET_CHILD_SUBREAPER = 36
_POLL_SECONDS = 0.05


def guard(command: int, pipe: int, arguments: list[str]) -> int | None:
    """Return the worker's exit status as a shell would, or None if it was not the first to end."""
    signals: list[int] = []
    signal.signal(signal.SIGTERM, lambda number, _: signals.append(number))
    worker = os.posix_spawn(arguments[0], arguments, os.environ)
    os.close(pipe)
    while not signals and os.getppid() == command:
        ended, status = os.waitpid(-1, os.WNOHANG)
        if ended == worker:
            code = os.waitstatus_to_exitcode(status)
            return code if code >= 0 else 128 - code
        if not ended:
            time.sleep(_POLL_SECONDS)
    return None


def end_descendants() -> None:
    with suppress(ChildProcessError):  # none is left
        while True:
            for process in psutil.Process().children(recursive=True):
                with suppress(psutil.Error):
                    process.kill()
            os.wait()


if __name__ == "__main__":
    if sys.platform == "linux":  # orphans become ours, even those that left the process group
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1)
    status = guard(int(sys.argv[1]), int(sys.argv[2]), sys.argv[3:])
    end_descendants()
    if status is None:
        os.killpg(0, signal.SIGKILL)
    sys.exit(status)
