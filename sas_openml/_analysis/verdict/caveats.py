"""What a reader must know before trusting the numbers."""

from collections.abc import Iterator

from sas_openml._analysis.standings.board import Standings
from sas_openml._analysis.study.comparable import differences
from sas_openml._analysis.study.merging import Study
from sas_openml._analysis.verdict.wording import count, listing
from sas_openml._core.identical import MEMORISING
from sas_openml._core.kinds import Kind, Status

FAILURE_RULE = (
    "A method that fails on any fold or seed of a dataset has no score there: it ranks last and "
    "counts as a loss, and its mean and median cover its other datasets. A learner that fails "
    "leaves that fold's portfolio for all methods alike. A dataset on which the baseline has "
    "no score is left out of the comparison."
)


def caveats(study: Study, standings: Standings | None) -> Iterator[str]:
    datasets = study.datasets.values()
    noted: dict[str, list[str]] = {}
    for dataset in datasets:
        loaded = dataset.record.origin.notes if dataset.record.origin else ()
        for note in (*(note for note in loaded if MEMORISING in note), *dataset.record.notes):
            noted.setdefault(note, []).append(dataset.name)
    for note, names in noted.items():
        yield note if len(names) == len(datasets) else f"{listing(names)}: {note}"
    scales = dict.fromkeys(dataset.record.scale for dataset in datasets if dataset.n_finished)
    if len(scales) > 1:
        yield f"The datasets are judged by different measures: {listing(s.name for s in scales)}."
    for scale in filter(lambda scale: scale.is_root, scales):
        yield f"Scores are the {scale.name}, and improvements are in the mean {scale.cost_name}."
    if any(run.manifest.format == 1 for run in study.runs):
        yield (
            "An earlier release tested the rows of this run, without allowing for shared folds, "
            "repeated rows or time. Those intervals are too narrow: run it again to renew them."
        )
    if hidden := study.question.left_out:
        yield f"Run, but left out of this comparison and of its corrections: {listing(hidden)}."
    planned = sum(len(dataset.record.folds) for dataset in datasets)
    finished = sum(dataset.n_finished for dataset in datasets)
    if finished < planned:
        yield (
            f"These results are partial: {finished} of {count(planned, 'fold')} have finished. "
            "On each dataset, all methods are compared on the same finished folds."
        )
    if failed := (study.results["status"] != Status.OK).sum():
        yield (
            f"{failed} of {count(len(study.results), 'unit')} failed or timed out. A unit is one "
            "learner or method on one fold and seed."
        )
    if standings is not None:
        if left_out := len(datasets) - standings.n_datasets:
            yield f"Left out for lack of a score: {left_out} of {len(datasets)} datasets."
        scores = standings.scores
        if perfect := set(
            scores.loc[scores["cost"].notna() & scores["improvement"].isna(), "dataset"]
        ):
            yield (
                f"The baseline's cost is zero on {count(len(perfect), 'dataset')}. Doing worse "
                "there counts as a loss, but has no percentage and is left out of the means."
            )
        board = standings.board.drop(study.question.baseline)
        is_ranked = board["group"].isin([Kind.SELECTOR, Kind.COMBINER])
        unranked = board.index[board["mean_rank"].isna() & is_ranked]
        if len(unranked):
            yield f"Not run on every dataset, and so not ranked: {listing(unranked)}."
    if len({frozenset(dataset.algorithms) for dataset in datasets if dataset.n_finished}) > 1:
        yield "The datasets do not all have the same portfolio. Each one's section lists its own."
    if len(study.runs) > 1:
        differing = differences(study.runs)
        yield (
            f"This report merges {len(study.runs)} runs"
            + (f", which differ in {listing(differing)}. " if differing else ". ")
            + "Where several hold the same method on a dataset, it counts once: from the run with "
            "the most finished folds, or else from the first named."
        )
