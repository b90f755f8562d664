"""Run a list of independent calls."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from sas_openml._engine.jobs import Resources

T = TypeVar("T")


def run_all(tasks: Sequence[Callable[[], T]], resources: Resources) -> list[T]:
    from joblib import Parallel, delayed

    return list(Parallel(resources.jobs or -1)(delayed(task)() for task in tasks))
