"""Run an experiment from its sources to its tables."""

import logging
from pathlib import Path

from sas_openml import _engine
from sas_openml._bench.agenda import Agenda
from sas_openml._bench.fold_work import FoldWork
from sas_openml._bench.methods import Lineup, line_up
from sas_openml._bench.plan import make_plan
from sas_openml._bench.progress import Tracker, Watcher
from sas_openml._bench.recorder import Recorder
from sas_openml._config.experiment import Experiment
from sas_openml._store import Store

log = logging.getLogger("sas_openml")


def _resources(e: Experiment) -> _engine.Resources:
    return _engine.Resources(e.jobs, e.threads, e.timeout, e.memory_gb, e.scheduler, e.slurm)


def check(experiment: Experiment) -> Lineup:
    """Refuse all that can be refused without reading data or making a folder."""
    experiment.require_sources()
    _engine.check_backend(_resources(experiment))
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
    if not agenda.has_ready_tasks:
        return

    _engine.execute(agenda, _resources(experiment), directory)
    if left := tracker.progress.total.left:
        raise ConnectionError(f"the scheduler ended with {left} units left")
