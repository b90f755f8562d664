"""Work out, in memory, what a folder of format 1 did not record. Its files stay as they are."""

import json
from pathlib import Path

import pandas as pd

from sas_openml._core.kinds import Kind, SourceKind
from sas_openml._core.matrix import FitRecord, Provenance
from sas_openml._store.manifest import Manifest

PROTOCOL_KEYS = ("protocol", "inner_folds", "learner_rows", "clip", "tuning", "seed", "loss")


def from_format_1(manifest: Manifest, directory: Path, results: pd.DataFrame) -> None:
    settings = {"loss": "absolute"} | manifest.experiment
    try:
        trials = json.loads((directory / "trials.json").read_bytes())
    except (OSError, ValueError):  # a copy that was stripped down to its tables
        trials = []
    manifest.tuned = list(dict.fromkeys(trial["summary:method"] for trial in trials))
    provenance = Provenance(
        learners={
            label: {"name": r.name, "params": r.params} for label, r in manifest.learners.items()
        },
        protocol={key: settings.get(key) for key in PROTOCOL_KEYS},
        tuned=tuple(label for label in manifest.tuned if label in manifest.learners),
        versions=manifest.versions,
    )
    for record in manifest.datasets.values():
        kind = record.origin and record.origin.kind
        if kind in (SourceKind.OPENML, SourceKind.TABLE):
            record.provenance = provenance.model_copy(update={"n_rows": record.n_rows})
        elif kind is SourceKind.ASLIB:
            record.cost_name = record.measure
    folds = {
        (name, fold.repeat, fold.fold): fold
        for name, record in manifest.datasets.items()
        for fold in record.folds
    }
    for row in results[results["kind"] == Kind.LEARNER].to_dict("records"):
        if fold := folds.get((row["dataset"], row["repeat"], row["fold"])):
            fold.learners[row["method"]] = FitRecord(
                **{k: v for k, v in row.items() if pd.notna(v)}
            )
