"""Every number that compares methods across datasets."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from sas_openml._analysis import MIN_DATASETS, Comparison, compare
from sas_openml._core.scores import ORACLE, SINGLE_BEST, SINGLE_BEST_ALL_ROWS, per_dataset
from sas_openml._report.study import Study

ALPHA = 0.05
KINDS = ("selector", "combiner", "oracle")
_CONSTANT = [SINGLE_BEST, SINGLE_BEST_ALL_ROWS]
_BOARD = [
    *("kind", "mean_rank", "datasets"),
    *("mean", "mean_low", "mean_high", "median", "median_low", "median_high"),
    *("wins", "ties", "losses", "effect", "p_holm", "gap_closed", "seconds", "failed"),
]


@dataclass(frozen=True)
class Standings:
    scores: pd.DataFrame
    """`per_dataset` of the methods, on the datasets where the single best has a score."""
    board: pd.DataFrame
    """One row per method, by kind and then best first. `mean` and `median` are improvements."""
    comparisons: dict[str, Comparison]
    """Selectors and combiners apart, each with the single best."""
    room: pd.DataFrame
    """For each dataset: the oracle's gain, the control's, and the best selector's."""

    @property
    def n_datasets(self) -> int:
        return int(self.scores["dataset"].nunique())

    @property
    def rivals(self) -> pd.DataFrame:
        """The part of the board that chooses per row and has a score."""
        return self.scored("selector").drop(_CONSTANT, errors="ignore")

    @property
    def datasets_needed(self) -> int:
        """With fewer, a selector that won everywhere would still fail Holm's correction."""
        ranked = self.comparisons.get("selector")
        n_tests = len(ranked.ranks) - 1 if ranked else 1
        return max(MIN_DATASETS, math.floor(math.log2(2 * n_tests / ALPHA)) + 1)

    @property
    def allows_verdict(self) -> bool:
        return self.n_datasets >= self.datasets_needed and bool(self.rivals["p_holm"].notna().any())

    def scored(self, kind: str) -> pd.DataFrame:
        return self.board[(self.board["kind"] == kind) & (self.board["datasets"] > 0)]

    def by_dataset(self, column: str) -> pd.DataFrame:
        """Datasets x methods, in the board's order."""
        return _pivot(self.scores, column)[self.board.index]


def rank_methods(study: Study) -> Standings | None:
    """Return None if no dataset has a score yet."""
    if study.results.empty:
        return None
    scores = per_dataset(study.results[study.results["kind"] != "learner"])
    has_baseline = (scores["method"] == SINGLE_BEST) & scores["cost"].notna()
    scores = scores[scores["dataset"].isin(scores.loc[has_baseline, "dataset"])]
    if scores.empty:
        return None
    costs, was_run = _pivot(scores, "cost"), _pivot(scores, "units").notna()
    board = scores.groupby("method", sort=False).agg(
        kind=("kind", "first"),
        datasets=("cost", "count"),
        mean=("improvement", "mean"),
        median=("improvement", "median"),
        gap_closed=("gap_closed", "median"),
        seconds=("seconds", "median"),
        failed=("failed", "sum"),
    )
    comparisons = {}
    for kind in ("selector", "combiner"):
        methods = board.index[board["kind"] == kind].drop(SINGLE_BEST, errors="ignore")
        # Not having been run is no failure, so such a method is described but not ranked.
        everywhere = [method for method in methods if was_run[method].all()]
        if everywhere:
            found = comparisons[kind] = compare(costs[[*everywhere, SINGLE_BEST]], SINGLE_BEST)
            ranks = found.ranks if kind == "selector" else found.ranks.drop(SINGLE_BEST)
            board = board.combine_first(found.improvements).combine_first(ranks.to_frame())
        for method in methods.drop(everywhere):
            alone = compare(costs.loc[was_run[method], [method, SINGLE_BEST]], SINGLE_BEST)
            assert alone.improvements is not None
            board = board.combine_first(alone.improvements.drop(columns="p_holm"))
    board = (
        board.reindex(columns=_BOARD)
        .rename_axis("method")
        .assign(order=lambda rows: rows["kind"].map(KINDS.index))
        .sort_values(["order", "mean_rank", "mean"], ascending=[True, True, False])
        .drop(columns="order")
    )
    return Standings(scores, board, comparisons, _room(scores, study.gains))


def _pivot(scores: pd.DataFrame, column: str) -> pd.DataFrame:
    wide = scores.pivot(index="dataset", columns="method", values=column)
    return wide.reindex(pd.Index(scores["dataset"].unique(), name="dataset"))


def _room(scores: pd.DataFrame, gains: pd.DataFrame) -> pd.DataFrame:
    room = _pivot(scores, "improvement")[[ORACLE]].rename_axis(columns=None)
    control = gains[gains["kind"] == "control"].set_index("dataset")
    rivals = scores[(scores["kind"] == "selector") & ~scores["method"].isin(_CONSTANT)]
    best = (
        rivals.dropna(subset="cost")
        .sort_values("cost", kind="stable")
        .drop_duplicates("dataset")[["dataset", "method", "improvement"]]
        .merge(gains[["dataset", "method", "low", "high", "p_holm"]], how="left")
        .set_index("dataset")
        .rename(columns={"method": "best_selector"})
    )
    room = room.join(control["improvement"].rename("control")).join(best)
    differs = np.where(room["improvement"] > 0, "yes", "no, worse")
    room["distinguishable"] = np.select(
        [room["p_holm"] < ALPHA, room["p_holm"] >= ALPHA], [differs, "no"], "not tested"
    )
    return room
