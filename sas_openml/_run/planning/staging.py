"""Load and check every source, and put it in the store, before any training starts."""

import logging
from collections.abc import Iterator
from dataclasses import astuple

from pydantic import BaseModel

from sas_openml._config.table_source import PACKAGED
from sas_openml._core.dataset import Dataset
from sas_openml._core.errors import InputError
from sas_openml._core.matrix import FitRecord, Fold, Matrix
from sas_openml._core.seeds import derive_seed, digest
from sas_openml._portfolio import ProtocolName
from sas_openml._run.filling.data import FoldKeys, training_splitter
from sas_openml._run.planning.plan import Plan
from sas_openml._sources import Loader, Source, Unusable
from sas_openml._store import Artefact, Store
from sas_openml._store.codecs import keep, pack_dataset, pack_scenario, pack_split
from sas_openml._store.manifest import DatasetRecord

log = logging.getLogger("sas_openml")


class StoredMatrix(BaseModel):
    scenario: str
    learners: dict[str, FitRecord]
    refitted: tuple[str, str] | None
    has_predictions: bool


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
        return [data.scenario, *(data.refitted or ())[1:]]


class Staged(BaseModel):
    name: str
    record: DatasetRecord
    folds: list[StagedFold] = []


def stage(plan: Plan, store: Store) -> Iterator[tuple[Source, Staged]]:
    """Only one dataset is in memory at a time."""
    loader = Loader(plan.sampling)
    for source in plan.sources:
        path = source.path and source.path.expanduser().resolve()
        how = source.key, source.options, astuple(plan.sampling), astuple(plan.filling.protocol)
        key = digest("source", str(path), how)
        is_file = path is not None and not str(source.path).startswith(PACKAGED)
        if is_file and path and not path.exists() and (staged := _kept(store, key)):
            log.warning("%s is gone, so the copy in the run folder is used.", source.path)
            for one in staged:
                one.name = loader.names.claim(one.name)
        else:
            staged = [_stage(found, plan, store) for found in loader.load(source)]
            if is_file and staged:
                store.put(
                    key, Artefact({"staged": [one.model_dump(mode="json") for one in staged]})
                )
        yield from ((source, one) for one in staged)


def _kept(store: Store, key: str) -> list[Staged] | None:
    if (stored := store.find(key)) is None:
        return None
    staged = [Staged.model_validate(one) for one in stored.meta["staged"]]
    keys = {key for one in staged for fold in one.folds for key in fold.keys}
    return staged if all(map(store.find, keys)) else None


def _stage(found: Dataset | Matrix | Unusable, plan: Plan, store: Store) -> Staged:
    if isinstance(found, Unusable):
        return Staged(name=found.name, record=DatasetRecord(error=found.reason))
    if isinstance(found, Matrix):
        return _stage_matrix(found, store)
    try:
        return _stage_dataset(found, plan, store)
    except InputError as error:
        return Staged(name=found.name, record=DatasetRecord(origin=found.origin, error=str(error)))


def _stage_dataset(dataset: Dataset, plan: Plan, store: Store) -> Staged:
    rows, protocol, folds = keep(store, pack_dataset(dataset)), plan.filling.protocol, []
    for split in dataset.splits:
        seed = derive_seed(plan.sampling.seed, dataset.name, split.repeat, split.fold)
        try:
            protocol.parts(training_splitter(dataset, split), seed)
        except InputError as error:
            advice = " These are the inner folds: lower --inner-folds."
            raise InputError(
                f"inside the training rows of fold {split.fold}, {error}"
                + advice * (protocol.name is ProtocolName.CROSSFIT)
            ) from None
        keys = FoldKeys(rows, keep(store, pack_split(split)), seed)
        sizes = {"n_train": len(split.train), "n_test": len(split.test)}
        folds.append(StagedFold(repeat=split.repeat, fold=split.fold, data=keys, **sizes))
    record = DatasetRecord(
        origin=dataset.origin,
        fingerprint=digest([fold.keys for fold in folds]),
        rows=rows,
        n_rows=len(dataset.target),
        n_features=dataset.features.shape[1],
        classes=dataset.classes,
    )
    return Staged(name=dataset.name, record=record, folds=folds)


def _stage_matrix(matrix: Matrix, store: Store) -> Staged:
    folds, first = [_stage_fold(fold, store) for fold in matrix.folds], matrix.folds[0].scenario
    record = DatasetRecord(
        origin=matrix.origin,
        provenance=matrix.provenance,
        fingerprint=digest([fold.keys[0] for fold in folds]),
        n_rows=matrix.provenance.n_rows or folds[0].n_train + folds[0].n_test,
        n_features=len(first.feature_names),
        classes=first.classes,
        feature_costs=first.test.presolved is not None,
    )
    return Staged(name=matrix.name, record=record.under(first.measure), folds=folds)


def _stage_fold(fold: Fold, store: Store) -> StagedFold:
    scenario, refitted = fold.scenario, None
    if refit := fold.refit:
        answer = Artefact(refit.effort.model_dump(mode="json"), {"predictions": refit.predictions})
        refitted = refit.learner, keep(store, answer)
    data = StoredMatrix(
        scenario=keep(store, pack_scenario(scenario)),
        learners=fold.learners,
        refitted=refitted,
        has_predictions=scenario.has_predictions,
    )
    sizes = {"n_train": len(scenario.train.X), "n_test": len(scenario.test.X)}
    return StagedFold(repeat=scenario.repeat, fold=scenario.fold, data=data, **sizes)
