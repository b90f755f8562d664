"""An experiment, read once: its sources, learners and methods, checked before any data is read."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sas_openml._config.experiment import Experiment
from sas_openml._config.fingerprint import code_fingerprint, value_hash
from sas_openml._config.losses import loss_modules, resolve_loss
from sas_openml._config.plugin_folders import folders_in_use
from sas_openml._config.table_source import PACKAGED
from sas_openml._core.errors import InputError, did_you_mean
from sas_openml._core.loss import Loss
from sas_openml._core.scores import REFERENCES
from sas_openml._core.seeds import digest
from sas_openml._core.task import Classification, Regression, Task
from sas_openml._engine import Resources, check_backend
from sas_openml._portfolio import TrainingProtocol
from sas_openml._run import resolve
from sas_openml._run.refit import needs_refit
from sas_openml._run.stored_job import ResolvedSpec
from sas_openml._sources import Source, sources_of


@dataclass(frozen=True)
class Plan:
    """What a run is to compute, with every name resolved to the code behind it."""

    experiment: Experiment
    sources: tuple[Source, ...]
    resources: Resources
    protocol: TrainingProtocol
    loss: Loss | None
    """None leaves it to each dataset's task."""
    methods: tuple[ResolvedSpec, ...]
    control: ResolvedSpec | None
    """The selector that is trained on shuffled features, to show what chance alone gives."""
    refits: bool
    """Whether the single best gets a job of its own on all training rows: see `refit.py`."""
    fresh: tuple[str, ...]
    """The labels whose stored results are not to be used."""
    _learners: dict[str, tuple[ResolvedSpec, ...]] = field(default_factory=dict)

    def learners(self, task: Task) -> tuple[ResolvedSpec, ...]:
        """Return the portfolio for a kind of task, on which its parameters and code depend."""
        if task.name not in self._learners:
            tuning = self.experiment.tuning
            search = resolve.search(tuning) if tuning and tuning.learners else None
            learners = [resolve.learner(entry, task, search) for entry in self.experiment.portfolio]
            self._learners[task.name] = tuple(learners)
        return self._learners[task.name]

    def loss_id(self, loss: Loss | None) -> str | None:
        """Return a hash of a dataset's loss, which for a user's own covers its code."""
        if loss is None:
            return None
        modules = loss_modules(self.experiment.loss) if self.experiment.loss else ()
        code = (code_fingerprint(*modules), value_hash(loss.function)) if modules else None
        return digest(loss.name, loss.objective, loss.quantile, code)

    def settings(self) -> dict[str, Any]:
        """Return the experiment as `experiment.yaml` holds it, to run the same from any folder."""
        experiment = self.experiment
        settings = _with_absolute_paths(experiment.model_dump(mode="json", exclude={"fresh"}))
        for key in ("portfolio", "selectors"):
            entries = getattr(experiment, key)
            settings[key] = [entry.model_dump(mode="json", exclude_none=True) for entry in entries]

        # A built-in that came as an object goes by its name.
        names = {method.label: method.spec.name for method in self.methods}
        for entry in settings["selectors"]:
            entry["name"] = names.get(entry["label"], entry["name"])

        brings_algorithms = any(
            (experiment.matrix, experiment.costs, experiment.log, experiment.tabarena)
        )
        if brings_algorithms and "portfolio" not in experiment.model_fields_set:
            del settings["portfolio"]  # written out, the default would pick a subset of them
        folders = [str(folder) for folder in plugin_folders(experiment)]
        return settings | {"out": ".", "module_folders": folders}


def plan_of(experiment: Experiment) -> Plan:
    """Return the plan. Refuse all that can be refused without reading data or making a folder."""
    resources = Resources(
        jobs=experiment.jobs,
        threads=experiment.threads,
        timeout=experiment.timeout,
        memory_gb=experiment.memory_gb,
        scheduler=experiment.scheduler,
        slurm=experiment.slurm,
    )
    check_backend(resources)
    for entry in (*experiment.portfolio, *experiment.selectors):
        resolve.check_reserved(entry)
    plan = Plan(
        experiment=experiment,
        refits=needs_refit(experiment),
        sources=tuple(sources_of(experiment)),
        resources=resources,
        protocol=_protocol(experiment),
        loss=resolve_loss(experiment.loss) if experiment.loss else None,
        methods=_methods(experiment),
        control=resolve.control(experiment.control) if experiment.control else None,
        fresh=_fresh(experiment),
    )
    if experiment.fits_learners:
        _check_learners(plan)
    return plan


def plugin_folders(experiment: Experiment) -> list[Path]:
    """Return the folders from which the experiment imports the user's own code."""
    named = [path.resolve() for path in experiment.module_folders]
    here = folders_in_use([Path.cwd()], experiment.model_dump(mode="json"))
    return list(dict.fromkeys([*named, *here]))


def _protocol(experiment: Experiment) -> TrainingProtocol:
    is_holdout = experiment.protocol == "holdout"
    size = experiment.learner_rows if is_holdout else experiment.inner_folds
    return TrainingProtocol(experiment.protocol, size)


def _methods(experiment: Experiment) -> tuple[ResolvedSpec, ...]:
    tuning = experiment.tuning
    search = resolve.search(tuning) if tuning and tuning.selectors else None
    return tuple(
        resolve.method(entry, search, experiment.presolve, experiment.max_price)
        for entry in experiment.selectors
        if entry.name not in REFERENCES
    )


def _check_learners(plan: Plan) -> None:
    """Before the data is read, a portfolio must suit one of the tasks that the loss allows."""
    tasks: list[Task] = [Regression(), Classification()]
    if plan.loss:
        tasks = [Classification() if plan.loss.is_for_classes else Regression()]
    errors = []
    for task in tasks:
        try:
            plan.learners(task)
        except InputError as error:
            errors.append(error)
        else:
            return
    raise errors[0]


def _fresh(experiment: Experiment) -> tuple[str, ...]:
    """Return the labels that `--fresh` names, with their variants and their control."""
    entries = experiment.selectors
    if experiment.fits_learners:
        entries = (*experiment.portfolio, *entries)
    follows = {entry.label: entry.variant_of for entry in entries} | dict.fromkeys(REFERENCES)
    if experiment.control:
        follows[resolve.control_label(experiment.control)] = experiment.control

    named = set(experiment.fresh)
    unknown = named - follows.keys() - set(follows.values())
    if unknown:
        label = min(unknown)
        fix = did_you_mean(label, follows)
        raise InputError(f"--fresh: this run computes nothing called {label!r}. {fix}")
    return tuple(label for label, leader in follows.items() if label in named or leader in named)


def _with_absolute_paths(settings: dict[str, Any]) -> dict[str, Any]:
    changed: dict[str, Any] = {}
    for key in ("aslib", "matrix", "tabarena"):
        changed[key] = [_absolute(path) for path in settings[key]]
    for key in ("tables", "predictions", "costs", "log"):
        changed[key] = [_table_settings(table) for table in settings[key]]
    if settings["instances"]:
        changed["instances"] = _table_settings(settings["instances"])
    return settings | changed


def _table_settings(table: dict[str, Any]) -> dict[str, Any]:
    given = {key: value for key, value in table.items() if value}
    if "path" in given:
        given["path"] = _absolute(given["path"])
    return given


def _absolute(path: str) -> str:
    return path if path.startswith(PACKAGED) else str(Path(path).expanduser().resolve())
