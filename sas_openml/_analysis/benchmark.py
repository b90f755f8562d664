"""What was published of a suite: its matrices' ids, and the results on them."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

import numpy as np
import pandas as pd

from sas_openml._analysis.comparison import against, holm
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


def relative_scores(results: pd.DataFrame) -> pd.DataFrame:
    """`per_dataset`, with `price` in percent of the time that all its learners take for a row."""
    scores = per_dataset(results)
    seconds = pooled(results, ["dataset", "method"], ["serve_seconds"])
    scores = scores.join(seconds, on=["dataset", "method"])
    of_all = scores[scores["kind"] == Kind.LEARNER].groupby("dataset")["serve_seconds"].sum()
    price = 100 * scores["serve_seconds"] / scores["dataset"].map(of_all)
    return scores.assign(price=price.mask(scores["kind"] == Kind.ORACLE))


def standings(scores: pd.DataFrame) -> pd.DataFrame:
    """One row for each method of `relative_scores`, by kind and then by mean gain."""
    scores = scores[scores["kind"] != Kind.LEARNER]
    table = scores.groupby("method", sort=False).agg(
        kind=("kind", "first"),
        worst=("improvement", "min"),
        price=("price", "median"),
        failed=("failed", "sum"),
    )
    families = (
        [(method, SINGLE_BEST) for method in members.index.drop(SINGLE_BEST, errors="ignore")]
        for _, members in table.groupby("kind")
    )
    tests = pd.concat(_duels(scores, pairs) for pairs in families if pairs)
    table = table.join(tests.drop(columns="against"))
    table.loc[SINGLE_BEST, ["mean", "median"]] = 0
    table.loc[table["kind"] == Kind.ORACLE, ["p_value", "p_holm"]] = np.nan
    # A mean over the datasets that it survived would flatter a method.
    table.loc[table["failed"] > 0, ["mean", "mean_low", "mean_high", "median", "worst"]] = np.nan
    order = table.assign(kind=table["kind"].map(GROUPS.index), mean=-table["mean"])
    return table.loc[order.sort_values(["kind", "mean"], kind="stable").index]


def duels_of(scores: pd.DataFrame, method: str, rivals: Sequence[str]) -> pd.DataFrame:
    """`method` against each rival, as one family of tests."""
    return _duels(scores, [(method, rival) for rival in rivals]).set_index("against")


def _duels(scores: pd.DataFrame, pairs: Pairs) -> pd.DataFrame:
    # Each cost is in percent of its own single best's, so two fills of a table can meet.
    costs = 100 - by_dataset(scores, "improvement")
    found = pd.DataFrame({"method": a, "against": b, **against(costs, a, b)} for a, b in pairs)
    return found.assign(p_holm=holm(found["p_value"])).set_index("method")
