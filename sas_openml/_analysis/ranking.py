"""Work out where each method stands, on the datasets that share one measure."""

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
    relative_to,
    with_holm,
)
from sas_openml._analysis.frontier import Currency, Frontier, frontier_of
from sas_openml._analysis.pooling import Pairs, by_dataset, pairs_with, row_tests
from sas_openml._analysis.question import CONSTANT, GROUPS, RANKED, VARIANT, Question
from sas_openml._analysis.routing import routing_table
from sas_openml._analysis.study import DatasetRuns, Study
from sas_openml._analysis.sweeps import Sweep
from sas_openml._analysis.wording import count
from sas_openml._core.kinds import Kind
from sas_openml._core.scores import ORACLE, SINGLE_BEST, improvement
from sas_openml._core.text import slug
from sas_openml._store.manifest import DatasetRecord

_GAINS = ["mean", "mean_low", "mean_high", "sd", "median", "median_low", "median_high"]
_WILCOXON = ["wins", "ties", "losses", "effect", "p_value", "p_holm"]
_TEST = ["datasets", *_GAINS, *_WILCOXON, "clear_wins", "clear_losses"]
_MEANS_OVER_DATASETS = ["solved", "price", "serve_microseconds", "seconds", "fit_seconds"]


@dataclass(frozen=True, eq=False)
class Ranking:
    """The tables of the datasets with one measure. Each is computed when it is first asked for."""

    study: Study
    scores: pd.DataFrame
    """Its datasets' part of `score_table`, without the control."""
    title: str
    """Its measure in words, such as "regression by MAE"."""
    prefix: str
    """What the names of its files begin with. It is empty where there is no other ranking."""

    def __repr__(self) -> str:
        return f"<Ranking for {self.title} on {count(self.n_datasets, 'dataset')}>"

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
        """The unit of every improvement: percent, or the measure's own."""
        return self.datasets[0].record.unit

    @cached_property
    def leaderboard(self) -> pd.DataFrame:
        """One row per method, by group and best first. `mean` and `median` are improvements."""
        baseline = self.question.baseline
        is_listed = (self.scores["kind"] != Kind.LEARNER) | (self.scores["method"] == baseline)
        scores = self.scores[is_listed]
        by_method = scores.groupby("method", sort=False)

        tests = pd.concat(self._tests(pairs_with(baseline, scores, group)) for group in GROUPS)
        board = by_method[["kind", "group"]].first()
        board = board.join(tests.drop(columns="against"))
        board.loc[baseline, ["mean", "median"]] = 0
        # The oracle sees the test labels, so a test of its lead would mean nothing.
        board.loc[ORACLE, ["p_value", "p_holm", "clear_wins", "clear_losses"]] = np.nan

        board = board.join(by_method[_MEANS_OVER_DATASETS].mean())
        board = board.assign(
            gap_closed=by_method["gap_closed"].mean(),
            score=by_method["score"].first() if self.n_datasets == 1 else np.nan,
            datasets=by_method["cost"].count(),
            failed=by_method["failed"].sum(),
            mean_rank=np.nan,
        )
        for kind, comparison in self.comparisons.items():
            board.loc[board["group"] == kind, "mean_rank"] = comparison.ranks
        return self._best_first(board)

    def _best_first(self, board: pd.DataFrame) -> pd.DataFrame:
        order = board.assign(
            group=board["group"].map(GROUPS.index),
            mean=-board["mean"],
            # Of two that tie, the one that needs to know less about a row is the better.
            needs_more=board.index.map(self.question.needs_segment),
        )
        order = order.sort_values(["group", "mean_rank", "mean", "needs_more", "method"])
        return board.loc[order.index]

    @cached_property
    def comparisons(self) -> dict[Kind, Comparison]:
        """The ranks of the selectors and, apart, of the combiners. Both include the baseline."""
        baseline = self.question.baseline
        found = {}
        for kind in RANKED:
            methods = [method for method, _ in pairs_with(baseline, self.scores, kind)]
            # Not having been run is no failure, so such a method is described but not ranked.
            ranked = sorted(method for method in methods if self._was_run[method].all())
            if ranked:
                costs = self._costs[[*ranked, baseline]]
                found[kind] = compare(relative_to(costs, costs[baseline], self.unit))
        return found

    @cached_property
    def duels(self) -> pd.DataFrame:
        """The focus against each rival. The first row, against the baseline, is the board's."""
        focus = self.question.focus
        baseline = self.question.baseline
        if focus is None:
            return pd.DataFrame()
        tables = [self.leaderboard.loc[[focus], _TEST].assign(against=baseline)]
        others = self.leaderboard.drop([focus, baseline])
        for kind in RANKED:
            rivals = others.index[others["group"] == kind]
            tables.append(self._tests([(focus, rival) for rival in rivals]))
        return pd.concat(tables).set_index("against")

    @cached_property
    def ablation(self) -> pd.DataFrame:
        """Each variant against its full method."""
        pairs = [
            (variant, full)
            for variant, full in self.question.variants.items()
            if variant in self._costs and full in self._costs
        ]
        return self._tests(pairs).sort_values(["against", "mean"], ascending=[True, False])

    @property
    def ablated(self) -> pd.DataFrame:
        """The rows of `ablation` that are no points of a sweep."""
        swept = [point for sweep in self.question.sweeps for point in sweep.points]
        return self.ablation.drop(swept, errors="ignore")

    @property
    def over_full_methods(self) -> pd.DataFrame:
        """Datasets x variants, with each variant's improvement over its full method."""
        gains = {
            variant: improvement(self._costs[variant], self._costs[full], self.unit)
            for variant, full in self.ablation["against"].items()
        }
        return pd.DataFrame(gains, self._costs.index)

    @cached_property
    def sweeps(self) -> list[Sweep]:
        """The sweeps, each with those of its points that have a mean here."""
        scored = self.leaderboard["mean"].dropna().index
        found = []
        for sweep in self.question.sweeps:
            points = {label: own for label, own in sweep.points.items() if label in scored}
            if points:
                found.append(sweep._replace(points=points))
        return found

    @cached_property
    def breakdown(self) -> pd.DataFrame:
        """The subject's gain over the single best by the learner chosen, as means over datasets.

        It is empty unless every dataset on which the subject has a score gives its parts.
        """
        if self.subject is None:
            return pd.DataFrame()
        costs = self._costs[self.subject]
        tables = []
        for dataset in self.datasets:
            if pd.isna(costs[dataset.name]):
                continue
            if dataset.breakdown is None:
                return pd.DataFrame()
            own = dataset.breakdown[dataset.breakdown["method"] == self.subject]
            if own.empty:
                return pd.DataFrame()
            if own["improvement"].notna().all():  # as in the leaderboard's mean
                tables.append(own)
        if not tables:
            return pd.DataFrame()
        # A learner that was never chosen on a dataset counts there with zeros.
        sums = pd.concat(tables).groupby(["method", "learner", "improvement_unit"]).sum()
        means = sums / len(tables)
        return means.sort_values("share", ascending=False, kind="stable").reset_index()

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """Every pair of a kind. One that the leaderboard or the duels hold has their p-value."""
        focus = self.question.focus
        baseline = self.question.baseline
        ranked = self.leaderboard.drop(baseline).dropna(subset="mean_rank")
        with_baseline = ranked.reset_index(names="first").assign(second=baseline)
        with_focus = self.duels.iloc[1:].reset_index(names="second").assign(first=focus)
        tables = [with_baseline, with_focus]
        for comparison in self.comparisons.values():
            names = comparison.pairs[["first", "second"]]
            is_listed = names.isin([focus, baseline]).any(axis=1)
            tables.append(with_holm(comparison.pairs[~is_listed]))
        return pd.concat(tables).set_index("first")[["second", *_WILCOXON]]

    @cached_property
    def room_to_gain(self) -> pd.DataFrame:
        """For each dataset, what the oracle, the control and the best selector gain.

        These gains are over the single best, whatever the baseline is.
        """
        pairs = pairs_with(SINGLE_BEST, self.scores, Kind.SELECTOR)
        selectors = [method for method, _ in pairs if method not in CONSTANT]
        if not selectors:  # The points of a sweep may be all that there is.
            pairs = pairs_with(SINGLE_BEST, self.scores, VARIANT)
            selectors = [
                method for method, _ in pairs if self.question.methods[method].kind == Kind.SELECTOR
            ]
        is_selector = self.scores["method"].isin(selectors)
        candidates = self.scores.loc[is_selector, ["dataset", "method", "cost"]].dropna()
        candidates = candidates.merge(row_tests(self.study, self.scores, pairs), how="left")
        # The scores are sorted by cost, so a dataset's first selector is its best.
        best = candidates.drop_duplicates("dataset").set_index("dataset")
        best = best.reindex(self._costs.index)

        gains = self.study.gains
        control = gains[gains["kind"] == Kind.CONTROL].set_index("dataset")
        single_best = self._costs[SINGLE_BEST]
        return best[["low", "high", "p_holm"]].assign(
            oracle=improvement(self._costs[ORACLE], single_best, self.unit),
            control=control["improvement"],
            best_selector=best["method"],
            improvement=improvement(best["cost"], single_best, self.unit),
        )

    @cached_property
    def prices(self) -> list[Frontier]:
        """The frontier in time and then the one in money, as far as those prices are known."""
        frontiers = [frontier_of(self.study, self.scores, currency) for currency in Currency]
        return [frontier for frontier in frontiers if frontier]

    @cached_property
    def routing(self) -> pd.DataFrame:
        return routing_table(self.study, self.scores)

    @cached_property
    def subject(self) -> str | None:
        """The method that the verdict is about: the focus, a user's own, or the best selector."""
        if self.question.focus:
            return self.question.focus
        board = self.leaderboard.drop(self.question.baseline)
        own = board.index[board.index.isin(self.question.own)]
        scored = board[(board["kind"] == Kind.SELECTOR) & (board["datasets"] > 0)]
        ranked = scored[scored["group"] == Kind.SELECTOR].drop(CONSTANT, errors="ignore")
        # The points of a sweep have no rank, so the best meets the first selector by its mean.
        lone = scored[scored.index.isin(self.question.lone_points)]
        leaders = pd.concat([ranked.head(1), lone.head(1)])
        selectors = leaders.sort_values("mean", ascending=False, kind="stable").index
        candidates: list[str] = [*own, *selectors]
        return candidates[0] if candidates else None

    def n_tests(self, method: str) -> int:
        """Return the size of the family in which a method's p-value is corrected."""
        group = self.leaderboard.at[method, "group"]
        return len(pairs_with(self.question.baseline, self.scores, group))

    def by_dataset(self, column: str) -> pd.DataFrame:
        """Return a column of the scores as datasets x methods, in the leaderboard's order."""
        return by_dataset(self.scores, column)[self.leaderboard.index]

    @cached_property
    def _costs(self) -> pd.DataFrame:
        """Datasets x methods, with NaN where a method failed or was not run."""
        return by_dataset(self.scores, "cost")

    @cached_property
    def _was_run(self) -> pd.DataFrame:
        return by_dataset(self.scores, "units").notna()

    def _tests(self, pairs: Pairs) -> pd.DataFrame:
        """Make one family of tests, with a row for each pair that met on some dataset."""
        # Where the datasets are too few for a test across them, their own rows have to tell.
        are_few = self.n_datasets < datasets_needed(len(pairs))
        on_rows = row_tests(self.study, self.scores, pairs if are_few else [])
        rows = []
        for method, other in pairs:
            both_ran = self._was_run[method] & self._was_run[other]
            if not both_ran.any():
                continue
            row = against(self._costs[both_ran], method, other, self.unit)
            if 1 < row["datasets"] < MIN_DATASETS:  # too few to resample
                row |= _student_interval(row["mean"], row["sd"], row["datasets"])
            is_own = (on_rows["method"] == method) & (on_rows["against"] == other)
            if is_own.any():
                row |= self._from_the_rows(on_rows[is_own])
            rows.append({"method": method, "against": other, **row})

        tests = pd.DataFrame(rows, columns=["method", "against", *_TEST])
        tests = tests.set_index("method").astype(dict.fromkeys(_TEST, float))
        return with_holm(tests)

    def _from_the_rows(self, tests: pd.DataFrame) -> dict[str, float]:
        """Sum up one pair's `row_tests`: count the datasets whose own rows show a difference.

        A ranking of one dataset also takes its interval and its p-value from the rows.
        """
        is_win = tests.loc[tests["p_holm"] < ALPHA, "is_better"]
        found = {"clear_wins": is_win.sum(), "clear_losses": (~is_win).sum()}
        if self.n_datasets == 1:
            only = tests.iloc[0]
            found["mean_low"] = only["low"]
            found["mean_high"] = only["high"]
            found["p_value"] = only["p_value"]
        return found


def _student_interval(mean: float, sd: float, n_datasets: float) -> dict[str, float]:
    """Return the 95% interval of a mean over datasets, by Student's t distribution."""
    from scipy import stats

    half_width = stats.t.isf(ALPHA / 2, n_datasets - 1) * sd / np.sqrt(n_datasets)
    return {"mean_low": mean - half_width, "mean_high": mean + half_width}


def rankings_of(study: Study, scores: pd.DataFrame) -> list[Ranking]:
    """Return a ranking for each measure, on the datasets where the baseline has a score."""
    focus = study.question.focus
    scores = scores[scores["kind"] != Kind.CONTROL]
    is_scored_baseline = (scores["method"] == study.question.baseline) & scores["cost"].notna()
    compared = scores.loc[is_scored_baseline, "dataset"]
    titles = {name: _title(study.datasets[name].record) for name in compared}

    by_title = {}
    for title, rows in scores.groupby(scores["dataset"].map(titles), sort=False):
        if focus is None or focus in set(rows["method"]):
            by_title[title] = rows

    rankings = []
    for title, rows in by_title.items():
        name = slug(title.lower().replace(" ", "_"))
        prefix = f"{name}_" if len(by_title) > 1 else ""
        rankings.append(Ranking(study, rows, title, prefix))
    return rankings


def _title(record: DatasetRecord) -> str:
    if record.loss is None:
        return record.measure
    task = "classification" if record.classes else "regression"
    return f"{task} by {record.measure}"
