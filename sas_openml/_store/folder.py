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
from sas_openml._store.layout import (
    CURVE_COLUMNS,
    PRICE_COLUMNS,
    RESULT_COLUMNS,
    choices_path,
    read_table,
    typed_table,
)
from sas_openml._store.manifest import DatasetRecord, FoldRecord, Manifest
from sas_openml._store.migration import from_format_1


class RunFolder:
    def __init__(self, directory: str | Path) -> None:
        self.directory = Path(directory)
        self.manifest = Manifest.read(self.directory)
        self.store = Store(self.directory / "store")
        if self.manifest.format == 1:
            from_format_1(self.manifest, self.directory, self.results())
        for record in self.manifest.datasets.values():
            kind = record.origin and record.origin.kind
            if record.loss is None and kind in ("openml", "table", "predictions"):
                record.loss = self.manifest.experiment.get("loss", "absolute")

    def results(self) -> pd.DataFrame:
        return typed_table(read_table(self.directory / "results.parquet"), RESULT_COLUMNS)

    def gains(self) -> pd.DataFrame:
        """See `GAIN_COLUMNS`. A dataset appears once all its folds have finished."""
        return read_table(self.directory / "gains.parquet")

    def learning_curves(self) -> pd.DataFrame:
        """See `CURVE_COLUMNS`. Empty unless the experiment asked for them."""
        curves = read_table(self.directory / "learning_curves.parquet")
        if self.manifest.format == 1:
            curves[["train_score", "validation_score"]] = curves[["train_mae", "validation_mae"]]
        return typed_table(curves, CURVE_COLUMNS)

    def price_curves(self) -> pd.DataFrame:
        """See `PRICE_COLUMNS`. Empty where no price is known."""
        if self.manifest.format == 1:
            return typed_table([], PRICE_COLUMNS)
        return read_table(self.directory / "price_curves.parquet")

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
        return unpack_scenario(self._artefact(fold.scenario))

    def test_costs(self, fold: FoldRecord) -> Floats:
        """The test rows x algorithms matrix, without reading the features."""
        assert fold.scenario is not None, "only finished folds with a matrix have a scenario"
        return self._artefact(fold.scenario, only=["test.costs"]).arrays["test.costs"]

    def single_best(self, fold: FoldRecord) -> str:
        """The name of `Scenario.single_best`, without reading the features."""
        assert fold.scenario is not None, "only finished folds with a matrix have a scenario"
        costs = self._artefact(fold.scenario, only=["train.costs"]).arrays["train.costs"]
        return fold.algorithms[int(costs.mean(axis=0).argmin())]

    def diagnostics(self, fold: FoldRecord, method: str) -> dict[str, Any] | None:
        """What a selector's `diagnostics` returned under the first seed, if it has that method."""
        keys = fold.methods.get(method)
        return self._artefact(keys[0], only=[]).meta.get("diagnostics") if keys else None

    def _fold(self, record: FoldRecord) -> Fold:
        scenario, refit = self.scenario(record), None
        if keys := record.methods.get(SINGLE_BEST_ALL_ROWS):
            stored, learner = self._artefact(keys[0]), scenario.algorithms[scenario.single_best]
            assert scenario.test.predictions is not None
            failed = np.full_like(scenario.test.predictions[:, 0], np.nan)
            refit = Refit(
                learner, FitRecord(**stored.meta), stored.arrays.get("predictions", failed)
            )
        return Fold(scenario, record.learners, refit)

    def _artefact(self, key: str, only: list[str] | None = None) -> Artefact:
        try:
            return self.store.get(key, only)
        except DamagedArtefact as error:
            raise InputError(f"{error}. Run the experiment again to mend it.") from None
