"""Run an experiment from its sources to its tables."""

import logging
import uuid
from pathlib import Path

from sas_openml._core.experiment import Experiment
from sas_openml._core.versions import library_versions
from sas_openml._run.agenda import Agenda
from sas_openml._run.backends import check_backend, open_backend
from sas_openml._run.driver import Driver
from sas_openml._run.fold_work import FoldWork
from sas_openml._run.methods import Lineup, line_up
from sas_openml._run.plan import make_plan
from sas_openml._run.progress import Tracker, Watcher
from sas_openml._run.recorder import Recorder
from sas_openml._run.sandbox import Conditions
from sas_openml._store import Store

log = logging.getLogger("sas_openml")


def check(experiment: Experiment) -> Lineup:
    """Refuse all that can be refused without reading data or making a folder."""
    experiment.require_sources()
    check_backend(experiment)
    return line_up(experiment)


def execute(
    experiment: Experiment, lineup: Lineup, directory: Path, watcher: Watcher | None
) -> None:
    """Compute what the store in `directory` lacks, and write the tables."""
    directory = directory.resolve()
    store = Store(directory / "store")
    plan = make_plan(experiment, store, set(lineup.records))
    folds = [
        FoldWork(
            fold,
            experiment,
            lineup,
            store,
            draws_curves=experiment.learning_curve
            and fold.record is plan.datasets[fold.dataset].folds[0],
        )
        for fold in plan.folds
    ]
    if any(work.applicable_methods != lineup.methods for work in folds):
        log.warning("Combiners need predictions, so they are left out on ASlib scenarios.")

    tracker = Tracker(directory, watcher)
    for name, dataset in plan.datasets.items():
        if dataset.error:
            tracker.expect(name, units=1, rows=0)
            tracker.count(name, f"{name}: {dataset.error}", computed=False)
    agenda = Agenda(folds, Recorder(directory, experiment, lineup, plan, folds), tracker)
    total = tracker.progress.total
    log.debug("Units already stored: %d. To compute: %d.", total.done, total.left)
    if not agenda.has_ready_units:
        return

    conditions = Conditions(
        uuid.uuid4().hex,
        directory,
        library_versions(),
        experiment.threads,
        experiment.timeout,
        experiment.memory_gb,
    )
    with open_backend(experiment, directory, conditions.command_id) as backend:
        Driver(agenda, backend, conditions).run()
    if left := tracker.progress.total.left:
        raise ConnectionError(f"the scheduler ended with {left} units left")
