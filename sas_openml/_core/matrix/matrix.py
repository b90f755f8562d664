"""One dataset's folds, with where they came from."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from sas_openml._core.dataset import Origin
from sas_openml._core.loss import Loss
from sas_openml._core.matrix.description import Provenance
from sas_openml._core.matrix.fold import Fold, matrix_id
from sas_openml._core.matrix.frozen import freeze, thaw
from sas_openml._core.scenario import Scenario
from sas_openml._core.task import Task


@dataclass(frozen=True, eq=False, repr=False)
class Matrix:
    """A dataset's features and every algorithm's predictions or costs, fold by fold.

    Get one from `Results.matrix` or `Matrix.load`. `Experiment(matrix=...)` judges a saved one.

    Attributes
    ----------
    name : str
    origin : Origin
        Where the data came from, and its credit.
    folds : tuple of Fold
        Each has a `scenario`, and the `learners`' times and failures.
    provenance : Provenance
        The learners' parameters, the protocol and the libraries' versions.
    """

    name: str
    origin: Origin
    folds: tuple[Fold, ...]
    provenance: Provenance = field(default_factory=Provenance)

    @cached_property
    def id(self) -> str:
        """A hash of the rows, folds, features and predictions. Names and times do not count."""
        return matrix_id(fold.id for fold in self.folds)

    @property
    def task(self) -> Task:
        return self.folds[0].scenario.task

    @property
    def algorithms(self) -> tuple[str, ...]:
        """The learners, those that failed on some fold included."""
        return tuple(dict.fromkeys(name for fold in self.folds for name in fold.learners))

    def scenarios(self, loss: Loss | None = None) -> list[Scenario]:
        """Return each fold as a selection problem.

        Parameters
        ----------
        loss : Loss, default absolute error, or log loss for classes
            Turns predictions into costs. Measured costs stay as they are.

        Returns
        -------
        list of Scenario
            Its `train` and `test` have `X` of shape (rows, features) and `costs` of shape
            (rows, algorithms).
        """
        return [fold.under(loss).scenario for fold in self.folds]

    def save(self, directory: str | Path) -> Path:
        """Freeze it as Parquet files and a `matrix.json` in `directory`, and return that."""
        freeze(Path(directory), self.name, self.origin, self.folds, self.provenance)
        return Path(directory)

    @classmethod
    def load(cls, directory: str | Path) -> "Matrix":
        """Open a frozen matrix. One that is damaged, edited or too new raises `InputError`."""
        about, folds = thaw(Path(directory))
        return cls(about.name, about.origin, folds, about.provenance)

    def __repr__(self) -> str:
        shape = f"{len(self.folds)} folds, {len(self.algorithms)} algorithms"
        return f"<Matrix {self.name!r}: {shape}, id {self.id}>"
