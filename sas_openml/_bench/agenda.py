"""Which units are still to do, and what follows when one ends."""

import heapq
import itertools
import logging
from collections.abc import Iterator
from dataclasses import dataclass, replace

from sas_openml._bench.fold_work import FoldWork
from sas_openml._bench.method_units import MethodUnit
from sas_openml._bench.progress import Tracker
from sas_openml._bench.recorder import Recorder
from sas_openml._bench.units import StoredUnit, Unit
from sas_openml._engine import Outcome
from sas_openml._store import Artefact

log = logging.getLogger("sas_openml")


@dataclass
class OpenFold:
    rank: int
    work: FoldWork
    stages: Iterator[list[Unit]]
    uncounted: int
    waiting_for: int = 0

    def describe(self, label: str) -> str:
        plan = self.work.plan
        repeat = f" repeat {plan.record.repeat}" if plan.record.repeat else ""
        return f"{plan.dataset}{repeat} fold {plan.record.fold}, {label}"


class Agenda:
    """Hands out units, earliest fold first, so that whole folds reach the results early."""

    def __init__(self, folds: list[FoldWork], recorder: Recorder, tracker: Tracker) -> None:
        self._recorder, self._tracker = recorder, tracker
        self._ready: list[tuple[int, int, OpenFold, Unit]] = []
        self._taken: dict[StoredUnit, OpenFold] = {}
        self._arrival = itertools.count()
        for rank, work in enumerate(folds):
            tracker.expect(work.plan.dataset, work.n_results, work.plan.n_train)
            self._advance(OpenFold(rank, work, work.stages(), work.n_results))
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
        fold, unit = self._taken.pop(task), task.unit
        if isinstance(outcome.value, OSError):
            raise outcome.value
        if outcome.traceback:
            log.debug("%s", outcome.traceback)
        store = fold.work.store
        for key, label in unit.results.items():
            stored = store.find(key)
            if stored is None or stored.meta["status"] != "ok":
                if outcome.status == "ok":
                    outcome = Outcome("failed", "its result did not reach the run folder")
                stored = Artefact({"status": outcome.status, "error": outcome.error})
                store.put(key, stored)
                log.warning("%s failed: %s", fold.describe(label), outcome.error)
            else:
                log.debug("%s: computed", fold.describe(label))
            self._count(fold, label, stored, computed=True)
        fold.waiting_for -= 1
        self._advance(fold)
        self._publish()

    def _advance(self, fold: OpenFold) -> None:
        while not fold.waiting_for:
            stage = next(fold.stages, None)
            if stage is None:
                self._tracker.cancel(fold.work.plan.dataset, fold.uncounted)
                self._recorder.add(fold.work)
                return
            for unit in stage:
                if remainder := self._remainder(fold, unit):
                    heapq.heappush(self._ready, (fold.rank, next(self._arrival), fold, remainder))
                    fold.waiting_for += 1

    def _remainder(self, fold: OpenFold, unit: Unit) -> Unit | None:
        """Count what the store already has, and return the part of `unit` that it lacks."""
        missing = set()
        for key, label in unit.results.items():
            stored = fold.work.store.find(key)
            retry = fold.work.experiment.retry_failures
            if stored is None or (retry and stored.meta["status"] != "ok"):
                missing.add(key)
            else:
                self._count(fold, label, stored, computed=False)
        if missing and isinstance(unit, MethodUnit):
            return replace(unit, variants=tuple(m for m in unit.variants if unit.key(m) in missing))
        return unit if missing else None

    def _count(self, fold: OpenFold, label: str, stored: Artefact, computed: bool) -> None:
        error = stored.meta.get("error")
        failure = f"{fold.describe(label)}: {error}" if stored.meta["status"] != "ok" else None
        self._tracker.count(fold.work.plan.dataset, failure, computed)
        fold.uncounted -= 1

    def _publish(self) -> None:
        self._recorder.flush()
        self._tracker.publish()
