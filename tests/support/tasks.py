"""Tasks for the engine in tests/internals. As a command, it runs one that never ends."""

import sys
import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from sas_openml._engine import Resources, execute
from support.breeding import breed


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


def breed_and_hang(folder):
    breed(folder)
    time.sleep(600)


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    execute(Listed(partial(breed_and_hang, folder)), Resources(scheduler=sys.argv[2]), folder)
