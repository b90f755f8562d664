"""List the charts that span the datasets of one ranking.

Only rivals share a figure. The points of a sweep and the variants of an ablation have their own.
"""

from collections.abc import Iterator
from functools import partial

from sas_openml._analysis import MIN_DATASETS, RANKED, Comparison, Ranking
from sas_openml._analysis.wording import count, listing
from sas_openml._core.kinds import Kind
from sas_openml._report.figures.critical_difference import ranks_figure
from sas_openml._report.figures.heat_map import heat_map
from sas_openml._report.figures.interval_charts import methods_figure, room_figure
from sas_openml._report.figures.looks import Looks
from sas_openml._report.figures.picture import Chart
from sas_openml._report.figures.price_charts import price_chart, time_figure
from sas_openml._report.figures.sweep_chart import sweep_figure


def overview_charts(ranking: Ranking, looks: Looks) -> Iterator[Chart]:
    """Yield every chart for which the ranking has something to show."""
    if Kind.SELECTOR in ranking.comparisons:
        yield _ranks_chart(ranking.prefix, ranking.comparisons[Kind.SELECTOR], looks)
    yield from _charts_of_rivals(ranking, looks)
    for frontier in ranking.prices:
        yield price_chart(ranking.prefix, frontier, looks, ranking.question)
    yield from _ablation_chart(ranking, looks)
    yield from _sweep_chart(ranking)
    yield Chart(
        f"{ranking.prefix}room_to_gain",
        "Improvement over the single best. Left: each dataset's best selector on the test rows, "
        "with its 95% interval, and any control, which is a selector trained on shuffled "
        "features. Right: the oracle, which sees the test labels.",
        partial(room_figure, ranking.room_to_gain, looks, ranking.unit),
    )


def _ranks_chart(prefix: str, comparison: Comparison, looks: Looks) -> Chart:
    caption = f"The selectors' mean ranks over {count(comparison.n_datasets, 'dataset')}."
    if comparison.enough_datasets:
        caption += " A bar joins methods that lie within Nemenyi's critical difference (CD)."
    else:
        caption += f" With fewer than {MIN_DATASETS}, no difference in rank is tested."
    return Chart(f"{prefix}critical_difference", caption, partial(ranks_figure, comparison, looks))


def _charts_of_rivals(ranking: Ranking, looks: Looks) -> Iterator[Chart]:
    question = ranking.question
    board = ranking.leaderboard.drop(question.baseline)
    board = board[board["group"].isin(RANKED)]
    if board.empty:
        return
    gains = ranking.by_dataset("improvement")[board.index]
    failed = ranking.by_dataset("failed")[board.index] > 0
    selectors = board.index[board["group"] == Kind.SELECTOR]
    has_both_kinds = 0 < len(selectors) < len(board)

    caption = (
        f"Improvement over {question.baseline_name}: blue is better and red is worse. Bold marks "
        "a dataset's best selector."
    )
    if failed.any(axis=None):
        caption += " A cross marks a failure."
    if has_both_kinds:
        caption += " Combiners come last."
    draw = partial(heat_map, gains, failed, selectors, question.focus, ranking.unit)
    yield Chart(f"{ranking.prefix}heat_map", caption, draw)

    scored = board[board["mean"].notna()]
    if scored.empty:
        return
    caption = _of_intervals(ranking, "method", question.baseline_name)
    if has_both_kinds:
        caption += " Combiners stand below the line."
    draw = partial(methods_figure, scored, gains, scored["group"], looks, ranking.unit)
    yield Chart(f"{ranking.prefix}leaderboard", caption, draw)
    yield Chart(
        f"{ranking.prefix}time",
        "Mean improvement against the mean time to fit a method, without the learners.",
        partial(time_figure, scored, looks, question, ranking.unit),
    )


def _of_intervals(ranking: Ranking, noun: str, other: str) -> str:
    """Return the caption of a `methods_figure`."""
    if ranking.n_datasets == 1:
        return f"Each {noun}'s improvement over {other}, with its 95% interval."
    return (
        f"Each {noun}'s mean improvement over {other}, with its 95% interval. A grey mark is one "
        "dataset."
    )


def _ablation_chart(ranking: Ranking, looks: Looks) -> Iterator[Chart]:
    rows = ranking.ablated.dropna(subset="mean")
    if rows.empty:
        return
    fulls = rows["against"]
    own_looks = {variant: looks[full]._replace(is_focus=False) for variant, full in fulls.items()}
    other = listing(fulls.unique())
    if fulls.nunique() > 1:
        other = f"its full method (from the top, {other})"
    caption = _of_intervals(ranking, "variant", other)
    gains = ranking.over_full_methods
    draw = partial(methods_figure, rows, gains, fulls, own_looks, ranking.unit)
    yield Chart(f"{ranking.prefix}ablation", caption, draw)


def _sweep_chart(ranking: Ranking) -> Iterator[Chart]:
    if not ranking.sweeps:
        return
    caption = (
        f"Improvement over {ranking.question.baseline_name} under each setting, with its 95% "
        "interval."
    )
    if any(sweep.label in ranking.leaderboard.index for sweep in ranking.sweeps):
        caption += " A dashed line is the method under its main setting."
    draw = partial(sweep_figure, ranking.sweeps, ranking.leaderboard, ranking.unit)
    yield Chart(f"{ranking.prefix}sweep", caption, draw)
