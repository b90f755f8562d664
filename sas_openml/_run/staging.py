"""Load and check every source, and put it in the store, before any training starts."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import astuple

from sas_openml._config.entry import PORTFOLIOS
from sas_openml._config.fingerprint import library_versions
from sas_openml._config.losses import loss_name
from sas_openml._config.table_source import PACKAGED
from sas_openml._core.dataset import Dataset
from sas_openml._core.encoding import Encoding
from sas_openml._core.errors import InputError, did_you_mean
from sas_openml._core.loss import Loss
from sas_openml._core.matrix import Fold, Matrix, Provenance
from sas_openml._core.pretrained import encoder_id
from sas_openml._core.scores import REFERENCES
from sas_openml._core.seeds import derive_seed, digest
from sas_openml._run.estimate import FoldSize, fold_sizes
from sas_openml._run.plan import Plan
from sas_openml._run.refit import PendingRefit
from sas_openml._run.staged import StagedDataset, StagedFold, StoredMatrix
from sas_openml._run.stored_split import StoredSplit
from sas_openml._sources import Loader, MatrixOfLog, Source, Unusable, sampling_of
from sas_openml._store import Artefact, Store
from sas_openml._store.codecs import keep, keep_dataset, pack_scenario, pack_split
from sas_openml._store.manifest import PROTOCOL_KEYS, DatasetRecord

log = logging.getLogger("sas_openml")
_SOURCES_TO_PICK_FROM = ("matrix", "costs", "log")
"""For these, `--portfolio` picks among the algorithms that they bring."""


def stage(plan: Plan, store: Store) -> list[StagedDataset]:
    """Return the plan's datasets, with their rows in the store. One is in memory at a time."""
    loader = Loader(sampling_of(plan.experiment))
    datasets = []
    for source in plan.sources:
        for dataset in _stage_source(source, loader, plan, store):
            _complete(dataset, source, plan, store)
            datasets.append(dataset)

    unusable = [dataset for dataset in datasets if dataset.record.error]
    reasons = [f"{dataset.name}: {dataset.record.error}" for dataset in unusable]
    if not any(dataset.folds for dataset in datasets):
        raise InputError("\n".join(reasons) or "the sources hold no dataset.")
    warnings = [text for dataset in datasets for text in _warnings(dataset, plan)]
    warnings += [f"Skipping {reason}" for reason in reasons]
    for warning in dict.fromkeys(warnings):  # each once, in order
        log.warning("%s", warning)
    return datasets


def _stage_source(source: Source, loader: Loader, plan: Plan, store: Store) -> list[StagedDataset]:
    """Stage a source's datasets. The store remembers a file's, so that a run goes on without it."""
    if source.path is None or str(source.path).startswith(PACKAGED):
        return [_stage(found, plan, store) for found in loader.load(source)]

    path = source.path.expanduser().resolve()
    sampling = sampling_of(plan.experiment)
    reading = (source.key, source.options, astuple(sampling), astuple(plan.protocol))
    key = digest("source", str(path), reading)
    remembered = [] if path.exists() else _remembered(key, store)
    if remembered:
        log.warning("%s is gone, so the copy in the run folder is used.", source.path)
        for dataset in remembered:
            dataset.name = loader.names.claim(dataset.name)
        return remembered

    staged = [_stage(found, plan, store) for found in loader.load(source)]
    if staged:
        dumps = [dataset.model_dump(mode="json") for dataset in staged]
        store.put(key, Artefact({"staged": dumps}))
    return staged


def _remembered(key: str, store: Store) -> list[StagedDataset]:
    """Return the datasets that were staged under `key`, if the store still has all their data."""
    stored = store.find(key)
    if stored is None:
        return []
    datasets = [StagedDataset.model_validate(dump) for dump in stored.meta["staged"]]
    needed = {part for dataset in datasets for fold in dataset.folds for part in fold.keys}
    if not all(store.find(part) for part in needed):
        return []
    for dataset in datasets:
        if dataset.record.origin:  # an earlier release may have staged it
            dataset.record.origin = dataset.record.origin.migrated()
    return datasets


def _stage(found: Dataset | Matrix | Unusable, plan: Plan, store: Store) -> StagedDataset:
    if isinstance(found, Unusable):
        return StagedDataset(name=found.name, record=DatasetRecord(error=found.reason))
    sizes = fold_sizes(found, len(plan.experiment.portfolio))
    if isinstance(found, Matrix):
        return _stage_matrix(found, sizes, store)
    return _stage_table(found, sizes, plan, store)


def _stage_table(
    dataset: Dataset, sizes: Sequence[FoldSize], plan: Plan, store: Store
) -> StagedDataset:
    record = DatasetRecord(origin=dataset.origin, classes=dataset.classes)
    record.n_rows, record.n_features = dataset.features.shape
    if dataset.encoder:
        record.encoder_id = encoder_id(dataset.encoder)
        # This fills the cache of embeddings, and a model that does not load fails before any fit.
        Encoding(dataset.features, dataset.encoder)(dataset.features)
    record.rows = keep_dataset(store, dataset)

    folds = []
    for split, size in zip(dataset.splits, sizes, strict=True):
        seed = derive_seed(plan.experiment.seed, dataset.name, split.repeat, split.fold)
        try:
            plan.protocol.parts(dataset.splitter.subset(split.train), seed)
        except InputError as error:
            record.error = f"inside the training rows of fold {split.fold}, {error}"
            if plan.experiment.protocol != "holdout":
                record.error += " These are the inner folds: lower --inner-folds."
            return StagedDataset(name=dataset.name, record=record)
        staged = StagedFold(
            repeat=split.repeat,
            fold=split.fold,
            n_train=len(split.train),
            n_test=len(split.test),
            data=StoredSplit(record.rows, keep(store, pack_split(split)), seed),
            size=size,
        )
        folds.append(staged)
    record.fingerprint = digest([fold.keys for fold in folds])
    return StagedDataset(name=dataset.name, record=record, folds=folds)


def _stage_matrix(matrix: Matrix, sizes: Sequence[FoldSize], store: Store) -> StagedDataset:
    pairs = zip(matrix.folds, sizes, strict=True)
    folds = [_stage_matrix_fold(fold, size, store) for fold, size in pairs]
    first = matrix.folds[0].scenario
    record = DatasetRecord(
        origin=matrix.origin,
        classes=matrix.task.classes,
        provenance=matrix.provenance,
        feature_costs=first.test.presolved is not None,
        n_rows=matrix.provenance.n_rows or folds[0].n_train + folds[0].n_test,
        n_features=len(first.feature_names),
        fingerprint=digest([fold.keys[0] for fold in folds]),
    ).under(first.measure)
    if isinstance(matrix, MatrixOfLog):  # the log is kept, so that `fit` gets what was judged
        record.rows = keep_dataset(store, matrix.log)
        record.segment = matrix.log.segment_column
        if matrix.log.encoder:
            record.encoder_id = encoder_id(matrix.log.encoder)
    return StagedDataset(name=matrix.name, record=record, folds=folds)


def _stage_matrix_fold(fold: Fold, size: FoldSize, store: Store) -> StagedFold:
    scenario = fold.scenario
    refitted = None
    if fold.refit:
        meta = fold.refit.record.model_dump(mode="json")
        key = keep(store, Artefact(meta, {"predictions": fold.refit.predictions}))
        refitted = (fold.refit.learner, key)
    data = StoredMatrix(
        scenario=keep(store, pack_scenario(scenario)),
        learners=fold.learners,
        refitted=refitted,
        has_predictions=scenario.has_predictions,
        encode_seconds=fold.encode_seconds,
        has_segments=scenario.train.segments is not None,
    )
    return StagedFold(
        repeat=scenario.repeat,
        fold=scenario.fold,
        n_train=len(scenario.train.X),
        n_test=len(scenario.test.X),
        data=data,
        size=size,
    )


def _complete(dataset: StagedDataset, source: Source, plan: Plan, store: Store) -> None:
    """Add what depends on this command and not on the file: the loss and the learners."""
    experiment = plan.experiment
    loss = dataset.task.loss(plan.loss)
    if loss:
        dataset.record = dataset.record.under(loss.measure)
        dataset.record.loss = loss_name(experiment.loss) if experiment.loss else str(loss.objective)
    dataset.record.is_frozen = source.key == "matrix"
    if dataset.fits_learners:
        dataset.record.provenance = _provenance(dataset, plan)
    for matrix in dataset.matrices:
        if source.key in _SOURCES_TO_PICK_FROM:
            _pick_learners(dataset, matrix, plan)
        _check_names(dataset, matrix, plan)
    _drop_outdated_refit(dataset, loss, store)


def _provenance(dataset: StagedDataset, plan: Plan) -> Provenance:
    learners = plan.learners(dataset.task)
    protocol = plan.experiment.model_dump(mode="json", include=set(PROTOCOL_KEYS))
    return Provenance(
        learners={
            learner.label: {"name": learner.spec.name, "params": learner.spec.params}
            for learner in learners
        },
        protocol=protocol | {"loss": dataset.record.loss},
        tuned=tuple(learner.label for learner in learners if learner.search),
        versions=library_versions(),
        n_rows=dataset.record.n_rows,
    )


def _pick_learners(dataset: StagedDataset, matrix: StoredMatrix, plan: Plan) -> None:
    """Keep only the algorithms that `--portfolio` names, if it was given."""
    picked = plan.experiment.subset(matrix.learners)
    if not picked:
        return
    unknown = [name for name in picked if name not in matrix.learners]
    if unknown:
        raise InputError(
            f"--portfolio picks among the learners of {dataset.name!r}, which has no "
            f"{unknown[0]!r}. {did_you_mean(unknown[0], matrix.learners)}"
        )
    matrix.learners = {name: record for name, record in matrix.learners.items() if name in picked}
    dataset.record.provenance = dataset.record.provenance.only(picked)


def _check_names(dataset: StagedDataset, matrix: StoredMatrix, plan: Plan) -> None:
    """Algorithms and methods share one column of the results, so their names must differ."""
    methods = {*REFERENCES, *(method.label for method in plan.methods)}
    clashes = matrix.learners.keys() & methods
    if clashes:
        raise InputError(
            f"{dataset.name}: its algorithm {min(clashes)!r} has the name of a method in this "
            "run. Rename the algorithm, or give the method another 'label'."
        )


def _drop_outdated_refit(dataset: StagedDataset, loss: Loss | None, store: Store) -> None:
    """Under another loss or portfolio, the learner that was refitted may not be the single best.

    Scored on some folds only, it could not be set against methods that are scored on all.
    """
    matrices = dataset.matrices
    if not any(matrix.refitted for matrix in matrices):
        return
    if all(_has_refitted_the_best(matrix, loss, store) for matrix in matrices):
        return
    for matrix in matrices:
        matrix.refitted = None
    reason = "the matrix holds it for another learner"
    log.warning("%s: %s is left out, since %s.", dataset.name, PendingRefit.LABEL, reason)


def _has_refitted_the_best(matrix: StoredMatrix, loss: Loss | None, store: Store) -> bool:
    scenario = matrix.fold(store).under(loss).scenario
    if not (matrix.refitted and scenario.algorithms):
        return False
    refitted, _ = matrix.refitted
    return refitted == scenario.algorithms[scenario.single_best]


def _warnings(dataset: StagedDataset, plan: Plan) -> Iterator[str]:
    record = dataset.record
    provenance = record.provenance
    if record.origin:
        yield from (f"{dataset.name}: {note}" for note in record.origin.notes)
    names = {learner["name"] for learner in provenance.learners.values()}
    if names == set(PORTFOLIOS["paper"]) and not provenance.tuned:
        yield "These learners are untuned, which flatters selection. The default is `strong`."
    if dataset.folds and plan.loss and record.loss is None:
        yield "--loss needs predictions, so it does not apply where costs were measured."
    filled_with = provenance.protocol or {}
    for key, now in {"loss": record.loss, "seed": plan.experiment.seed}.items():
        then = filled_with.get(key, now)
        if then != now:
            yield f"A matrix was filled with --{key} {then}. Give that to get its run's numbers."
