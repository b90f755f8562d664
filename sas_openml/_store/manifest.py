"""The contents of `run.json`: what a run folder holds and how it was made."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from sas_openml._core.dataset import Origin
from sas_openml._core.errors import InputError
from sas_openml._core.kinds import Kind
from sas_openml._core.loss import Measure

FORMAT = 1


class MethodRecord(BaseModel):
    name: str
    kind: Kind
    params: dict[str, Any] = {}
    """Every parameter, defaults included."""


class FoldRecord(BaseModel):
    repeat: int
    fold: int
    finished: bool = False
    """Whether the fold's rows are in the results. A fold is written whole or not at all."""
    scenario: str | None = None
    """The store key of its matrix. None until finished, or if every learner failed."""
    algorithms: list[str] = []
    """The portfolio that all methods had: failed learners are not in it."""
    methods: dict[str, list[str]] = {}
    """For each method's label, its store key under each seed."""


class DatasetRecord(BaseModel):
    origin: Origin | None = None
    fingerprint: str = ""
    """A hash of the data and its outer splits."""
    n_rows: int = 0
    n_features: int = 0
    measure: str = "MAE"
    maximize: bool = False
    cost_name: str = "absolute error"
    is_root: bool = False
    matrix: str | None = None
    """The id of its matrix, once every fold has one."""
    folds: list[FoldRecord] = []
    error: str | None = None
    """Why the dataset could not be used at all."""

    @property
    def scale(self) -> Measure:
        return Measure(self.measure, self.maximize, self.cost_name, self.is_root)


class Manifest(BaseModel):
    format: int = FORMAT
    experiment: dict[str, Any]
    versions: dict[str, str]
    learners: dict[str, MethodRecord]
    methods: dict[str, MethodRecord]
    datasets: dict[str, DatasetRecord]
    used: dict[str, list[str]] = {}
    """For each method that ran, which of `target` and `predictions` its fit read."""
    tuned: list[str] = []
    """The learners and methods for which a search really ran."""

    @classmethod
    def read(cls, directory: Path) -> "Manifest":
        path = directory / "run.json"
        if not path.is_file():
            raise InputError(f"{directory} is not a run folder: it has no run.json.")
        try:
            check_format(directory)
            return cls.model_validate_json(path.read_bytes())
        except ValidationError:
            raise InputError(f"{path} is damaged. Run the experiment again to mend it.") from None


class _Header(BaseModel):
    format: int


def check_format(directory: Path) -> None:
    """Refuse a folder that a later release wrote."""
    found = _Header.model_validate_json((directory / "run.json").read_bytes()).format
    if found > FORMAT:
        raise InputError(
            f"{directory} has format {found}, and this release reads up to {FORMAT}. "
            "Upgrade sas-openml."
        )
