"""Load and check every source, and put it in the store, before any training starts."""

import logging
from collections.abc import Iterator
from dataclasses import astuple

from pydantic import BaseModel

from sas_openml._config.entry import PORTFOLIOS
from sas_openml._config.fingerprint import library_versions
from sas_openml._config.losses import loss_name
from sas_openml._config.spec import Need
from sas_openml._config.table_source import PACKAGED
from sas_openml._core.dataset import Dataset
from sas_openml._core.encoding import Encoding
from sas_openml._core.errors import InputError, did_you_mean
from sas_openml._core.matrix import FitRecord, Fold, Matrix, Provenance
from sas_openml._core.pretrained import encoder_id
from sas_openml._core.scores import SINGLE_BEST_ALL_ROWS
from sas_openml._core.seeds import derive_seed, digest
from sas_openml._core.task import Task, task_of
from sas_openml._run.jobs import ResolvedSpec
from sas_openml._run.learner_jobs import FoldKeys
from sas_openml._run.plan import Plan
from sas_openml._run.resolve import REFERENCES
from sas_openml._sources import Loader, Source, Unusable, sampling_of
from sas_openml._sources.log_file import log_to_parquet
from sas_openml._sources.matrix_of_log import MatrixOfLog
from sas_openml._store import Artefact, Store
from sas_openml._store.codecs import (
    keep,
    pack_bytes,
    pack_dataset,
    pack_scenario,
    pack_split,
    unpack_scenario,
)
from sas_openml._store.manifest import PROTOCOL_KEYS, DatasetRecord

log = logging.getLogger("sas_openml")


class StoredMatrix(BaseModel):
    """A fold that came with its predictions or costs."""

    scenario: str
    learners: dict[str, FitRecord]
    """Those to use, which may be fewer than the scenario has."""
    refitted: tuple[str, str] | None
    """A learner that was fitted on all rows, and the key of its predictions."""
    has_predictions: bool
    encode_seconds: float = 0.0
    has_segments: bool = False

    @property
    def refit_key(self) -> str | None:
        return self.refitted[1] if self.refitted else None

    def fold(self, store: Store) -> Fold:
        scenario = unpack_scenario(store.get(self.scenario)).only(self.learners)
        return Fold(scenario, self.learners, None, self.encode_seconds)


class StagedFold(BaseModel):
    repeat: int
    fold: int
    n_train: int
    n_test: int
    data: FoldKeys | StoredMatrix

    @property
    def keys(self) -> list[str]:
        if isinstance(data := self.data, FoldKeys):
            return [data.rows, data.split]
        return list(filter(None, [data.scenario, data.refit_key]))


class StagedDataset(BaseModel):
    name: str
    record: DatasetRecord
    folds: list[StagedFold] = []

    @property
    def matrices(self) -> list[StoredMatrix]:
        return [fold.data for fold in self.folds if isinstance(fold.data, StoredMatrix)]

    @property
    def task(self) -> Task:
        is_measured = not self.folds or not all(one.has_predictions for one in self.matrices)
        return Task() if is_measured else task_of(self.record.classes)

    def methods(self, plan: Plan) -> list[ResolvedSpec]:
        has_segments = any(one.has_segments for one in self.matrices)
        has = {Need.PREDICTIONS: self.task.default_loss, Need.SEGMENTS: has_segments}
        return [m for m in plan.methods if all(has.get(need, True) for need in m.spec.needs)]


def stage(plan: Plan, store: Store) -> list[StagedDataset]:
    """Only one dataset is in memory at a time."""
    loader, datasets = Loader(sampling_of(plan.experiment)), []
    for source in plan.sources:
        for dataset in _staged(source, loader, plan, store):
            _complete(dataset, source, plan, store)
            datasets.append(dataset)
    reasons = [f"{one.name}: {one.record.error}" for one in datasets if one.record.error]
    if not any(dataset.folds for dataset in datasets):
        raise InputError("\n".join(reasons) or "the sources hold no dataset.")
    warnings = [text for one in datasets for text in _warnings(one, plan)]
    for warning in dict.fromkeys([*warnings, *(f"Skipping {reason}" for reason in reasons)]):
        log.warning("%s", warning)
    return datasets


def _staged(source: Source, loader: Loader, plan: Plan, store: Store) -> list[StagedDataset]:
    """The store remembers what each file held, so that a run goes on without it."""
    path = source.path and source.path.expanduser().resolve()
    how = source.key, source.options, astuple(sampling_of(plan.experiment)), astuple(plan.protocol)
    key = digest("source", str(path), how)
    is_file = path is not None and not str(source.path).startswith(PACKAGED)
    if is_file and path and not path.exists() and (stored := store.find(key)):
        kept = [StagedDataset.model_validate(one) for one in stored.meta["staged"]]
        if all(map(store.find, {key for one in kept for fold in one.folds for key in fold.keys})):
            log.warning("%s is gone, so the copy in the run folder is used.", source.path)
            return [one.model_copy(update={"name": loader.names.claim(one.name)}) for one in kept]
    staged = [_stage(found, plan, store) for found in loader.load(source)]
    if is_file and staged:
        store.put(key, Artefact({"staged": [one.model_dump(mode="json") for one in staged]}))
    return staged


def _stage(found: Dataset | Matrix | Unusable, plan: Plan, store: Store) -> StagedDataset:
    if isinstance(found, Unusable):
        return StagedDataset(name=found.name, record=DatasetRecord(error=found.reason))
    record = DatasetRecord(origin=found.origin, classes=found.task.classes)
    if encoder := _encoder_of(found):
        record.encoder_id = encoder_id(encoder)
    if isinstance(found, Matrix):
        folds, first = [_stage_fold(fold, store) for fold in found.folds], found.folds[0].scenario
        record = record.under(first.measure)
        record.provenance, record.feature_costs = found.provenance, first.test.presolved is not None
        record.n_rows = found.provenance.n_rows or folds[0].n_train + folds[0].n_test
        record.n_features = len(first.feature_names)
        record.fingerprint = digest([fold.keys[0] for fold in folds])
        if isinstance(found, MatrixOfLog):  # so that `fit` gets what was judged
            record.rows = keep(store, pack_bytes(log_to_parquet(found.log)))
            record.segment = found.log.segment_column
        return StagedDataset(name=found.name, record=record, folds=folds)
    if found.encoder:  # once, so that no worker loads the model
        Encoding(found.features, found.encoder)(found.features)
    record.rows, folds = keep(store, pack_dataset(found)), []
    record.n_rows, record.n_features = found.features.shape
    for split in found.splits:
        seed = derive_seed(plan.experiment.seed, found.name, split.repeat, split.fold)
        try:
            plan.protocol.parts(found.splitter.subset(split.train), seed)
        except InputError as error:
            record.error = f"inside the training rows of fold {split.fold}, {error}"
            if plan.experiment.protocol != "holdout":
                record.error += " These are the inner folds: lower --inner-folds."
            return StagedDataset(name=found.name, record=record)
        keys = FoldKeys(record.rows, keep(store, pack_split(split)), seed)
        sizes = {"n_train": len(split.train), "n_test": len(split.test)}
        folds.append(StagedFold(repeat=split.repeat, fold=split.fold, data=keys, **sizes))
    record.fingerprint = digest([fold.keys for fold in folds])
    return StagedDataset(name=found.name, record=record, folds=folds)


def _encoder_of(found: Dataset | Matrix) -> str | None:
    if isinstance(found, MatrixOfLog):
        return found.log.types.encoder
    return found.encoder if isinstance(found, Dataset) else None


def _stage_fold(fold: Fold, store: Store) -> StagedFold:
    scenario, refitted = fold.scenario, None
    if refit := fold.refit:
        answer = Artefact(refit.record.model_dump(mode="json"), {"predictions": refit.predictions})
        refitted = refit.learner, keep(store, answer)
    data = StoredMatrix(
        scenario=keep(store, pack_scenario(scenario)),
        learners=fold.learners,
        refitted=refitted,
        has_predictions=scenario.has_predictions,
        encode_seconds=fold.encode_seconds,
        has_segments=scenario.train.segments is not None,
    )
    sizes = {"n_train": len(scenario.train.X), "n_test": len(scenario.test.X)}
    return StagedFold(repeat=scenario.repeat, fold=scenario.fold, data=data, **sizes)


def _complete(dataset: StagedDataset, source: Source, plan: Plan, store: Store) -> None:
    """Add what depends on this command and not on the file: the loss and the learners."""
    e = plan.experiment
    if loss := dataset.task.loss(plan.loss):
        dataset.record = dataset.record.under(loss.measure)
        dataset.record.loss = loss_name(e.loss) if e.loss else str(loss.objective)
    record, matrices = dataset.record, dataset.matrices
    record.is_frozen = source.key == "matrix"
    if dataset.folds and not matrices:
        learners = plan.learners(dataset.task)
        record.provenance = Provenance(
            learners={x.label: {"name": x.spec.name, "params": x.spec.params} for x in learners},
            protocol=e.model_dump(mode="json", include=set(PROTOCOL_KEYS)) | {"loss": record.loss},
            tuned=tuple(learner.label for learner in learners if learner.search),
            versions=library_versions(),
            n_rows=record.n_rows,
        )
    for matrix in matrices:
        if source.key in ("matrix", "costs", "log") and (subset := e.subset(matrix.learners)):
            for name in (name for name in subset if name not in matrix.learners):
                raise InputError(
                    f"--portfolio picks among the learners of {dataset.name!r}, which has no "
                    f"{name!r}. {did_you_mean(name, matrix.learners)}"
                )
            matrix.learners = {name: one for name, one in matrix.learners.items() if name in subset}
            record.provenance = record.provenance.only(subset)
        if clashes := matrix.learners.keys() & {*REFERENCES, *(m.label for m in plan.methods)}:
            raise InputError(
                f"{dataset.name}: its algorithm {min(clashes)!r} has the name of a method in this "
                "run. Rename the algorithm, or give the method another 'label'."
            )

    def refits_the_best(matrix: StoredMatrix) -> bool:
        scenario = matrix.fold(store).under(loss).scenario
        best = scenario.algorithms and scenario.algorithms[scenario.single_best]
        return bool(matrix.refitted and matrix.refitted[0] == best)

    # Scored on some folds only, it could not be set against methods that are scored on all.
    if any(matrix.refitted for matrix in matrices) and not all(map(refits_the_best, matrices)):
        for matrix in matrices:
            matrix.refitted = None
        reason = "the matrix holds it for another learner"
        log.warning("%s: %s is left out, since %s.", dataset.name, SINGLE_BEST_ALL_ROWS, reason)


def _warnings(dataset: StagedDataset, plan: Plan) -> Iterator[str]:
    record, provenance = dataset.record, dataset.record.provenance
    yield from (
        f"{dataset.name}: {note}" for note in (record.origin.notes if record.origin else ())
    )
    names = {learner["name"] for learner in provenance.learners.values()}
    if names == set(PORTFOLIOS["paper"]) and not provenance.tuned:
        yield "These learners are untuned, which flatters selection. The default is `strong`."
    if dataset.folds and plan.loss and record.loss is None:
        yield "--loss needs predictions, so it does not apply where costs were measured."
    for key, value in (("loss", record.loss), ("seed", plan.experiment.seed)):
        if (other := (provenance.protocol or {}).get(key, value)) != value:
            yield f"A matrix was filled with --{key} {other}. Give that to get its run's numbers."
