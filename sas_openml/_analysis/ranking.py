"""Where each method stands on the datasets that share one measure."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from sas_openml._analysis.comparison import (
    ALPHA,
    MIN_DATASETS,
    Comparison,
    against,
    compare,
    datasets_needed,
    holm,
    relative_to,
)
from sas_openml._analysis.price import Currency, Frontier, frontier_of
from sas_openml._analysis.question import CONSTANT, GROUPS, Question
from sas_openml._analysis.routing import routing_table
from sas_openml._analysis.scores import Pairs, by_dataset, pairs_with, row_tests
from sas_openml._analysis.study import DatasetRuns, Study
from sas_openml._core.kinds import Kind
from sas_openml._core.scores import ORACLE, SINGLE_BEST, improvement
from sas_openml._core.text import slug
from sas_openml._store.manifest import DatasetRecord

RANKED = (Kind.SELECTOR, Kind.COMBINER)
_GAINS = ["mean", "mean_low", "mean_high", "sd", "median", "median_low", "median_high"]
_WILCOXON = ["wins", "ties", "losses", "effect", "p_value", "p_holm"]
_TEST = ["datasets", *_GAINS, *_WILCOXON, "clear_wins", "clear_losses"]


@dataclass(frozen=True, eq=False)
class Ranking:
    study: Study
    scores: pd.DataFrame
    """Its datasets' part of `score_table`, without the control."""
    title: str
    prefix: str
    """Of its files' names. Empty where it is the only ranking."""

    @property
    def question(self) -> Question:
        return self.study.question

    @cached_property
    def datasets(self) -> list[DatasetRuns]:
        return [self.study.datasets[name] for name in self.scores["dataset"].unique()]

    @property
    def n_datasets(self) -> int:
        return len(self.datasets)

    @property
    def unit(self) -> str:
        """Of every improvement."""
        return self.datasets[0].record.unit

    @cached_property
    def leaderboard(self) -> pd.DataFrame:
        """A row per method, by group and best first. `mean` and `median` are improvements."""
        baseline, scores = self.question.baseline, self.scores
        scores = scores[(scores["kind"] != Kind.LEARNER) | (scores["method"] == baseline)]
        methods = scores.groupby("method", sort=False)
        tests = (self._tests(pairs_with(baseline, scores, group)) for group in GROUPS)
        board = methods[["kind", "group"]].first().join(pd.concat(tests).drop(columns="against"))
        board.loc[baseline, ["mean", "median"]] = 0
        board.loc[ORACLE, ["p_value", "p_holm", "clear_wins", "clear_losses"]] = np.nan
        means = ["solved", "price", "serve_microseconds", "seconds", "fit_seconds"]
        board = board.join(methods[means].mean()).assign(
            gap_closed=methods["gap_closed"].median(),
            score=methods["score"].first() if self.n_datasets == 1 else np.nan,
            datasets=methods["cost"].count(),
            failed=methods["failed"].sum(),
            mean_rank=np.nan,
        )
        for kind, comparison in self.comparisons.items():
            board.loc[board["group"] == kind, "mean_rank"] = comparison.ranks
        order = board.assign(group=board["group"].map(GROUPS.index), mean=-board["mean"])
        # Of two that tie, the one that needs to know less about a row is the better.
        order["needs_more"] = order.index.map(self.question.needs_segment)
        keys = ["group", "mean_rank", "mean", "needs_more", "method"]
        return board.loc[order.sort_values(keys).index]

    @cached_property
    def comparisons(self) -> dict[Kind, Comparison]:
        """Selectors and combiners apart, each with the baseline."""
        baseline, found = self.question.baseline, {}
        for kind in RANKED:
            # Not having been run is no failure, so such a method is described but not ranked.
            pairs = pairs_with(baseline, self.scores, kind)
            if everywhere := sorted(m for m, _ in pairs if self._was_run[m].all()):
                costs = self._costs[[*everywhere, baseline]]
                found[kind] = compare(relative_to(costs, costs[baseline], self.unit))
        return found

    @cached_property
    def duels(self) -> pd.DataFrame:
        """The focus against each rival. Its test against the baseline is the leaderboard's."""
        focus, baseline = self.question.focus, self.question.baseline
        if focus is None:
            return pd.DataFrame()
        rivals = self.leaderboard.drop([focus, baseline])
        families = ([(focus, m) for m in rivals.index[rivals["group"] == kind]] for kind in RANKED)
        own = self.leaderboard.loc[[focus], _TEST].assign(against=baseline)
        return pd.concat([own, *map(self._tests, families)]).set_index("against")

    @cached_property
    def ablation(self) -> pd.DataFrame:
        """Each variant against its full method."""
        pairs = [pair for pair in self.question.variants.items() if set(pair) <= set(self._costs)]
        return self._tests(pairs).sort_values(["against", "mean"], ascending=[True, False])

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """Every pair of a kind. One that the leaderboard or the duels hold has their p-value."""
        board, focus, baseline = self.leaderboard, self.question.focus, self.question.baseline
        ranked = board.drop(baseline).dropna(subset="mean_rank")
        found = [ranked.reset_index(names="first").assign(second=baseline)]
        found.append(self.duels.iloc[1:].reset_index(names="second").assign(first=focus))
        for comparison in self.comparisons.values():
            rest = comparison.pairs
            rest = rest[~rest[["first", "second"]].isin([focus, baseline]).any(axis=1)]
            found.append(rest.assign(p_holm=holm(rest["p_value"])))
        return pd.concat(found).set_index("first")[["second", *_WILCOXON]]

    @cached_property
    def room_to_gain(self) -> pd.DataFrame:
        """Against the single best: each dataset's oracle, control and best selector."""
        pairs, costs = pairs_with(SINGLE_BEST, self.scores, Kind.SELECTOR), self._costs
        is_selector = self.scores["method"].isin([m for m, _ in pairs if m not in CONSTANT])
        best = self.scores.loc[is_selector, ["dataset", "method", "cost"]].dropna()
        best = best.merge(row_tests(self.study, self.scores, pairs), "left")
        best = best.drop_duplicates("dataset").set_index("dataset").reindex(costs.index)
        control = self.study.gains[self.study.gains["kind"] == Kind.CONTROL].set_index("dataset")
        return best[["low", "high", "p_holm"]].assign(
            oracle=improvement(costs[ORACLE], costs[SINGLE_BEST], self.unit),
            control=control["improvement"],
            best_selector=best["method"],
            improvement=improvement(best["cost"], costs[SINGLE_BEST], self.unit),
        )

    @cached_property
    def prices(self) -> list[Frontier]:
        found = (frontier_of(self.study, self.scores, currency) for currency in Currency)
        return [frontier for frontier in found if frontier]

    @cached_property
    def routing(self) -> pd.DataFrame:
        return routing_table(self.study, self.scores)

    @cached_property
    def subject(self) -> str | None:
        """What the verdict is about: the focus, a user's own method, or the best selector."""
        board = self.leaderboard.drop(self.question.baseline)
        own = board.index[board.index.isin(self.question.own)]
        selectors = board.index[(board["group"] == Kind.SELECTOR) & (board["datasets"] > 0)]
        candidates = [*own, *selectors.drop(CONSTANT, errors="ignore")]
        return self.question.focus or next(iter(candidates), None)

    def n_tests(self, method: str) -> int:
        """The size of the family in which its p-value is corrected."""
        group = self.leaderboard.at[method, "group"]
        return len(pairs_with(self.question.baseline, self.scores, group))

    def by_dataset(self, column: str) -> pd.DataFrame:
        """Datasets x methods, in the leaderboard's order."""
        return by_dataset(self.scores, column)[self.leaderboard.index]

    @cached_property
    def _costs(self) -> pd.DataFrame:
        return by_dataset(self.scores, "cost")

    @cached_property
    def _was_run(self) -> pd.DataFrame:
        return by_dataset(self.scores, "units").notna()

    def _tests(self, pairs: Pairs) -> pd.DataFrame:
        """One family of tests, with a row for each pair that met on some dataset.

        One dataset takes its interval and p from the rows. Where the datasets are too few for a
        verdict, `clear_wins` and `clear_losses` count those whose own rows show a difference.
        """
        from scipy import stats

        is_few = self.n_datasets < datasets_needed(len(pairs))
        on_rows = row_tests(self.study, self.scores, pairs if is_few else [])
        rows = []
        for method, other in pairs:
            if not (met := self._was_run[method] & self._was_run[other]).any():
                continue
            row = against(self._costs[met], method, other, self.unit)
            if 1 < (n := row["datasets"]) < MIN_DATASETS:  # too few to resample
                reach = stats.t.isf(ALPHA / 2, n - 1) * row["sd"] / np.sqrt(n)
                row |= {"mean_low": row["mean"] - reach, "mean_high": row["mean"] + reach}
            if len(own := on_rows[(on_rows["method"] == method) & (on_rows["against"] == other)]):
                clear = own.loc[own["p_holm"] < ALPHA, "is_better"]
                row |= {"clear_wins": clear.sum(), "clear_losses": (~clear).sum()}
                if self.n_datasets == 1:
                    low, high, p_value = own[["low", "high", "p_value"]].iloc[0]
                    row |= {"mean_low": low, "mean_high": high, "p_value": p_value}
            rows.append({"method": method, "against": other, **row})
        found = pd.DataFrame(rows, columns=["method", "against", *_TEST]).set_index("method")
        return found.astype(dict.fromkeys(_TEST, float)).assign(p_holm=holm(found["p_value"]))


def rankings_of(study: Study, scores: pd.DataFrame) -> list[Ranking]:
    """One for each measure, on the datasets where the baseline has a score."""
    baseline, focus = study.question.baseline, study.question.focus
    scores = scores[scores["kind"] != Kind.CONTROL]
    compared = scores.loc[(scores["method"] == baseline) & scores["cost"].notna(), "dataset"]
    titles = scores["dataset"].map({name: _title(study.datasets[name].record) for name in compared})
    parts = [
        (title, rows, slug(title.lower().replace(" ", "_")))
        for title, rows in scores.groupby(titles, sort=False)
        if focus is None or focus in set(rows["method"])
    ]
    return [Ranking(study, rows, title, f"{at}_" if parts[1:] else "") for title, rows, at in parts]


def _title(record: DatasetRecord) -> str:
    if record.loss is None:
        return record.measure
    return f"{'classification' if record.classes else 'regression'} by {record.measure}"
