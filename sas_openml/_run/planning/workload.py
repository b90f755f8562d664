"""Join a plan to its staged data: the record of each dataset, and the work of each fold."""

import logging
import uuid
from dataclasses import dataclass, field, replace

from sas_openml._config.portfolios import PORTFOLIOS
from sas_openml._config.versions import library_versions
from sas_openml._core.errors import InputError, did_you_mean
from sas_openml._core.matrix import Provenance
from sas_openml._core.scores import SINGLE_BEST_ALL_ROWS
from sas_openml._core.seeds import digest
from sas_openml._run.filling.data import FoldKeys
from sas_openml._run.filling.fillers import Filler, Fitted, ReadyMade
from sas_openml._run.fold_work import FoldWork
from sas_openml._run.planning.plan import Plan
from sas_openml._run.planning.staging import Staged, StoredMatrix, stage
from sas_openml._run.units import Terms
from sas_openml._store import Artefact, Store
from sas_openml._store.manifest import DatasetRecord, FoldRecord
from sas_openml._store.migration import PROTOCOL_KEYS

log = logging.getLogger("sas_openml")
_SALTS = digest("salts")


@dataclass
class Workload:
    datasets: dict[str, DatasetRecord] = field(default_factory=dict)
    folds: list[FoldWork] = field(default_factory=list)


def workload_of(plan: Plan, store: Store) -> Workload:
    workload, staged_sources = Workload(), list(stage(plan, store))
    terms = _salted(plan, store)
    for source, staged in staged_sources:
        record = workload.datasets[staged.name] = staged.record
        record.is_frozen = source.key == "matrix"
        subset = plan.subset if source.key in ("matrix", "costs") else None
        fillers = _fillers(staged, plan, terms, subset)
        _drop_partial_refit(staged.name, fillers, store)
        for fold, filler in zip(staged.folds, fillers, strict=True):
            record.folds.append(FoldRecord(repeat=fold.repeat, fold=fold.fold))
            place, panel = (
                (staged.name, fold.repeat, fold.fold),
                plan.panel.given(filler.has_predictions),
            )
            workload.folds.append(
                FoldWork(place, fold.n_train, fold.n_test, filler, panel, terms, store)
            )
        if fillers and fillers[0].has_predictions:
            workload.datasets[staged.name] = record.under(terms.loss.measure)
        for note in record.origin.notes if record.origin else ():
            log.warning("%s: %s", staged.name, note)

    reasons = [f"{name}: {data.error}" for name, data in workload.datasets.items() if data.error]
    if not workload.folds:
        raise InputError("\n".join(reasons) or "the sources hold no dataset.")
    for warning in (*(f"Skipping {reason}" for reason in reasons), *_warnings(plan, workload)):
        log.warning("%s", warning)
    return workload


def _salted(plan: Plan, store: Store) -> Terms:
    """`--fresh` changes keys for good, so that a run which resumes without it finds nothing old."""
    salts = (stored.meta if (stored := store.find(_SALTS)) else {}).copy()
    if plan.fresh:
        salts |= dict.fromkeys(plan.fresh, uuid.uuid4().hex)
        store.put(_SALTS, Artefact(salts))
    return replace(plan.terms, salts=salts)


def _fillers(
    staged: Staged, plan: Plan, terms: Terms, subset: tuple[str, ...] | None
) -> list[Filler]:
    fillers: list[Filler] = []
    for fold in staged.folds:
        if isinstance(data := fold.data, FoldKeys):
            fillers.append(Fitted(plan.filling, data, terms, is_first=not fillers))
            continue
        _check_names(staged, data, plan, subset)
        learners = {k: effort for k, effort in data.learners.items() if k in (subset or [k])}
        fillers.append(
            ReadyMade(data.scenario, learners, data.refitted, terms.loss, data.has_predictions)
        )
    record = staged.record
    if fillers and isinstance(fillers[0], Fitted):
        record.provenance = Provenance(
            learners={k: {"name": r.name, "params": r.params} for k, r in plan.learners.items()},
            protocol={key: plan.settings[key] for key in PROTOCOL_KEYS},
            tuned=tuple(learner.label for learner in plan.filling.learners if learner.search),
            versions=library_versions(),
            n_rows=record.n_rows,
        )
    elif subset:
        record.provenance = record.provenance.only(subset)
    return fillers


def _drop_partial_refit(name: str, fillers: list[Filler], store: Store) -> None:
    """Scored on some folds only, it could not be set against methods that are scored on all."""
    frozen = [filler for filler in fillers if isinstance(filler, ReadyMade)]
    if any(filler.refitted for filler in frozen) and not all(
        filler.refit(filler.assemble(store).single_best)[0] for filler in frozen
    ):
        for filler in frozen:
            filler.refitted = None
        log.warning(
            "%s: %s is left out, since the matrix holds it for another learner.",
            name,
            SINGLE_BEST_ALL_ROWS,
        )


def _check_names(
    staged: Staged, data: StoredMatrix, plan: Plan, subset: tuple[str, ...] | None
) -> None:
    for name in (name for name in subset or () if name not in data.learners):
        raise InputError(
            f"--portfolio picks among the learners of {staged.name!r}, which has no {name!r}. "
            + did_you_mean(name, data.learners)
        )
    if clashes := plan.methods.keys() & (subset or data.learners):
        raise InputError(
            f"{staged.name}: its algorithm {min(clashes)!r} has the name of a method in this run. "
            "Rename the algorithm, or give the method another 'label'."
        )


def _warnings(plan: Plan, workload: Workload) -> list[str]:
    found, learners = [], plan.filling.learners
    if {one.spec.name for one in learners} == {*PORTFOLIOS["paper"]} and not learners[0].search:
        found.append(
            "These learners are untuned. Ask for well-trained ones with --portfolio strong."
        )
    if any(work.panel.methods != plan.panel.methods for work in workload.folds):
        found.append("Combiners need predictions, so they are left out where costs were measured.")
    is_measured = not all(work.filler.has_predictions for work in workload.folds)
    if is_measured and plan.settings["loss"] != "absolute":
        found.append("--loss needs predictions, so it does not apply where costs were measured.")
    if plan.settings["feature_costs"] and not plan.settings["aslib"]:
        found.append("--feature-costs applies to --aslib alone. A frozen matrix keeps its rules.")
    for key in ("loss", "seed"):
        used = {str(d.protocol[key]) for d in workload.datasets.values() if d.protocol}
        for other in sorted(used - {str(plan.settings[key])}):
            found.append(
                f"A matrix was filled with --{key} {other}. Give that to get its run's numbers."
            )
    return found
