"""Datasets and scenarios as artefacts."""

import hashlib
from dataclasses import fields

import numpy as np
import pandas as pd

from sas_openml._core.dataset import Dataset, Origin, Split
from sas_openml._core.encoding import encode, learn_categories
from sas_openml._core.scenario import Rows, Scenario
from sas_openml._core.seeds import digest
from sas_openml._store.artefacts import Artefact


def fingerprint(artefact: Artefact) -> str:
    """Hash an artefact by its contents."""
    arrays = {
        name: (
            array.dtype.str,
            array.shape,
            hashlib.sha256(np.ascontiguousarray(array).data).hexdigest(),
        )
        for name, array in artefact.arrays.items()
    }
    return digest(artefact.meta, arrays)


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
    return Artefact(
        {"name": dataset.name, "columns": list(dataset.features), "categories": categories},
        {name: array for name, array in arrays.items() if array is not None},
    )


def pack_split(split: Split) -> Artefact:
    return Artefact(
        {"repeat": split.repeat, "fold": split.fold}, {"train": split.train, "test": split.test}
    )


def unpack_fold(rows: Artefact, split: Artefact) -> Dataset:
    """Return the dataset with just that one split."""
    arrays = dict(rows.arrays)
    features = pd.DataFrame(arrays.pop("features"), columns=rows.meta["columns"], copy=False)
    for name, labels in rows.meta["categories"].items():
        features[name] = pd.Categorical.from_codes(features[name].fillna(-1).astype(int), labels)
    splits = (Split(**split.meta, train=split.arrays["train"], test=split.arrays["test"]),)
    origin = Origin(kind="table", location="the store")
    return Dataset(rows.meta["name"], features, splits=splits, origin=origin, **arrays)


def pack_scenario(scenario: Scenario) -> Artefact:
    meta = {field.name: getattr(scenario, field.name) for field in fields(scenario)}
    arrays = {
        f"{side}.{name}": array
        for side in ("train", "test")
        for name, array in vars(meta.pop(side)).items()
        if array is not None
    }
    return Artefact(meta, arrays)


def unpack_scenario(artefact: Artefact) -> Scenario:
    def rows(side: str) -> Rows:
        found = {field.name: f"{side}.{field.name}" for field in fields(Rows)}
        return Rows(
            **{name: artefact.arrays[key] for name, key in found.items() if key in artefact.arrays}
        )

    names = {key: tuple(artefact.meta[key]) for key in ("algorithms", "feature_names")}
    return Scenario(**{**artefact.meta, **names}, train=rows("train"), test=rows("test"))
