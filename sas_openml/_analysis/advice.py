"""Decide which method to use, and give the command that fits it."""

import shlex
from collections.abc import Iterator

import pandas as pd

from sas_openml._analysis.comparison import ALPHA, datasets_needed
from sas_openml._analysis.question import RANKED, REFITTED
from sas_openml._analysis.ranking import Ranking
from sas_openml._core.scores import SINGLE_BEST
from sas_openml._store import RunFolder

# A selector meets its limit on training rows, so its price on test rows may stray a little.
_PRICE_SLACK = 1.05


def budget_of(ranking: Ranking) -> float | None:
    """Return the limit on the mean price of a row, if one was set and there are prices."""
    has_prices = ranking.leaderboard["price"].notna().any()
    return ranking.study.max_price if has_prices else None


def advisable(ranking: Ranking) -> pd.DataFrame:
    """Return the leaderboard's rows of the methods that may be advised, by falling gain.

    They never failed, and their gain is sure. Under a budget they need only have kept to it.
    """
    board = ranking.leaderboard.sort_values("mean", ascending=False, kind="stable")
    is_candidate = board["group"].isin(RANKED) | board.index.isin(ranking.question.lone_points)
    board = board[is_candidate & (board["failed"] == 0)]
    budget = budget_of(ranking)
    if budget:
        return board[board["price"] <= _PRICE_SLACK * budget]
    gaining = board.index[board["mean"] > 0]
    return board.loc[[method for method in gaining if _is_sure(ranking, method)]]


def has_too_few_datasets(ranking: Ranking, method: str) -> bool:
    """Tell whether there are several datasets, but too few for a test across them to pass."""
    if ranking.leaderboard.at[method, "p_holm"] < ALPHA:
        return False
    return 1 < ranking.n_datasets < datasets_needed(ranking.n_tests(method))


def _is_sure(ranking: Ranking, method: str) -> bool:
    """Tell whether a gain is more than chance. On few datasets, most must show it on their rows."""
    if method in REFITTED and ranking.question.baseline == SINGLE_BEST:
        return True  # more rows for the same learner need no proof
    row = ranking.leaderboard.loc[method]
    if has_too_few_datasets(ranking, method):
        return bool(row["clear_wins"] > ranking.n_datasets / 2 and not row["clear_losses"])
    return bool(row["p_holm"] < ALPHA and row["effect"] > 0)


def recommended(ranking: Ranking) -> str | None:
    """Return the advisable method with the largest gain, or else the baseline if that may do."""
    return _first_or_baseline(ranking, list(advisable(ranking).index))


def without_segment(ranking: Ranking) -> str | None:
    """Return what to use in place of a method that goes by segment, where that is unknown."""
    if not all(dataset.record.hides_segment for dataset in ranking.datasets):
        return None  # every selector needs that column
    needs_segment = ranking.question.needs_segment
    others = [method for method in advisable(ranking).index if not needs_segment(method)]
    return _first_or_baseline(ranking, others)


def _first_or_baseline(ranking: Ranking, methods: list[str]) -> str | None:
    if methods:
        return methods[0]
    # Had the baseline kept to the budget, it would be among the methods.
    return None if budget_of(ranking) else ranking.question.baseline


def segment_name(ranking: Ranking) -> str:
    """Return the segment's column as a sentence names it."""
    name = ranking.datasets[0].record.segment
    return repr(name) if name else "segment"


def deployments(ranking: Ranking, from_parent: bool) -> Iterator[tuple[str, str]]:
    """Yield each sentence and command of `Findings.deployment` for one measure."""
    best = recommended(ranking)
    if best is None:
        return
    sentences = {best: f"Deploy {best}"}
    if ranking.question.needs_segment(best):
        sentences[best] += f", which needs each new row's {segment_name(ranking)}"
        other = without_segment(ranking)
        if other:
            sentences[other] = f"Without that, deploy {other}"

    for method, sentence in sentences.items():
        runs = _runs_to_fit_from(ranking, method)
        if not runs:
            continue
        dataset, run = next(iter(runs.items()))
        where = f" on {dataset}, for example" if len(runs) > 1 else ""
        yield f"{sentence}. To fit it{where}:", _fit_command(run, dataset, method, from_parent)


def _runs_to_fit_from(ranking: Ranking, method: str) -> dict[str, RunFolder]:
    """Return each dataset on which `fit` can make a model of the method, with its run."""
    runs = {}
    for dataset in ranking.datasets:
        for part in dataset.parts:
            if method in part.methods and part.run.manifest.datasets[dataset.name].can_be_fitted:
                runs[dataset.name] = part.run
    return runs


def _fit_command(run: RunFolder, dataset: str, method: str, from_parent: bool) -> str:
    """Return the command line, written so that no name with a leading dash is read as a flag."""
    folder = run.directory.resolve().name if from_parent else str(run.directory)
    if folder.startswith("-"):
        folder = f"./{folder}"
    flags = {"--dataset": dataset} if len(run.manifest.datasets) > 1 else {}
    flags |= {"--method": method, "--to": "model"}

    words = ["sas-openml", "fit", folder]
    for flag, value in flags.items():
        words += [f"{flag}={value}"] if value.startswith("-") else [flag, value]
    return shlex.join(words)
