"""Collect what a reader must know before trusting the numbers, for `Findings.notes`."""

import re
from collections.abc import Iterator

from sas_openml._analysis.mergeable import differences
from sas_openml._analysis.question import RANKED
from sas_openml._analysis.ranking import Ranking
from sas_openml._analysis.study import Study
from sas_openml._analysis.wording import count, listing
from sas_openml._core.kinds import Status
from sas_openml._core.notes import NoteKind
from sas_openml._core.scores import PERCENT

_FIGURE = re.compile(r"\d+%|[\d,]*\d of [\d,]*\d")  # as in `62%` and `16 of 8,000`


def caveats_of(study: Study, rankings: list[Ranking]) -> list[str]:
    """Return the sentences about the data, then about the runs, and then about each ranking."""
    caveats = [*_on_data(study), *_on_runs(study)]
    n_datasets = len(study.datasets)
    n_left_out = n_datasets - sum(ranking.n_datasets for ranking in rankings)
    if rankings and n_left_out:
        caveats.append(f"Left out for lack of a score: {n_left_out} of {n_datasets} datasets.")
    for ranking in rankings:
        caveats += _on_ranking(ranking)
    differing = differences(study.runs)
    if differing:
        caveats.append(f"The {len(study.runs)} merged runs differ in {listing(differing)}.")
    return caveats


def _on_data(study: Study) -> Iterator[str]:
    """Yield each note that bears on the scores once, with its datasets unless it has them all."""
    datasets_by_note: dict[str, list[str]] = {}
    for name, dataset in study.datasets.items():
        origin = dataset.record.origin
        on_copies = origin.notes_about(NoteKind.COPIES) if origin else []
        for note in [*on_copies, *dataset.record.notes]:
            datasets_by_note.setdefault(note, []).append(name)

    # Notes that differ only in their figures share the words of the first.
    alike: dict[str, list[str]] = {}
    for note in datasets_by_note:
        alike.setdefault(_FIGURE.sub("", note), []).append(note)
    for first, *others in alike.values():
        names = datasets_by_note[first]
        text = first if len(names) == len(study.datasets) else f"On {listing(names)}, {first}"
        also = [
            f"{name} ({'; '.join(_FIGURE.findall(note))})"
            for note in others
            for name in datasets_by_note[note]
        ]
        yield f"{text} The same goes for {listing(also)}." if also else text


def _on_runs(study: Study) -> Iterator[str]:
    if any(run.manifest.format == 1 for run in study.runs):
        yield "An earlier release made this run, and its intervals are too narrow. Run it again."

    taken_over = dict.fromkeys(
        method
        for dataset in study.datasets.values()
        for part in dataset.parts
        if part.run in study.published
        for method in part.methods
    )
    if taken_over:
        yield (
            f"The results of {listing(taken_over)} are the published ones, on the same matrices. "
            "They were timed on another machine, and a dataset's own rows test them only against "
            "the single best."
        )

    left_out = study.question.left_out
    if left_out:
        yield f"Run, but left out of this comparison and of its corrections: {listing(left_out)}."

    n_planned = sum(len(dataset.record.folds) for dataset in study.datasets.values())
    n_finished = sum(dataset.n_finished for dataset in study.datasets.values())
    if n_finished < n_planned:
        folds = count(n_planned, "fold")
        yield f"These results are partial: {n_finished} of {folds} have finished."

    n_failed = (study.results["status"] != Status.OK).sum()
    if n_failed:
        yield f"{n_failed} of {count(len(study.results), 'fit')} failed or timed out."


def _on_ranking(ranking: Ranking) -> Iterator[str]:
    board = ranking.leaderboard.drop(ranking.question.baseline)
    scores = ranking.scores[ranking.scores["method"].isin(board.index)]
    has_no_percent = scores["cost"].notna() & scores["improvement"].isna()
    if has_no_percent.any():
        datasets = scores.loc[has_no_percent, "dataset"].unique()
        yield (
            f"The baseline's cost is zero on {listing(datasets)}. Doing worse there counts "
            "as a loss, but has no percentage and is left out of the means."
        )

    is_unranked = board["mean_rank"].isna() & board["group"].isin(RANKED)
    if is_unranked.any():
        yield f"Not run on every dataset, and so not ranked: {listing(board.index[is_unranked])}."

    if ranking.unit != PERCENT and ranking.n_datasets > 1:
        yield f"Means over datasets assume that all of them measure {ranking.unit} in one unit."
