"""Read what was published of a suite, which is its matrices' ids and the results on them."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

import numpy as np
import pandas as pd

from sas_openml._analysis.comparison import against, with_holm
from sas_openml._analysis.question import GROUPS
from sas_openml._analysis.scores import Pairs, by_dataset, pooled
from sas_openml._core.errors import InputError
from sas_openml._core.kinds import Kind
from sas_openml._core.matrix import Matrix
from sas_openml._core.scores import SINGLE_BEST, per_dataset
from sas_openml._core.seeds import digest, hash_array

SUITE = "r24"
LOSSES = ("absolute", "squared")
RERUN = f"`sas-openml run {SUITE}` fills the suite's matrices."


def identity(matrix: Matrix) -> dict[str, str]:
    """Return a matrix's row of `matrices.csv`.

    `rows` is a hash of the data and its splits. Unlike the matrix's id, it does not depend on the
    learners' predictions, and so is the same on every processor.
    """
    hashes = []
    for fold in matrix.folds:
        for side in (fold.scenario.train, fold.scenario.test):
            arrays = (side.row_ids, side.X, side.target)
            hashes.append([hash_array(array) for array in arrays if array is not None])
    return {
        "dataset": matrix.name,
        "matrix": matrix.id,
        "rows": digest(hashes),
        "learners": " ".join(matrix.algorithms),
    }


@dataclass(frozen=True)
class Benchmark:
    """The published suite, under one loss."""

    matrices: pd.DataFrame
    """The `identity` of each matrix, by dataset."""
    results: pd.DataFrame

    @classmethod
    def load(cls, loss: str) -> "Benchmark":
        """Read the tables that come with the package."""
        if loss not in LOSSES:
            raise InputError(f"{SUITE} is published for {' and '.join(LOSSES)}, not for {loss!r}.")
        folder = published_folder()
        matrices = pd.read_csv(folder / "matrices.csv", dtype=str, index_col="dataset")
        results = pd.read_csv(folder / loss / "results.csv")
        return cls(matrices, results)

    def check(self, matrix: Matrix) -> None:
        """Refuse a matrix that poses another problem than the published one of its name."""
        published = self.matrices.loc[matrix.name]
        given = identity(matrix)
        if given["learners"] != published["learners"]:
            problem = f"the learners {given['learners']}, where {SUITE} has {published['learners']}"
        elif given["rows"] != published["rows"]:
            problem = (
                f"other rows or folds than in {SUITE}: it is unfinished, or was filled with "
                "another --seed, --folds or --max-rows"
            )
        else:
            return
        raise InputError(f"the matrix {matrix.name!r} has {problem}. {RERUN}")


def published_folder() -> Path:
    return Path(str(files("sas_openml._r24")))


def relative_scores(results: pd.DataFrame) -> pd.DataFrame:
    """Return `per_dataset`, with `price` in percent of the time that all learners take for a row.

    A share of the learners' time, unlike seconds, can be compared between machines.
    """
    keys = ["dataset", "method"]
    seconds = pooled(results, keys, ["serve_seconds"])
    scores = per_dataset(results).join(seconds, on=keys)
    learners = scores[scores["kind"] == Kind.LEARNER]
    seconds_of_all = learners.groupby("dataset")["serve_seconds"].sum()
    price = 100 * scores["serve_seconds"] / scores["dataset"].map(seconds_of_all)
    scores["price"] = price.mask(scores["kind"] == Kind.ORACLE)
    return scores


def standings(scores: pd.DataFrame) -> pd.DataFrame:
    """Return one row for each method of `relative_scores`, by kind and then by mean gain."""
    scores = scores[scores["kind"] != Kind.LEARNER]
    table = scores.groupby("method", sort=False).agg(
        kind=("kind", "first"),
        worst=("improvement", "min"),
        price=("price", "median"),
        failed=("failed", "sum"),
    )
    tests = []
    for _, family in table.drop(SINGLE_BEST, errors="ignore").groupby("kind"):
        tests.append(_duels(scores, [(method, SINGLE_BEST) for method in family.index]))
    table = table.join(pd.concat(tests).drop(columns="against"))

    table.loc[SINGLE_BEST, ["mean", "median"]] = 0
    table.loc[table["kind"] == Kind.ORACLE, ["p_value", "p_holm"]] = np.nan
    # A mean over the datasets that it survived would flatter a method.
    table.loc[table["failed"] > 0, ["mean", "mean_low", "mean_high", "median", "worst"]] = np.nan

    order = table.assign(kind=table["kind"].map(GROUPS.index), mean=-table["mean"])
    order = order.sort_values(["kind", "mean"], kind="stable")
    return table.loc[order.index]


def duels_of(scores: pd.DataFrame, method: str, rivals: Sequence[str]) -> pd.DataFrame:
    """Test `method` against each rival, as one family of tests with a row for each rival."""
    return _duels(scores, [(method, rival) for rival in rivals]).set_index("against")


def _duels(scores: pd.DataFrame, pairs: Pairs) -> pd.DataFrame:
    # Each cost is in percent of its own single best's, so two fills of a table can meet.
    costs = 100 - by_dataset(scores, "improvement")
    rows = [
        {"method": method, "against": other, **against(costs, method, other)}
        for method, other in pairs
    ]
    return with_holm(pd.DataFrame(rows)).set_index("method")
