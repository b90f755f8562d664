"""Datasets and scenarios as artefacts."""

from typing import Any

import numpy as np
import pandas as pd

from sas_openml._core.dataset import Dataset, Origin, Split
from sas_openml._core.encoding import encode, learn_categories, texts_of
from sas_openml._core.kinds import SourceKind
from sas_openml._core.loss import Measure
from sas_openml._core.pretrained import encoder_id
from sas_openml._core.scenario import Rows, Scenario
from sas_openml._core.seeds import digest, hash_array
from sas_openml._store.artefacts import Artefact, Store


def keep(store: Store, artefact: Artefact) -> str:
    """Store an artefact under a hash of its contents, and return that."""
    key = digest(artefact.meta, {name: hash_array(a) for name, a in artefact.arrays.items()})
    if store.find(key) is None:
        store.put(key, artefact)
    return key


def pack_bytes(content: bytes) -> Artefact:
    return Artefact({}, {"bytes": np.frombuffer(content, np.uint8)})


def unpack_bytes(artefact: Artefact) -> bytes:
    return artefact.arrays["bytes"].tobytes()


def pack_dataset(dataset: Dataset) -> Artefact:
    """Pack the rows alone. The splits stay out, so that more folds meet the same key."""
    categories = learn_categories(dataset.features)
    arrays = {
        "features": encode(dataset.features, categories),
        "target": dataset.target,
        "row_ids": dataset.row_ids,
        "groups": dataset.groups,
        "times": dataset.times,
    }
    text: dict[str, Any] = {}
    if texts := texts_of(dataset.features):
        encoder = dataset.encoder
        text = {
            "texts": [*texts.items()],
            "encoder": encoder,
            "id": encoder and encoder_id(encoder),
        }
    return Artefact(
        {
            **text,
            "name": dataset.name,
            "columns": list(dataset.features),
            "categories": categories,
            "classes": dataset.classes,
        },
        {name: array for name, array in arrays.items() if array is not None},
    )


def pack_split(split: Split) -> Artefact:
    return Artefact(
        {"repeat": split.repeat, "fold": split.fold}, {"train": split.train, "test": split.test}
    )


def unpack_rows(rows: Artefact, *splits: Split) -> Dataset:
    arrays = dict(rows.arrays)
    features = pd.DataFrame(arrays.pop("features"), columns=rows.meta["columns"], copy=False)
    for name, labels in rows.meta["categories"].items():
        features[name] = pd.Categorical.from_codes(features[name].fillna(-1).astype(int), labels)
    for at, cells in rows.meta.get("texts", ()):
        features.isetitem(at, pd.array(cells, "str"))
    origin = Origin(kind=SourceKind.TABLE, location="the store")
    return Dataset(
        rows.meta["name"],
        features,
        splits=splits,
        origin=origin,
        classes=tuple(rows.meta.get("classes", ())),
        encoder=rows.meta.get("encoder"),
        **arrays,
    )


def unpack_fold(rows: Artefact, split: Artefact) -> Dataset:
    """Return the dataset with just that one split."""
    train, test = split.arrays["train"], split.arrays["test"]
    return unpack_rows(rows, Split(**split.meta, train=train, test=test))


def pack_scenario(scenario: Scenario) -> Artefact:
    meta = {key: value for key, value in vars(scenario).items() if key not in ("train", "test")}
    return Artefact(meta | {"measure": vars(scenario.measure)}, scenario.arrays())


def unpack_scenario(artefact: Artefact) -> Scenario:
    def rows(side: str) -> Rows:
        arrays: Any = artefact.arrays.items()
        return Rows(**{k.removeprefix(side): array for k, array in arrays if k.startswith(side)})

    meta: dict[str, Any] = artefact.meta | {
        key: tuple(artefact.meta.get(key, ())) for key in ("algorithms", "feature_names", "classes")
    }
    meta["measure"] = Measure(**meta["measure"])
    return Scenario(**meta, train=rows("train."), test=rows("test."))
