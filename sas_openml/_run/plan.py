"""An experiment, read once."""

import json
import logging
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sas_openml._config.entry import Entry
from sas_openml._config.experiment import Experiment
from sas_openml._config.fingerprint import code_fingerprint, value_hash
from sas_openml._config.losses import loss_modules, resolve_loss
from sas_openml._config.plugin_folders import folders_in_use
from sas_openml._config.table_source import PACKAGED
from sas_openml._core.errors import InputError, did_you_mean
from sas_openml._core.loss import Loss
from sas_openml._core.scores import SINGLE_BEST_ALL_ROWS
from sas_openml._core.seeds import digest
from sas_openml._core.task import Classification, Regression, Task
from sas_openml._core.text import slug
from sas_openml._engine import Resources, check_backend
from sas_openml._portfolio import TrainingProtocol
from sas_openml._run import resolve
from sas_openml._run.jobs import ResolvedSpec
from sas_openml._sources import Source, sources_of

log = logging.getLogger("sas_openml")


@dataclass(frozen=True)
class Plan:
    experiment: Experiment
    sources: tuple[Source, ...]
    resources: Resources
    protocol: TrainingProtocol
    loss: Loss | None
    """None leaves it to each dataset's task."""
    methods: tuple[ResolvedSpec, ...]
    control: ResolvedSpec | None
    refits: bool
    """Whether the single best is also fitted on all training rows, as under refit it is anyway."""
    fresh: tuple[str, ...]
    _learners: dict[str, tuple[ResolvedSpec, ...]] = field(default_factory=dict)

    def learners(self, task: Task) -> tuple[ResolvedSpec, ...]:
        """A learner's parameters and code depend on the kind of task."""
        if task.name not in self._learners:
            e = self.experiment
            search = resolve.search(e.tuning) if e.tuning and e.tuning.learners else None
            self._learners[task.name] = tuple(resolve.learner(x, task, search) for x in e.portfolio)
        return self._learners[task.name]

    def loss_id(self, loss: Loss | None) -> str | None:
        modules = loss_modules(self.experiment.loss) if self.experiment.loss else ()
        own = loss and modules and (code_fingerprint(*modules), value_hash(loss.function))
        return digest(loss.name, loss.objective, loss.quantile, own) if loss else None

    def settings(self) -> dict[str, Any]:
        """Return the experiment as `experiment.yaml` holds it, to run the same from any folder."""
        e, names = self.experiment, {method.label: method.spec.name for method in self.methods}
        settings = e.model_dump(mode="json", exclude={"fresh"})
        for key in ("aslib", "matrix"):
            settings[key] = [_absolute(path) for path in settings[key]]
        for key in ("tables", "predictions", "costs", "log"):
            settings[key] = list(map(_table_settings, settings[key]))
        settings["instances"] = settings["instances"] and _table_settings(settings["instances"])
        for key in ("portfolio", "selectors"):
            settings[key] = [x.model_dump(mode="json", exclude_none=True) for x in getattr(e, key)]
        for entry in settings["selectors"]:  # a built-in that came as an object goes by its name
            entry["name"] = names.get(entry["label"], entry["name"])
        if (e.matrix or e.costs or e.log) and "portfolio" not in e.model_fields_set:
            del settings["portfolio"]  # written out, it would pick a subset
        return settings | {"out": ".", "module_folders": list(map(str, plugin_folders(e)))}


def plan_of(e: Experiment) -> Plan:
    """Refuse all that can be refused without reading data or making a folder."""
    resources = Resources(e.jobs, e.threads, e.timeout, e.memory_gb, e.scheduler, e.slurm)
    check_backend(resources)
    for entry in (*e.portfolio, *e.selectors):
        resolve.check_reserved(entry)
    asks_refit = any(entry.name == SINGLE_BEST_ALL_ROWS for entry in e.selectors)
    if asks_refit and not (e.fits_learners or e.matrix):
        raise InputError(f"{SINGLE_BEST_ALL_ROWS} refits a learner, so it needs a task or a table.")
    keeps_rows_back = e.protocol == "holdout" or any(table.time for table in e.tables)
    search = resolve.search(e.tuning) if e.tuning and e.tuning.selectors else None
    entries = [entry for entry in e.selectors if entry.name not in resolve.REFERENCES]
    size = e.learner_rows if e.protocol == "holdout" else e.inner_folds
    plan = Plan(
        experiment=e,
        sources=tuple(sources_of(e)),
        resources=resources,
        protocol=TrainingProtocol(e.protocol, size),
        loss=resolve_loss(e.loss) if e.loss else None,
        methods=tuple(resolve.method(entry, search, e.presolve, e.max_price) for entry in entries),
        control=resolve.control(e.control) if e.control else None,
        refits=(asks_refit or keeps_rows_back) and e.protocol != "refit",
        fresh=_fresh(e),
    )
    if e.fits_learners:
        _check_learners(plan)
    return plan


def completed(e: Experiment) -> Experiment:
    """Add its folder, what it leaves open of that folder's earlier run, and the default refit."""
    out = (e.out or _default_folder(e)).expanduser()
    e = e.model_copy(update={"out": out})
    if not e.fits_learners:
        return e
    with suppress(OSError, ValueError, LookupError, TypeError):  # a new or damaged run
        recorded = json.loads((out / "run.json").read_bytes())
        if recorded["learners"]:
            e = _with_portfolio_of(recorded["experiment"], e)
            e = _with_protocol_of(recorded["experiment"], e)
    if "selectors" in e.model_fields_set or e.protocol == "refit":
        return e
    refit = Entry(name=SINGLE_BEST_ALL_ROWS, label=SINGLE_BEST_ALL_ROWS)
    return e.model_copy(update={"selectors": (*e.selectors, refit)})


def _with_portfolio_of(recorded: dict[str, Any], e: Experiment) -> Experiment:
    portfolio = tuple(Entry(**entry) for entry in recorded["portfolio"])
    if "portfolio" in e.model_fields_set or portfolio == e.portfolio:
        return e
    names = ", ".join(entry.label for entry in portfolio)
    log.warning("%s keeps its learners unless you give --portfolio: %s.", e.out, names)
    folders = (*e.module_folders, *map(Path, recorded.get("module_folders", ())))
    return e.model_copy(update={"portfolio": portfolio, "module_folders": folders})


def _with_protocol_of(recorded: dict[str, Any], e: Experiment) -> Experiment:
    if "protocol" in e.model_fields_set or recorded["protocol"] == e.protocol:
        return e
    log.warning(
        "%s keeps its protocol unless you give --protocol: %s.", e.out, recorded["protocol"]
    )
    keys = {"protocol", "inner_folds", "learner_rows"} - e.model_fields_set
    return e.model_copy(update={key: recorded[key] for key in keys})


def plugin_folders(e: Experiment) -> list[Path]:
    here = folders_in_use([Path.cwd()], e.model_dump(mode="json"))
    return list(dict.fromkeys([*(path.resolve() for path in e.module_folders), *here]))


def _check_learners(plan: Plan) -> None:
    """Before the data is read, a portfolio must suit one of the tasks that the loss allows."""
    errors = []
    for task in (Regression(), Classification()):
        if plan.loss is None or plan.loss.is_for_classes == isinstance(task, Classification):
            try:
                plan.learners(task)
                return
            except InputError as error:
                errors.append(error)
    raise errors[0]


def _fresh(e: Experiment) -> tuple[str, ...]:
    """A method's variants, and the control if it is that method, are computed again with it."""
    entries = (*e.portfolio, *e.selectors) if e.fits_learners else e.selectors
    leaders = {x.label: x.variant_of for x in entries} | dict.fromkeys(resolve.REFERENCES)
    if e.control:
        leaders[f"{e.control} (shuffled)"] = e.control
    for label in set(e.fresh) - {*leaders, *leaders.values()}:
        fix = did_you_mean(label, leaders)
        raise InputError(f"--fresh: this run computes nothing called {label!r}. {fix}")
    return tuple(label for label, leader in leaders.items() if {label, leader} & {*e.fresh})


def _default_folder(e: Experiment) -> Path:
    tables = (*e.tables, *e.predictions, *e.costs, *e.log)
    names = [
        *(f"suite-{suite}" for suite in e.suites),
        *(f"task-{task}" for task in e.tasks),
        *(table.name or (table.path.stem if table.path else "table") for table in tables),
        *(path.stem for path in e.aslib),
        *(f"{path.resolve().name}-judged" for path in e.matrix),
    ]
    return Path("runs", slug(names[0]))


def _table_settings(table: dict[str, Any]) -> dict[str, Any]:
    return {key: _absolute(v) if key == "path" else v for key, v in table.items() if v}


def _absolute(path: str) -> str:
    return path if path.startswith(PACKAGED) else str(Path(path).expanduser().resolve())
