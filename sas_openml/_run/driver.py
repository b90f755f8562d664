"""Feed an agenda's units to amltk's Scheduler until none is left."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from sas_openml._core.errors import describe
from sas_openml._run.agenda import Agenda, OpenFold
from sas_openml._run.backends import Backend
from sas_openml._run.outcome import Outcome
from sas_openml._run.sandbox import Conditions, run_isolated
from sas_openml._run.units import Unit

# A few units wait in the executor, so that no worker idles while a fold is being scored.
_UNITS_PER_SLOT = 2


class Driver:
    def __init__(self, agenda: Agenda, backend: Backend, conditions: Conditions) -> None:
        self._agenda, self._backend, self._conditions = agenda, backend, conditions
        self._in_flight: dict[Any, tuple[OpenFold, Unit]] = {}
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
        room = _UNITS_PER_SLOT * self._backend.slots()
        while self._agenda.has_ready_units and len(self._in_flight) < room:
            fold, unit = self._agenda.take()
            future = self._backend.scheduler.submit(run_isolated, unit, self._conditions)
            self._in_flight[future] = (fold, unit)

    def _on_done(self, future: "asyncio.Future[Outcome]") -> None:
        error = future.exception()  # the executor's own, as when Dask gives up on a task
        if self._error:
            return  # the run is ending, and a unit that it killed has not failed
        try:
            outcome = Outcome("failed", describe(error)) if error else future.result()
            self._agenda.finish(*self._in_flight.pop(future), outcome)
            self._submit()
        except Exception as fatal:
            self._abort(fatal)

    def _on_cancelled(self, _: object) -> None:
        self._abort(ConnectionError("the cluster cancelled the work, or its scheduler has gone"))

    def _abort(self, error: Exception) -> None:
        if not self._error:
            self._error = error
            self._backend.end_workers()
