"""Run a plan from its sources to its tables: fill each fold's matrix, judge it and record it."""

import logging
import uuid
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from sas_openml import _engine
from sas_openml._core.kinds import Failure, Kind
from sas_openml._core.scores import SINGLE_BEST_ALL_ROWS
from sas_openml._core.seeds import derive_seed, digest
from sas_openml._portfolio import TrainingProtocol
from sas_openml._portfolio.fill import FillSettings, fill
from sas_openml._run.estimate import FoldSize, encoded_width, forecast
from sas_openml._run.fold_state import FoldState
from sas_openml._run.jobs import ResolvedSpec, RunContext, StoredJob
from sas_openml._run.judge import judge
from sas_openml._run.learner_jobs import CurveJob, FoldKeys, LearnerJob
from sas_openml._run.method_jobs import MethodJob
from sas_openml._run.plan import Plan
from sas_openml._run.progress import Tracker, Watcher
from sas_openml._run.queue import FoldQueue, FoldSteps
from sas_openml._run.recorder import Recorder
from sas_openml._run.staging import StagedDataset, StagedFold, StoredMatrix, stage
from sas_openml._store import Artefact, Store

log = logging.getLogger("sas_openml")
_SALTS = digest("salts")


def execute(plan: Plan, directory: Path, watcher: Watcher | None) -> None:
    """Compute what the store in `directory` lacks, and write the tables."""
    store, tracker = Store(directory / "store"), Tracker(directory, watcher)
    datasets, salts = stage(plan, store), _salts(plan, store)
    recorder, folds = Recorder(directory, plan, datasets), []
    device = _device(plan, datasets, directory)
    for dataset in datasets:
        if dataset.record.error:
            tracker.fail(dataset.name, f"{dataset.name}: {dataset.record.error}")
        loss = dataset.task.loss(plan.loss)
        context = RunContext(store, loss, plan.loss_id(loss), plan.resources.threads, salts, device)
        for staged in dataset.folds:
            run = _FoldRun(plan, context, dataset, staged)
            tracker.expect(dataset.name, titles := run.titles(), staged.n_train)
            folds.append(FoldSteps(dataset.name, run.name, run.steps(recorder, tracker), titles))
    queue = FoldQueue(folds, tracker, recorder.write, plan.experiment.retry_failures)
    if queue.has_ready_tasks:
        _announce(plan, datasets, folds)
        _engine.execute(queue, plan.resources, directory)
    if left := tracker.progress.total.left:
        raise ConnectionError(f"the scheduler ended with {left} units left")


def _announce(plan: Plan, datasets: Sequence[StagedDataset], folds: Sequence[FoldSteps]) -> None:
    """Say what is left to compute. `folds` are those of the datasets, in their order."""
    left = (tuple(fold.titles) for fold in folds)
    sizes = [
        [replace(_size(plan, dataset, fold), left=next(left)) for fold in dataset.folds]
        for dataset in datasets
        if dataset.folds
    ]
    for line in forecast(plan.experiment, sizes):
        log.info("%s", line)


def _size(plan: Plan, dataset: StagedDataset, fold: StagedFold) -> FoldSize:
    record = dataset.record
    n_classes = len(record.classes)
    if isinstance(fold.data, StoredMatrix):
        shape = fold.n_train, record.n_features, n_classes, len(fold.data.learners)
        return FoldSize(*shape, fits_learners=False, has_predictions=fold.data.has_predictions)
    n_features = encoded_width(record.n_features, record.origin)
    return FoldSize(fold.n_train, n_features, n_classes, len(plan.experiment.portfolio))


def _device(plan: Plan, datasets: Sequence[StagedDataset], directory: Path) -> str:
    tasks = (one.task for one in datasets if one.folds and not one.matrices)
    members = [*plan.methods, plan.control, *(one for task in tasks for one in plan.learners(task))]
    is_asked = any(member and member.device == "auto" for member in members)
    return _engine.workers_device(plan.resources, directory) if is_asked else "cpu"


def _salts(plan: Plan, store: Store) -> dict[str, str]:
    """`--fresh` changes keys for good, so that a run which resumes without it finds nothing old."""
    salts = stored.meta if (stored := store.find(_SALTS)) else {}
    if plan.fresh:
        salts |= dict.fromkeys(plan.fresh, uuid.uuid4().hex)
        store.put(_SALTS, Artefact(salts))
    return salts


@dataclass
class _FoldRun:
    """It holds store keys and no arrays between its steps, so any number of folds can wait."""

    plan: Plan
    context: RunContext
    dataset: StagedDataset
    staged: StagedFold
    columns: dict[str, LearnerJob] = field(default_factory=dict)
    curves: dict[str, CurveJob] = field(default_factory=dict)

    def __post_init__(self) -> None:
        plan, keys, loss = self.plan, self.staged.data, self.context.loss
        self.is_first = self.staged is self.dataset.folds[0]
        repeat = f" repeat {self.staged.repeat}" if self.staged.repeat else ""
        self.name = f"{self.dataset.name}{repeat} fold {self.staged.fold}"
        if not (isinstance(keys, FoldKeys) and loss):
            return
        e = plan.experiment
        self.settings = FillSettings(plan.protocol, loss, keys.seed, e.clip, e.threads)
        for learner in plan.learners(self.dataset.task):
            given, label = (self.context, keys, self.settings), learner.label
            self.columns[label] = LearnerJob(learner, *given, label)
            if e.learning_curve and self.is_first:
                self.curves[label] = CurveJob(learner, *given, f"learning curve of {label}")

    def titles(self) -> list[str]:
        plan = self.plan
        titles = [job.title for job in (*self.columns.values(), *self.curves.values())]
        titles += [method.label for method in self.dataset.methods(plan)] * plan.experiment.n_seeds
        titles += [plan.control.label] if plan.control else []
        return [*titles, SINGLE_BEST_ALL_ROWS] if self.columns and plan.refits else titles

    def steps(self, recorder: Recorder, tracker: Tracker) -> Iterator[Sequence[StoredJob]]:
        yield [*self.columns.values(), *self.curves.values()]
        state = self._fill()
        yield list(self._method_jobs(state))
        fold, answers = state.read(self.context.store)
        results = judge(fold, answers, self.context.loss, self.plan.experiment.seeds)
        for result in results:
            if result.record.failure is Failure.NOT_FINITE:  # no job has told of it
                where, error = f"{self.name}, {result.answer.label}", result.record.error
                log.warning("%s failed: %s", where, error)
                tracker.fail(self.dataset.name, f"{where}: {error}")
        recorder.add(self.dataset.name, state, fold.scenario, results, self.context.loss)

    def _fill(self) -> FoldState:
        store, data, columns = self.context.store, self.staged.data, self.columns
        if isinstance(data, FoldKeys):
            dataset, specs = data.dataset(store), [job.resolved.spec for job in columns.values()]
            (fold,) = fill(
                dataset, specs, self.settings, lambda _, x: columns[x.label].stored()
            ).folds
        else:
            fold = data.fold(store)
        state = FoldState.of(fold.under(self.context.loss), store)
        state.record.columns = {label: job.key for label, job in columns.items()}
        state.record.curves = {label: job.key for label, job in self.curves.items()}
        return state

    def _method_jobs(self, state: FoldState) -> Iterator[StoredJob]:
        plan, scenario, seeds = self.plan, state.record.scenario, self.plan.experiment.seeds
        place = self.dataset.name, self.staged.repeat, self.staged.fold
        methods, keys = self.dataset.methods(plan), dict[str, str]()
        refit = self.staged.data.refit_key if isinstance(self.staged.data, StoredMatrix) else None
        if self.columns and plan.refits and state.single_best:
            settings = replace(self.settings, protocol=TrainingProtocol("all_rows"))
            best = self.columns[state.single_best]
            yield (whole := replace(best, settings=settings, title=SINGLE_BEST_ALL_ROWS))
            refit = whole.key
        for seed in seeds:
            for variants in _shared_fits(methods) if scenario else ():
                own_seed = derive_seed(derive_seed(seed, *place), variants[0].spec.seed_name)
                given = self.context, variants, state.scenario, state.prices, own_seed
                is_shown = self.is_first and seed == seeds[0]
                yield (job := MethodJob(variants[0], *given, has_diagnostics=is_shown))
                keys |= job.keys
            for method in methods:
                state.expect(method.label, method.spec.kind, seed, keys.get(method.label))
            if refit or (self.columns and plan.refits):
                state.expect(SINGLE_BEST_ALL_ROWS, Kind.SELECTOR, seed, refit)
        if scenario and (control := plan.control):
            seed = derive_seed(seeds[0], *place, "control")
            yield (job := MethodJob(control, self.context, [control], scenario, None, seed, True))
            state.expect(control.label, Kind.CONTROL, seeds[0], job.keys[control.label])


def _shared_fits(methods: Sequence[ResolvedSpec]) -> list[list[ResolvedSpec]]:
    """Methods that agree on all that shapes the fit share one."""
    fits: dict[str, list[ResolvedSpec]] = {}
    for method in methods:
        spec = method.spec
        shaping = {k: v for k, v in spec.params.items() if k not in spec.predict_params}
        fit = spec.label if method.search else digest(method.identity, shaping)
        fits.setdefault(fit, []).append(method)
    return list(fits.values())
