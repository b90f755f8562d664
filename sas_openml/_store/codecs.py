"""Datasets, splits and scenarios as artefacts of the store, and back.

Each is kept under a hash of what it holds, and every job's key rests on these hashes.
"""

from typing import Any

import numpy as np

from sas_openml._core.dataset import Dataset, Split
from sas_openml._core.loss import Measure
from sas_openml._core.scenario import Rows, Scenario
from sas_openml._core.seeds import digest, hash_array
from sas_openml._store.artefacts import Artefact, Store
from sas_openml._store.dataset_file import content_hash, dataset_from_parquet, dataset_to_parquet
from sas_openml._store.migration import migrated_dataset


def keep(store: Store, artefact: Artefact) -> str:
    """Store an artefact under a hash of its contents, and return that."""
    hashes = {name: hash_array(array) for name, array in artefact.arrays.items()}
    key = digest(artefact.meta, hashes)
    if store.find(key) is None:
        store.put(key, artefact)
    return key


def keep_dataset(store: Store, dataset: Dataset) -> str:
    """Store a dataset's file under a hash of its content, and return that."""
    key = content_hash(dataset)
    if store.find(key) is None:
        content = np.frombuffer(dataset_to_parquet(dataset), np.uint8)
        store.put(key, Artefact({}, {"bytes": content}))
    return key


def unpack_dataset(artefact: Artefact) -> Dataset:
    """Return what `keep_dataset` stored. Its splits and its origin are not part of that."""
    if "bytes" not in artefact.arrays:
        return migrated_dataset(artefact)
    return dataset_from_parquet(artefact.arrays["bytes"].tobytes())


def pack_split(split: Split) -> Artefact:
    meta = {"repeat": split.repeat, "fold": split.fold}
    return Artefact(meta, {"train": split.train, "test": split.test})


def unpack_split(artefact: Artefact) -> Split:
    return Split(**artefact.meta, train=artefact.arrays["train"], test=artefact.arrays["test"])


def pack_scenario(scenario: Scenario) -> Artefact:
    meta = {name: value for name, value in vars(scenario).items() if name not in ("train", "test")}
    meta["measure"] = vars(scenario.measure)
    return Artefact(meta, scenario.arrays())


def unpack_scenario(artefact: Artefact) -> Scenario:
    meta = dict(artefact.meta)
    for name in ("algorithms", "feature_names", "classes"):
        meta[name] = tuple(meta.get(name, ()))  # JSON has only lists
    meta["measure"] = Measure(**meta["measure"])
    return Scenario(**meta, train=_side(artefact, "train."), test=_side(artefact, "test."))


def _side(artefact: Artefact, prefix: str) -> Rows:
    arrays: dict[str, Any] = {
        name.removeprefix(prefix): array
        for name, array in artefact.arrays.items()
        if name.startswith(prefix)
    }
    return Rows(**arrays)
