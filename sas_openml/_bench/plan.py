"""Load and check every source, and put it in the store, before any training starts."""

import logging
from dataclasses import dataclass, field

from sas_openml._bench.fold_data import FoldKeys, training_splitter
from sas_openml._config.experiment import Experiment
from sas_openml._core.dataset import Dataset
from sas_openml._core.errors import InputError
from sas_openml._core.scenario import Matrices
from sas_openml._core.seeds import derive_seed, digest
from sas_openml._portfolio import Protocol
from sas_openml._sources import Unusable, load
from sas_openml._store import Artefact, Store
from sas_openml._store.codecs import fingerprint, pack_dataset, pack_scenario, pack_split
from sas_openml._store.manifest import DatasetRecord, FoldRecord

log = logging.getLogger("sas_openml")


@dataclass(frozen=True)
class FoldPlan:
    dataset: str
    record: FoldRecord
    n_train: int
    n_test: int
    source: FoldKeys | str
    """The data to fit learners on, or the key of a scenario that came with its costs."""
    is_regression: bool = True


@dataclass
class Plan:
    datasets: dict[str, DatasetRecord] = field(default_factory=dict)
    folds: list[FoldPlan] = field(default_factory=list)


def protocol_of(experiment: Experiment) -> Protocol:
    if experiment.protocol == "crossfit":
        return Protocol("crossfit", experiment.inner_folds)
    return Protocol("holdout", experiment.learner_rows)


def make_plan(experiment: Experiment, store: Store, method_labels: set[str]) -> Plan:
    """Only one source is in memory at a time."""
    plan = Plan()
    for source in load(experiment):
        folds: list[FoldPlan] = []
        if isinstance(source, Unusable):
            record = DatasetRecord(error=source.reason)
        elif isinstance(source, Matrices):
            record, folds = _plan_matrices(source, store, method_labels)
        else:
            try:
                record, folds = _plan_dataset(source, experiment, store)
            except InputError as error:
                record = DatasetRecord(origin=source.origin, error=str(error))
        record.folds = [fold.record for fold in folds]
        plan.datasets[source.name] = record
        plan.folds += folds
        for note in record.origin.notes if record.origin else ():
            log.warning("%s: %s", source.name, note)

    reasons = [f"{name}: {record.error}" for name, record in plan.datasets.items() if record.error]
    if not plan.folds:
        raise InputError("\n".join(reasons) or "the sources hold no dataset.")
    for reason in reasons:
        log.warning("Skipping %s", reason)
    return plan


def _plan_dataset(
    dataset: Dataset, experiment: Experiment, store: Store
) -> tuple[DatasetRecord, list[FoldPlan]]:
    rows_key = _keep(store, pack_dataset(dataset))
    folds, split_keys = [], []
    for split in dataset.splits:
        seed = derive_seed(experiment.seed, dataset.name, split.repeat, split.fold)
        try:
            protocol_of(experiment).parts(training_splitter(dataset, split), seed)
        except InputError as error:
            raise InputError(f"inside the training rows of fold {split.fold}, {error}") from None
        split_keys.append(_keep(store, pack_split(split)))
        record = FoldRecord(repeat=split.repeat, fold=split.fold)
        keys = FoldKeys(rows_key, split_keys[-1], seed)
        folds.append(FoldPlan(dataset.name, record, len(split.train), len(split.test), keys))
    return DatasetRecord(
        origin=dataset.origin,
        fingerprint=digest(rows_key, split_keys),
        n_rows=len(dataset.target),
        n_features=dataset.features.shape[1],
    ), folds


def _plan_matrices(
    source: Matrices, store: Store, method_labels: set[str]
) -> tuple[DatasetRecord, list[FoldPlan]]:
    first = source.scenarios[0]
    if clashes := method_labels.intersection(first.algorithms):
        raise InputError(
            f"{source.origin.location}: its algorithm {min(clashes)!r} has the name of a method "
            "in this run. Rename the algorithm, or give the method another 'label'."
        )
    folds = [
        FoldPlan(
            source.name,
            FoldRecord(repeat=scenario.repeat, fold=scenario.fold),
            len(scenario.train.X),
            len(scenario.test.X),
            _keep(store, pack_scenario(scenario)),
            is_regression=scenario.train.target is not None,
        )
        for scenario in source.scenarios
    ]
    return DatasetRecord(
        origin=source.origin,
        fingerprint=digest([fold.source for fold in folds]),
        n_rows=folds[0].n_train + folds[0].n_test,
        n_features=len(first.feature_names),
        measure=first.measure,
        maximize=first.maximize,
    ), folds


def _keep(store: Store, artefact: Artefact) -> str:
    key = fingerprint(artefact)
    if store.find(key) is None:
        store.put(key, artefact)
    return key
