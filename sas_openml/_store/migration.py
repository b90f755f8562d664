"""Read run folders of earlier formats as today's, in memory. Their files stay as they are."""

import json
from pathlib import Path
from typing import Any

import pandas as pd

from sas_openml._core.dataset import Dataset, Origin
from sas_openml._core.kinds import Kind, SourceKind
from sas_openml._core.loss import Measure
from sas_openml._core.matrix import FitRecord, Provenance
from sas_openml._core.scenario import Rows
from sas_openml._core.scores import PERCENT, SINGLE_BEST, cost_of, per_dataset, saving
from sas_openml._store.artefacts import Artefact
from sas_openml._store.layout import read_table
from sas_openml._store.manifest import PROTOCOL_KEYS, Manifest

_WITH_LEARNERS = (SourceKind.OPENML, SourceKind.TABLE)
_WITH_TARGET = (*_WITH_LEARNERS, SourceKind.PREDICTIONS)


def migrate_manifest(manifest: Manifest, directory: Path) -> None:
    """Add, in place, what the manifest's format did not record."""
    if manifest.format <= 3:
        _add_segment_needs(manifest)
        _add_kinds_of_notes(manifest)
    if manifest.format <= 2:
        _add_losses(manifest)
    if manifest.format <= 1:
        _add_tuned(manifest, directory)
        _add_provenance(manifest)
        _add_learners_records(manifest, directory)


def migrated_table(name: str, manifest: Manifest, directory: Path) -> pd.DataFrame:
    """Read one of a folder's tables, with today's columns and units."""
    if manifest.format == 1 and name == "price_curves":
        return pd.DataFrame()
    table = read_table(directory / f"{name}.parquet")
    if manifest.format == 1 and name == "learning_curves":
        return table.rename(columns=lambda column: column.replace("_mae", "_score"))
    if manifest.format <= 2 and name in ("results", "gains"):
        return _with_units(name, table, manifest, directory)
    return table


def migrated_scenario(stored: Artefact) -> Artefact:
    """Return a stored scenario with its measure as one record, which format 1 had in two parts."""
    meta = dict(stored.meta)
    if "maximize" in meta:
        name = meta["measure"]
        cost_name = Measure().cost_name if "test.target" in stored.arrays else name
        meta["measure"] = vars(Measure(name, meta.pop("maximize"), cost_name))
    return Artefact(meta, stored.arrays)


def migrated_dataset(stored: Artefact) -> Dataset:
    """Return a table that was stored as plain arrays, as it was up to format 3."""
    meta = stored.meta
    arrays = dict(stored.arrays)
    features = pd.DataFrame(arrays.pop("features"), columns=meta["columns"], copy=False)
    for name, labels in meta["categories"].items():
        codes = features[name].fillna(-1).astype(int)
        features[name] = pd.Categorical.from_codes(codes, labels)
    for position, cells in meta.get("texts", ()):
        features.isetitem(position, pd.array(cells, "str"))
    return Dataset(
        name=meta["name"],
        origin=Origin(kind=SourceKind.TABLE, location=""),
        features=features,
        rows=Rows.unencoded(**arrays),
        encoder=meta.get("encoder"),
        classes=tuple(meta.get("classes", ())),
    )


def _settings(manifest: Manifest) -> dict[str, Any]:
    """Return the experiment's settings. Before there was a choice, the loss was absolute."""
    return {"loss": "absolute"} | manifest.experiment


def _add_segment_needs(manifest: Manifest) -> None:
    for method in manifest.methods.values():
        method.needs_segment = method.name == "best_per_segment"


def _add_kinds_of_notes(manifest: Manifest) -> None:
    for record in manifest.datasets.values():
        if record.origin:
            record.origin = record.origin.migrated()


def _add_losses(manifest: Manifest) -> None:
    for record in manifest.datasets.values():
        if record.origin and record.origin.kind in _WITH_TARGET:
            record.loss = _settings(manifest)["loss"]


def _add_tuned(manifest: Manifest, directory: Path) -> None:
    try:
        trials = json.loads((directory / "trials.json").read_bytes())
    except (OSError, ValueError):  # a copy that was stripped down to its tables
        trials = []
    manifest.tuned = list(dict.fromkeys(trial["summary:method"] for trial in trials))


def _add_provenance(manifest: Manifest) -> None:
    settings = _settings(manifest)
    provenance = Provenance(
        learners={
            label: {"name": learner.name, "params": learner.params}
            for label, learner in manifest.learners.items()
        },
        protocol={key: settings.get(key) for key in PROTOCOL_KEYS},
        tuned=tuple(label for label in manifest.tuned if label in manifest.learners),
        versions=manifest.versions,
    )
    for record in manifest.datasets.values():
        if record.origin and record.origin.kind in _WITH_LEARNERS:
            record.provenance = provenance.model_copy(update={"n_rows": record.n_rows})
        elif record.origin and record.loss is None:
            record.cost_name = record.measure


def _add_learners_records(manifest: Manifest, directory: Path) -> None:
    """Take the learners' times and failures from the results, which alone had them."""
    folds = {
        (name, fold.repeat, fold.fold): fold
        for name, record in manifest.datasets.items()
        for fold in record.folds
    }
    results = read_table(directory / "results.parquet")
    for row in results[results["kind"] == Kind.LEARNER].to_dict("records"):
        fold = folds.get((row["dataset"], row["repeat"], row["fold"]))
        if fold:
            known = {column: value for column, value in row.items() if pd.notna(value)}
            fold.learners[row["method"]] = FitRecord(**known)


def _with_units(
    name: str, table: pd.DataFrame, manifest: Manifest, directory: Path
) -> pd.DataFrame:
    """Formats 1 and 2 gave improvements in percent even where a cost of zero means nothing."""
    unit_by_dataset = {dataset: record.unit for dataset, record in manifest.datasets.items()}
    units = table["dataset"].map(unit_by_dataset)
    has_own_unit = units != PERCENT
    if has_own_unit.any() and name == "results":
        folds = [table[column] for column in ("dataset", "repeat", "fold")]
        on_its_rows = table["cost"].where(table["method"] == SINGLE_BEST)
        single_best = on_its_rows.groupby(folds).transform("first")
        savings = saving(table["cost"], single_best, units)
        table.loc[has_own_unit, "improvement"] = savings[has_own_unit]
    elif has_own_unit.any():
        scores = per_dataset(read_table(directory / "results.parquet"))
        single_best = cost_of(SINGLE_BEST, scores, table)
        one_percent = single_best.abs().where(has_own_unit, 100) / 100  # 1 where percent stays
        columns = ["improvement", "low", "high"]
        table[columns] = table[columns].mul(one_percent, axis="index")
    return table.assign(improvement_unit=units)
