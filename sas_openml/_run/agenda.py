"""Which units are still to do, and what follows when one ends."""

import heapq
import itertools
import logging
from collections.abc import Iterator
from dataclasses import dataclass

from sas_openml._core.kinds import Status
from sas_openml._core.matrix import FitRecord
from sas_openml._engine import Outcome
from sas_openml._run.fold_work import FoldWork
from sas_openml._run.progress import Tracker
from sas_openml._run.recorder import Recorder
from sas_openml._run.units import StoredUnit, Unit
from sas_openml._store import Artefact

log = logging.getLogger("sas_openml")


@dataclass
class OpenFold:
    rank: int
    work: FoldWork
    stages: Iterator[list[Unit]]
    uncounted: list[str]
    waiting_for: int = 0


class Agenda:
    """Hands out units, earliest fold first, so that whole folds reach the results early."""

    def __init__(
        self, folds: list[FoldWork], recorder: Recorder, tracker: Tracker, retry_failures: bool
    ) -> None:
        self._recorder, self._tracker, self._retry = recorder, tracker, retry_failures
        self._ready: list[tuple[int, int, OpenFold, Unit]] = []
        self._taken: dict[StoredUnit, OpenFold] = {}
        self._arrival = itertools.count()
        for rank, work in enumerate(folds):
            tracker.expect(work.place[0], work.titles, work.n_train)
            self._advance(OpenFold(rank, work, work.stages(), work.titles))
        self._publish()

    @property
    def has_ready_tasks(self) -> bool:
        return bool(self._ready)

    def take(self) -> StoredUnit:
        fold, unit = heapq.heappop(self._ready)[2:]
        task = StoredUnit(unit, fold.work.store)
        self._taken[task] = fold
        return task

    def finish(self, task: StoredUnit, outcome: Outcome) -> None:
        fold, store = self._taken.pop(task), task.store
        if isinstance(outcome.value, OSError):
            raise outcome.value
        if outcome.traceback:
            log.debug("%s", outcome.traceback)
        results = task.unit.results
        for key, title in results.items():
            stored = store.find(key)
            if stored is None or stored.meta["status"] != Status.OK:
                if outcome.status == Status.OK:
                    outcome = Outcome(Status.FAILED, "its result did not reach the run folder")
                stored = Artefact({"status": outcome.status, "error": outcome.error})
                store.put(key, stored)
                log.warning("%s failed: %s", fold.work.describe(title), outcome.error)
            else:
                log.debug("%s: computed", fold.work.describe(title))
            effort = FitRecord(**stored.meta)
            seconds = (effort.fit_seconds or 0) / len(results) + (effort.predict_seconds or 0)
            self._count(fold, title, effort, seconds)
        fold.waiting_for -= 1
        self._advance(fold)
        self._publish()

    def _advance(self, fold: OpenFold) -> None:
        work = fold.work
        while not fold.waiting_for:
            stage = next(fold.stages, None)
            if stage is None:
                self._tracker.cancel(work.place[0], fold.uncounted)
                for label, error in self._recorder.add(work):
                    log.warning("%s failed: %s", work.describe(label), error)
                    self._tracker.fail(work.place[0], f"{work.describe(label)}: {error}")
                return
            for unit in stage:
                if missing := self._missing(fold, unit):
                    entry = (fold.rank, next(self._arrival), fold, unit.narrowed(missing))
                    heapq.heappush(self._ready, entry)
                    fold.waiting_for += 1

    def _missing(self, fold: OpenFold, unit: Unit) -> set[str]:
        """Count what the store already has of `unit`, and return the keys that it lacks."""
        missing = set()
        for key, title in unit.results.items():
            stored = fold.work.store.find(key)
            if stored is None or (self._retry and stored.meta["status"] != Status.OK):
                missing.add(key)
            else:
                self._count(fold, title, FitRecord(**stored.meta), None)
        return missing

    def _count(self, fold: OpenFold, title: str, effort: FitRecord, seconds: float | None) -> None:
        failure = f"{fold.work.describe(title)}: {effort.error}"
        is_ok = effort.status is Status.OK
        self._tracker.count(fold.work.place[0], title, None if is_ok else failure, seconds)
        fold.uncounted.remove(title)

    def _publish(self) -> None:
        self._recorder.flush()
        self._tracker.publish()
