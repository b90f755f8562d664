"""One fold's way through a run: fit the learners, fill the matrix, fit the methods, judge them."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from sas_openml._core.arrays import Floats
from sas_openml._core.kinds import Failure, Kind
from sas_openml._core.matrix import Fold
from sas_openml._core.seeds import derive_seed, digest
from sas_openml._portfolio.fill import FillSettings, FoldData
from sas_openml._run.answers import Details, PendingAnswer
from sas_openml._run.estimate import FoldSize
from sas_openml._run.judge import Result, judge
from sas_openml._run.learner_jobs import CurveJob, LearnerJob
from sas_openml._run.method_jobs import MethodJob, method_seed
from sas_openml._run.plan import Plan
from sas_openml._run.price_curves import curve_weights, price_curves
from sas_openml._run.progress import Tracker
from sas_openml._run.queue import Step
from sas_openml._run.recorder import JudgedFold, Recorder
from sas_openml._run.refit import PendingRefit, refit_job
from sas_openml._run.staged import StagedDataset, StagedFold, StoredMatrix
from sas_openml._run.stored_job import ResolvedSpec, RunContext, StoredJob
from sas_openml._run.stored_split import StoredSplit
from sas_openml._store import layout
from sas_openml._store.codecs import keep, pack_scenario, unpack_scenario
from sas_openml._store.manifest import FoldRecord

log = logging.getLogger("sas_openml")


@dataclass
class DatasetRun:
    """What the folds of one dataset share."""

    plan: Plan
    staged: StagedDataset
    context: RunContext
    recorder: Recorder
    tracker: Tracker
    first_fold_is_filled: bool = False
    price_weights: Floats | None = None
    """The weights of the price curves. The first fold sets them for all, so that curves pool."""


@dataclass(frozen=True)
class _Filled:
    """What a fold remembers of its matrix while the methods are fitted."""

    key: str
    """The store key of its scenario."""
    record: FoldRecord
    single_best: str | None
    """None if every learner failed."""
    prices: tuple[float, ...] | None


class FoldRun:
    """It holds store keys and no arrays between its steps, so any number of folds can wait."""

    def __init__(self, shared: DatasetRun, staged: StagedFold) -> None:
        self._shared = shared
        self._plan = shared.plan
        self._context = shared.context
        self._staged = staged
        self._is_first = staged is shared.staged.folds[0]
        self._methods = shared.staged.methods(shared.plan)

        self.dataset = shared.staged.name
        repeat = f" repeat {staged.repeat}" if staged.repeat else ""
        self.name = f"{self.dataset}{repeat} fold {staged.fold}"
        self.n_train = staged.n_train

        # Both stay empty for a fold that came with its matrix.
        self._columns: dict[str, LearnerJob] = {}
        self._curves: dict[str, CurveJob] = {}
        if isinstance(staged.data, StoredSplit):
            self._plan_learners(staged.data)
        self._refits = bool(self._columns) and self._plan.refits
        self.titles = self._expected_titles()

    def steps(self) -> Iterator[Step]:
        """Yield each step's jobs. Their results are in the store when the next step begins."""
        yield [*self._columns.values(), *self._curves.values()]
        fold = self._fill()
        filled = self._keep(fold)
        del fold  # A waiting fold holds no arrays.
        jobs, pending = self._plan_methods(filled)
        yield jobs
        # The price curves need the first fold's weights.
        while not self._shared.first_fold_is_filled:
            yield None
        self._shared.recorder.add(self._judge(filled, pending))
        if isinstance(self._staged.data, StoredSplit):
            self._staged.data.discard_encoded(self._context)

    def size_left(self) -> FoldSize | None:
        """Return what the estimate needs to know of the work that is left on this fold."""
        if self._staged.size is None:
            return None
        data = self._staged.data
        learners = data.learners if isinstance(data, StoredMatrix) else self._columns
        return replace(self._staged.size, algorithms=len(learners), left=tuple(self.titles))

    def _plan_learners(self, split: StoredSplit) -> None:
        experiment = self._plan.experiment
        settings = self._fill_settings(split)
        for learner in self._plan.learners(self._shared.staged.task):
            label = learner.label
            self._columns[label] = LearnerJob(learner, self._context, split, settings, label)
            if experiment.learning_curve and self._is_first:
                title = f"learning curve of {label}"
                self._curves[label] = CurveJob(learner, self._context, split, settings, title)

    def _fill_settings(self, split: StoredSplit) -> FillSettings:
        experiment = self._plan.experiment
        assert self._context.loss, "a table has a target, and so a loss"
        return FillSettings(
            self._plan.protocol, self._context.loss, split.seed, experiment.clip, experiment.threads
        )

    def _expected_titles(self) -> list[str]:
        """Name each result that the progress counts, before the methods' jobs can be made."""
        titles = [job.title for job in (*self._columns.values(), *self._curves.values())]
        titles += [method.label for method in self._methods] * self._plan.experiment.n_seeds
        if self._plan.control:
            titles.append(self._plan.control.label)
        if self._refits:
            titles.append(PendingRefit.LABEL)
        return titles

    def _fill(self) -> Fold:
        """Return the fold's matrix, with the costs that the run's loss gives."""
        data = self._staged.data
        if isinstance(data, StoredMatrix):
            fold = data.fold(self._context.store)
        else:
            columns = {label: job.column() for label, job in self._columns.items()}
            fold = FoldData(data.encoded(self._context), self._fill_settings(data)).fill(columns)
        return fold.under(self._context.loss)

    def _keep(self, fold: Fold) -> _Filled:
        """Store the matrix for the methods' jobs. The first fold also sets the price weights."""
        scenario = fold.scenario
        key = keep(self._context.store, pack_scenario(scenario))
        record = FoldRecord(
            repeat=scenario.repeat,
            fold=scenario.fold,
            learners=fold.learners,
            encode_seconds=fold.encode_seconds,
            columns={label: job.key for label, job in self._columns.items()},
            curves={label: job.key for label, job in self._curves.items()},
        )
        single_best = None
        prices = None
        if scenario.algorithms:
            record.scenario = key
            record.id = fold.id
            record.algorithms = list(scenario.algorithms)
            single_best = scenario.algorithms[scenario.single_best]
            means = fold.mean_prices
            prices = None if means is None else tuple(means.tolist())
        if self._is_first:
            self._shared.first_fold_is_filled = True
            self._shared.price_weights = curve_weights(scenario, prices) if prices else None
        return _Filled(key, record, single_best, prices)

    def _plan_methods(self, filled: _Filled) -> tuple[list[StoredJob], list[PendingAnswer]]:
        """Return the jobs that fit the methods, and the answers that these will leave."""
        seeds = self._plan.experiment.seeds
        has_matrix = filled.single_best is not None
        jobs: list[StoredJob] = []
        pending: list[PendingAnswer] = []

        data = self._staged.data
        refit_key = data.refit_key if isinstance(data, StoredMatrix) else None
        if self._refits and filled.single_best:
            refit = refit_job(self._columns[filled.single_best])
            jobs.append(refit)
            refit_key = refit.key

        for seed in seeds:
            seeded = self._method_jobs(filled, seed) if has_matrix else []
            jobs += seeded
            keys = {label: key for job in seeded for label, key in job.keys.items()}
            for method in self._methods:
                key = keys.get(method.label)
                pending.append(PendingAnswer(method.label, method.spec.kind, seed, key))
            if self._refits or refit_key:
                pending.append(PendingRefit.under(seed, refit_key))

        control = self._plan.control
        if control and has_matrix:
            job = self._control_job(control, filled)
            jobs.append(job)
            key = job.keys[control.label]
            pending.append(PendingAnswer(control.label, Kind.CONTROL, seeds[0], key))
        return jobs, pending

    def _method_jobs(self, filled: _Filled, seed: int) -> list[MethodJob]:
        place = (self.dataset, self._staged.repeat, self._staged.fold)
        # The report draws a method's insides for one fold and seed only.
        is_shown = self._is_first and seed == self._plan.experiment.seeds[0]
        return [
            MethodJob(
                resolved=variants[0],
                context=self._context,
                variants=variants,
                scenario=filled.key,
                prices=filled.prices,
                seed=method_seed(variants[0].spec, seed, *place),
                has_diagnostics=is_shown,
            )
            for variants in _shared_fits(self._methods)
        ]

    def _control_job(self, control: ResolvedSpec, filled: _Filled) -> MethodJob:
        first_seed = self._plan.experiment.seeds[0]
        place = (self.dataset, self._staged.repeat, self._staged.fold)
        return MethodJob(
            resolved=control,
            context=self._context,
            variants=[control],
            scenario=filled.key,
            prices=None,
            seed=derive_seed(first_seed, *place, "control"),
            is_control=True,
        )

    def _judge(self, filled: _Filled, pending: Sequence[PendingAnswer]) -> JudgedFold:
        store = self._context.store
        loss = self._context.loss
        record = filled.record
        scenario = unpack_scenario(store.get(filled.key))
        fold = Fold(scenario, record.learners, encode_seconds=record.encode_seconds)
        answers = [answer.read(store, scenario) for answer in pending]
        for answer in pending:
            if answer.key and answer.kind is not Kind.CONTROL:
                record.methods.setdefault(answer.label, []).append(answer.key)

        results = judge(fold, answers, loss, self._plan.experiment.seeds)
        self._report_failures(results)
        weights = self._shared.price_weights
        curves = []
        if filled.prices and weights is not None:
            curves = price_curves(fold, answers, np.array(filled.prices), weights, loss)
        return JudgedFold(
            dataset=self.dataset,
            record=record,
            scenario=scenario,
            results=results,
            price_curves=curves,
            learner_details={
                label: Details(**store.get(key, only=[]).meta)
                for label, key in record.columns.items()
            },
            learning_curves=layout.curve_rows(store, self.dataset, record.curves),
        )

    def _report_failures(self, results: Sequence[Result]) -> None:
        """Tell of answers that turned out unusable. The queue has told of jobs that failed."""
        for result in results:
            if result.record.failure is Failure.NOT_FINITE:
                where = f"{self.name}, {result.answer.label}"
                log.warning("%s failed: %s", where, result.record.error)
                self._shared.tracker.fail(self.dataset, f"{where}: {result.record.error}")


def _shared_fits(methods: Sequence[ResolvedSpec]) -> list[list[ResolvedSpec]]:
    """Group the methods that agree on all that shapes the fit, and so can share one."""
    groups: dict[str, list[ResolvedSpec]] = {}
    for method in methods:
        spec = method.spec
        if method.search:  # each finds its own parameters
            fit_key = spec.label
        else:
            names = spec.params.keys() - spec.predict_params
            fit_key = digest(method.identity, {name: spec.params[name] for name in names})
        groups.setdefault(fit_key, []).append(method)
    return list(groups.values())
