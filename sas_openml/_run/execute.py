"""Run a plan from its sources to its tables."""

import logging
import shutil
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from sas_openml import _engine
from sas_openml._core.seeds import digest
from sas_openml._run.estimate import FoldSize, forecast
from sas_openml._run.fold_run import DatasetRun, FoldRun
from sas_openml._run.plan import Plan
from sas_openml._run.progress import Tracker, Watcher
from sas_openml._run.queue import FoldQueue
from sas_openml._run.recorder import Recorder
from sas_openml._run.staged import StagedDataset
from sas_openml._run.staging import stage
from sas_openml._run.stored_job import RunContext
from sas_openml._store import Artefact, Store

log = logging.getLogger("sas_openml")
_SALTS_KEY = digest("salts")


def execute(plan: Plan, directory: Path, watcher: Watcher | None) -> None:
    """Compute what the store in `directory` lacks, and write the tables."""
    store = Store(directory / "store")
    tracker = Tracker(directory, watcher)
    datasets = stage(plan, store)
    salts = _salts(plan, store)
    recorder = Recorder(directory, plan, datasets)
    device = _device(plan, datasets, directory)

    with _scratch_store(store.directory / "encoded") as scratch:
        folds: list[FoldRun] = []
        for dataset in datasets:
            if dataset.record.error:
                tracker.fail(dataset.name, f"{dataset.name}: {dataset.record.error}")
            loss = dataset.task.loss(plan.loss)
            context = RunContext(
                store=store,
                scratch=scratch,
                loss=loss,
                loss_id=plan.loss_id(loss),
                threads=plan.resources.threads,
                salts=salts,
                device=device,
            )
            shared = DatasetRun(plan, dataset, context, recorder, tracker)
            folds += [FoldRun(shared, fold) for fold in dataset.folds]

        # Making the queue already finishes every fold whose results are all in the store.
        queue = FoldQueue(folds, tracker, recorder.write, plan.experiment.retry_failures)
        if queue.has_ready_jobs:
            _announce(plan, folds)
            _engine.execute(queue, plan.resources, directory)

    left = tracker.progress.total.left
    if left:
        raise ConnectionError(f"the scheduler ended with {left} results left")


@contextmanager
def _scratch_store(directory: Path) -> Iterator[Store]:
    """Yield an empty store for this command alone. What a killed one left there may be stale."""
    if directory.exists():
        shutil.rmtree(directory)
    try:
        yield Store(directory)
    finally:
        shutil.rmtree(directory, ignore_errors=True)


def _announce(plan: Plan, folds: Sequence[FoldRun]) -> None:
    """Log how long the work that is left will take."""
    by_dataset: dict[str, list[FoldSize]] = {fold.dataset: [] for fold in folds}
    for fold in folds:
        size = fold.size_left()
        if size:
            by_dataset[fold.dataset].append(size)
    for line in forecast(plan.experiment, list(by_dataset.values())):
        log.info("%s", line)


def _device(plan: Plan, datasets: Sequence[StagedDataset], directory: Path) -> str:
    """Return what the device "auto" stands for. Only a run that uses it asks the workers."""
    members = list(plan.methods)
    if plan.control:
        members.append(plan.control)
    for dataset in datasets:
        if dataset.fits_learners:
            members += plan.learners(dataset.task)
    if any(member.device == "auto" for member in members):
        return _engine.workers_device(plan.resources, directory)
    return "cpu"


def _salts(plan: Plan, store: Store) -> dict[str, str]:
    """Return a word for each label that `--fresh` has ever named, which goes into its keys.

    The keys change for good, so that a run which resumes without the flag finds nothing old.
    """
    stored = store.find(_SALTS_KEY)
    salts = stored.meta if stored else {}
    if plan.fresh:
        salts |= dict.fromkeys(plan.fresh, uuid.uuid4().hex)
        store.put(_SALTS_KEY, Artefact(salts))
    return salts
