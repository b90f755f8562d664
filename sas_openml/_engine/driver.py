"""Feed an agenda's tasks to amltk's Scheduler until none is left."""

import asyncio
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from typing import Any

from sas_openml._core.errors import describe
from sas_openml._core.kinds import Status
from sas_openml._engine.backends import Backend, open_backend
from sas_openml._engine.sandbox import Conditions, Parcel, run_isolated, unpacked
from sas_openml._engine.tasks import Agenda, Job, Outcome, Resources

# A few tasks wait in the executor, so that no worker idles while a fold is being scored.
_TASKS_PER_SLOT = 2


def execute(agenda: Agenda, resources: Resources, directory: Path) -> None:
    """Run all of the agenda's tasks. The workers' logs go to `directory`.

    Workers import from the folders that are in `sys.path` now.
    """
    conditions = Conditions(resources, log=directory / "workers.log")
    with open_backend(resources, directory, conditions.command_id) as backend:
        _Driver(agenda, backend, conditions).run()


class _Driver:
    def __init__(self, agenda: Agenda, backend: Backend, conditions: Conditions) -> None:
        from amltk import Scheduler

        self._agenda, self._backend, self._conditions = agenda, backend, conditions
        self._scheduler = Scheduler(backend.executor, terminate=False)
        self._in_flight: dict[Any, Job] = {}
        self._error: BaseException | None = None

    def run(self) -> None:
        scheduler = self._scheduler
        scheduler.on_start(self._submit)
        scheduler.on_future_done(self._on_done)
        scheduler.on_future_cancelled(self._on_cancelled)
        # The scheduler gets a thread of its own, because a notebook's already runs an event loop.
        with ThreadPoolExecutor(1) as thread:
            try:
                running = thread.submit(
                    scheduler.run, on_exception="continue", on_cancelled="continue", display=False
                )
                while not wait([running], timeout=1).done:
                    self._backend.tend()
                running.result()
            except BaseException as error:
                self._error = self._error or error
            finally:
                self._backend.end_work()
        if self._error:
            raise self._error

    def _submit(self) -> None:
        room = _TASKS_PER_SLOT * self._backend.slots()
        while not self._error and self._agenda.has_ready_tasks and len(self._in_flight) < room:
            task = self._agenda.take()
            try:
                parcel = Parcel.of(task)
            except Exception as error:  # a user's object may hold a lock or an open file
                cause = f"it cannot be sent to a worker ({describe(error)})"
                self._agenda.finish(task, Outcome(Status.FAILED, cause))
            else:
                future = self._scheduler.submit(run_isolated, parcel, self._conditions)
                self._in_flight[future] = task

    def _on_done(self, future: "asyncio.Future[Outcome]") -> None:
        error = future.exception()  # the executor's own, as when Dask gives up on a task
        if self._error:
            return  # the run is ending, and a task that it killed has not failed
        try:
            outcome = Outcome(Status.FAILED, describe(error)) if error else future.result()
            self._agenda.finish(self._in_flight.pop(future), unpacked(outcome))
            self._submit()
        except Exception as fatal:
            self._abort(fatal)

    def _on_cancelled(self, _: object) -> None:
        self._abort(ConnectionError("the cluster cancelled the work, or its scheduler has gone"))

    def _abort(self, error: Exception) -> None:
        if not self._error:
            self._error = error
            self._backend.end_work()
