"""Read folders of earlier formats as today's, in memory. Their files stay as they are."""

import json
from pathlib import Path
from typing import Any

import pandas as pd

from sas_openml._core.kinds import Kind, SourceKind
from sas_openml._core.loss import Measure
from sas_openml._core.matrix import FitRecord, Provenance
from sas_openml._core.scores import PERCENT, SINGLE_BEST, cost_of, per_dataset, saving
from sas_openml._store.artefacts import Artefact
from sas_openml._store.layout import read_table
from sas_openml._store.manifest import FORMAT, PROTOCOL_KEYS, Manifest

_FITTED = (SourceKind.OPENML, SourceKind.TABLE)


def migrate_manifest(manifest: Manifest, directory: Path) -> None:
    if manifest.format == FORMAT:
        return
    for method in manifest.methods.values():
        method.needs_segment = method.name == "best_per_segment"
    for record in manifest.datasets.values():
        record.origin = record.origin and record.origin.migrated()
    if manifest.format > 2:
        return
    settings = {"loss": "absolute"} | manifest.experiment
    for record in manifest.datasets.values():
        if record.origin and record.origin.kind in (*_FITTED, SourceKind.PREDICTIONS):
            record.loss = settings["loss"]
    if manifest.format > 1:
        return
    try:
        trials = json.loads((directory / "trials.json").read_bytes())
    except (OSError, ValueError):  # a copy that was stripped down to its tables
        trials = []
    manifest.tuned = list(dict.fromkeys(trial["summary:method"] for trial in trials))
    provenance = Provenance(
        learners={k: {"name": r.name, "params": r.params} for k, r in manifest.learners.items()},
        protocol={key: settings.get(key) for key in PROTOCOL_KEYS},
        tuned=tuple(label for label in manifest.tuned if label in manifest.learners),
        versions=manifest.versions,
    )
    folds: dict[tuple[str, int, int], Any] = {}
    for name, record in manifest.datasets.items():
        folds |= {(name, fold.repeat, fold.fold): fold for fold in record.folds}
        if record.origin and record.origin.kind in _FITTED:
            record.provenance = provenance.model_copy(update={"n_rows": record.n_rows})
        elif record.origin and record.loss is None:
            record.cost_name = record.measure
    results = read_table(directory / "results.parquet")
    for row in results[results["kind"] == Kind.LEARNER].to_dict("records"):
        if fold := folds.get((row["dataset"], row["repeat"], row["fold"])):
            known = {key: value for key, value in row.items() if pd.notna(value)}
            fold.learners[row["method"]] = FitRecord(**known)


def migrated_table(name: str, manifest: Manifest, directory: Path) -> pd.DataFrame:
    if manifest.format == 1 and name == "price_curves":
        return pd.DataFrame()
    table = read_table(directory / f"{name}.parquet")
    if manifest.format == 1 and name == "learning_curves":
        return table.rename(columns=lambda column: column.replace("_mae", "_score"))
    if manifest.format > 2 or name not in ("results", "gains"):
        return table
    # Improvements were in percent even where a cost of zero means nothing.
    units = table["dataset"].map({key: record.unit for key, record in manifest.datasets.items()})
    own = units != PERCENT
    if name == "results" and own.any():
        place = ["dataset", "repeat", "fold"]
        baseline = table["cost"].where(table["method"] == SINGLE_BEST)
        baseline = baseline.groupby([table[key] for key in place]).transform("first")
        table.loc[own, "improvement"] = saving(table["cost"], baseline, units)[own]
    elif own.any():
        scores = per_dataset(read_table(directory / "results.parquet"))
        baseline = cost_of(SINGLE_BEST, scores, table).abs().where(own, 100) / 100
        columns = ["improvement", "low", "high"]
        table[columns] = table[columns].mul(baseline, axis="index")
    return table.assign(improvement_unit=units)


def migrated_scenario(stored: Artefact) -> Artefact:
    meta: dict[str, Any] = dict(stored.meta)
    if "maximize" in meta:  # format 1
        cost_name = Measure().cost_name if "test.target" in stored.arrays else meta["measure"]
        meta["measure"] = vars(Measure(meta["measure"], meta.pop("maximize"), cost_name))
    return Artefact(meta, stored.arrays)
