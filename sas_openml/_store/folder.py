"""Read a run folder, finished or not. Reports, uploads and exports need nothing else."""

from pathlib import Path
from typing import Any

import pandas as pd

from sas_openml._core.arrays import Floats
from sas_openml._core.errors import InputError
from sas_openml._core.scenario import Scenario
from sas_openml._store.artefacts import Artefact, DamagedArtefact, Store
from sas_openml._store.codecs import unpack_scenario
from sas_openml._store.layout import choices_path, read_table
from sas_openml._store.manifest import FoldRecord, Manifest


class RunFolder:
    def __init__(self, directory: str | Path) -> None:
        self.directory = Path(directory)
        self.manifest = Manifest.read(self.directory)
        self.store = Store(self.directory / "store")

    def results(self) -> pd.DataFrame:
        return read_table(self.directory / "results.parquet")

    def gains(self) -> pd.DataFrame:
        """See `GAIN_COLUMNS`. A dataset appears once all its folds have finished."""
        return read_table(self.directory / "gains.parquet")

    def learning_curves(self) -> pd.DataFrame:
        """See `CURVE_COLUMNS`. Empty unless the experiment asked for them."""
        return read_table(self.directory / "learning_curves.parquet")

    def choices(self, dataset: str, fold: FoldRecord) -> pd.DataFrame:
        return read_table(choices_path(self.directory, dataset, fold.repeat, fold.fold))

    def scenario(self, fold: FoldRecord) -> Scenario:
        assert fold.scenario is not None, "only finished folds with a matrix have a scenario"
        return unpack_scenario(self._artefact(fold.scenario))

    def test_costs(self, fold: FoldRecord) -> Floats:
        """The test rows x algorithms matrix, without reading the features."""
        assert fold.scenario is not None, "only finished folds with a matrix have a scenario"
        return self._artefact(fold.scenario, only=["test.costs"]).arrays["test.costs"]

    def diagnostics(self, fold: FoldRecord, method: str) -> dict[str, Any] | None:
        """What a selector's `diagnostics` returned under the first seed, if it has that method."""
        keys = fold.methods.get(method)
        return self._artefact(keys[0]).meta.get("diagnostics") if keys else None

    def _artefact(self, key: str, only: list[str] | None = None) -> Artefact:
        try:
            return self.store.get(key, only)
        except DamagedArtefact as error:
            raise InputError(f"{error}. Run the experiment again to mend it.") from None
