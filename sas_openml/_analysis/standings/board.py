"""Where each method stands: against the baseline, the focus, and its own full method."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from sas_openml._analysis.standings.duels import datasets_needed, duels
from sas_openml._analysis.standings.scores import GROUPS, by_dataset, seed_spread
from sas_openml._analysis.statistics.comparison import Comparison, compare, relative_to
from sas_openml._analysis.statistics.holm import ALPHA, holm
from sas_openml._analysis.study.merging import Study
from sas_openml._analysis.study.question import CONSTANT, Question
from sas_openml._core.kinds import Kind
from sas_openml._core.scores import ORACLE, SINGLE_BEST, improvement

_RANKED = (Kind.SELECTOR, Kind.COMBINER)


@dataclass(frozen=True)
class Standings:
    question: Question
    scores: pd.DataFrame
    """The methods' part of `score_table`, on the datasets where the baseline has a score."""
    board: pd.DataFrame
    """One row per method, by group and then best first. `mean` and `median` are improvements."""
    comparisons: dict[Kind, Comparison]
    """Selectors and combiners apart, each with the baseline."""
    room: pd.DataFrame
    """Against the single best: each dataset's oracle, control and best selector."""
    duels: pd.DataFrame
    """The focus against each rival."""
    ablation: pd.DataFrame
    """Each variant against its full method."""

    @cached_property
    def n_datasets(self) -> int:
        return int(self.scores["dataset"].nunique())

    @cached_property
    def rivals(self) -> pd.DataFrame:
        """The part of the board that chooses per row and has a score."""
        return self.scored(Kind.SELECTOR).drop(CONSTANT, errors="ignore")

    @cached_property
    def subject(self) -> str | None:
        """The method that the verdict is about: the focus, or else the best selector."""
        return self.question.focus or next(iter(self.rivals.index), None)

    @cached_property
    def datasets_needed(self) -> int:
        group = self.board.loc[self.subject, "group"] if self.subject else Kind.SELECTOR
        family = self.board.index[self.board["group"] == group]
        return datasets_needed(len(family.difference([self.question.baseline])))

    def scored(self, group: str) -> pd.DataFrame:
        board = self.board.drop(self.question.baseline)
        return board[(board["group"] == group) & (board["datasets"] > 0)]

    def by_dataset(self, column: str) -> pd.DataFrame:
        """Datasets x methods, in the board's order."""
        return self._wide[column]

    @cached_property
    def _wide(self) -> pd.DataFrame:
        columns = ["cost", "score", "spread", "improvement", "units", "failed"]
        wide = self.scores.pivot(index="dataset", columns="method", values=columns)
        return wide.reindex(self.room.index).reindex(columns=self.board.index, level=1)


def rank_methods(study: Study, scores: pd.DataFrame) -> Standings | None:
    """Return None if no dataset has a score yet."""
    question, baseline = study.question, study.question.baseline
    is_baseline = scores["method"] == baseline
    compared = scores["dataset"].isin(scores.loc[is_baseline & scores["cost"].notna(), "dataset"])
    scores = scores[compared & ((scores["kind"] != Kind.LEARNER) | is_baseline)]
    if scores.empty or (question.focus and question.focus not in set(scores["method"])):
        return None
    board = scores.groupby("method", sort=False).agg(
        kind=("kind", "first"),
        group=("group", "first"),
        **{
            key: (key, "median")
            for key in ("gap_closed", "seconds", "fit_seconds", "serve_microseconds")
        },
        failed=("failed", "sum"),
    )
    families = {
        group: [(method, baseline) for method in members.index if method != baseline]
        for group, members in board.groupby("group", sort=False)
    }
    tests = {group: duels(study, scores, pairs) for group, pairs in families.items() if pairs}
    board = board.join(pd.concat(tests.values()).drop(columns="against"))
    board.loc[baseline, ["mean", "median"]] = 0
    board.loc[board["kind"] == Kind.ORACLE, ["p_value", "p_holm", "clear_wins", "clear_losses"]] = (
        np.nan
    )
    board["datasets"] = scores.groupby("method")["cost"].count()
    board["seed_sd"] = seed_spread(study, scores)

    costs, was_run = by_dataset(scores, "cost"), by_dataset(scores, "units").notna().all()
    comparisons, board["mean_rank"] = {}, np.nan
    for kind in _RANKED:
        # Not having been run is no failure, so such a method is described but not ranked.
        if everywhere := [method for method, _ in families.get(kind, []) if was_run[method]]:
            found = comparisons[kind] = compare(
                relative_to(costs[[*everywhere, baseline]], baseline)
            )
            board.loc[board["group"] == kind, "mean_rank"] = found.ranks
    order = board.assign(group=board["group"].map(GROUPS.index), mean=-board["mean"])
    board = board.loc[order.sort_values(["group", "mean_rank", "mean"]).index]

    variants = [pair for pair in question.variants.items() if set(pair) <= set(board.index)]
    return Standings(
        question,
        scores,
        board,
        comparisons,
        _room(study, scores),
        _focus_duels(study, scores, board),
        duels(study, scores, variants).sort_values(["against", "mean"], ascending=[True, False]),
    )


def _focus_duels(study: Study, scores: pd.DataFrame, board: pd.DataFrame) -> pd.DataFrame:
    """The duel with the baseline is the leaderboard's, so that both give one verdict."""
    focus, baseline = study.question.focus, study.question.baseline
    if focus is None:
        return pd.DataFrame()
    rivals = board.drop([focus, baseline])
    families = (rivals.index[rivals["group"] == kind] for kind in _RANKED)
    found = [duels(study, scores, [(focus, rival) for rival in family]) for family in families]
    own = board.loc[[focus]].assign(against=baseline)[found[0].columns]
    return pd.concat([own, *found]).set_index("against")


def _room(study: Study, scores: pd.DataFrame) -> pd.DataFrame:
    costs = by_dataset(scores, "cost")
    room = pd.DataFrame({ORACLE: improvement(costs[ORACLE], costs[SINGLE_BEST])}, costs.index)
    control = study.gains[study.gains["kind"] == Kind.CONTROL].set_index("dataset")
    selectors = scores[(scores["group"] == Kind.SELECTOR) & (scores["method"] != SINGLE_BEST)]
    tests = study.gains.merge(selectors[["dataset", "method"]])
    tests["p_holm"] = tests.groupby("dataset")["p_value"].transform(holm)
    best = (
        selectors[~selectors["method"].isin(CONSTANT) & selectors["cost"].notna()]
        .sort_values("cost", kind="stable")
        .drop_duplicates("dataset")[["dataset", "method", "cost"]]
        .merge(tests[["dataset", "method", "low", "high", "p_holm"]], how="left")
        .set_index("dataset")
        .rename(columns={"method": "best_selector"})
    )
    room = room.join(control["improvement"].rename("control")).join(best)
    room.insert(3, "improvement", improvement(room.pop("cost"), costs[SINGLE_BEST]))
    differs = np.where(room["improvement"] > 0, "yes", "no, worse")
    room["distinguishable"] = np.select(
        [room["p_holm"] < ALPHA, room["p_holm"] >= ALPHA], [differs, "no"], "not tested"
    )
    return room
