"""Write a paper's results section: what was measured, in the first person plural, with no advice.

Each function returns one paragraph as its sentences, which may be none. The numbers are those of
the tables to which the sentences refer.
"""

from collections.abc import Collection, Iterator

import pandas as pd

from sas_openml._analysis import ALPHA, CONSTANT, RANKED, Currency, Findings, Ranking
from sas_openml._analysis.advice import has_too_few_datasets
from sas_openml._analysis.sweeps import Sweep
from sas_openml._analysis.wording import count, fixed, listing, p_equals, signed, significant
from sas_openml._core.kinds import Kind
from sas_openml._core.scores import PERCENT
from sas_openml._report.markup import figure_reference, table_reference


def results_paragraphs(findings: Findings, drawn: Collection[str]) -> list[str]:
    """Return the paragraphs, as marked text. `drawn` has the paths of the paper's figures."""
    if not findings.rankings:
        return [findings.headline]
    paragraphs = []
    for ranking in findings.rankings:
        writers = (_main_result, _rivals, _breakdown, _prices, _ablation, _sweeps)
        paragraphs += [" ".join(write(ranking, drawn)) for write in writers]
    return [paragraph for paragraph in paragraphs if paragraph]


def _see(ranking: Ranking, name: str, drawn: Collection[str], has_table: bool = True) -> str:
    """Refer to the table and any figure of this name."""
    path = ranking.prefix + name
    references = [table_reference(path)] if has_table else []
    if path in drawn:
        references.append(figure_reference(path))
    return f" ({listing(references)})" if references else ""


def _gain(gain: float, unit: str) -> str:
    if unit == PERCENT:
        return f"{signed(gain)}%"
    return signed(gain, unit) + (" points" if unit == "score" else f" in {unit}")


def _evidence(row: pd.Series, ranking: Ranking) -> str:
    """Give a row's interval and p-value in brackets, as far as it has them."""
    known = []
    if pd.notna(row["mean_low"]):
        low = signed(row["mean_low"], ranking.unit)
        high = signed(row["mean_high"], ranking.unit)
        known.append(f"95% interval {low} to {high}")
    if pd.notna(row["p_holm"]):
        known.append(p_equals(row["p_holm"]))
    return f" ({'; '.join(known)})" if known else ""


def _improvement(ranking: Ranking) -> str:
    return "a mean improvement" if ranking.n_datasets > 1 else "an improvement"


def _main_result(ranking: Ranking, drawn: Collection[str]) -> Iterator[str]:
    question = ranking.question
    measure = f" for {ranking.title}" if ranking.prefix else ""
    yield (
        f"We compare each method with {question.baseline_name}{measure}, on "
        f"{count(ranking.n_datasets, 'dataset')}{_see(ranking, 'leaderboard', drawn)}."
    )
    name = ranking.subject
    if name is None:
        return
    row = ranking.leaderboard.loc[name]
    if pd.isna(row["mean"]):
        yield f"The method {name} has no {'mean' if row['datasets'] else 'score, as it failed'}."
        return

    if name == question.focus:
        who = f"The method {name}"
    elif name in question.lone_points:
        who = f"The setting that did best on the test rows, {name},"
    elif name in question.own:
        who = f"Our method {name}"
    elif ranking.n_datasets > 1 and pd.notna(row["mean_rank"]):
        who = f"Of the selectors that choose row by row, the best by mean rank, {name},"
    else:
        who = f"The best selector, {name},"
    gain = _gain(row["mean"], ranking.unit)
    yield f"{who} has {_improvement(ranking)} of {gain}{_evidence(row, ranking)}."
    if ranking.n_datasets > 1:
        yield (
            f"It is better than {question.baseline_name} on {count(row['wins'], 'dataset')} and "
            f"worse on {row['losses']:.0f}."
        )
    yield from _significance(ranking, name)
    if pd.notna(row["gap_closed"]) and row["gap_closed"] > 0:
        on_average = " on average" if ranking.n_datasets > 1 else ""
        yield (
            f"It closes {row['gap_closed']:.0%} of the gap between the single best and the "
            f"oracle{on_average}. The oracle sees the test labels, and is only a bound."
        )


def _significance(ranking: Ranking, name: str) -> Iterator[str]:
    row = ranking.leaderboard.loc[name]
    if has_too_few_datasets(ranking, name):
        yield "The datasets are too few for a corrected test across them to reach significance."
        if pd.notna(row["clear_wins"]):
            wins = int(row["clear_wins"]) or "none"
            losses = int(row["clear_losses"]) or "none"
            yield (
                f"Tested on each dataset's own rows, it gains significantly on {wins} of them and "
                f"loses significantly on {losses}."
            )
    elif row["p_holm"] < ALPHA:
        side = "gain" if row["effect"] > 0 else "loss"
        yield f"The test shows a significant {side}."
    elif row["p_holm"] >= ALPHA:
        yield "The difference is not significant."


def _rivals(ranking: Ranking, drawn: Collection[str]) -> Iterator[str]:
    board = ranking.leaderboard.drop([ranking.question.baseline, *CONSTANT], errors="ignore")
    for kind in RANKED:
        others = board.loc[board["group"] == kind, "mean"].dropna()
        is_among_them = ranking.subject in others.index
        others = others.drop([ranking.subject], errors="ignore")
        if len(others):
            which = f"other {kind}" if is_among_them else kind
            start = f"The {which}"
            if len(others) > 1:
                start = f"Of the {which}s, the one that does best"
            gain = _gain(others.max(), ranking.unit)
            yield f"{start} is {others.idxmax()}, with {_improvement(ranking)} of {gain}."

    comparison = ranking.comparisons.get(Kind.SELECTOR)
    if comparison and comparison.enough_datasets:
        finds = "finds" if comparison.p_value < ALPHA else "does not find"
        diagram = _see(ranking, "critical_difference", drawn, has_table=False)
        yield (
            f"Friedman's test, with {p_equals(comparison.p_value)}, {finds} a difference among "
            f"the selectors' ranks{diagram}."
        )
    yield from _duels(ranking)
    heat_map = f"{ranking.prefix}heat_map"
    if heat_map in drawn:
        yield f"{figure_reference(heat_map)} shows each dataset."


def _duels(ranking: Ranking) -> Iterator[str]:
    """Say from which of its rivals the subject differs, by the p-values that the tables have."""
    name = ranking.subject
    if name is None or not ranking.comparisons:
        return
    if ranking.question.focus:
        duels = ranking.duels
        source = f" ({table_reference(ranking.prefix + 'focus')})"
    else:
        pairs = ranking.pairs
        as_first = pairs[pairs.index == name].set_index("second")
        as_second = pairs[pairs["second"] == name]
        duels = pd.concat([as_first, as_second.assign(effect=-as_second["effect"])])
        source = ""
    duels = duels.drop(ranking.question.baseline, errors="ignore").dropna(subset="p_holm")
    if duels.empty:
        return
    effects = duels.loc[duels["p_holm"] < ALPHA, "effect"]
    sides = {"better": effects.index[effects > 0], "worse": effects.index[effects < 0]}
    found = [f"{side} than {listing(names)}" for side, names in sides.items() if len(names)]
    if found:
        yield f"In pairwise tests, {name} is significantly {', and '.join(found)}{source}."
    else:
        yield f"No pairwise test tells {name} from a rival{source}."


def _breakdown(ranking: Ranking, drawn: Collection[str]) -> Iterator[str]:
    parts = ranking.breakdown
    if parts.empty:
        return
    yield (
        f"{table_reference(ranking.prefix + 'breakdown')} divides the improvement of "
        f"{ranking.subject} by the {ranking.question.noun} that it chose."
    )
    own = parts[parts["method"] == ranking.subject].set_index("learner")
    gains = own["improvement"]
    extremes = {"wins": gains[gains > 0].nlargest(1), "loses": gains[gains < 0].nsmallest(1)}
    for verb, extreme in extremes.items():
        for learner, gain in extreme.items():
            yield (
                f"It {verb} most by choosing {learner}: {_gain(gain, ranking.unit)}, from "
                f"{fixed(100 * own.at[learner, 'share'], 1)}% of the rows."
            )


def _prices(ranking: Ranking, drawn: Collection[str]) -> Iterator[str]:
    name = ranking.subject
    for frontier in ranking.prices:
        is_time = frontier.currency is Currency.TIME
        what = "the time to answer a row" if is_time else "the price of a row"
        references = _see(ranking, frontier.currency.file_name, drawn)
        yield f"We set each improvement against {what}{references}."
        if name not in frontier.points.index or name in CONSTANT:
            continue
        point = frontier.points.loc[name]
        price = significant(point["price"], 3) + (" microseconds" if is_time else "")
        margin = signed(point["margin"], ranking.unit)
        points = " percentage points" if ranking.unit == PERCENT else ""
        test = f" ({p_equals(point['p_holm'])})" if pd.notna(point["p_holm"]) else ""
        yield (
            f"At {price} a row, {name} differs by {margin}{points} from the best random mix of "
            f"{frontier.mixed} at that price{test}."
        )
    if len(ranking.routing):
        reference = table_reference(f"{ranking.prefix}routing")
        yield f"{reference} follows each selector from the cheaper algorithms to the better ones."


def _ablation(ranking: Ranking, drawn: Collection[str]) -> Iterator[str]:
    if ranking.ablated.empty:
        return
    references = _see(ranking, "ablation", drawn)
    yield f"The ablation sets each variant against its full method{references}."
    for full, rows in ranking.ablated.dropna(subset="mean").groupby("against"):
        results = [
            f"{_gain(row['mean'], ranking.unit)} for {variant}{_evidence(row, ranking)}"
            for variant, row in rows.iterrows()
        ]
        yield f"The improvement over {full} is {listing(results)}."


def _sweeps(ranking: Ranking, drawn: Collection[str]) -> Iterator[str]:
    if not ranking.sweeps:
        return
    varied = [f"{listing(sweep.parameters)} of {sweep.label}" for sweep in ranking.sweeps]
    yield f"We varied {listing(varied)}{_see(ranking, 'sweep', drawn)}."
    for sweep in ranking.sweeps:
        yield _range_of(sweep, ranking)
    yield "These are scores on the test rows, so that of the best setting is optimistic."


def _range_of(sweep: Sweep, ranking: Ranking) -> str:
    means = ranking.leaderboard.loc[list(sweep.points), "mean"]
    lowest = f"{_gain(means.min(), ranking.unit)} for {means.idxmin()}"
    highest = f"{_gain(means.max(), ranking.unit)} for {means.idxmax()}"
    baseline = ranking.question.baseline_name
    return f"The improvement over {baseline} ranges from {lowest} to {highest}."
