"""Read a run folder, finished or not. Reports, uploads and exports need nothing else."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sas_openml._core.arrays import Floats
from sas_openml._core.dataset import Dataset
from sas_openml._core.errors import InputError, did_you_mean
from sas_openml._core.matrix import FitRecord, Fold, Matrix, Refit
from sas_openml._core.scenario import Scenario
from sas_openml._core.scores import SINGLE_BEST_ALL_ROWS
from sas_openml._store.artefacts import Artefact, DamagedArtefact, Store
from sas_openml._store.codecs import unpack_dataset, unpack_scenario
from sas_openml._store.layout import TABLES, choices_path, read_table, typed_table
from sas_openml._store.manifest import DatasetRecord, FoldRecord, Manifest
from sas_openml._store.migration import migrate_manifest, migrated_scenario, migrated_table


class RunFolder:
    """A run folder of any stored format, read as one of today's. Nothing is written to it."""

    def __init__(self, directory: str | Path) -> None:
        self.directory = Path(directory)
        self.manifest = Manifest.read(self.directory)
        self.store = Store(self.directory / "store")
        migrate_manifest(self.manifest, self.directory)

    def table(self, name: str) -> pd.DataFrame:
        """Return one of `layout.TABLES`."""
        return typed_table(migrated_table(name, self.manifest, self.directory), TABLES[name])

    def results(self) -> pd.DataFrame:
        return self.table("results")

    def gains(self) -> pd.DataFrame:
        """Return the gains over the single best, on the datasets whose folds have all finished."""
        return self.table("gains")

    def learning_curves(self) -> pd.DataFrame:
        return self.table("learning_curves")

    def price_curves(self) -> pd.DataFrame:
        return self.table("price_curves")

    def choices(
        self, dataset: str, fold: FoldRecord, columns: list[str] | None = None
    ) -> pd.DataFrame:
        """Return what each method chose for each of a fold's test rows."""
        path = choices_path(self.directory, dataset, fold.repeat, fold.fold)
        return read_table(path, columns)

    def dataset(self, name: str) -> DatasetRecord:
        """Return the record of a dataset that has a finished fold."""
        datasets = self.manifest.datasets
        if name not in datasets:
            raise InputError(f"the run has no dataset {name!r}. {did_you_mean(name, datasets)}")
        if not any(fold.scenario for fold in datasets[name].folds):
            raise InputError(f"no fold of {name!r} has finished.")
        return datasets[name]

    def stored_dataset(self, name: str) -> Dataset | None:
        """Return the table or the log as the run read it, if the store has a copy."""
        record = self.dataset(name)
        stored = self.store.find(record.rows) if record.rows else None
        if stored is None or record.origin is None:
            return None
        return replace(unpack_dataset(stored), origin=record.origin)

    def matrix(self, name: str) -> Matrix:
        """Return a dataset's finished folds."""
        record = self.dataset(name)
        folds = tuple(self._fold(fold) for fold in record.folds if fold.scenario)
        origin = record.origin
        assert origin is not None
        if len(folds) < len(record.folds):
            note = f"Only {len(folds)} of {len(record.folds)} folds had been filled."
            origin = origin.model_copy(update={"all_folds": False, "notes": (*origin.notes, note)})
        return Matrix(name, origin, folds, record.provenance)

    def fold_id(self, fold: FoldRecord) -> str:
        """Return a fold's part of its matrix's id, which format 1 did not record."""
        return fold.id or Fold(self.scenario(fold)).id

    def scenario(self, fold: FoldRecord) -> Scenario:
        """Return a finished fold as a selection problem."""
        return unpack_scenario(migrated_scenario(self._scenario_artefact(fold)))

    def test_costs(self, fold: FoldRecord) -> Floats:
        """Return the costs of shape (test rows, algorithms), without reading the features."""
        return self._scenario_artefact(fold, only=["test.costs"]).arrays["test.costs"]

    def single_best(self, fold: FoldRecord) -> str:
        """Return the name of `Scenario.single_best`, without reading the features."""
        costs = self._scenario_artefact(fold, only=["train.costs"]).arrays["train.costs"]
        return fold.algorithms[int(costs.mean(axis=0).argmin())]

    def record(self, key: str) -> FitRecord:
        """Return the status and times of the result that has this store key."""
        return FitRecord(**self._artefact(key, only=[]).meta)

    def diagnostics(self, fold: FoldRecord, method: str) -> dict[str, Any] | None:
        """Return what a selector's `diagnostics` gave under the first seed, if anything."""
        keys = fold.methods.get(method)
        if not keys:
            return None
        return self._artefact(keys[0], only=[]).meta.get("diagnostics")

    def answer(self, fold: FoldRecord, method: str, position: int) -> Artefact | None:
        """Return what a method stored under the seed at this position, if it ran on the fold."""
        keys = fold.methods.get(method)
        return self._artefact(keys[position]) if keys else None

    def scores(self, fold: FoldRecord, method: str) -> list[Floats]:
        """Return a selector's expected costs on the test rows under each seed, if they are kept."""
        answers = (self._artefact(key) for key in fold.methods.get(method, ()))
        return [answer.arrays["scores"] for answer in answers if "scores" in answer.arrays]

    def _fold(self, record: FoldRecord) -> Fold:
        scenario = self.scenario(record)
        return Fold(scenario, record.learners, self._refit(record, scenario), record.encode_seconds)

    def _refit(self, record: FoldRecord, scenario: Scenario) -> Refit | None:
        keys = record.methods.get(SINGLE_BEST_ALL_ROWS)
        if not keys:
            return None
        stored = self._artefact(keys[0])  # it is the same under every seed
        assert scenario.test.predictions is not None
        unknown = np.full_like(scenario.test.predictions[:, 0], np.nan)
        return Refit(
            learner=scenario.algorithms[scenario.single_best],
            record=FitRecord(**stored.meta),
            predictions=stored.arrays.get("predictions", unknown),
        )

    def _scenario_artefact(self, fold: FoldRecord, only: list[str] | None = None) -> Artefact:
        assert fold.scenario is not None, "only finished folds with a matrix have a scenario"
        return self._artefact(fold.scenario, only)

    def _artefact(self, key: str, only: list[str] | None = None) -> Artefact:
        try:
            return self.store.get(key, only)
        except DamagedArtefact as error:
            raise InputError(f"{error}. Run the experiment again to mend it.") from None
