"""Which jobs are still to do, and what follows when one ends."""

import heapq
import itertools
import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

from sas_openml._core.kinds import Failure, Status
from sas_openml._core.matrix import FitRecord
from sas_openml._engine import Outcome
from sas_openml._run.progress import Tracker
from sas_openml._run.stored_job import STANDS_IN, StoredJob, has_succeeded
from sas_openml._store import Artefact

log = logging.getLogger("sas_openml")

Step = Sequence[StoredJob] | None
"""Jobs that may run side by side, or None while the fold has to wait for another fold."""


class FoldWork(Protocol):
    """What the queue needs of a fold."""

    dataset: str
    name: str
    n_train: int
    titles: list[str]
    """The titles of its results that are still expected. The queue takes out those it counts."""

    def steps(self) -> Iterator[Step]:
        """Yield one step at a time. The next is asked for when all its jobs have ended."""


@dataclass(eq=False)
class _Place:
    """How far a fold has come."""

    fold: FoldWork
    rank: int
    steps: Iterator[Step]
    n_running: int = 0
    """The jobs of its present step that have not ended."""


class FoldQueue:
    """Hands out the earliest fold's jobs first, so that whole folds reach the results early.

    A result that the store has is not computed again. With `retry`, one that failed is.
    """

    def __init__(
        self, folds: Sequence[FoldWork], tracker: Tracker, write: Callable[[], None], retry: bool
    ) -> None:
        self._tracker = tracker
        self._write = write
        self._retry = retry
        self._ready: list[tuple[int, int, StoredJob]] = []  # a heap, by fold and then by arrival
        self._arrivals = itertools.count()
        self._places: dict[StoredJob, _Place] = {}
        self._blocked: list[_Place] = []
        for fold in folds:
            tracker.expect(fold.dataset, fold.titles, fold.n_train)
        for rank, fold in enumerate(folds):
            self._advance(_Place(fold, rank, fold.steps()))
        self._publish()

    @property
    def has_ready_jobs(self) -> bool:
        return bool(self._ready)

    def take(self) -> StoredJob:
        """Return the next job, with all that it reads in the store."""
        _, _, job = heapq.heappop(self._ready)
        job.prepare()
        return job

    def finish(self, job: StoredJob, outcome: Outcome) -> None:
        """Count a job's results, and go on with the folds that waited for them."""
        place = self._places.pop(job)
        if isinstance(outcome.value, OSError):  # the disk's fault, which would fail every job
            raise outcome.value
        if outcome.traceback:
            log.debug("%s", outcome.traceback)
        for key, title in job.results.items():
            record = _settle(job, key, outcome, f"{place.fold.name}, {title}")
            share_of_fit = (record.fit_seconds or 0) / len(job.results)
            self._count(place.fold, title, record, share_of_fit + (record.predict_seconds or 0))
        place.n_running -= 1

        to_advance = [place, *self._blocked]
        self._blocked = []
        for waiting in to_advance:
            self._advance(waiting)
        self._publish()

    def _advance(self, place: _Place) -> None:
        """Take a fold's steps until one has a job to run, or it has to wait, or it ends."""
        if place.n_running:
            return
        for jobs in place.steps:
            if jobs is None:
                self._blocked.append(place)
                return
            for job in jobs:
                self._admit(place, job)
            if place.n_running:
                return
        # Some are still expected if, say, every learner failed and so no method could be tried.
        self._tracker.cancel(place.fold.dataset, place.fold.titles)

    def _admit(self, place: _Place, job: StoredJob) -> None:
        """Count the job's results that the store has, and queue it if any is left."""
        for key, title in list(job.results.items()):
            stored = job.context.store.find(key)
            if stored and not (self._retry and _is_provisional(stored)):
                self._count(place.fold, title, FitRecord(**stored.meta), seconds=None)
                del job.results[key]
        if job.results:
            heapq.heappush(self._ready, (place.rank, next(self._arrivals), job))
            self._places[job] = place
            place.n_running += 1

    def _count(self, fold: FoldWork, title: str, record: FitRecord, seconds: float | None) -> None:
        failure = None if record.status is Status.OK else f"{fold.name}, {title}: {record.error}"
        self._tracker.count(fold.dataset, title, failure, seconds)
        fold.titles.remove(title)

    def _publish(self) -> None:
        self._write()
        self._tracker.publish()


def _settle(job: StoredJob, key: str, outcome: Outcome, name: str) -> FitRecord:
    """Log how one of a job's results came out, and store its failure if it left nothing."""
    store = job.context.store
    stored = store.find(key)
    if stored and has_succeeded(stored):
        if STANDS_IN in stored.meta:
            log.warning("%s: computed on the CPU, since %s.", name, stored.meta[STANDS_IN])
        else:
            log.debug("%s: computed", name)
        return FitRecord(**stored.meta)
    if outcome.status is Status.OK:
        record = FitRecord.failed(Failure.FIT, "its result did not reach the run folder")
    else:
        record = FitRecord.failed(Failure.FIT, outcome.error, outcome.status)
    store.put(key, Artefact(record.model_dump(mode="json", exclude_none=True)))
    log.warning("%s failed: %s", name, record.error)
    return record


def _is_provisional(stored: Artefact) -> bool:
    return not has_succeeded(stored) or STANDS_IN in stored.meta
