"""Run a plan from its sources to its tables."""

import logging

from sas_openml import _engine
from sas_openml._run.agenda import Agenda
from sas_openml._run.planning.plan import Plan
from sas_openml._run.planning.workload import workload_of
from sas_openml._run.progress import Tracker, Watcher
from sas_openml._run.recorder import Recorder
from sas_openml._store import Store

log = logging.getLogger("sas_openml")


def execute(plan: Plan, watcher: Watcher | None) -> None:
    """Compute what the store in the plan's folder lacks, and write the tables."""
    directory = plan.directory.resolve()
    workload = workload_of(plan, Store(directory / "store"))
    tracker = Tracker(directory, watcher)
    for name, dataset in workload.datasets.items():
        if dataset.error:
            tracker.fail(name, f"{name}: {dataset.error}")
    recorder = Recorder(directory, plan, workload)
    agenda = Agenda(workload.folds, recorder, tracker, plan.retry_failures)
    total = tracker.progress.total
    log.debug("Units already stored: %d. To compute: %d.", total.done, total.left)
    if not agenda.has_ready_tasks:
        return

    _engine.execute(agenda, plan.resources, directory)
    if left := tracker.progress.total.left:
        raise ConnectionError(f"the scheduler ended with {left} units left")
