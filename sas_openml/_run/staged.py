"""What a run knows of its datasets once they are in the store: sizes and keys, and no rows."""

from pydantic import BaseModel

from sas_openml._config.spec import Need
from sas_openml._core.matrix import FitRecord, Fold
from sas_openml._core.task import Task, task_of
from sas_openml._run.estimate import FoldSize
from sas_openml._run.plan import Plan
from sas_openml._run.stored_job import ResolvedSpec
from sas_openml._run.stored_split import StoredSplit
from sas_openml._store import Store
from sas_openml._store.codecs import unpack_scenario
from sas_openml._store.manifest import DatasetRecord


class StoredMatrix(BaseModel):
    """A fold that came with its predictions or costs."""

    scenario: str
    """The store key of its scenario."""
    learners: dict[str, FitRecord]
    """Those to use, which may be fewer than the scenario has."""
    refitted: tuple[str, str] | None
    """A learner that was fitted on all training rows, and the store key of its predictions."""
    has_predictions: bool
    encode_seconds: float = 0.0
    has_segments: bool = False

    @property
    def refit_key(self) -> str | None:
        return self.refitted[1] if self.refitted else None

    def fold(self, store: Store) -> Fold:
        """Read the fold, with only the learners that are to be used."""
        scenario = unpack_scenario(store.get(self.scenario)).only(self.learners)
        return Fold(scenario, self.learners, encode_seconds=self.encode_seconds)


class StagedFold(BaseModel):
    """One outer fold: a split whose learners are still to fit, or a ready matrix."""

    repeat: int
    fold: int
    n_train: int
    n_test: int
    data: StoredSplit | StoredMatrix
    size: FoldSize | None = None
    """For the estimate. It is None if the source is gone and an earlier release staged it."""

    @property
    def keys(self) -> list[str]:
        """The store keys of all its data."""
        data = self.data
        if isinstance(data, StoredSplit):
            return [data.rows, data.split]
        return [data.scenario, data.refit_key] if data.refit_key else [data.scenario]


class StagedDataset(BaseModel):
    """A dataset of the run. One that cannot be used has no folds, and its record says why."""

    name: str
    record: DatasetRecord
    folds: list[StagedFold] = []

    @property
    def matrices(self) -> list[StoredMatrix]:
        return [fold.data for fold in self.folds if isinstance(fold.data, StoredMatrix)]

    @property
    def fits_learners(self) -> bool:
        return bool(self.folds) and not self.matrices

    @property
    def task(self) -> Task:
        has_target = self.folds and all(matrix.has_predictions for matrix in self.matrices)
        return task_of(self.record.classes) if has_target else Task()

    def has_refit(self, plan: Plan) -> bool:
        """Say whether its results include the single best on all training rows."""
        if self.fits_learners:
            return plan.refits
        return any(matrix.refitted for matrix in self.matrices)

    def methods(self, plan: Plan) -> list[ResolvedSpec]:
        """Return those of the plan's methods for which this dataset has what they need."""
        lacking = set()
        if self.task.default_loss is None:
            lacking.add(Need.PREDICTIONS)
        if not any(matrix.has_segments for matrix in self.matrices):
            lacking.add(Need.SEGMENTS)
        return [method for method in plan.methods if lacking.isdisjoint(method.spec.needs)]
