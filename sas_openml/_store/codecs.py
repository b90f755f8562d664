"""Datasets, splits and scenarios as artefacts of the store, and back.

Every job's key rests on a hash of these artefacts. They are plain arrays and not Parquet, whose
bytes name the version of pyarrow: upgrading that must not refit the learners.
"""

from typing import Any

import numpy as np
import pandas as pd

from sas_openml._core.dataset import Dataset, Origin, Split
from sas_openml._core.encoding import encode, learn_categories, texts_of
from sas_openml._core.kinds import SourceKind
from sas_openml._core.loss import Measure
from sas_openml._core.pretrained import embeddings_id
from sas_openml._core.scenario import Rows, Scenario
from sas_openml._core.seeds import digest, hash_array
from sas_openml._store.artefacts import Artefact, Store


def keep(store: Store, artefact: Artefact) -> str:
    """Store an artefact under a hash of its contents, and return that."""
    hashes = {name: hash_array(array) for name, array in artefact.arrays.items()}
    key = digest(artefact.meta, hashes)
    if store.find(key) is None:
        store.put(key, artefact)
    return key


def pack_bytes(content: bytes) -> Artefact:
    """Pack the contents of a file."""
    return Artefact({}, {"bytes": np.frombuffer(content, np.uint8)})


def unpack_bytes(artefact: Artefact) -> bytes:
    return artefact.arrays["bytes"].tobytes()


def pack_dataset(dataset: Dataset) -> Artefact:
    """Pack the rows alone. The splits stay out, so that a run with more folds has the same key."""
    categories = learn_categories(dataset.features)
    meta: dict[str, Any] = {
        "name": dataset.name,
        "columns": list(dataset.features),
        "categories": categories,
        "classes": dataset.classes,
    }
    texts = texts_of(dataset.features)
    if texts:
        meta["texts"] = list(texts.items())
        meta["encoder"] = dataset.encoder
        # New weights, or a new version of the library that runs them, give a new key.
        meta["id"] = dataset.encoder and embeddings_id(dataset.encoder)
    arrays = {
        "features": encode(dataset.features, categories),
        "target": dataset.target,
        "row_ids": dataset.row_ids,
        "groups": dataset.groups,
        "times": dataset.times,
    }
    return Artefact(meta, {name: array for name, array in arrays.items() if array is not None})


def unpack_rows(artefact: Artefact) -> Dataset:
    """Return the dataset that `pack_dataset` packed, without its splits and its origin."""
    meta = artefact.meta
    arrays = dict(artefact.arrays)
    features = pd.DataFrame(arrays.pop("features"), columns=meta["columns"], copy=False)
    for name, labels in meta["categories"].items():
        codes = features[name].fillna(-1).astype(int)
        features[name] = pd.Categorical.from_codes(codes, labels)
    for position, cells in meta.get("texts", ()):
        features.isetitem(position, pd.array(cells, "str"))
    return Dataset(
        meta["name"],
        features,
        splits=(),
        origin=Origin(kind=SourceKind.TABLE, location="the store"),
        classes=tuple(meta.get("classes", ())),
        encoder=meta.get("encoder"),
        **arrays,
    )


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
