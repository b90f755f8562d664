"""Run a list of independent calls on this machine, all or nothing."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from joblib import cpu_count

from sas_openml._core.errors import InputError, describe
from sas_openml._core.kinds import Status
from sas_openml._engine.sandbox import Conditions, Parcel, end_sandboxes, run_isolated, unpacked
from sas_openml._engine.tasks import Outcome, Resources

T = TypeVar("T")


@dataclass(frozen=True)
class _Call:
    function: Callable[[], object]
    imports: tuple[str, ...] = ()

    def __call__(self) -> object:
        return self.function()


def run_all(tasks: Sequence[Callable[[], T]], resources: Resources) -> list[T]:
    """Return what each task returns, in order.

    The tasks run on this machine whatever the scheduler, and in this process where one worker
    would do and no limit has to be kept.

    Raises
    ------
    ChildProcessError
        For the first task that fails or whose worker dies. The others are ended.
    """
    most = max(1, cpu_count() // resources.threads)
    workers = min(len(tasks), resources.jobs or most, most)
    if not tasks or (workers == 1 and not resources.timeout and not resources.memory_gb):
        return [_run_here(task, number, len(tasks)) for number, task in enumerate(tasks, 1)]

    conditions = Conditions(resources, log=Path(os.devnull))

    def run_there(task: Callable[[], T]) -> Outcome:
        return unpacked(run_isolated(Parcel.of(_Call(task)), conditions))

    with ThreadPoolExecutor(workers) as threads:
        try:
            futures = [threads.submit(run_there, task) for task in tasks]
            for future in as_completed(futures):
                if (outcome := future.result()).status is not Status.OK:
                    raise _failure(futures.index(future) + 1, len(tasks), outcome.error)
            return [future.result().value for future in futures]
        finally:
            end_sandboxes(conditions.command_id)


def _run_here(task: Callable[[], T], number: int, total: int) -> T:
    try:
        return task()
    except (InputError, OSError):
        raise
    except Exception as error:
        raise _failure(number, total, describe(error)) from error


def _failure(number: int, total: int, cause: str) -> ChildProcessError:
    return ChildProcessError(f"part {number} of {total} failed: {cause}")
