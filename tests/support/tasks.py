"""Tasks for the engine in tests/internals. As a command, it runs one that never ends."""

import os
import signal
import subprocess
import sys
import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from sas_openml._engine import Resources, execute

_LEAKED = []


@dataclass(eq=False)
class Call:
    function: object
    imports = ()

    def __call__(self):
        return self.function()


class Listed:
    """An agenda of independent functions."""

    def __init__(self, *functions):
        self._tasks = [Call(function) for function in functions]
        self._waiting = self._tasks[::-1]
        self.outcomes = [None] * len(functions)

    @property
    def has_ready_jobs(self):
        return bool(self._waiting)

    def take(self):
        return self._waiting.pop()

    def finish(self, task, outcome):
        self.outcomes[self._tasks.index(task)] = outcome


def breed(folder, then):
    """Start a child, and an orphan in a session of its own."""
    child = subprocess.Popen(["sleep", "600"])
    orphan = subprocess.check_output(
        "sleep 600 >/dev/null & echo $!", shell=True, start_new_session=sys.platform == "linux"
    )
    Path(folder, "offspring").write_text(f"{os.getpid()} {child.pid} {int(orphan)}")
    return then()


def offspring(folder):
    path = Path(folder, "offspring")
    return [int(word) for word in path.read_text().split()] if path.exists() else []


def hold(gb, forks=0):
    _LEAKED.append(b"x" * int(gb * 2**30))
    for _ in range(forks):
        if not os.fork():
            signal.pause()
    time.sleep(0.5)


def hold_in_children(gb, count):
    code = f"import time; held = b'x' * int({gb} * 2**30); time.sleep(600)"
    for child in [subprocess.Popen([sys.executable, "-c", code]) for _ in range(count)]:
        child.wait()


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    scheduler = sys.argv[2]
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job's is ignored
    resources = Resources(
        jobs=2, scheduler=scheduler, slurm={"scheduler_options": {"host": "127.0.0.1"}}
    )
    try:
        execute(Listed(partial(breed, folder, partial(time.sleep, 600))), resources, folder)
    except KeyboardInterrupt:
        sys.exit(130)
