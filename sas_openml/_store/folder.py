"""Read a run folder, finished or not. Reports, uploads and exports need nothing else."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sas_openml._core.arrays import Floats
from sas_openml._core.errors import InputError, did_you_mean
from sas_openml._core.matrix import FitRecord, Fold, Matrix, Refit
from sas_openml._core.scenario import Scenario
from sas_openml._core.scores import SINGLE_BEST_ALL_ROWS
from sas_openml._store.artefacts import Artefact, DamagedArtefact, Store
from sas_openml._store.codecs import unpack_scenario
from sas_openml._store.layout import TABLES, choices_path, read_table, typed_table
from sas_openml._store.manifest import DatasetRecord, FoldRecord, Manifest
from sas_openml._store.migration import migrate_manifest, migrated_scenario, migrated_table


class RunFolder:
    def __init__(self, directory: str | Path) -> None:
        self.directory = Path(directory)
        self.manifest = Manifest.read(self.directory)
        self.store = Store(self.directory / "store")
        migrate_manifest(self.manifest, self.directory)

    def table(self, name: str) -> pd.DataFrame:
        return typed_table(migrated_table(name, self.manifest, self.directory), TABLES[name])

    def results(self) -> pd.DataFrame:
        return self.table("results")

    def gains(self) -> pd.DataFrame:
        """A dataset appears once all its folds have finished."""
        return self.table("gains")

    def learning_curves(self) -> pd.DataFrame:
        return self.table("learning_curves")

    def price_curves(self) -> pd.DataFrame:
        return self.table("price_curves")

    def choices(
        self, dataset: str, fold: FoldRecord, columns: list[str] | None = None
    ) -> pd.DataFrame:
        return read_table(choices_path(self.directory, dataset, fold.repeat, fold.fold), columns)

    def dataset(self, name: str) -> DatasetRecord:
        """Return the record of a dataset that has a finished fold."""
        datasets = self.manifest.datasets
        if name not in datasets:
            raise InputError(f"the run has no dataset {name!r}. {did_you_mean(name, datasets)}")
        if not any(fold.scenario for fold in datasets[name].folds):
            raise InputError(f"no fold of {name!r} has finished.")
        return datasets[name]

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
        return fold.id or Fold(self.scenario(fold)).id

    def scenario(self, fold: FoldRecord) -> Scenario:
        assert fold.scenario is not None, "only finished folds with a matrix have a scenario"
        return unpack_scenario(migrated_scenario(self._artefact(fold.scenario)))

    def test_costs(self, fold: FoldRecord) -> Floats:
        """The test rows x algorithms matrix, without reading the features."""
        assert fold.scenario is not None, "only finished folds with a matrix have a scenario"
        return self._artefact(fold.scenario, only=["test.costs"]).arrays["test.costs"]

    def single_best(self, fold: FoldRecord) -> str:
        """The name of `Scenario.single_best`, without reading the features."""
        assert fold.scenario is not None, "only finished folds with a matrix have a scenario"
        costs = self._artefact(fold.scenario, only=["train.costs"]).arrays["train.costs"]
        return fold.algorithms[int(costs.mean(axis=0).argmin())]

    def record(self, key: str) -> FitRecord:
        return FitRecord(**self._artefact(key, only=[]).meta)

    def diagnostics(self, fold: FoldRecord, method: str) -> dict[str, Any] | None:
        """What a selector's `diagnostics` returned under the first seed, if it has that method."""
        keys = fold.methods.get(method)
        return self._artefact(keys[0], only=[]).meta.get("diagnostics") if keys else None

    def scores(self, fold: FoldRecord, method: str) -> list[Floats]:
        """A selector's expected costs on the test rows under each seed, where the run kept them."""
        stored = (self._artefact(key).arrays for key in fold.methods.get(method, ()))
        return [arrays["scores"] for arrays in stored if "scores" in arrays]

    def _fold(self, record: FoldRecord) -> Fold:
        scenario, refit = self.scenario(record), None
        if keys := record.methods.get(SINGLE_BEST_ALL_ROWS):
            stored, learner = self._artefact(keys[0]), scenario.algorithms[scenario.single_best]
            assert scenario.test.predictions is not None
            failed = np.full_like(scenario.test.predictions[:, 0], np.nan)
            refit = Refit(
                learner, FitRecord(**stored.meta), stored.arrays.get("predictions", failed)
            )
        return Fold(scenario, record.learners, refit, record.encode_seconds)

    def _artefact(self, key: str, only: list[str] | None = None) -> Artefact:
        try:
            return self.store.get(key, only)
        except DamagedArtefact as error:
            raise InputError(f"{error}. Run the experiment again to mend it.") from None
