"""Feed an agenda's tasks to amltk's Scheduler until none is left."""

import asyncio
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from sas_openml._config.versions import library_versions
from sas_openml._core.errors import describe
from sas_openml._core.kinds import Status
from sas_openml._engine.backends import Backend, open_backend
from sas_openml._engine.sandbox import Conditions, run_isolated
from sas_openml._engine.tasks import Agenda, Outcome, Resources, Task

# A few tasks wait in the executor, so that no worker idles while a fold is being scored.
_TASKS_PER_SLOT = 2


def execute(agenda: Agenda, resources: Resources, directory: Path) -> None:
    """Run all of the agenda's tasks. The workers' logs go to `directory`."""
    conditions = Conditions(uuid.uuid4().hex, directory, library_versions(), resources)
    with open_backend(resources, directory, conditions.command_id) as backend:
        _Driver(agenda, backend, conditions).run()


class _Driver:
    def __init__(self, agenda: Agenda, backend: Backend, conditions: Conditions) -> None:
        self._agenda, self._backend, self._conditions = agenda, backend, conditions
        self._in_flight: dict[Any, Task] = {}
        self._error: BaseException | None = None

    def run(self) -> None:
        scheduler = self._backend.scheduler
        scheduler.on_start(self._submit)
        scheduler.on_future_done(self._on_done)
        scheduler.on_future_cancelled(self._on_cancelled)
        # The scheduler gets a thread of its own, because a notebook's already runs an event loop.
        with ThreadPoolExecutor(1) as thread:
            try:
                thread.submit(
                    scheduler.run, on_exception="continue", on_cancelled="continue", display=False
                ).result()
            except KeyboardInterrupt as interrupt:
                self._error = interrupt
            finally:
                self._backend.end_workers()
        if self._error:
            raise self._error

    def _submit(self) -> None:
        room = _TASKS_PER_SLOT * self._backend.slots()
        while self._agenda.has_ready_tasks and len(self._in_flight) < room:
            task = self._agenda.take()
            future = self._backend.scheduler.submit(run_isolated, task, self._conditions)
            self._in_flight[future] = task

    def _on_done(self, future: "asyncio.Future[Outcome]") -> None:
        error = future.exception()  # the executor's own, as when Dask gives up on a task
        if self._error:
            return  # the run is ending, and a task that it killed has not failed
        try:
            outcome = Outcome(Status.FAILED, describe(error)) if error else future.result()
            self._agenda.finish(self._in_flight.pop(future), outcome)
            self._submit()
        except Exception as fatal:
            self._abort(fatal)

    def _on_cancelled(self, _: object) -> None:
        self._abort(ConnectionError("the cluster cancelled the work, or its scheduler has gone"))

    def _abort(self, error: Exception) -> None:
        if not self._error:
            self._error = error
            self._backend.end_workers()
