"""What `run.json` says before any fold has finished: who takes part, on what, with which code."""

from collections.abc import Sequence

from sas_openml._config.fingerprint import library_versions
from sas_openml._config.spec import Need
from sas_openml._core.kinds import Kind
from sas_openml._core.scores import ORACLE, SINGLE_BEST
from sas_openml._run.plan import Plan
from sas_openml._run.plugin_record import plugin_record
from sas_openml._run.refit import PendingRefit
from sas_openml._run.staged import StagedDataset
from sas_openml._run.stored_job import ResolvedSpec
from sas_openml._store.manifest import FoldRecord, Manifest, MethodRecord


def first_manifest(plan: Plan, datasets: Sequence[StagedDataset]) -> Manifest:
    """Return the manifest of a run in which every fold is still to do."""
    fitted = [dataset for dataset in datasets if dataset.fits_learners]
    learners = plan.learners(fitted[0].task) if fitted else ()
    records = {}
    for dataset in datasets:
        folds = [FoldRecord(repeat=fold.repeat, fold=fold.fold) for fold in dataset.folds]
        records[dataset.name] = dataset.record.model_copy(update={"folds": folds})
    return Manifest(
        experiment=plan.settings(),
        versions=library_versions(),
        learners=_records(plan, learners),
        methods=_records(plan, plan.methods) | _references(plan, datasets),
        datasets=records,
        code={member.label: member.code for member in (*learners, *plan.methods)},
    )


def _records(plan: Plan, members: Sequence[ResolvedSpec]) -> dict[str, MethodRecord]:
    experiment = plan.experiment
    entries = {entry.label: entry for entry in (*experiment.portfolio, *experiment.selectors)}
    records = {}
    for member in members:
        entry = entries[member.label]
        records[member.label] = MethodRecord(
            name=member.spec.name,
            kind=member.spec.kind,
            params=member.spec.params,
            latex=entry.latex,
            variant_of=entry.variant_of,
            needs_segment=Need.SEGMENTS in member.spec.needs,
            plugin=plugin_record(member.spec),
        )
    return records


def _references(plan: Plan, datasets: Sequence[StagedDataset]) -> dict[str, MethodRecord]:
    """Return the records of the methods that the run adds by itself."""
    kinds = {SINGLE_BEST: Kind.SELECTOR}
    if any(dataset.has_refit(plan) for dataset in datasets):
        kinds[PendingRefit.LABEL] = Kind.SELECTOR
    kinds[ORACLE] = Kind.ORACLE
    return {name: MethodRecord(name=name, kind=kind) for name, kind in kinds.items()}
