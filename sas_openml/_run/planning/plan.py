"""An experiment, read once. Nothing below this sees the `Experiment` itself."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sas_openml import _engine
from sas_openml._config.entry import Entry
from sas_openml._config.experiment import Experiment
from sas_openml._config.fingerprint import code_fingerprint
from sas_openml._config.losses import loss_modules, resolve_loss
from sas_openml._config.plugin_folders import folders_in_use
from sas_openml._config.table_source import PACKAGED
from sas_openml._config.values import value_hash
from sas_openml._core.errors import InputError, did_you_mean
from sas_openml._core.kinds import Kind
from sas_openml._core.scores import ORACLE, SINGLE_BEST, SINGLE_BEST_ALL_ROWS
from sas_openml._core.seeds import digest
from sas_openml._core.text import slug
from sas_openml._portfolio import Protocol, ProtocolName
from sas_openml._run.filling.fillers import Filling
from sas_openml._run.judging.panel import Panel
from sas_openml._run.planning import lineup
from sas_openml._run.units import Entrant, Terms
from sas_openml._sources import Sampling, Source, sampling_of, sources_of
from sas_openml._sources.loading import with_default_loss
from sas_openml._store.manifest import MethodRecord

_ENTRIES = ("portfolio", "selectors")


@dataclass(frozen=True)
class Plan:
    directory: Path
    sources: tuple[Source, ...]
    sampling: Sampling
    filling: Filling
    subset: tuple[str, ...] | None
    """The algorithms to use of a frozen matrix or a cost table, if not all."""
    panel: Panel
    terms: Terms
    fresh: tuple[str, ...]
    retry_failures: bool
    resources: _engine.Resources
    settings: dict[str, Any]
    """As `experiment.yaml` holds them: they run the same from any folder."""
    learners: dict[str, MethodRecord]
    methods: dict[str, MethodRecord]
    """Every method that the results may have, those that the run itself computes included."""


def plugin_folders(experiment: Experiment) -> list[Path]:
    here = folders_in_use([Path.cwd()], experiment.model_dump(mode="json"))
    return list(dict.fromkeys([*(path.resolve() for path in experiment.module_folders), *here]))


def plan_of(e: Experiment) -> Plan:
    """Refuse all that can be refused without reading data or making a folder."""
    folders = tuple(map(str, plugin_folders(e)))
    resources = _engine.Resources(e.jobs, e.threads, e.timeout, e.memory_gb, e.scheduler, e.slurm)
    _engine.check_backend(resources)
    for entry in (*e.portfolio, *e.selectors):
        lineup.check_reserved(entry)
    panel = _panel(e)  # refused before a task is fetched to learn its kind
    e = with_default_loss(e)
    terms = _terms(e)
    filling = _filling(e, terms.loss.is_for_classes)
    entrants = {one.label: one for one in (*filling.learners, *panel.methods)}
    records = {
        entry.label: _record(entry, entrants[entry.label])
        for entry in (*e.portfolio, *e.selectors)
        if entry.label in entrants
    }
    references = {
        SINGLE_BEST: Kind.SELECTOR,
        SINGLE_BEST_ALL_ROWS: Kind.SELECTOR,
        ORACLE: Kind.ORACLE,
    }
    return Plan(
        directory=_directory(e),
        sources=tuple(sources_of(e)),
        sampling=sampling_of(e),
        filling=filling,
        subset=tuple(x.label for x in e.portfolio) if "portfolio" in e.model_fields_set else None,
        panel=panel,
        terms=terms,
        fresh=_fresh(e, records),
        retry_failures=e.retry_failures,
        resources=resources,
        settings=_settings(e, records) | {"module_folders": list(folders)},
        learners={one.label: records[one.label] for one in filling.learners},
        methods={one.label: records[one.label] for one in panel.methods}
        | {name: MethodRecord(name=name, kind=kind) for name, kind in references.items()},
    )


def _filling(e: Experiment, has_classes: bool) -> Filling:
    is_asked_for = any(entry.name == SINGLE_BEST_ALL_ROWS for entry in e.selectors)
    if is_asked_for and not (e.fits_learners or e.matrix):
        raise InputError(f"{SINGLE_BEST_ALL_ROWS} refits a learner, so it needs a task or a table.")
    name = ProtocolName(e.protocol)
    protocol = Protocol(name, e.inner_folds if name is ProtocolName.CROSSFIT else e.learner_rows)
    keeps_rows_back = name is ProtocolName.HOLDOUT or any(table.time for table in e.tables)
    search = lineup.search_of(e.tuning) if e.tuning and e.tuning.learners else None
    learners = (
        lineup.learner_entrant(entry, search, has_classes)
        for entry in e.portfolio * e.fits_learners
    )
    refits = e.fits_learners and (is_asked_for or keeps_rows_back)
    return Filling(tuple(learners), protocol, e.clip, refits, e.learning_curve)


def _panel(e: Experiment) -> Panel:
    search = lineup.search_of(e.tuning) if e.tuning and e.tuning.selectors else None
    entries = (entry for entry in e.selectors if entry.name not in lineup.COMPUTED_BY_THE_RUN)
    methods = tuple(lineup.method_entrant(entry, search, e.presolve) for entry in entries)
    return Panel(methods, lineup.control_entrant(e.control) if e.control else None, e.seeds)


def _terms(e: Experiment) -> Terms:
    loss, own = resolve_loss(e.loss), None
    if modules := loss_modules(e.loss):
        own = code_fingerprint(*modules), value_hash(loss.function)
    return Terms(loss, digest(loss.name, loss.objective, loss.quantile, own), e.threads)


def _record(entry: Entry, entrant: Entrant) -> MethodRecord:
    spec = entrant.spec
    shown = {"latex": entry.latex, "variant_of": entry.variant_of}
    return MethodRecord(name=spec.name, kind=spec.kind, params=spec.params, **shown)


def _fresh(e: Experiment, records: dict[str, MethodRecord]) -> tuple[str, ...]:
    """A method's variants, and the control if it is that method, are computed again with it."""
    followers = {label: record.variant_of for label, record in records.items()}
    followers |= dict.fromkeys(lineup.COMPUTED_BY_THE_RUN)
    if e.control:
        followers[f"{e.control} (shuffled)"] = e.control
    for label in e.fresh:
        if label not in (*followers, *followers.values()):
            raise InputError(
                f"--fresh: this run computes nothing called {label!r}. "
                f"{did_you_mean(label, followers)}"
            )
    return tuple(label for label, leader in followers.items() if {label, leader} & {*e.fresh})


def _directory(e: Experiment) -> Path:
    if e.out:
        return e.out.expanduser()
    tables = (*e.tables, *e.predictions, *e.costs)
    names = [
        *(f"suite-{suite}" for suite in e.suites),
        *(f"task-{task}" for task in e.tasks),
        *(table.name or (table.path.stem if table.path else "table") for table in tables),
        *(path.stem for path in e.aslib),
        *(f"{path.resolve().name}-judged" for path in e.matrix),
    ]
    return Path("runs", slug(next(iter(names), "run")))


def _settings(e: Experiment, records: dict[str, MethodRecord]) -> dict[str, Any]:
    settings = e.model_dump(mode="json", exclude={"fresh"})
    for key in ("aslib", "matrix"):
        settings[key] = [_absolute(path) for path in settings[key]]
    for key in ("tables", "predictions", "costs"):
        settings[key] = [
            {key: _absolute(v) if key == "path" else v for key, v in table.items() if v}
            for table in settings[key]
        ]
    for key in _ENTRIES:
        for entry, written in zip(getattr(e, key), settings[key], strict=True):
            for unset in [name for name, value in written.items() if value is None]:
                del written[unset]
            if key == "selectors" and entry.instance is not None:  # a built-in goes by its name
                written["name"] = records[entry.label].name
    if (e.matrix or e.costs) and "portfolio" not in e.model_fields_set:
        del settings["portfolio"]  # written out, it would pick a subset
    return settings | {"out": "."}


def _absolute(path: str) -> str:
    return path if path.startswith(PACKAGED) else str(Path(path).expanduser().resolve())
