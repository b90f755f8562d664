"""Which jobs are still to do, and what follows when one ends."""

import heapq
import itertools
import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from sas_openml._core.kinds import Status
from sas_openml._core.matrix import FitRecord
from sas_openml._engine import Outcome
from sas_openml._run.jobs import StoredJob
from sas_openml._run.progress import Tracker
from sas_openml._store import Artefact

log = logging.getLogger("sas_openml")


@dataclass(eq=False)
class FoldSteps:
    dataset: str
    name: str
    steps: Iterator[Sequence[StoredJob]]
    """Each list of jobs must be in the store before the next is asked for."""
    titles: list[str]
    """Of the results that are expected and not yet counted."""
    waiting_for: int = 0


class FoldQueue:
    """Hands out the earliest fold's jobs first, so that whole folds reach the results early."""

    def __init__(
        self, folds: list[FoldSteps], tracker: Tracker, write: Callable[[], None], retry: bool
    ) -> None:
        self._ranks = {fold: rank for rank, fold in enumerate(folds)}
        self._tracker, self._write, self._retry = tracker, write, retry
        self._arrival = itertools.count()
        self._ready: list[tuple[int, int, StoredJob]] = []
        self._folds: dict[StoredJob, FoldSteps] = {}
        for fold in folds:
            self._advance(fold)
        write()
        tracker.publish()

    @property
    def has_ready_tasks(self) -> bool:
        return bool(self._ready)

    def take(self) -> StoredJob:
        return heapq.heappop(self._ready)[2]

    def finish(self, job: StoredJob, outcome: Outcome) -> None:
        fold, store = self._folds.pop(job), job.context.store
        if isinstance(outcome.value, OSError):
            raise outcome.value
        if outcome.traceback:
            log.debug("%s", outcome.traceback)
        for key, title in job.results.items():
            stored = store.find(key)
            if stored is None or stored.meta["status"] != Status.OK:
                if outcome.status == Status.OK:
                    outcome = Outcome(Status.FAILED, "its result did not reach the run folder")
                stored = Artefact({"status": outcome.status, "error": outcome.error})
                store.put(key, stored)
                log.warning("%s, %s failed: %s", fold.name, title, outcome.error)
            elif reason := stored.meta.get("stands_in"):
                log.warning("%s, %s: computed on the CPU, since %s.", fold.name, title, reason)
            else:
                log.debug("%s, %s: computed", fold.name, title)
            record = FitRecord(**stored.meta)
            seconds = (record.fit_seconds or 0) / len(job.results) + (record.predict_seconds or 0)
            self._count(fold, title, record, seconds)
        fold.waiting_for -= 1
        self._advance(fold)
        self._write()
        self._tracker.publish()

    def _advance(self, fold: FoldSteps) -> None:
        while not fold.waiting_for:
            if (jobs := next(fold.steps, None)) is None:
                self._tracker.cancel(fold.dataset, fold.titles)
                return
            for job in jobs:
                for key, title in list(job.results.items()):
                    stored = job.context.store.find(key)
                    if stored and not (self._retry and _is_provisional(stored)):
                        self._count(fold, title, FitRecord(**stored.meta), None)
                        del job.results[key]
                if job.results:
                    heapq.heappush(self._ready, (self._ranks[fold], next(self._arrival), job))
                    self._folds[job] = fold
                    fold.waiting_for += 1

    def _count(self, fold: FoldSteps, title: str, record: FitRecord, seconds: float | None) -> None:
        failure = None if record.status is Status.OK else f"{fold.name}, {title}: {record.error}"
        self._tracker.count(fold.dataset, title, failure, seconds)
        fold.titles.remove(title)


def _is_provisional(stored: Artefact) -> bool:
    return stored.meta["status"] != Status.OK or "stands_in" in stored.meta
