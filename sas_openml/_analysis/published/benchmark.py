"""What was published of a suite: its matrices' ids, and the results on them."""

from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

import pandas as pd

from sas_openml._core.errors import InputError
from sas_openml._core.matrix import Matrix
from sas_openml._core.seeds import digest, hash_array

SUITE = "r24"
LOSSES = ("absolute", "squared")
RERUN = f"`sas-openml run {SUITE}` fills the suite's matrices."


def identity(matrix: Matrix) -> dict[str, str]:
    """A row of `matrices.csv`. Unlike the matrix's id, `rows` is the same on every processor."""
    sides = (side for fold in matrix.folds for side in (fold.scenario.train, fold.scenario.test))
    shown = [
        [hash_array(array) for array in (side.row_ids, side.X, side.target) if array is not None]
        for side in sides
    ]
    return {
        "dataset": matrix.name,
        "matrix": matrix.id,
        "rows": digest(shown),
        "learners": " ".join(matrix.algorithms),
    }


@dataclass(frozen=True)
class Benchmark:
    matrices: pd.DataFrame
    """`identity` of each, by dataset."""
    results: pd.DataFrame

    @classmethod
    def load(cls, loss: str) -> "Benchmark":
        if loss not in LOSSES:
            raise InputError(f"{SUITE} is published for {' and '.join(LOSSES)}, not for {loss!r}.")
        folder = published_folder()
        matrices = pd.read_csv(folder / "matrices.csv", dtype=str, index_col="dataset")
        return cls(matrices, pd.read_csv(folder / loss / "results.csv"))

    def check(self, matrix: Matrix) -> None:
        """Refuse a matrix that poses another problem than the published one of its name."""
        ours, theirs = self.matrices.loc[matrix.name], identity(matrix)
        if theirs["learners"] != ours["learners"]:
            problem = f"the learners {theirs['learners']}, where {SUITE} has {ours['learners']}"
        elif theirs["rows"] != ours["rows"]:
            problem = (
                f"other rows or folds than in {SUITE}: it is unfinished, or was filled with "
                "another --seed, --folds or --max-rows"
            )
        else:
            return
        raise InputError(f"the matrix {matrix.name!r} has {problem}. {RERUN}")


def published_folder() -> Path:
    return Path(str(files("sas_openml._r24")))
